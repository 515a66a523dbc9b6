"""Re-rating: a blind round for chosen pairs, outside any study's limits and kappa."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from clinsts_core.errors import InputError
from clinsts_core.store.database import Session
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.rating import disputes, pool, studies
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.store.tables.rating import Study
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating import handout
from clinsts_core.workflows.rating.studies import add_members, free_name

HELD_OUT = ("test", "dev")


class ConfirmationNeededError(InputError):
    """Correcting only the held-out pairs that a model missed would inflate its score."""


@requires(Role.RESEARCHER)
def send_for_rerating(
    context: Context,
    pair_ids: Iterable[int],
    *,
    run: str | None = None,
    raters: Sequence[str] | None = None,
    confirmed: bool = False,
) -> list[str]:
    """Starts a round for each dataset, and returns their names.

    `run` names the run by whose errors the pairs were picked. Without `raters`, those of the
    dataset's studies are asked. A score that differs from the old one, or that has no old one,
    goes to adjudication.
    """
    with context.workspace.write() as session:
        pairs = [p for p in pairs_by_id(session, pair_ids).values() if p.excluded_reason is None]
        held_out = sum(pair.split in HELD_OUT for pair in pairs)
        if run is not None and held_out and not confirmed:
            raise ConfirmationNeededError(
                f"{held_out:,} of these are test or dev pairs. Correcting only those that a model "
                "missed inflates its score, so later evaluations will disclose it.",
                "Confirm this, or send the training pairs only.",
            )
        names = [
            _start_round(session, context, dataset_id, chosen, run, raters)
            for dataset_id, chosen in _not_yet_waiting(session, pairs, run).items()
        ]
        if not names:
            raise InputError(
                "None of these pairs can be sent: they are excluded, or in a round already.",
                "Choose other pairs, or see the open rounds on the Studies page.",
            )
        return names


def disclosure(session: Session, pair_ids: Iterable[int]) -> str | None:
    """What an evaluation on these pairs must say about their labels, if anything."""
    corrected = disputes.corrected_after_errors(session)
    evaluated = set(pair_ids) if corrected else set()
    found = [(pair_id, run) for pair_id, run in corrected if pair_id in evaluated]
    if not found:
        return None
    runs = ", ".join(sorted({f"'{run}'" for _, run in found}))
    return (
        f"{len({pair_id for pair_id, _ in found}):,} of these {len(evaluated):,} pairs had their "
        f"label changed after being picked by the errors of {runs}. Pairs that the model got "
        "right were not checked, so these figures may be too good."
    )


def _not_yet_waiting(
    session: Session, pairs: Iterable[StoredPair], run: str | None
) -> dict[int, list[int]]:
    by_dataset: defaultdict[int, set[int]] = defaultdict(set)
    for pair in pairs:
        by_dataset[pair.dataset_id].add(pair.id)
    return {
        dataset_id: sorted(new)
        for dataset_id, ids in by_dataset.items()
        if (new := ids - pool.waiting_in_rounds(session, dataset_id, run))
    }


def _start_round(
    session: Session,
    context: Context,
    dataset_id: int,
    pair_ids: list[int],
    run: str | None,
    raters: Sequence[str] | None,
) -> str:
    # Raters see this name, so it says nothing of a model or of a doubt about the pairs.
    name = free_name(session, f"{session.get_one(Dataset, dataset_id).name}, extra round")
    study = Study(
        dataset_id=dataset_id,
        name=name,
        purpose="re-rate",
        overlap_share=0.0,
        order="picked",
        run=run,
        author=context.actor.name,
    )
    session.add(study)
    session.flush()
    pool.add_entries(session, study, pair_ids, handout.lots)
    add_members(session, study, raters or studies.raters_of_dataset(session, dataset_id))
    context.audit(session, "re-rate", name, pairs=len(pair_ids), run=run)
    return name
