"""A dataset's agreement, the lead's target for it, and the study report."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from clinsts_core.agreement import Weighting
from clinsts_core.analysis.study import StudyAgreement
from clinsts_core.analysis.study_report import study_report
from clinsts_core.analysis.team_agreement import GivenRating, team_agreement
from clinsts_core.datasets.tables import replacing
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.store import agreement as queries
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.lagging import LaggingResults

DEMO_NOTE = "This is the demo: its pairs are synthetic and model-labelled, its raters simulated."

_studies: LaggingResults[StudyAgreement] = LaggingResults(most_kept=6)


@requires(Role.RESEARCHER)
def measure_agreement(context: Context, name: str, relaxed: bool = False) -> StudyAgreement:
    with context.workspace.read() as session:
        dataset = get_dataset(session, name)
        if relaxed and dataset.scale != Scale():
            raise InputError(
                f"The relaxed scale merges scores of 0-5, and this dataset's is {dataset.scale}.",
                "Use the strict scale.",
            )
        what = (name, relaxed, *queries.guideline_changes(session, dataset.id))
        return _studies.get(
            context, session, [dataset], what, lambda: _study(session, dataset, relaxed)
        )


def _study(session: Session, dataset: Dataset, relaxed: bool) -> StudyAgreement:
    ratings = list(map(GivenRating._make, queries.blind_ratings(session, dataset.id)))
    team = team_agreement(ratings, dataset.scale, relaxed)
    notes = [DEMO_NOTE] if dataset.is_demo else []
    if left_out := queries.count_excluded_but_rated(session, dataset.id):
        notes.append(f"Rated pairs that were then excluded, and so do not count: {left_out:,}.")
    if not_blind := queries.count_not_blind(session, dataset.id):
        notes.append(
            "Scores given or changed when the rater was no longer blind, which do not count: "
            f"{not_blind:,}."
        )
    notes += filter(None, (team.pooled.caution, team.caution))
    return StudyAgreement(
        dataset=dataset.name,
        scale=dataset.scale,
        is_demo=dataset.is_demo,
        team=team,
        pair_counts=queries.count_pairs_by_state(session, dataset.id),
        guideline_changes=_changes_since_rating_began(session, dataset, ratings),
        simulated_raters=queries.simulated_raters(session),
        notes=notes,
    )


def _changes_since_rating_began(
    session: Session, dataset: Dataset, ratings: list[GivenRating]
) -> dict[int, datetime]:
    """Drafts that were published before anybody rated changed nothing for a rater."""
    used = {r.guideline_version for r in ratings if r.guideline_version is not None}
    published = queries.guideline_changes(session, dataset.id)
    return {version: time for version, time in published.items() if used and version > min(used)}


@requires(Role.RESEARCHER)
def rated_pairs(context: Context, pair_ids: Sequence[int]) -> dict[int, StoredPair]:
    with context.workspace.read() as session:
        return pairs_by_id(session, pair_ids)


@requires(Role.RESEARCHER)
def kappa_target(context: Context, name: str, weighting: Weighting) -> float | None:
    """None unless the lead has set one for this weighting."""
    with context.workspace.read() as session:
        target = queries.find_target(session, get_dataset(session, name).id)
    return target.kappa if target is not None and target.weighting == weighting else None


@requires(Role.RESEARCHER)
def set_kappa_target(
    context: Context, name: str, weighting: Weighting, kappa: float | None
) -> None:
    """A dataset has one target. None removes it."""
    if kappa is not None and not 0 <= kappa <= 1:
        raise InputError(f"{kappa} is no target for kappa.", "Choose one from 0 to 1.")
    with context.workspace.write() as session:
        queries.replace_target(session, get_dataset(session, name).id, weighting, kappa)


@requires(Role.RESEARCHER)
def write_study_report(context: Context, name: str, file: Path) -> None:
    context = context.without_lag()
    strict = measure_agreement(context, name)
    relaxed = measure_agreement(context, name, relaxed=True) if strict.scale == Scale() else None
    with replacing(file) as stream:
        stream.write(study_report(strict, relaxed, date.today()).encode())
    with context.workspace.write() as session:
        context.audit(session, "export", name, contents="study report")
