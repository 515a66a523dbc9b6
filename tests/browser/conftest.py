from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser import harness


# One a module: while Playwright runs, its event loop keeps other tests from starting their own.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = harness.launch_chromium(playwright)
        yield chromium
        chromium.close()


@pytest.fixture
def serve(tmp_path):
    """Starts `clinsts app` on a workspace or its folder: app = serve(workspace)"""
    apps = []

    def start(workspace, **options):
        folder = getattr(workspace, "folder", workspace)
        apps.append(harness.App(folder, tmp_path / f"app-{len(apps)}.log", **options))
        return apps[-1]

    yield start
    for app in apps:
        app.stop()
        print(app.log)


@pytest.fixture
def visit(browser, serve):
    """Opens a page in a browser of its own, and signs in: visit(app, "annotate", name="rater-a")

    With name=None it stays on the sign-in page. The test fails on a console error or an outside
    request; one that causes errors on purpose clears `page.problems`.
    """
    pages = []

    def open_signed_in(app, path="", name="lead", password=None, **options):
        page = harness.open_page(browser, app, **options)
        pages.append(page)
        page.goto(f"{app.url}/{path}")
        if name is not None:
            harness.sign_in(page, name, password)
            harness.settle(page)
        return page

    yield open_signed_in
    problems = [problem for page in pages for problem in page.problems]
    for page in pages:
        page.context.close()
    assert problems == []


class Guard:
    """Start a process with `environment`, and it can't reach another host."""

    def __init__(self, log):
        self.log = log
        self.environment = {
            "PYTHONPATH": str(Path(__file__).with_name("guard")),
            "GUARD_LOG": str(log),
            # A proxy on loopback would hide where a request is going.
            "no_proxy": "*",
        }

    def lines(self, word):
        lines = self.log.read_text(encoding="utf-8").splitlines()
        return [line for line in lines if line.startswith(word)]


@pytest.fixture
def guard(tmp_path):
    return Guard(tmp_path / "guard.log")
