"""The gate and the sign-in routes in this process, in front of a stand-in for Streamlit."""

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from clinsts_core.errors import ClinSTSError
from clinsts_core.ui.server import gate, sign_in
from clinsts_core.ui.server.headers import SecurityHeaders
from clinsts_core.ui.session import served_workspace
from clinsts_core.workflows.accounts import people, visits
from clinsts_core.workflows.context import Role

PASSWORD = "plum orchard 42"
LOCAL = "http://localhost:8501"
STREAM = "ws://localhost:8501/_stcore/stream"


async def echo(socket):
    await socket.accept()
    await socket.send_json(socket.headers.getlist(gate.VISIT_HEADER))
    async for text in socket.iter_text():
        await socket.send_text(text)


@pytest.fixture
def connect(workspace):
    served_workspace.cache_clear()
    inside = Route("/{path:path}", lambda _: PlainTextResponse("inside"), methods=["GET", "PUT"])
    app = Starlette(
        routes=[*sign_in.SIGN_IN_ROUTES, WebSocketRoute("/_stcore/stream", echo), inside],
        middleware=[Middleware(SecurityHeaders), Middleware(gate.Gate)],
    )

    def client(name=None, url=LOCAL, address="127.0.0.1"):
        browser = TestClient(
            app, url, headers={"Origin": url}, client=(address, 50000), follow_redirects=False
        )
        if name is not None:
            assert submit(browser, name).status_code == 303
        return browser

    yield client
    served_workspace().close()
    served_workspace.cache_clear()


@pytest.fixture
def accounts(context):
    people.add_account(context, "lead", PASSWORD)
    people.add_account(context, "rater-a", PASSWORD)


def submit(browser, name, password=PASSWORD, **options):
    return browser.post("/sign-in", data={"name": name, "password": password}, **options)


def socket_is_refused(browser, **headers):
    try:
        with browser.websocket_connect(STREAM, headers=headers):
            return False
    except WebSocketDisconnect:
        return True


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "ward.example", "Origin": "http://ward.example"},
        {"Host": "localhost.example", "Origin": "http://localhost.example"},
        {"Origin": "http://ward.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.7"},
        {"X-Forwarded-Proto": "https"},
        {"Forwarded": "for=192.0.2.7"},
        {"X-Real-IP": "192.0.2.7"},
        {"Via": "1.1 proxy"},
    ],
)
def test_without_accounts_only_direct_local_requests_pass(connect, headers):
    browser = connect("lead")
    assert browser.get("/").text == "inside"
    assert not socket_is_refused(browser)
    assert browser.get("/", headers=headers).status_code == 403
    assert submit(browser, "lead", headers=headers).status_code == 403
    assert socket_is_refused(browser, **headers)


def test_without_accounts_another_computer_is_refused(connect):
    assert "users add" in connect(address="192.0.2.7").get("/sign-in").text


def test_data_routes_need_the_sign_in(connect, accounts):
    stranger, lead = connect(), connect("lead")
    for method, path in [
        ("GET", "/media/1.csv"),
        ("PUT", "/_stcore/upload_file/1/2"),
        ("GET", "/_stcore/metrics"),
    ]:
        assert stranger.request(method, path).status_code == 401
        assert lead.request(method, path).text == "inside"
    assert socket_is_refused(stranger)
    assert stranger.get("/_stcore/health").status_code == 200


def test_a_rater_has_one_page_and_no_uploads(connect, accounts):
    rater = connect("rater-a")
    assert rater.get("/team?study=1").headers["location"] == "/?study=1"
    assert rater.put("/_stcore/upload_file/1/2").status_code == 403


def test_deep_link_is_kept_through_the_sign_in(connect, accounts):
    browser = connect()
    form = browser.get("/errors?run=a%26b").headers["location"]
    assert 'type="password"' in browser.get(form).text
    answer = browser.post(form, data={"name": "lead", "password": PASSWORD})
    assert answer.headers["location"] == "/errors?run=a%26b"


@pytest.mark.parametrize("wanted", ["//ward.example", "/\\ward.example", "http://ward.example"])
def test_sign_in_never_leads_to_another_site(connect, wanted):
    assert submit(connect(), "lead", params={"next": wanted}).headers["location"] == "/"


