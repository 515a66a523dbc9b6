"""What the benchmarks share: servers, signed-in pages and the command line."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.table import Row, render

# The browser tests' helpers, which have no types.
harness: Any = import_module("tests.browser.harness")
MILLISECONDS_TO_WAIT = 180_000

# `document.querySelector` that also looks inside components.
FIND = """
const find = (selector, root = document) =>
    root.querySelector(selector) ??
    [...root.querySelectorAll("[data-testid^=stBidiComponent]")]
        .map((host) => host.shadowRoot && find(selector, host.shadowRoot))
        .find(Boolean);
"""


class Stage:
    """Chromium, and the servers that it visits."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._browser = harness.launch_chromium(stack.enter_context(sync_playwright()))

    def serve(self, folder: Path, command: list[str] | None = None) -> Any:
        app = harness.App(folder, folder.with_suffix(".log"), command=command)
        self._stack.callback(app.stop)
        return app

    def visit(self, app: Any, path: str = "", name: str | None = None) -> Page:
        """Without the tests' listeners, which would add to the times."""
        page: Page = self._browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(MILLISECONDS_TO_WAIT)
        page.goto(f"{app.url}/{path}")
        if name is not None:
            harness.sign_in(page, name)
            page.wait_for_selector(".cs-person", state="attached")
        return page


@contextmanager
def stage() -> Iterator[Stage]:
    with ExitStack() as stack:
        yield Stage(stack)


def run(measure: Callable[[Path, Path], list[Row]], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with TemporaryDirectory() as work:
        print(render(measure(data, Path(work))))
