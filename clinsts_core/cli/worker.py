"""The `worker` command."""

from __future__ import annotations

import signal
from typing import Annotated

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_json

commands = typer.Typer()


@commands.command()
def worker(
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Stop once the queue is empty.")
    ] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the jobs that were queued in the app."""
    from clinsts_core.jobs.worker import Worker

    running = Worker(open_workspace(workspace))
    stop_signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: running.stop()) for number in stop_signals]
    try:
        running.run(until_idle)
    finally:
        for number, handler in zip(stop_signals, before, strict=True):
            signal.signal(number, handler)
    if as_json:
        print_json({"stopped": True})
