"""Starting and stopping the real server, in each of the ways there are."""

import os
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from clinsts_core.config import APP_ROOT
from clinsts_core.workflows.accounts import people
from clinsts_core.workflows.jobs import worker_is_running
from tests.browser.harness import free_port, sign_in, wait_until

PASSWORD = "plum orchard 42"
STREAMLIT_RUN = ["-m", "streamlit", "run", str(APP_ROOT / "app.py")]
# ClinSTS does not know this short spelling of loopback, so it stands in for another host.
NOT_KNOWN_AS_LOOPBACK = "127.1"


def test_server_and_worker_end_with_the_command_even_if_it_is_killed(context, serve):
    app = serve(context.workspace)
    wait_until(lambda: worker_is_running(context))
    app.process.kill()
    wait_until(lambda: not app.is_healthy())
    wait_until(lambda: not worker_is_running(context))


def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("app", "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert "--port" in outcome.err


def test_neither_way_of_starting_serves_others_without_an_admin(cli, guard):
    outcome = cli("app", "--host", NOT_KNOWN_AS_LOOPBACK)
    assert (outcome.status, "users add" in outcome.err) == (2, True)
    flags = [f"--server.address={NOT_KNOWN_AS_LOOPBACK}", f"--server.port={free_port()}"]
    ended = subprocess.run(
        [sys.executable, *STREAMLIT_RUN, *flags],
        env=os.environ | guard.environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (ended.returncode, "users add" in ended.stderr) == (2, True)
    assert "Traceback" not in ended.stderr


def test_streamlit_run_is_as_safe_as_the_command(
    context, serve, visit, guard, tmp_path, monkeypatch
):
    people.add_account(context, "lead", PASSWORD)
    monkeypatch.chdir(tmp_path)
    command = [*STREAMLIT_RUN, "--server.port={port}"]
    app = serve(context.workspace, command=command, environment=guard.environment)
    page = visit(app, "team", name=None)
    sign_in(page, "lead", PASSWORD)
    expect(page.get_by_role("cell", name="Can sign in")).to_be_visible()
    expect(page.get_by_text("Deploy")).to_have_count(0)

    cookie = "; ".join(f"{one['name']}={one['value']}" for one in page.context.cookies())
    stream = f"ws://127.0.0.1:{app.port}/_stcore/stream"
    with connect(stream, origin=app.url, additional_headers={"Cookie": cookie}, proxy=None) as ours:
        assert ours.response.status_code == 101
    # Left to itself, Streamlit asks an outside service about an origin that it does not know.
    for origin, cookies in [(app.url, ""), ("http://ward.example", cookie)]:
        with (
            pytest.raises(InvalidStatus, match="403"),
            connect(stream, origin=origin, additional_headers={"Cookie": cookies}, proxy=None),
        ):
            pass
    assert guard.lines("guarding")
    assert guard.lines("blocked") == []


def test_the_guard_stops_a_connection_that_is_only_announced(guard):
    announce = "import sys; sys.audit('socket.connect', None, ('elsewhere.invalid', 443))"
    ended = subprocess.run(
        [sys.executable, "-c", announce], env=os.environ | guard.environment, capture_output=True
    )
    assert ended.returncode == 1
    assert guard.lines("blocked") == ["blocked socket.connect elsewhere.invalid"]
