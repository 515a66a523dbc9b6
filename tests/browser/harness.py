"""A real `clinsts app`, and Chromium pages that note whatever a user should never meet."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from urllib.parse import urlsplit

from playwright.sync_api import expect

from clinsts_core import config

SECONDS_TO_START = 120
MILLISECONDS_TO_WAIT = 45_000
# Marks the messages of ui.messages.show_error for errors that nobody foresaw.
UNEXPECTED_ERROR = "Something went wrong"

expect.set_options(timeout=MILLISECONDS_TO_WAIT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def launch_chromium(playwright):
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return playwright.chromium.launch(
        # Without one on PATH, Playwright looks for its own.
        executable_path=next(filter(None, found), None),
        # No other host's name or address resolves, so a stray request goes nowhere.
        args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    )


class App:
    """`command` may hold {port}. The output of the server and the worker is in `log`."""

    def __init__(self, workspace, log_path, port=None, command=None, environment=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = log_path
        command = command or ["-m", "clinsts_core", "app", "--no-browser", "--port={port}"]
        with log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, *(part.format(port=self.port) for part in command)],
                env={
                    **os.environ,
                    config.WORKSPACE_VARIABLE: str(workspace),
                    **(environment or {}),
                },
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self._wait_until_healthy()

    @property
    def log(self):
        return self.log_path.read_text(encoding="utf-8", errors="replace")

    def is_healthy(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            direct.open(f"{self.url}/_stcore/health", timeout=5).close()
        except OSError:
            return False
        return True

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def _wait_until_healthy(self):
        deadline = time.monotonic() + SECONDS_TO_START
        while not self.is_healthy():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise AssertionError(f"The app did not start:\n{self.log}")
            time.sleep(0.2)


def open_page(browser, app, **options):
    """A new person's browser. `page.problems` lists console errors and outside requests."""
    context = browser.new_context(**{"viewport": {"width": 1400, "height": 1000}, **options})
    context.set_default_timeout(MILLISECONDS_TO_WAIT)
    problems = []

    def note_outside(request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob") and url.netloc != urlsplit(app.url).netloc:
            problems.append(f"outside request: {request.url}")

    def note_error(message):
        if message.type == "error":
            problems.append(f"console error: {message.text} ({message.location['url']})")

    context.on("request", note_outside)
    context.on("console", note_error)
    context.on("weberror", lambda failure: problems.append(f"script error: {failure.error}"))
    page = context.new_page()
    page.on("websocket", note_outside)
    page.problems = problems
    return page


def sign_in(page, name, password=None):
    page.locator("#name").fill(name)
    if password is not None:
        page.locator("#password").fill(password)
    page.locator("main form button").first.click()


def settle(page):
    """Waits until the page's script has run, and its elements are drawn."""
    page.wait_for_selector(".cs-person", state="attached")
    idle = """() =>
        document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
        && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')"""
    # Twice, since a run may be about to start.
    for _ in range(2):
        page.wait_for_timeout(200)
        page.wait_for_function(idle)


def open_from_menu(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page).to_have_title(f"{title} · ClinSTS")
    settle(page)