def test_cookie_is_http_only_expiring_and_secure_behind_tls(connect, accounts):
    plain = submit(connect(), "lead").headers["set-cookie"]
    assert {"HttpOnly", "Max-Age=43200", "SameSite=lax"} <= set(plain.split("; "))
    assert "Secure" not in plain
    proxied = connect(url="https://sts.example")
    answer = submit(proxied, "lead", headers={"X-Forwarded-For": "192.0.2.7"})
    assert "Secure" in answer.headers["set-cookie"].split("; ")
    assert proxied.get("/").text == "inside"


def test_another_sites_form_can_neither_sign_in_nor_out(connect, accounts):
    browser = connect("lead")
    foreign = {"Origin": "http://ward.example"}
    assert submit(browser, "rater-a", headers=foreign).status_code == 403
    assert browser.post("/sign-out", headers=foreign).status_code == 403
    assert socket_is_refused(browser, **foreign)
    del browser.headers["Origin"]
    assert browser.post("/sign-out").status_code == 403
    assert browser.get("/session").json() == {"name": "lead", "role": "admin"}


def test_signing_out_voids_a_copy_of_the_cookie(connect, accounts):
    browser, copy = connect("lead"), connect()
    copy.cookies.update(browser.cookies)
    assert copy.get("/").text == "inside"
    browser.post("/sign-out")
    assert copy.get("/").status_code == 303


def test_failures_are_explained_in_the_browsers_language(connect, accounts):
    browser = connect()
    answers = [
        submit(browser, '"><b>', "wrong", headers={"Accept-Language": "ja"}) for _ in range(6)
    ]
    assert [answer.status_code for answer in answers] == [401] * 5 + [429]
    assert "15分後" in answers[-1].text
    assert 'value="&quot;&gt;&lt;b&gt;"' in answers[-1].text


def test_the_language_link_outranks_the_saved_language_and_the_browser_does_not(
    connect, accounts, workspace
):
    def language_after(**options):
        token = submit(connect(), "rater-a", **options).cookies[sign_in.COOKIE]
        return visits.find_visitor(workspace, token).language

    assert language_after() == "en"
    assert language_after(headers={"Accept-Language": "ja"}) == "en"
    assert language_after(params={"language": "ja"}) == "ja"


def test_everyone_who_has_picked_a_name_is_offered_it(connect):
    names = [f"rater-{letter}" for letter in "abcdefghijklmn"]
    for name in names:
        connect(name)
    page = connect().get("/sign-in").text
    assert [name for name in names if f">{name}</button>" not in page] == []


def test_a_database_fault_at_the_sign_in_names_its_cause(connect, monkeypatch):
    def full():
        raise ClinSTSError("The disk is full.", "Free some space.")

    monkeypatch.setattr(served_workspace(), "write", full)
    answer = submit(connect(), "lead")
    assert (answer.status_code, answer.text) == (503, "The disk is full. Free some space.")


def test_the_visit_header_is_the_gates_own(connect):
    browser = connect("lead")
    with browser.websocket_connect(STREAM, headers={gate.VISIT_HEADER: "mine"}) as socket:
        assert socket.receive_json() == [f"{browser.cookies[sign_in.COOKIE]} admin"]


@pytest.mark.parametrize(
    "change",
    [
        lambda context: people.set_disabled(context, "rater-a", True),
        lambda context: people.set_role(context, "rater-a", Role.RESEARCHER),
    ],
)
def test_open_socket_passes_nothing_after_its_account_changes(connect, accounts, context, change):
    with connect("rater-a").websocket_connect(STREAM) as socket:
        socket.receive_json()
        socket.send_text("before")
        assert socket.receive_text() == "before"
        change(context)
        socket.send_text("after")
        with pytest.raises(WebSocketDisconnect):
            socket.receive_text()


def test_responses_forbid_other_hosts_and_caching(connect):
    headers = connect("lead").get("/media/1.csv").headers
    policy = headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "http" not in policy
    assert "*" not in policy
    assert headers["cache-control"] == "no-store"
