"""Times handing out and saving a pair in a large study, as a ratio to one a tenth of its size.

python benchmarks/handout.py [--pairs 100000]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import insert, literal, select, update

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.store.rating import places
from clinsts_core.store.rating import studies as stored
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.rating import Assignment, PoolEntry, Rating
from clinsts_core.workflows.context import Actor, Context, Role, open_context
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.rating import desk, studies
from clinsts_core.workflows.rating.answers import Answer, save_answer

RATERS = [f"rater-{letter}" for letter in "abcd"]
TURNS = 50
# With the share of the pool that each rater has done. The first makes three ratings a pair, and
# leaves the slowest rater far behind; in the second, one rater has done half.
DESIGNS = {
    "all by all": (studies.StudyPlan(1, 4, repeat_share=0.05), (0.95, 0.9, 0.75, 0.4)),
    "10% by two": (studies.StudyPlan(repeat_share=0.05), (0.5, 0, 0, 0)),
}


def build(context: Context, pairs: int, plan: studies.StudyPlan, done: tuple[float, ...]) -> None:
    """Writes the past ratings in bulk: rating them one by one would take an hour."""
    texts = [NewPair(f"Finding {n} is present.", f"Finding {n} is absent.") for n in range(pairs)]
    add_pairs(context, "notes", texts)
    studies.create_study(context, "study", "notes", RATERS, plan)
    with context.workspace.write() as session:
        study = stored.get_study(session, "study")
        entries = session.execute(
            select(PoolEntry.pair_id, PoolEntry.stage).order_by(PoolEntry.draw)
        ).all()
        for (rater, _), share in zip(stored.members_of(session, study), done, strict=True):
            shared = {"study_id": study.id, "rater_id": rater.id, "purpose": "study"}
            rated = [
                {"pair_id": pair_id, "drawn": "random" if stage == "single" else "overlap"}
                for pair_id, stage in entries[: int(share * pairs)]
            ]
            if rated:
                rows = [{**shared, **row, "turn": turn} for turn, row in enumerate(rated)]
                session.execute(insert(Assignment), rows)
                theirs = select(Assignment.pair_id).where(Assignment.rater_id == rater.id)
                taken = update(PoolEntry).values(taken=PoolEntry.taken + 1)
                session.execute(taken.where(PoolEntry.pair_id.in_(theirs)))
        scores = select(Assignment.id, Assignment.id % 6, literal(now(), Rating.created_at.type))
        columns = ["assignment_id", "score", "created_at"]
        session.execute(insert(Rating).from_select(columns, scores))
        begun = PoolEntry.stage == "reserved", PoolEntry.taken > 0
        session.execute(update(PoolEntry).where(*begun).values(stage="open"))
        places.rebuild_offers(session, study)


def measure(context: Context, clock: Callable[[], float]) -> dict[str, float]:
    """Median milliseconds."""
    times: dict[str, list[float]] = {"hand out": [], "save": []}
    for name in RATERS * TURNS:
        rater = Context(context.workspace, Actor(name, Role.RATER))
        start = clock()
        tasks = desk.next_pairs(rater, "study")
        handed = clock()
        if tasks:
            save_answer(rater, "study", Answer(tasks[0].token, 3))
            times["hand out"].append(handed - start)
            times["save"].append(clock() - handed)
    return {step: 1000 * statistics.median(values) for step, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--cpu", action="store_true", help="count processor time only")
    options = parser.parse_args()
    sizes = (options.pairs // 10, options.pairs)
    print(f"| design | step | ms at {sizes[0]:,} pairs | at {sizes[1]:,} | ratio |")
    print("|---|---|---|---|---|")
    for title, (plan, done) in DESIGNS.items():
        results = []
        for pairs in sizes:
            with tempfile.TemporaryDirectory() as folder:
                context = open_context(Path(folder))
                build(context, pairs, plan, done)
                clock = time.process_time if options.cpu else time.perf_counter
                results.append(measure(context, clock))
                context.workspace.close()
        small, large = results
        for step in small:
            ratio = large[step] / small[step]
            print(f"| {title} | {step} | {small[step]:.1f} | {large[step]:.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
