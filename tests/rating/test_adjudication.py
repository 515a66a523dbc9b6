import pytest

from clinsts_core.datasets.incoming import NewRating
from clinsts_core.errors import InputError
from clinsts_core.workflows.rating import adjudication, desk, rounds, studies
from tests.rating.team import (
    STUDY,
    Player,
    add_numbered_pairs,
    start_study,
    stored_pair,
    stored_ratings,
)


def waiting(context, round_name=None):
    cases = adjudication.list_disagreements(context, "notes", round_name)
    assert len(cases) == adjudication.count_disagreements(context, "notes", round_name)
    return [int(case.pair.key) for case in cases]


def ids(workspace, *numbers):
    return [stored_pair(workspace, number).id for number in numbers]


def test_disagreements_come_widest_first_and_settling_sets_the_score(context, workspace, cli):
    a, b = start_study(context, 4, overlap_share=1)
    a.rate(score=[0, 1, 2, 3].__getitem__)
    b.rate(score=[0, 5, 3, 1].__getitem__)
    assert waiting(context) == [1, 3, 2]
    ratings, agreement = stored_ratings(workspace), cli("agreement", "--dataset", "notes", "--json")
    adjudication.settle(context, *ids(workspace, 1), 4, "The dose differs.")
    pair = stored_pair(workspace, 1)
    assert (pair.score, pair.score_source) == (4, "adjudicated")
    assert waiting(context) == [3, 2]
    assert stored_ratings(workspace) == ratings
    assert cli("agreement", "--dataset", "notes", "--json").json == agreement.json
    adjudication.settle(context, pair.id, 2)
    [decision] = adjudication.list_settlements(context, "notes")
    assert (decision.pair.score, decision.author) == (2, "lead")
    with pytest.raises(InputError, match="off the scale"):
        adjudication.settle(context, pair.id, float("nan"))


def test_a_change_of_mind_ends_a_disagreement_and_keeps_its_comment(context, workspace):
    a, b = start_study(context, 1, overlap_share=1)
    [task] = a.tasks()
    a.answer(task, 1, comment="Unsure.")
    b.rate(score=4)
    assert waiting(context) == [0]
    a.answer(task, 4, change=True)
    assert waiting(context) == []
    b.answer(desk.my_answers(b.context, STUDY, 0, 1)[0].task, 2, change=True)
    opinion = adjudication.list_disagreements(context, "notes")[0].opinions[0]
    assert (opinion.rater, opinion.score, opinion.comments) == ("rater-a", 4, ("Unsure.",))


def test_imported_ratings_can_be_adjudicated_without_a_study(context):
    add_numbered_pairs(context, range(3), ratings=lambda n: [NewRating("x", 0), NewRating("y", n)])
    assert waiting(context) == [2, 1]


def test_a_round_is_outside_the_study_and_ends_in_adjudication(context, workspace, cli):
    a, b = start_study(context, 3, overlap_share=1)
    a.rate(score=lambda number: number), b.rate(score=lambda number: number)
    kappa = cli("agreement", "--dataset", "notes", "--json").json["pooled"]
    [name] = rounds.send_for_rerating(context, ids(workspace, 0, 1))
    with pytest.raises(InputError, match="already"):
        rounds.send_for_rerating(context, ids(workspace, 0, 1))
    assert sorted(Player(workspace, "rater-b", name).rate(score=1)) == [0, 1]
    assert Player(workspace, "rater-a", name).rate() == []
    assert waiting(context, name) == [0]
    assert stored_pair(workspace, 0).score == 0
    assert cli("agreement", "--dataset", "notes", "--json").json["pooled"] == kappa
    assert studies.study_progress(context, STUDY).ratings_given == 6
    adjudication.settle(context, *ids(workspace, 0), 1)
    assert waiting(context) == []


def test_a_settled_pair_can_be_questioned_again_by_two(context, workspace):
    add_numbered_pairs(context, [0])
    adjudication.settle(context, *ids(workspace, 0), 2)
    [name] = rounds.send_for_rerating(context, ids(workspace, 0), raters=["lead", "rater-a"])
    studies.change_plan(context, name, studies.StudyPlan(overlap_share=1))
    Player(workspace, "rater-a", name).rate(score=2)
    assert waiting(context) == []
    Player(workspace, "lead", name).rate(score=5)
    assert waiting(context) == [0]
    assert [(row.purpose, row.drawn, row.blind) for row in stored_ratings(workspace)] == [
        ("re-rate", "picked", True),
        ("re-rate", "picked", False),
    ]


def test_a_rerating_of_an_unscored_pair_awaits_the_lead(context, workspace):
    add_numbered_pairs(context, [0])
    [name] = rounds.send_for_rerating(context, ids(workspace, 0), raters=["rater-a"])
    Player(workspace, "rater-a", name).rate()
    assert (waiting(context, name), stored_pair(workspace, 0).score) == ([0], None)


def test_correcting_test_misses_needs_a_confirmation_and_is_disclosed(context, workspace):
    add_numbered_pairs(
        context, range(4), score=lambda _: 1, split=lambda n: "test" if n else "train"
    )
    rounds.send_for_rerating(context, ids(workspace, 0), run="lex")
    rounds.send_for_rerating(context, ids(workspace, 3))
    with pytest.raises(rounds.ConfirmationNeededError, match="2 of these"):
        rounds.send_for_rerating(context, ids(workspace, 1, 2), run="lex")
    rounds.send_for_rerating(context, ids(workspace, 1, 2), run="lex", confirmed=True)

    def disclosure():
        with workspace.read() as session:
            return rounds.disclosure(session, ids(workspace, 1, 2, 3))

    adjudication.settle(context, *ids(workspace, 2), 1)
    adjudication.settle(context, *ids(workspace, 3), 5)
    assert disclosure() is None
    adjudication.settle(context, *ids(workspace, 1), 4)
    assert disclosure().startswith("1 of these 3 pairs")
    assert "'lex'" in disclosure()


def test_a_skip_takes_back_no_score_that_was_given_elsewhere(context, workspace):
    given = [NewRating("rater-a", 1), NewRating("rater-b", 4)]
    add_numbered_pairs(context, [0], ratings=lambda _: given)
    studies.create_study(context, STUDY, "notes", ["rater-a"])
    a = Player(workspace, "rater-a")
    [task] = a.tasks()
    for score, reference, disputed in ((None, 2.5, [0]), (4, 4, []), (None, 2.5, [0])):
        a.answer(task, score, change=True)
        assert (stored_pair(workspace, 0).score, waiting(context)) == (reference, disputed)
