"""The saved results as Markdown."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.accuracy.measure import result_path
from benchmarks.accuracy.studies import ROWS, TEST_TITLES, load_study
from benchmarks.table import markdown_table
from clinsts_core.metrics import Bootstrap, Figures, Scored
from clinsts_core.pairs import group_pairs
from clinsts_core.published import KADES_TABLE

Result = dict[str, Any]

_METRICS = ("pearson", "class_pearson", "accuracy")
_RELAXED = ("relaxed_class_pearson", "relaxed_accuracy")
_MUTINDA = (
    ("*Mutinda et al., Japanese BERT*", "", "0.904", "72%", "0.878, 79%"),
    ("*Mutinda et al., clinical Japanese BERT*", "", "0.890", "67%", "0.854, 75%"),
)
# What each model adds, and to which other.
_ADDITIONS = (
    ("Match marks, mean pooling, no dropout", "cross-encoder", "plain"),
    ("Six classes (Mutinda et al.)", "classifier", "cross-encoder"),
    ("Feature set I (Kades et al.)", "enhanced", "cross-encoder"),
    ("M-Heads (Kades et al.)", "m-heads", "enhanced"),
    ("Voting and 3 folds (Kades et al.)", "voting", "enhanced"),
    ("Encoders", "best", "lexical"),
)


def render(data: Path, folder: Path) -> str:
    results: dict[str, Result] = {
        row: json.loads(path.read_bytes())
        for row in ROWS
        if (path := result_path(folder, row)).exists()
    }
    parts = [part for test in TEST_TITLES for part in _test_section(test, results)]
    parts += ["### What each addition gives", _additions(data, results)]
    parts.append(
        "Training is CPU time, summed over threads; that of `distilled` leaves out its teacher's. "
        "† marks a time taken on a busy machine, and ‡ one that leaves out folds which an "
        "interrupted run had finished."
    )
    return "\n\n".join(parts)


def _test_section(test: str, results: dict[str, Result]) -> Iterator[str]:
    study, japanese = "stsb" if test == "biosses" else test, test not in ("stsb", "biosses")
    header = ["model", "r"]
    header += ["r on classes", "accuracy", "relaxed r, accuracy"] if japanese else ["Spearman r"]
    header += [] if test == "biosses" else ["training", "peak memory"]
    lines: list[Sequence[str]] = [*_MUTINDA] if test == "random" else []
    missing, remarks = [], []
    for row in (row for row in ROWS if row.startswith(f"{study}/")):
        name = f"`{row.partition('/')[2]}`"
        if row not in results:
            missing.append(name)
            continue
        result, found = results[row], results[row]["tests"][test]
        figures = Figures.from_json(found["figures"])
        cells = [figures.describe(m) for m in (_METRICS if japanese else ("pearson", "spearman"))]
        if japanese:
            cells.append("{:.3f}, {:.0%}".format(*(figures[m].value or 0.0 for m in _RELAXED)))
        lines.append([name, *cells, _time(result), f"{result['peak_bytes'] / 1e9:.1f} GB"])
        if "coverage" in found:
            remarks.append(
                f"The 90% intervals of {name} hold {found['coverage']:.1%} of the labels and are "
                f"{found['width']:.2f} wide on average."
            )
    if test == "random":
        remarks.append("Mutinda et al. used a split of the same kind, which is not published.")
    if test == "biosses":
        remarks.append("The best published r on BIOSSES is about 0.92.")
    if missing:
        remarks.append(f"Not measured: {', '.join(missing)}.")
    yield f"### {TEST_TITLES[test]}"
    if lines:
        yield markdown_table(header, lines)
    if remarks:
        yield " ".join(remarks)


def _time(result: Result) -> str:
    seconds = result["seconds" if result.get("gpu") else "cpu_seconds"]
    shown = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
    shown += " on a GPU" * bool(result.get("gpu"))
    return shown + " †" * bool(result["busy"]) + " ‡" * bool(result["resumed"])


def _additions(data: Path, results: dict[str, Result]) -> str:
    test = load_study("random", data)[1]["random"]
    truth = [score for _, score in test]
    bootstrap = Bootstrap(group_pairs([pair for pair, _ in test]).groups)
    published = {row.kind: row.test for row in KADES_TABLE if not row.graph}
    lines = []
    for title, *models in _ADDITIONS:
        cells = [title, "`{}` − `{}`".format(*models)]
        for study in ("random", "small"):
            if any(f"{study}/{model}" not in ROWS for model in models):
                cells.append("")
                continue
            found = [results.get(f"{study}/{model}", {}).get("tests") for model in models]
            scored = [Scored(truth, f[study]["scores"], f[study]["classes"]) for f in found if f]
            cells.append(_gain(bootstrap, *scored) if len(scored) == 2 else "not measured")
        in_paper = all(model in published for model in models)
        cells.append(f"{published[models[0]] - published[models[1]]:+.3f}" if in_paper else "")
        lines.append(cells)
    header = ["addition", "difference in test r", "random split", "small study", "Kades, n2c2"]
    return markdown_table(header, lines)


def _gain(bootstrap: Bootstrap, new: Scored, old: Scored) -> str:
    draws = bootstrap.resample(new)["pearson"] - bootstrap.resample(old)["pearson"]
    value = new.values()["pearson"] - old.values()["pearson"]
    return bootstrap.estimate(value, draws).describe("+.3f")
