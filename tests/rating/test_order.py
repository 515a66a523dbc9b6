from collections import Counter
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.errors import NotFoundError
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.jobs import get_job
from clinsts_core.workflows.rating import order, studies
from clinsts_core.workflows.runs.plan import TrainRequest
from clinsts_core.workflows.runs.scoring import score_pairs
from clinsts_core.workflows.runs.training import train_run
from tests.rating.team import (
    STUDY,
    Player,
    number_in,
    raters_by_pair,
    start_study,
    stored_ratings,
)


@pytest.fixture
def order_by_number(context, monkeypatch, run_jobs):
    """Active learning with a run that doubts the highest numbers most."""

    def apply(spread=lambda pairs: np.array([number_in(first) for first, _ in pairs])):
        monkeypatch.setattr(order, "get_run", lambda *_: None)
        monkeypatch.setattr(
            order, "score_pairs", lambda _c, _r, pairs, _p: SimpleNamespace(spread=spread(pairs))
        )
        job = order.queue_active_order(context, STUDY, "run")
        run_jobs()
        return get_job(context, job)

    return apply


def rate_together(players, rounds):
    for _ in range(rounds):
        for player in players:
            player.rate(1)


def looks_uniform(numbers, size):
    """Whether their mean is within three standard errors of a uniform sample's."""
    return abs(fmean(numbers) - size / 2) < 3 * size / (12 * len(numbers)) ** 0.5


def test_the_overlap_is_random_when_an_active_study_stops_early(
    context, workspace, order_by_number
):
    players = start_study(context, 2000, overlap_share=0.3)
    order_by_number()
    rate_together(players, 90)
    by_pair = raters_by_pair(workspace)
    double = [number for number, raters in by_pair.items() if len(raters) == 2]
    single = [int(row.key) for row in stored_ratings(workspace) if row.drawn == "active"]
    assert min(single) > 1800
    assert len(double) / len(by_pair) == pytest.approx(0.3, abs=0.03)
    assert looks_uniform(double, 2000)


def test_a_raised_overlap_does_not_favour_the_pairs_already_picked(
    context, workspace, order_by_number
):
    players = start_study(context, 600, overlap_share=0)
    order_by_number()
    rate_together(players, 50)
    studies.change_plan(context, STUDY, studies.StudyPlan(overlap_share=1))
    rate_together(players, 50)
    double = [number for number, raters in raters_by_pair(workspace).items() if len(raters) == 2]
    assert looks_uniform(double, 600)
    assert {row.drawn for row in stored_ratings(workspace) if int(row.key) in double} == {"overlap"}


def test_a_run_without_members_leaves_the_order_alone(context, order_by_number):
    start_study(context, 5)
    assert "no members" in order_by_number(lambda _: None).error
    assert studies.list_studies(context)[0].order == "random"


def test_an_unknown_run_is_refused_at_once(context):
    start_study(context, 5)
    with pytest.raises(NotFoundError):
        order.queue_active_order(context, STUDY, "missing")


def test_a_real_run_puts_its_most_doubtful_pairs_first(context, workspace, run_jobs):
    def texts(number):
        return f"Finding {number} is present.", f"Finding {number} is {'very ' * number}mild."

    add_pairs(context, "labelled", [NewPair(*texts(n), score=n % 6) for n in range(0, 80, 2)])
    train_run(context, TrainRequest("lex", ["labelled"], "lexical"))
    add_pairs(context, "notes", [NewPair(*texts(n)) for n in range(1, 25, 2)])
    studies.create_study(context, STUDY, "notes", ["rater-a"], studies.StudyPlan(overlap_share=0))
    job = order.queue_active_order(context, STUDY, "lex")
    run_jobs()
    assert get_job(context, job).status == "done"
    pairs = [texts(number) for number in Player(workspace, "rater-a").rate()]
    doubts = score_pairs(context, "lex", pairs).spread
    assert doubts[0] > doubts[-1]
    assert np.all(np.diff(doubts) <= 1e-6)


def test_the_spread_order_brings_rare_similarities_forward(context, workspace):
    unlike = [NewPair(f"Finding {n} " + "x" * 200, f"Finding {n} " + "y" * 200) for n in range(95)]
    alike = [NewPair(f"Finding {n} is here.", f"Finding {n} is here!") for n in range(95, 100)]
    add_pairs(context, "notes", unlike + alike)
    studies.create_study(context, STUDY, "notes", ["rater-a"], studies.StudyPlan(overlap_share=0))
    order.set_order(context, STUDY, "spread")
    first_ten = Player(workspace, "rater-a").rate(10)
    assert Counter(number >= 95 for number in first_ten) == {True: 5, False: 5}
    assert {row.drawn for row in stored_ratings(workspace)} == {"spread"}
