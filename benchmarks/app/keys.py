"""Times a key press until the next pair is painted, with ten raters and a training job at work.

    python -m benchmarks.app.keys DATA

The peer runs at the same time, in the same browser. It has a server to itself, with the app's
settings. The job fine-tunes the default encoder on the Japanese case reports.
"""

from __future__ import annotations

import heapq
import shutil
import time
from pathlib import Path
from random import Random

import numpy as np
from playwright.sync_api import Page

from benchmarks.app.browser import FIND, run, stage
from benchmarks.app.study import RATERS, copy_of_study
from benchmarks.table import Row
from clinsts_core.config import APP_ROOT
from clinsts_core.datasets.tables import InputFile
from clinsts_core.store.totals import latest_rating_id
from clinsts_core.workflows import jobs
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.adding import Destination
from clinsts_core.workflows.datasets.importing import ImportRequest, import_file
from clinsts_core.workflows.runs.training import TrainRequest, queue_training

PAIRS = 100_000
# Longer than a minute, so that each rater's progress is counted again at least once.
SECONDS = 75
# Between two presses: a quick reader's, and the peer's, which is pressed more for a steady p95.
RATERS_PAUSE, PEERS_PAUSE = (2.0, 6.0), (0.5, 1.0)
MUST = 1.5

# From the key event's own time, so that a wait for the browser's main thread counts.
_STOPWATCH = f"""() => {{
    {FIND}
    const [sentence, status] = [find("#sentence-1"), find("#status")];
    const times = (window.times = {{ written: [], painted: [], saved: [] }});
    const [unpainted, unsaved] = [[], []];
    const stop = (presses, into) => into.push(...presses.map((at) => performance.now() - at));
    const start = (event) => [unpainted, unsaved].forEach((list) => list.push(event.timeStamp));
    window.addEventListener("keydown", start, true);
    new MutationObserver(() => {{
        const now = performance.now();
        requestAnimationFrame(() => {{
            const presses = unpainted.splice(0);
            times.written.push(...presses.map((at) => now - at));
            setTimeout(() => stop(presses, times.painted));
        }});
    }}).observe(sentence, {{ childList: true }});
    if (!status) return;
    new MutationObserver(() => {{
        if (status.className === "saved") stop(unsaved.splice(0), times.saved);
    }}).observe(status, {{ attributes: true }});
}}"""


def measure(data: Path, work: Path) -> list[Row]:
    context = copy_of_study(data, PAIRS, work / "keys")
    source = InputFile.at(data / "ja-cr" / "random-split.tsv")
    import_file(context, ImportRequest(source, Destination("reports")))
    with stage() as scene:
        app = scene.serve(context.workspace.folder)
        request = TrainRequest("load", ["reports"], "cross-encoder", options={"epochs": 100})
        job_id = queue_training(context, request)
        peer = scene.visit(scene.serve(work / "peer", _peer_command(work / "peer")))
        raters = [scene.visit(app, "annotate", name) for name in RATERS]
        for page in (peer, *raters):
            page.wait_for_selector("#sentence-1")
            page.evaluate(_STOPWATCH)
        while not _steps_trained(context, job_id):
            time.sleep(1)
        steps, ratings = _steps_trained(context, job_id), _ratings(context)
        presses = _press_keys(peer, raters)
        for page in raters:
            page.wait_for_selector("#status.saved", state="attached")
        if _steps_trained(context, job_id) == steps or _ratings(context) - ratings != presses:
            raise RuntimeError("The training stood still, or a press was not saved.")
        written, painted, saved = (_times(raters, what) for what in ("written", "painted", "saved"))
        if len(painted) != presses:
            raise RuntimeError("A press was not followed by a new pair.")
        echoed = _times([peer], "painted")
    context.workspace.close()

    named = {"next pair painted": painted, "save acknowledged": saved, "peer": echoed}
    for name, values in {"next pair in the page": written, **named}.items():
        middle, p95, most = np.percentile(values, [50, 95, 100])
        print(f"{name}: median {middle:.0f} ms, p95 {p95:.0f}, most {most:.0f}; n = {len(values)}")
    ours, acknowledged, theirs = (float(np.percentile(values, 95)) for values in named.values())
    return [
        Row(
            work=f"key press to next pair painted, p95, {PAIRS:,} pairs, {len(RATERS)} raters at a "
            "person's pace, a training job running",
            peer="an empty Streamlit component's round trip under the same load",
            must=f"within {MUST}×",
            aim="under 50 ms",
            measured=f"{ours / theirs:.2f}× ({ours:.0f} ms against {theirs:.0f} ms; the save is "
            f"acknowledged after {acknowledged:.0f} ms)",
            met=ours <= MUST * theirs,
        )
    ]


def _peer_command(folder: Path) -> list[str]:
    shutil.copytree(APP_ROOT / ".streamlit", folder / ".streamlit", dirs_exist_ok=True)
    script = shutil.copy(Path(__file__).with_name("empty_component.py"), folder)
    return ["-m", "streamlit", "run", str(script), "--server.port={port}"]


def _press_keys(peer: Page, raters: list[Page]) -> int:
    """Returns how often the raters pressed."""
    lots, start, presses = Random(0), time.monotonic(), 0
    pages = [peer, *raters]
    due = sorted((lots.uniform(0, RATERS_PAUSE[1]), index) for index in range(len(pages)))
    while due[0][0] < SECONDS:
        moment, index = heapq.heappop(due)
        page = pages[index]
        time.sleep(max(0, start + moment - time.monotonic()))
        if page is not peer:
            page.wait_for_selector("#card[data-ready=true]")
            presses += 1
        page.keyboard.press(str(lots.randrange(6)))
        pause = lots.uniform(*PEERS_PAUSE if page is peer else RATERS_PAUSE)
        heapq.heappush(due, (time.monotonic() - start + pause, index))
    return presses


def _steps_trained(context: Context, job_id: int) -> int:
    job = jobs.get_job(context, job_id)
    if not job.is_active:
        raise RuntimeError(f"The training job ended early: {job.error or job.status}")
    return sum(line.loss is not None for line in jobs.job_log(context, job_id))


def _ratings(context: Context) -> int:
    with context.workspace.read() as session:
        return latest_rating_id(session)


def _times(pages: list[Page], what: str) -> list[float]:
    return [value for page in pages for value in page.evaluate("window.times")[what]]


if __name__ == "__main__":
    run(measure, __doc__)
