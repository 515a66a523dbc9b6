"""Times every page at 100,000 pairs and 300,000 ratings, against a tenth of both.

    python -m benchmarks.app.pages DATA

A visit lasts from the click in the menu until the page is drawn. The study is live: a rating is
saved before each visit.
"""

from __future__ import annotations

import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from benchmarks.app.browser import FIND, MILLISECONDS_TO_WAIT, harness, run, stage
from benchmarks.app.study import RATERS, STUDY, copy_of_study
from benchmarks.table import Row, markdown_table
from clinsts_core.workflows.context import Actor, Context, Role
from clinsts_core.workflows.rating.answers import Answer, save_answer
from clinsts_core.workflows.rating.desk import next_pairs

SMALL, LARGE = 10_000, 100_000
VISITS = 5
MUST = 2
# With something that the page shows only when it has its content.
PAGES = {
    "Datasets": ".barlayer .point",
    "Annotate": "#work:not([hidden])",
    "Studies": "[data-testid=stProgress]",
    "Agreement": ".scatterlayer .trace",
    "Train": ".cs-tile",
    "Compare": ".scatterlayer .trace",
    "Errors": ".legendtext",
    "Medication graph": ".vis-network canvas",
    "Team": "[role=tab]",
    "Home": ".cs-tile",
}

_VISIT = f"""async ([title, content]) => {{
    {FIND}
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const drawn = () =>
        document.title.startsWith(title)
        && find("[data-testid=stApp]").dataset.testScriptState === "notRunning"
        && !document.querySelector("[data-testid=stSkeleton], [data-stale=true]")
        && find(content);
    const links = [...document.querySelectorAll("[data-testid=stSidebarNavLink]")];
    const start = performance.now();
    links.find((link) => link.textContent.endsWith(title)).click();
    while (!drawn()) {{
        if (performance.now() - start > {MILLISECONDS_TO_WAIT}) throw new Error(title);
        await frame();
    }}
    await frame();
    return performance.now() - start;
}}"""


def measure(data: Path, work: Path) -> list[Row]:
    times: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    lassos = []
    # One server at a time, or the larger study's background work would slow both sides alike.
    for size in (SMALL, LARGE):
        context = copy_of_study(data, size, work / f"pages-{size}")
        with stage() as scene:
            page = scene.visit(scene.serve(context.workspace.folder), name=RATERS[0])
            for lap in range(1 + VISITS):
                for title in PAGES:
                    if lap:
                        _rate_a_pair(context, RATERS[1 + lap])
                    times[title, size].append(_visit(page, title))
            lassos.append(f"{_lasso(page):,.0f}")
        context.workspace.close()

    warm = {key: median(values[1:]) for key, values in times.items()}
    ratios = {title: warm[title, LARGE] / warm[title, SMALL] for title in PAGES}
    header = ["page", f"ms at {SMALL:,}", f"at {LARGE:,}", "ratio", "first visits"]
    lines = [
        [
            title,
            *(f"{warm[title, size]:,.0f}" for size in (SMALL, LARGE)),
            f"{ratio:.2f}",
            " and ".join(f"{times[title, size][0]:,.0f}" for size in (SMALL, LARGE)),
        ]
        for title, ratio in ratios.items()
    ]
    print(markdown_table(header, lines), end="\n\n")
    print(f"A lasso on the map: {' and '.join(lassos)} ms.")
    worst = max(ratios, key=ratios.__getitem__)
    return [
        Row(
            work=f"any page, warm, {LARGE:,} pairs and {3 * LARGE:,} ratings, while ratings arrive",
            peer=f"the same page at {SMALL:,} pairs",
            must=f"within {MUST}×",
            aim="1.2×",
            measured=f"{ratios[worst]:.2f}× at worst ({worst}: {warm[worst, LARGE]:,.0f} ms "
            f"against {warm[worst, SMALL]:,.0f} ms)",
            met=ratios[worst] <= MUST,
        )
    ]


def _rate_a_pair(context: Context, name: str) -> None:
    rater = Context(context.workspace, Actor(name, Role.RATER))
    save_answer(rater, STUDY, Answer(next_pairs(rater, STUDY)[0].token, 3))


def _visit(page: Page, title: str) -> float:
    milliseconds: float = page.evaluate(_VISIT, [title, PAGES[title]])
    if page.get_by_text(harness.UNEXPECTED_ERROR).count():
        raise RuntimeError(f"{title} shows an error.")
    return milliseconds


def _lasso(page: Page) -> float:
    _visit(page, "Errors")
    box = page.locator(".nsewdrag").bounding_box()
    assert box is not None
    left, top = box["x"] + box["width"] * 0.3, box["y"] + box["height"] * 0.3
    page.mouse.move(left, top)
    page.mouse.down()
    for across, down in ((300, 0), (300, 200), (0, 200), (0, 0)):
        page.mouse.move(left + across, top + down)
    start = time.perf_counter()
    page.mouse.up()
    page.wait_for_function("() => document.body.textContent.includes('Mine more like these')")
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    run(measure, __doc__)
