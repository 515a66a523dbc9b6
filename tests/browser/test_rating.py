import csv
import re

from playwright.sync_api import expect

from clinsts_core.config import APP_ROOT
from clinsts_core.datasets.incoming import NewPair
from clinsts_core.pairs import Scale
from clinsts_core.workflows.accounts.people import add_account
from clinsts_core.workflows.context import Role
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.rating import checks, guidelines, studies
from tests.browser.harness import fill, open_from_menu, press, settle, sign_in, wait_until
from tests.rating.team import STUDY, add_numbered_pairs, number_in, start_study, stored_ratings

PASSWORD = "a long test phrase"
# The server alone, so that the process which is killed is the one that saves.
SERVER = ["-m", "streamlit", "run", str(APP_ROOT / "app.py"), "--server.port={port}"]
# In the page, so that a busy machine cannot stretch the time between the presses.
DOUBLE_PRESS = """async (key) => {
    const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", {key}));
    press();
    await new Promise((done) => setTimeout(done, 120));
    press();
}"""


def on_screen(page):
    """Waits until the pair may be rated, and returns its number."""
    page.wait_for_selector("#card[data-ready=true]")
    return number_in(page.locator("#sentence-1").inner_text())


def send_key(page, target="body", **event):
    page.locator(target).dispatch_event("keydown", {"composed": True, **event})


def saved(page, words):
    expect(page.locator("#status.saved")).to_contain_text(words)


def rate(page, score):
    number = on_screen(page)
    page.keyboard.press(str(score))
    saved(page, str(score))
    return number


def scores(workspace, rater="rater-a"):
    return [(int(row.key), row.score) for row in stored_ratings(workspace) if row.rater == rater]


def retype_first_label(page, text):
    # The table is a canvas. Enter opens the selected cell's editor.
    page.get_by_test_id("stDataFrame").first.click(position={"x": 150, "y": 52}, delay=100)
    expect(page.get_by_test_id("glide-cell-1-0").first).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    page.locator("#portal textarea").fill(text)
    changes = page.activity.changes
    page.keyboard.press("Enter")
    # It sends an edit only after a pause.
    wait_until(lambda: settle(page) or page.activity.changes > changes)


def test_two_raters_work_at_once_through_to_adjudication_and_export(
    context, workspace, serve, visit, cli, tmp_path
):
    add_numbered_pairs(context, range(4), details=lambda _: {"ward": "7 East"})
    add_account(context, "lead", PASSWORD)
    for name in ("rater-a", "rater-b"):
        add_account(context, name, PASSWORD, Role.RATER)
    app = serve(workspace)

    first = visit(app, "annotate", name=None)
    expect(first.locator("#password")).to_be_visible()
    frames = []
    first.on(
        "websocket", lambda socket: socket.on("framereceived", lambda data: frames.append(data))
    )
    sign_in(first, "rater-a", PASSWORD)
    expect(first.get_by_text("There is nothing for you to rate yet")).to_be_visible()

    lead = visit(app, "studies", password=PASSWORD)
    for name in ("rater-a", "rater-b"):
        lead.get_by_role("combobox", name="Raters").fill(name)
        press(lead, name, "option")
    lead.keyboard.press("Escape")
    lead.get_by_role("spinbutton", name="Pairs rated more than once").fill("100")
    press(lead, "Create the study")
    expect(lead.get_by_text("0 of 8 ratings")).to_be_visible()

    first.reload()
    second = visit(app, "annotate", name="rater-b", password=PASSWORD)
    answers = {first: [0, 1, 2, 3], second: [0, 5, 2, 4]}
    for _ in range(4):
        for page, given in answers.items():
            rate(page, given[on_screen(page)])
    expect(second.locator("#rest")).to_contain_text("You have rated everything")
    assert sorted(scores(workspace)) == list(enumerate(answers[first]))
    assert sorted(scores(workspace, "rater-b")) == list(enumerate(answers[second]))
    received = b"".join(frames)
    assert b"Finding 1 is absent." in received
    assert not re.search(b"7 East|rater-b|purpose|pair_id", received)

    press(lead, "Adjudication", "tab")
    widest = lead.locator("[class*=st-key-settle-open]").first
    expect(widest).to_contain_text("Finding 1")
    press(lead, "4", within=widest, exact=True)
    expect(lead.get_by_text("1 to settle")).to_be_visible()

    output = tmp_path / "pairs.csv"
    assert cli("export", "--dataset", "notes", "--output", output).status == 0
    with output.open(encoding="utf-8-sig") as file:
        exported = [(float(row["score"]), row["score_source"]) for row in csv.DictReader(file)]
    assert exported == [(0, "ratings"), (4, "adjudicated"), (2, "ratings"), (3.5, "ratings")]


def test_no_key_rates_a_pair_that_was_not_seen(context, workspace, serve, visit):
    start_study(context, 30)
    app = serve(workspace)
    page = visit(app, "annotate", name="rater-a")

    expected = [(on_screen(page), 1)]
    page.evaluate(DOUBLE_PRESS, "1")
    expect(page.locator("#hint")).to_contain_text("ignored")

    expected.append((on_screen(page), 2))
    page.keyboard.down("2")
    on_screen(page)
    page.keyboard.down("2")
    page.keyboard.up("2")

    expected.append((on_screen(page), 3))
    page.keyboard.press("Numpad3")
    expected.append((on_screen(page), 4))
    send_key(page, key="5", isComposing=True)
    page.keyboard.press("7")
    page.keyboard.press("Control+5")
    send_key(page, key="４")

    expected.append((on_screen(page), None))
    page.keyboard.press("f")
    page.keyboard.type("5 mg or 3?")
    send_key(page, "#comment", key="Enter", isComposing=True)
    expect(page.locator("#comment")).to_be_visible()
    page.keyboard.press("Enter")
    saved(page, "skipped")
    assert scores(workspace) == expected
    assert stored_ratings(workspace)[-1].comment == "5 mg or 3?"

    stale = on_screen(page)
    other = visit(app, "annotate", name="rater-a")
    expected += [(rate(other, 0), 0), (rate(other, 5), 5)]
    assert expected[-2][0] == stale
    page.keyboard.press("4")
    expect(page.locator("#refusal")).to_contain_text(f"Finding {stale} is")
    expect(page.locator("#status")).to_be_empty()
    on_screen(page)
    page.keyboard.press("4")
    page.keyboard.press("Enter")
    assert on_screen(page) == on_screen(other)
    assert scores(workspace) == expected


