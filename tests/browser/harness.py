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
from tests.browser.activity import Activity

SECONDS_TO_START = 120
MILLISECONDS_TO_WAIT = 90_000
# Marks the messages of ui.messages.show_error for errors that nobody foresaw.
UNEXPECTED_ERROR = "Something went wrong"
# Over a few frames, which also lets a widget send the change that it has just been given.
IS_STILL = """async () => {
    const all = selector => [...document.querySelectorAll(selector)];
    const isDrawn = () =>
        all('[data-testid=stApp][data-test-script-state=notRunning]').length
        && !all('[data-testid=stSkeleton], [data-stale=true]').length;
    const layout = () => JSON.stringify(
        all('[data-testid=stElementContainer], details, [role=dialog], .nsewdrag')
            .map(element => element.getBoundingClientRect()));
    const first = isDrawn() && layout();
    for (let frame = 0; frame < 4; frame++) {
        await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        if (!isDrawn() || layout() !== first) return false;
    }
    return true;
}"""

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
    page.activity = Activity(page)
    return page


def sign_in(page, name, password=None):
    page.locator("#name").fill(name)
    if password is not None:
        page.locator("#password").fill(password)
    page.locator("main form button").first.click()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "Still waiting for a condition"
        time.sleep(0.2)


def settle(page):
    """Waits until the server has answered everything, and the page is drawn and holds still."""
    page.wait_for_selector(".cs-person", state="attached")
    activity = page.activity
    deadline = time.monotonic() + MILLISECONDS_TO_WAIT / 1000
    while True:
        changes, awaited = activity.changes, activity.awaited()
        if not awaited and page.evaluate(IS_STILL) and activity.changes == changes:
            return
        assert time.monotonic() < deadline, f"Still waiting for {awaited or 'the drawing'}"
        page.wait_for_timeout(30)


# Each step starts and ends on a settled page: a redraw can swallow a click, or undo a choice.


def press(page, name, role="button", within=None, **options):
    """Clicks the first such control, once there is one."""
    control = (within or page).get_by_role(role, name=name, **options).first
    click(page, control)


def click(page, control):
    control.wait_for()
    settle(page)
    control.click()
    settle(page)


def choose(page, label, option):
    press(page, label, "combobox", exact=True)
    press(page, option, "option")


def fill(page, label, text, key="Enter"):
    field = page.get_by_label(label, exact=True).locator("visible=true").first
    field.wait_for()
    settle(page)
    field.fill(text)
    field.press(key)
    settle(page)


def upload(page, files, field="input[type=file]"):
    settle(page)
    with page.expect_response(lambda response: "upload_file" in response.url):
        page.locator(field).first.set_input_files(files)
    settle(page)


def download(page, control):
    """The bytes that a click on the control saves."""
    with page.expect_download() as started:
        click(page, control)
    return started.value.path().read_bytes()


def click_on_plot(page, find_place, hover_text, then_shown):
    """Until `then_shown` shows. A late redraw moves a point, or makes Plotly forget the mouse."""

    def try_once():
        settle(page)
        if place := find_place():
            page.mouse.move(*place)
            settle(page)
        if page.locator(".hovertext", has_text=hover_text).count():
            page.mouse.down()
            page.mouse.up()
            settle(page)
        return then_shown.is_visible()

    wait_until(try_once)


def open_from_menu(page, title):
    press(page, title, "link", page.get_by_test_id("stSidebarNav"))
    expect(page).to_have_title(f"{title} · ClinSTS")
    settle(page)
