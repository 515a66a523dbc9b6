from types import SimpleNamespace

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.ui.server import downloads
from clinsts_core.workflows.accounts import visits
from clinsts_core.workflows.context import Actor, Context, Role
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.erasure import erase_sentences, find_sentences


def test_an_erasure_ends_the_buttons_that_were_drawn_before_it(workspace, monkeypatch):
    monkeypatch.setattr(downloads, "served_workspace", lambda: workspace)
    lead = Context(workspace, Actor("lead", Role.ADMIN))
    cookies = {downloads.COOKIE: visits.pick_name(workspace, "lead", "en")}
    add_pairs(lead, "ward", [NewPair("Record 4471 was reviewed.", "The chart was reviewed.")])

    def drawn():
        return downloads.Offer(lead, "table.csv", lambda file: file.write_text("a table"))

    def status_of(offer):
        monkeypatch.setitem(downloads.OFFERS, "token", offer)
        request = SimpleNamespace(cookies=cookies, path_params={"token": "token"})
        response = downloads.send_file(request)
        if response.background:
            response.background.func()
        return response.status_code

    earlier = drawn()
    assert status_of(earlier) == 200
    erase_sentences(lead, find_sentences(lead, "4471"))
    assert (status_of(earlier), status_of(drawn())) == (404, 200)


def test_an_expired_button_says_so_in_the_persons_language(workspace, monkeypatch):
    monkeypatch.setattr(downloads, "served_workspace", lambda: workspace)
    cookies = {downloads.COOKIE: visits.pick_name(workspace, "lead", "ja")}
    response = downloads.send_file(SimpleNamespace(cookies=cookies, path_params={"token": "old"}))
    assert "再読み込み" in response.body.decode()
