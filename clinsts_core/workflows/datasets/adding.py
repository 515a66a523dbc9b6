"""Adds pairs and their ratings to a dataset, making it if need be. All or nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from clinsts_core.datasets.incoming import BadRowError, NewPair, Rejection, check_pair
from clinsts_core.errors import InputError
from clinsts_core.store.datasets import find_dataset
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.datasets.planning import (
    Destination,
    ImportPlan,
    ImportReport,
    plan_import,
    plan_in,
    scale_of,
    state_of,
)
from clinsts_core.workflows.datasets.storing import Provenance, store_import

__all__ = [
    "Destination",
    "ImportReport",
    "RejectedRowsError",
    "add_pairs",
    "refuse_bad_rows",
    "save_pairs",
]

_ROWS_IN_A_MESSAGE = 10


class RejectedRowsError(InputError):
    def __init__(self, rejected: list[Rejection], warnings: list[str], all_bad: bool) -> None:
        lines = [f"  row {row}: {reason}" for row, reason in rejected[:_ROWS_IN_A_MESSAGE]]
        if more := len(rejected) - len(lines):
            lines.append(f"  and {more:,} more")
        count = "1 row is" if len(rejected) == 1 else f"{len(rejected):,} rows are"
        super().__init__(
            f"{count} not usable, so nothing was imported:\n" + "\n".join(lines) + "\n",
            "Check the choice of columns (--columns) and the scale (--scale)."
            if all_bad
            else "Mend the file, or import the other rows with --skip-bad-rows.",
        )
        self.report = ImportReport(rejected=rejected, warnings=warnings)


@requires(Role.RESEARCHER)
def add_pairs(
    context: Context,
    destination: Destination | str,
    pairs: Sequence[NewPair],
    origin: str = "typed in",
) -> ImportReport:
    """Pairs that the dataset has are not added again. `origin` goes to the audit log.

    A translation's pairs are matched to their source by `key`, and take its split, score and hash.
    """
    destination = Destination(destination) if isinstance(destination, str) else destination
    with context.workspace.read() as session:
        scale = scale_of(session, destination)
    pairs = [replace(pair, row=pair.row or row) for row, pair in enumerate(pairs, start=1)]
    for pair in pairs:
        try:
            check_pair(pair, scale)
        except BadRowError as error:
            subject = f"Pair {pair.row}" if len(pairs) > 1 else "The pair"
            raise InputError(f"{subject} cannot be added. {error}", "Correct it.") from None
    return save_pairs(context, replace(destination, scale=scale), pairs, origin)


@requires(Role.RESEARCHER)
def save_pairs(
    context: Context,
    destination: Destination,
    pairs: Sequence[NewPair],
    origin: str,
    earlier: ImportReport | None = None,
    skip_bad_rows: bool = False,
) -> ImportReport:
    """Stores pairs that have been checked. `earlier` holds what reading their file found."""
    name = checked_name(destination.name, "dataset")
    # Planning takes longer than writing, so raters are not made to wait for it.
    plan = plan_in(context.workspace, destination, pairs, earlier)
    refuse_bad_rows(plan.report, skip_bad_rows)
    with context.workspace.write() as session:
        dataset = find_dataset(session, name)
        if state_of(dataset) != plan.state or destination.translation_of is not None:
            plan = plan_import(session, destination, pairs, earlier)
            refuse_bad_rows(plan.report, skip_bad_rows)
        if dataset is None:
            dataset = _new_dataset(name, destination, plan)
            session.add(dataset)
            session.flush()
        provenance = Provenance(context.actor.name, origin, simulated=destination.is_demo)
        store_import(session, dataset, plan.rows, plan.changes, provenance)
        report = plan.report
        counts = {"added": report.added, "updated": report.updated, "ratings": report.ratings}
        context.audit(session, "import", name, origin=origin, **counts)
    return report


def refuse_bad_rows(report: ImportReport, skip_bad_rows: bool) -> None:
    nothing_left = not (report.added or report.unchanged or report.updated)
    if report.rejected and (nothing_left or not skip_bad_rows):
        raise RejectedRowsError(report.rejected, report.warnings, nothing_left)
    if nothing_left:
        raise InputError("There are no pairs to import.", "Give at least one row of two sentences.")


def _new_dataset(name: str, destination: Destination, plan: ImportPlan) -> Dataset:
    return Dataset(
        name=name,
        scale_low=plan.scale.low,
        scale_high=plan.scale.high,
        language=plan.rows.language,
        description=destination.description,
        is_demo=destination.is_demo,
        source_id=plan.source_id,
        translator=None if plan.source_id is None else destination.translator,
    )
