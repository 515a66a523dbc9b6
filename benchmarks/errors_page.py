"""Times the Errors page in Chromium, on the Japanese case reports and on 100,000 points.

    python -m benchmarks.errors_page DATA [--points 100000]

The large map is the real one repeated, with its points nudged, so that it needs no long training.
"""

from __future__ import annotations

import argparse
import math
import statistics
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from playwright.sync_api import Page, expect, sync_playwright

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.datasets.tables import InputFile
from clinsts_core.store import maps, runs
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.store.tables.analysis import MapCluster, PairMap
from clinsts_core.store.tables.runs import Run, RunDataset
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.analysis.exploring import open_map, read_pairs
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import fingerprint, make_map
from clinsts_core.workflows.context import COMMAND_LINE, Context
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.datasets.importing import ImportRequest, import_file
from clinsts_core.workflows.datasets.managing import list_datasets
from clinsts_core.workflows.runs.training import TrainRequest, train_run

# The browser tests' helpers, which have no types.
harness: Any = import_module("tests.browser.harness")
REPEATS = 3


def add_repeated_run(context: Context, map_id: int, size: int) -> None:
    view = open_map(context, map_id)
    points, rows = view.points, np.arange(size) % len(view.points)
    real = read_pairs(context, points.pair_ids.tolist())
    copies = [
        NewPair(f"{real[row].sentence1} {n}", real[row].sentence2, score=real[row].score)
        for n, row in enumerate(rows.tolist())
    ]
    add_pairs(context, "large", copies)
    dataset = next(one for one in list_datasets(context) if one.name == "large")
    nudge = np.random.default_rng(0).normal(0, np.ptp(points.x) / 200, (2, size))
    with context.workspace.write() as session:
        ids = [pair.id for pair in pairs_of_dataset(session, dataset.id)]
        run = Run(
            name="large", kind="lexical", folder="large", card=runs.get_run(session, "cr").card
        )
        link = RunDataset(dataset_id=dataset.id, revision=dataset.revision, label_fingerprint="")
        predictions = [
            {"pair_id": pair_id, "split": "test", "score": score, "predicted_class": round(score)}
            for pair_id, score in zip(
                ids, np.nan_to_num(points.predictions)[rows].tolist(), strict=True
            )
        ]
        runs.add_run(session, run, [link], [], predictions)
        source = maps.get_map(session, map_id)
        repeated = PairMap(
            run_id=run.id,
            settings=source.settings,
            projection=source.projection,
            size=size,
            pairs_fingerprint=fingerprint(ids),
            vectors=(source.vectors * math.ceil(size / source.size))[
                : len(source.vectors) // source.size * size
            ],
        )
        columns = {
            "pair_id": ids,
            "vector_row": range(size),
            "x": (points.x[rows] + nudge[0]).tolist(),
            "y": (points.y[rows] + nudge[1]).tolist(),
            "cluster": points.clusters[rows].tolist(),
            "traits": points.traits[rows].tolist(),
            "sentence_group": points.groups[rows].tolist(),
        }
        maps.add_map(
            session,
            repeated,
            (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)),
            (MapCluster(number=c.id, terms=c.terms, typical_pair_ids=[]) for c in view.clusters),
        )


def seconds(action: Callable[[Page], None], page: Page) -> float:
    start = time.perf_counter()
    action(page)
    return time.perf_counter() - start


def open_map_page(page: Page) -> None:
    page.get_by_test_id("stSidebarNav").get_by_role("link", name="Errors").click()
    page.locator(".legendtext").first.wait_for()


def lasso_a_part(page: Page) -> None:
    box = page.locator(".nsewdrag").bounding_box()
    assert box is not None
    left, top = box["x"] + box["width"] * 0.3, box["y"] + box["height"] * 0.3
    page.mouse.move(left, top)
    page.mouse.down()
    for across, down in ((200, 0), (200, 120), (0, 120), (0, 0)):
        page.mouse.move(left + across, top + down)
    page.mouse.up()
    expect(page.get_by_role("button", name="Mine more like these")).to_be_attached()


def time_run(page: Page, url: str, run: str) -> None:
    start = time.perf_counter()
    page.goto(f"{url}/errors?run={run}")
    page.locator(".legendtext").first.wait_for()
    first, openings = time.perf_counter() - start, []
    for _ in range(REPEATS):
        harness.open_from_menu(page, "Team")
        openings.append(seconds(open_map_page, page))
    harness.settle(page)
    total = page.locator(".cs-tile strong").first.inner_text()
    lasso = seconds(lasso_a_part, page)
    print(
        f"{total} pairs: first visit {first:.1f} s; from the menu, median "
        f"{statistics.median(openings):.1f} s; lasso of "
        f"{page.locator('.cs-tile strong').first.inner_text()} pairs {lasso:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--port", type=int)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        context = Context(Workspace(Path(folder, "workspace")), COMMAND_LINE)
        source = InputFile.at(arguments.data / "ja-cr" / "random-split.tsv")
        import_file(context, ImportRequest(source, Destination("cr")))
        train_run(context, TrainRequest("cr", ["cr"], "lexical"))
        map_id = make_map(context, "cr", MapSettings("lexical", projection="tsne"))
        add_repeated_run(context, map_id, arguments.points)
        app = harness.App(context.workspace.folder, Path(folder, "app.log"), arguments.port)
        try:
            page = harness.open_page(harness.launch_chromium(playwright), app)
            page.goto(app.url)
            harness.sign_in(page, "lead")
            harness.settle(page)
            for run in ("cr", "large"):
                time_run(page, app.url, run)
            print(*page.problems, sep="\n")
        finally:
            app.stop()


if __name__ == "__main__":
    main()
