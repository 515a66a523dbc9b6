"""Runs the server and the worker as child processes that never outlive the command."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import runpy
import signal
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing.process import BaseProcess

_SECONDS_TO_END = 8.0


def start_module(module: str, arguments: Sequence[str]) -> BaseProcess:
    """Like `python -m module`, but the child ends with this process, even after `kill -9`."""
    child = multiprocessing.get_context("spawn").Process(target=_run, args=(module, arguments))
    child.start()
    return child


def stop(children: Sequence[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + _SECONDS_TO_END
    for child in children:
        child.join(max(0.0, deadline - time.monotonic()))
        child.kill()
        child.join()


def _run(module: str, arguments: Sequence[str]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.argv = [module, *arguments]
    with contextlib.suppress(KeyboardInterrupt):
        runpy.run_module(module, run_name="__main__")


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_SECONDS_TO_END)
        os._exit(1)
