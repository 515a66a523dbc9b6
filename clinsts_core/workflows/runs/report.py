"""A run's model card in words, the same on the command line and on the Train page."""

from __future__ import annotations

from clinsts_core.progress import duration
from clinsts_core.workflows.runs.card import OUT_OF_FOLD
from clinsts_core.workflows.runs.catalog import RunSummary

DEMO_REMARK = (
    "Trained on the synthetic, model-labelled demo: its figures are no measure of accuracy."
)
_LANGUAGES = {"en": "English", "ja": "Japanese", "mixed": "English and Japanese"}
_SETTINGS_OF_EVERY_KIND = ("kind", "seed", "folds", "graph")


def size(byte_count: int) -> str:
    if byte_count >= 1e9:
        return f"{byte_count / 1e9:,.1f} GB"
    return f"{max(byte_count / 1e6, 1):.0f} MB"


def split_title(run: RunSummary, split: str) -> str:
    trained_once = split == OUT_OF_FOLD and run.card.settings.get("folds") == 1
    return "validation" if trained_once else split


def run_row(run: RunSummary) -> dict[str, str]:
    """The run's line in a list of runs."""
    split, figures = next(iter(run.figures.items()), ("", None))
    marks = {"out of date": run.out_of_date, "synthetic demo": run.is_demo}
    return {
        "Run": run.name,
        "Model": run.model_title,
        "Trained on": " + ".join(run.datasets),
        "Pearson r": "" if figures is None else figures.describe("pearson"),
        "Measured on": "" if figures is None else f"{figures.n:,} {split_title(run, split)} pairs",
        "Note": ", ".join(mark for mark, applies in marks.items() if applies),
    }


def facts_of(run: RunSummary) -> dict[str, str | None]:
    card, counts = run.card, run.card.counts
    datasets = [
        f"{name} ({dataset.trained:,} pairs{', translated' if dataset.translator else ''})"
        for name, dataset in zip(run.datasets, card.datasets, strict=True)
    ]
    unused = {
        "also in a test split": counts.dropped_as_test,
        "unlabelled": counts.unlabelled,
        "excluded": counts.excluded,
    }
    share_cut, speed = card.facts.get("share_cut"), card.pairs_per_second
    medication = card.facts.get("medication_pairs")
    facts = {
        "Model": run.model_title,
        "Built on the run": card.base,
        "Preset": card.preset,
        "Encoder": card.facts.get("encoder"),
        "Encoder revision": card.facts.get("revision"),
        "Trained on": ", ".join(datasets),
        "Pairs not used": ", ".join(f"{n:,} {why}" for why, n in unused.items() if n) or "none",
        "Language": _LANGUAGES.get(card.language, card.language),
        "Cut to the token limit": None if share_cut is None else f"{share_cut:.1%} of inputs",
        "Medication pairs": None if medication is None else f"{medication:,}",
        "Training time": duration(card.seconds),
        "Scoring speed (32-bit)": None if speed is None else f"{speed:,.0f} pairs a second",
        "Size": size(card.disk_bytes),
        "Added": f"{run.created_at:%Y-%m-%d %H:%M} UTC",
        "Libraries": ", ".join(f"{name} {version}" for name, version in card.libraries.items()),
    }
    return {title: value for title, value in facts.items() if value is not None}


def settings_of(run: RunSummary) -> dict[str, str]:
    """The settings that had a say in this run."""
    settings = run.card.settings
    used = set(settings) if settings.get("epochs") and run.kind != "lexical" else {"encoder"}
    used = (used - {"heads", "rules"}) | set(_SETTINGS_OF_EVERY_KIND)
    if run.kind == "m-heads":
        used.add("heads")
    if settings.get("graph"):
        used.add("rules")
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in settings.items()
        if name in used and value is not None
    }


def figure_rows(run: RunSummary) -> list[dict[str, str]]:
    """A row for each metric, and a column for each held-out split."""
    from clinsts_core.metrics import METRIC_TITLES

    columns = {
        f"{split_title(run, split).capitalize()} ({figures.n:,} pairs)": figures
        for split, figures in run.figures.items()
    }
    return [
        {"Metric": title, **{name: figures.describe(metric) for name, figures in columns.items()}}
        for metric, title in METRIC_TITLES.items()
        if columns
    ]


def remarks_on(run: RunSummary) -> list[str]:
    remarks = [f"This run is out of date. {run.out_of_date}"] if run.out_of_date else []
    return [*remarks, *([DEMO_REMARK] if run.is_demo else []), *run.card.notes]
