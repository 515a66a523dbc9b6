"""The form that starts a training."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import streamlit as st

from clinsts_core.models.base import FEWEST_PAIRS
from clinsts_core.models.defaults import can_stand_on
from clinsts_core.models.settings import KINDS, PRESETS
from clinsts_core.progress import duration
from clinsts_core.ui.messages import errors_shown, flash, notice
from clinsts_core.ui.pickers import last_choice, with_demo_note
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.ui.training import settings_form
from clinsts_core.workflows.context import LONGEST_NAME, Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.runs import report
from clinsts_core.workflows.runs.catalog import RunSummary
from clinsts_core.workflows.runs.estimate import TrainingEstimate, estimate_training
from clinsts_core.workflows.runs.training import TrainRequest, queue_training, queued_names

_ADVANCED_KEY = "train.advanced"
KIND_ADVICE = {
    "lexical": "Compares characters, words, numbers and negation. It needs no download and "
    "trains in seconds, so start here.",
    "bi-encoder": "Compares two sentence vectors. It is the only model that scores with no labels.",
    "cross-encoder": "Fine-tunes an encoder that reads both sentences together (Kades et al.).",
    "classifier": "A cross-encoder that chooses one of the six scores (Mutinda et al.).",
    "enhanced": "A cross-encoder that also sees string and vector similarities (Kades et al.).",
    "m-heads": "The enhanced model with four outputs that specialise (Kades et al.).",
    "voting": "Seven regressors on top of the enhanced model (Kades et al.).",
    "best": "Recommended for the final model: the most accurate, and the slowest. It gives an "
    "interval with each score.",
    "distilled": "A small, fast pupil of the best model, for scoring large files. To spare "
    "training that again, choose a finished best run under Advanced settings.",
}


def new_run_form(
    context: Context, datasets: Sequence[DatasetSummary], runs: Sequence[RunSummary]
) -> None:
    demo = {dataset.name: dataset.is_demo for dataset in datasets}
    data_column, model_column = st.columns(2)
    names = data_column.multiselect(
        "Train on",
        list(demo),
        default=[_first_choice(datasets)],
        format_func=lambda name: with_demo_note(name, demo[name]),
        help="Only labelled training pairs are used. Dev and test pairs are held out.",
    )
    kind = model_column.selectbox("Model", KINDS)
    model_column.caption(KIND_ADVICE[kind])
    graph = data_column.checkbox(
        "Add the medication graph", help="Changes only the scores of pairs of prescriptions."
    )
    with errors_shown():
        with st.expander("Advanced settings", key=_ADVANCED_KEY, on_change="rerun"):
            base = _pick_base(runs, kind, graph)
            preset = None if base or kind == "lexical" else _pick_preset()
            options = settings_form.settings_fields("train", kind, graph, on_base=base is not None)
        name = st.text_input(
            "Name of the run",
            placeholder=(suggested := _free_name(context, runs, names, kind, graph)),
            max_chars=LONGEST_NAME,
            width=420,
        )
        if not names:
            notice("Choose at least one dataset to train on.")
            return
        options["graph"] = graph or options.get("graph")
        request = TrainRequest(name.strip() or suggested, names, kind, base, preset, options)
        _show_estimate(estimate_training(context, request), kind)
        if st.button(
            "Start training", type="primary", icon=":material/play_arrow:", on_click=_fold
        ):
            queue_training(context, request)
            flash("Queued. Its progress is at the top of the page.")
            st.rerun()


def _fold() -> None:
    # Left open, the settings would keep the job's progress scrolled out of sight.
    st.session_state[_ADVANCED_KEY] = False


def _first_choice(datasets: Sequence[DatasetSummary]) -> str:
    """The dataset that a link or the last page pointed at, else the first with labels."""
    names = [dataset.name for dataset in sorted(datasets, key=lambda dataset: not dataset.scored)]
    return last_choice("dataset", names) or names[0]


def _pick_base(runs: Sequence[RunSummary], kind: str, graph: bool) -> str | None:
    bases = [
        run.name
        for run in runs
        if run.dataset_ids
        and not run.card.settings.get("graph")
        and (graph if run.kind == kind else can_stand_on(kind, run.kind))
    ]
    if not bases:
        return None
    return st.selectbox(
        "Build on a finished run",
        bases,
        index=None,
        placeholder="None: train from the start",
        help="Reuses that run's model and settings. It must have been trained on the same pairs.",
    )


def _pick_preset() -> str | None:
    def describe(name: str) -> str:
        return PRESETS[name].title + ("" if PRESETS[name].measured else " (not measured)")

    return st.selectbox(
        "A paper's encoder and settings",
        list(PRESETS),
        index=None,
        format_func=describe,
        placeholder="None: ClinSTS's defaults",
    )


def _free_name(
    context: Context, runs: Sequence[RunSummary], datasets: Sequence[str], kind: str, graph: bool
) -> str:
    taken = {run.name for run in runs} | queued_names(context)
    parts = ["+".join(datasets)[: LONGEST_NAME // 2], kind, "graph" if graph else ""]
    stem = "-".join(filter(None, parts))
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _show_estimate(estimate: TrainingEstimate, kind: str) -> None:
    tiles(
        [
            Tile("Labelled training pairs", estimate.pairs),
            Tile("Time", f"about {duration(estimate.seconds)}", "a rough guess, on 2 cores"),
            Tile(
                "Disk",
                f"about {report.size(estimate.disk_bytes)}",
                f"{report.size(estimate.free_bytes)} free",
            ),
        ]
    )
    if estimate.pairs < FEWEST_PAIRS and kind != "bi-encoder":
        advice = "Rate or import more, or choose the bi-encoder, which needs none."
        notice(f"This model needs {FEWEST_PAIRS} labelled training pairs. {advice}", "warning")
    if estimate.disk_bytes > estimate.free_bytes:
        notice("The disk is too full for this. Delete a run, or use fewer folds.", "warning")
