"""The `app` command."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import time
from typing import TYPE_CHECKING, Annotated

import typer

from clinsts_core import config
from clinsts_core.addresses import is_loopback
from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_outcome, warn
from clinsts_core.errors import ClinSTSError, InputError

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

commands = typer.Typer()

_SECONDS_BETWEEN_LOOKS = 2.0
_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@commands.command()
def app(
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on. Others need an admin.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=1, max=65535, help="The port.")] = 8501,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the app, and run a worker for its jobs."""
    import webbrowser

    from clinsts_core.cli import supervisor
    from clinsts_core.workflows.accounts.visits import check_may_listen

    opened = open_workspace(workspace).workspace
    check_may_listen(opened, host)
    opened.close()
    _check_port_is_free(host, port)
    os.environ[config.WORKSPACE_VARIABLE] = str(opened.folder)
    if not is_loopback(host) and not os.environ.get("STREAMLIT_SERVER_SSL_CERT_FILE"):
        warn("Passwords and sentences cross the network unencrypted unless a proxy adds TLS.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = supervisor.start_module("streamlit", _server_arguments(host, port))
    worker = supervisor.start_module("clinsts_core", ["worker"])
    try:
        url = _wait_until_listening(server, _WILDCARDS.get(host, host), port)
        print_outcome(
            as_json,
            {"url": url, "workspace": str(opened.folder)},
            f"ClinSTS is at {url} (workspace: {opened.folder}). Ctrl+C stops it.",
        )
        print(end="", flush=True)
        if not no_browser and _has_desktop():
            webbrowser.open(url)
        while server.is_alive():
            if not worker.is_alive():
                warn(f"The worker ended (status {worker.exitcode}). Starting another.")
                worker = supervisor.start_module("clinsts_core", ["worker"])
            server.join(_SECONDS_BETWEEN_LOOKS)
        raise _server_ended(server)
    except KeyboardInterrupt:
        pass
    finally:
        supervisor.stop([server, worker])


def _server_arguments(host: str, port: int) -> list[str]:
    return [
        "run",
        str(config.APP_ROOT / "app.py"),
        f"--server.address={host}",
        f"--server.port={port}",
        "--logger.hideWelcomeMessage=true",
    ]


def _check_port_is_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, TypeError) as error:
        raise InputError(
            f"ClinSTS can't listen on {host}, port {port}: {str(error).partition(' (while')[0]}.",
            "If it is running already, use that one. Otherwise choose another --port or --host.",
        ) from None


def _wait_until_listening(server: BaseProcess, host: str, port: int) -> str:
    while server.is_alive():
        with contextlib.suppress(OSError), socket.create_connection((host, port), timeout=1):
            scheme = "https" if os.environ.get("STREAMLIT_SERVER_SSL_CERT_FILE") else "http"
            return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
        time.sleep(0.1)
    raise _server_ended(server)


def _has_desktop() -> bool:
    # Without one, Python would start a text browser in this terminal.
    if os.name == "nt" or os.uname().sysname == "Darwin":
        return True
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _server_ended(server: BaseProcess) -> ClinSTSError:
    return ClinSTSError(
        f"The server ended (status {server.exitcode}).", "See its output above, and start it again."
    )
