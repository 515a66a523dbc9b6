"""The order of the pairs that are rated once. The overlap sample keeps its own random order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any, Literal

from rapidfuzz.distance import Indel

from clinsts_core.errors import InputError
from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress
from clinsts_core.store.rating import pool, studies
from clinsts_core.store.runs import get_run
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.jobs import job_kind, queue_job
from clinsts_core.workflows.rating import handout
from clinsts_core.workflows.runs.scoring import score_pairs

ORDER_JOB = "order-study"
SIMILARITY_BANDS = 10


@requires(Role.RESEARCHER)
def set_order(context: Context, study_name: str, order: Literal["random", "spread"]) -> None:
    """The spread order takes pairs in turn from ten bands of character similarity."""
    texts = _unrated_texts(context.workspace, study_name)
    ranking = list(texts)
    handout.lots.shuffle(ranking)
    if order == "random":
        priorities = {pair_id: handout.lots.random() for pair_id in ranking}
    else:
        priorities = _priorities(_spread_over_similarity(ranking, texts))
    _apply(context.workspace, study_name, priorities, order, None)


@requires(Role.RESEARCHER)
def queue_active_order(context: Context, study_name: str, run: str) -> int:
    """The present order holds until the job is done."""
    with context.workspace.read() as session:
        studies.get_study(session, study_name)
        get_run(session, run)
    title = f"Order '{study_name}' by the doubts of '{run}'"
    return queue_job(context, ORDER_JOB, title, {"study": study_name, "run": run})


@job_kind(ORDER_JOB)
def order_by_doubt(
    context: Context, parameters: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    """Puts first the pairs on which the run's members disagree most."""
    study_name, run = parameters["study"], parameters["run"]
    texts = _unrated_texts(context.workspace, study_name)
    if not texts:
        raise InputError("The study has no unrated pairs to order.", "Import or mine more pairs.")
    spread = score_pairs(context, run, list(texts.values()), progress).spread
    if spread is None:
        raise InputError(
            f"The run '{run}' is one model, with no members that could disagree.",
            "Choose a lexical, m-heads or voting run, or one trained with folds.",
        )
    doubt = dict(zip(texts, spread.tolist(), strict=True))
    ranking = sorted(doubt, key=doubt.__getitem__, reverse=True)
    _apply(context.workspace, study_name, _priorities(ranking), "active", run)
    return {"pairs": len(ranking)}


def _spread_over_similarity(shuffled: list[int], texts: Mapping[int, TextPair]) -> list[int]:
    bands = defaultdict(list)
    for pair_id in shuffled:
        band = int(Indel.normalized_similarity(*texts[pair_id]) * SIMILARITY_BANDS)
        bands[min(band, SIMILARITY_BANDS - 1)].append(pair_id)
    turns = [list(filter(None, turn)) for turn in zip_longest(*bands.values())]
    for turn in turns:
        # A fixed cycle of bands would hint at each pair's score.
        handout.lots.shuffle(turn)
    return list(chain.from_iterable(turns))


def _priorities(ranking: Sequence[int]) -> dict[int, float]:
    """Below zero, and so ahead of any pairs that are added later."""
    return {pair_id: float(rank - len(ranking)) for rank, pair_id in enumerate(ranking)}


def _unrated_texts(workspace: Workspace, study_name: str) -> dict[int, TextPair]:
    with workspace.write() as session:
        study = studies.get_study(session, study_name)
        if study.purpose != "study":
            raise InputError("A re-rating round is always in random order.", "Choose a study.")
        pool.admit_new_pairs(session, study, handout.lots)
    with workspace.read() as session:
        return pool.texts_in_pool(session, study)


def _apply(
    workspace: Workspace, study_name: str, priorities: dict[int, float], order: str, run: str | None
) -> None:
    with workspace.write() as session:
        study = studies.get_study(session, study_name)
        pool.set_priorities(session, study, priorities)
        study.order, study.run = order, run