def test_acknowledged_ratings_survive_kill_9_and_an_unsaved_one_says_so(
    context, workspace, serve, visit
):
    start_study(context, 30)
    app = serve(workspace, command=SERVER)
    page = visit(app, "annotate", name="rater-a")
    acknowledged = [(rate(page, score), score) for score in (5, 0, 3)]
    app.process.kill()
    app.process.wait()
    assert scores(workspace) == acknowledged

    unsaved = on_screen(page)
    page.locator("[data-score='2']").dispatch_event("click")
    expect(page.locator("#late")).to_contain_text("NOT saved")
    page.locator("[data-score='4']").dispatch_event("click")
    assert scores(workspace) == acknowledged

    serve(workspace, command=SERVER, port=app.port)
    saved(page, "2")
    assert scores(workspace) == [*acknowledged, (unsaved, 2)]
    # Streamlit reports the lost connection on the console.
    page.problems[:] = [problem for problem in page.problems if "console error" not in problem]


def test_one_person_just_starts_and_finds_the_rating_after_a_reload(
    context, workspace, serve, visit
):
    odd = "Finding 1 <img src=x> *costs* $5 & $6 😷 now."
    add_pairs(
        context, Destination("notes", scale=Scale(0, 10)), [NewPair(odd, "Finding 1 😷 then.")]
    )
    page = visit(serve(workspace), "annotate", name="rater-a")
    page.get_by_role("button", name="Start rating").click()
    on_screen(page)
    page.keyboard.press("h")
    assert odd in page.locator("#sentences p").all_inner_texts()
    assert "then" in page.locator("#sentences mark").all_inner_texts()
    page.keyboard.type("10\n")
    saved(page, "10")

    page.reload()
    page.get_by_role("button", name="My ratings").click()
    expect(page.locator(".past kbd")).to_have_text("10")
    page.locator(".past").click()
    on_screen(page)
    page.locator("[data-score='7']").click()
    saved(page, "7")
    page.keyboard.press("b")
    expect(page.locator("[aria-pressed=true][data-score='7']")).to_be_visible()
    assert [row.score for row in stored_ratings(workspace)] == [10, 7]


def test_practice_flags_and_a_new_guideline_in_japanese(context, workspace, serve, visit):
    start_study(context, 6, "z", overlap_share=0)
    studies.set_raters(context, STUDY, [])
    checks.add_known_pair(context, STUDY, "practice", "5", 2, "Opposite findings.")
    app = serve(workspace)
    page = visit(
        app, "annotate", name="rater-a", locale="ja-JP", viewport={"width": 820, "height": 1100}
    )
    page.get_by_role("button", name="評価を始める").click()
    assert rate(page, 4) == 5
    expect(page.locator("#feedback")).to_contain_text("想定は2です")
    page.keyboard.press("Enter")
    flagged = on_screen(page)
    page.get_by_role("button", name="報告").click()
    page.locator("#comment").fill("略語が *不明* です")
    page.get_by_role("button", name="無関係").click()
    saved(page, "0")

    lead = visit(app)
    open_from_menu(lead, "Studies")
    press(lead, "Inbox", "tab")
    expect(lead.get_by_text("略語が *不明* です")).to_be_visible()
    lead.get_by_label("Your answer").fill("呼吸困難のことです")
    press(lead, "Answer")
    expect(lead.get_by_text("The inbox is empty")).to_be_visible()
    press(lead, "Guideline", "tab")
    fill(lead, "Introduction", "Mind the dose.", "Tab")
    retype_first_label(lead, "Nothing alike")
    open_from_menu(lead, "Home")
    open_from_menu(lead, "Studies")
    press(lead, "Guideline", "tab")
    expect(lead.get_by_label("Introduction").first).to_have_value("Mind the dose.")
    expect(lead.get_by_test_id("glide-cell-1-0").first).to_have_text("Nothing alike")
    press(lead, "Publish as version 1")
    expect(lead.get_by_role("button", name="Publish as version 2")).to_be_visible()
    built_in, edited = (edition.guideline for edition in guidelines.list_editions(context, "notes"))
    lowest, *others = built_in.en.levels
    levels = (lowest.model_copy(update={"label": "Nothing alike"}), *others)
    changes = {"introduction": "Mind the dose.", "levels": levels}
    assert edited.en == built_in.en.model_copy(update=changes)
    assert edited.ja == built_in.ja

    before = rate(page, 1)
    expect(page.locator("#changed")).to_be_visible()
    page.reload()
    expect(page.locator("#changed")).to_be_visible()
    after = rate(page, 2)
    versions = [(int(row.key), row.guideline_version) for row in stored_ratings(workspace)]
    assert versions == [(5, 0), (flagged, 0), (before, 0), (after, 1)]
    page.keyboard.press("m")
    expect(page.locator("#history")).to_contain_text("呼吸困難のことです")
