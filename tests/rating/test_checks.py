from dataclasses import replace

import pytest

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.pairs import Scale
from clinsts_core.workflows.rating import checks, desk, inbox, studies
from clinsts_core.workflows.rating.answers import Feedback
from clinsts_core.workflows.rating.checks import Tally
from clinsts_core.workflows.rating.desk import RefusedError
from tests.rating.team import (
    STUDY,
    Player,
    add_numbered_pairs,
    number_of,
    start_study,
    stored_pair,
    stored_ratings,
)


def test_practice_comes_first_with_feedback_and_counts_for_nothing(context, workspace):
    a, _ = start_study(context, 5, overlap_share=0)
    checks.add_known_pair(context, STUDY, "practice", "3", 2, "Opposite findings.")
    practice, ordinary = a.tasks()
    assert (number_of(practice), practice.practice, ordinary.practice) == (3, True, False)
    assert a.answer(practice, 3) == Feedback(3, 2, "Opposite findings.")
    with pytest.raises(RefusedError):
        a.answer(practice, 2, change=True)
    assert sorted(a.rate()) == [0, 1, 2, 4]
    assert stored_pair(workspace, 3).score is None
    assert checks.rater_records(context, STUDY)[0].practice == Tally(n=1, exact=0, within_one=1)


def test_gold_is_drawn_over_the_scores_and_looks_like_any_other_pair(context, workspace):
    [a] = start_study(context, 45, "a", gold_share=0.1)
    add_numbered_pairs(context, range(100, 160), "known", score=lambda n: n - 100 if n < 106 else 0)
    assert checks.draw_known_pairs(context, STUDY, "gold", "known", 6) == 6
    assert sorted(row.score for row in checks.list_known_pairs(context, STUDY)) == list(range(6))
    while tasks := a.tasks():
        assert (tasks[0].practice, len(tasks[0].token)) == (False, 32)
        assert a.answer(tasks[0], 0) is None
    gold = [row for row in stored_ratings(workspace) if row.purpose == "gold"]
    assert 4 <= len(gold) <= 5
    assert len(desk.my_answers(a.context, STUDY, 0, 100)) == 45 + len(gold)
    answers = [stored_pair(workspace, row.key).score for row in gold]
    expected = Tally(len(gold), answers.count(0), answers.count(0) + answers.count(1))
    assert checks.rater_records(context, STUDY)[0].gold == expected


def test_repeats_come_late_under_a_new_token_and_change_no_score(context, workspace):
    [a] = start_study(context, 60, "a", repeat_share=0.1)
    seen = []
    while tasks := a.tasks():
        number = number_of(tasks[0])
        assert number not in seen[-19:]
        a.answer(tasks[0], 4 if number in seen else 3)
        seen.append(number)
    rows = stored_ratings(workspace)
    repeats = [row for row in rows if row.purpose == "repeat"]
    assert 5 <= len(repeats) <= 7
    assert len({row.token for row in rows}) == len(rows)
    assert {stored_pair(workspace, row.key).score for row in repeats} == {3}
    assert checks.rater_records(context, STUDY)[0].repeats == Tally(len(repeats), 0, len(repeats))


def test_a_retired_pair_is_shown_no_more(context):
    a, _ = start_study(context, 3, overlap_share=0)
    checks.add_known_pair(context, STUDY, "practice", "0", 2, "")
    [known] = checks.list_known_pairs(context, STUDY)
    checks.change_known_pairs(context, STUDY, [replace(known, purpose="retired")])
    assert sorted(a.rate()) == [1, 2]


def test_unsuitable_known_pairs_are_refused(context):
    a, _ = start_study(context, 3)
    add_numbered_pairs(context, [9], "other", Scale(0, 4), score=lambda _: 1)
    with pytest.raises(InputError, match="same scale"):
        checks.draw_known_pairs(context, STUDY, "gold", "other", 1)
    with pytest.raises(InputError, match="no scored pair"):
        checks.draw_known_pairs(context, STUDY, "gold", "notes", 1)
    with pytest.raises(InputError, match="off the scale"):
        checks.add_known_pair(context, STUDY, "gold", "0", 7, "")
    with pytest.raises(NotFoundError):
        checks.add_known_pair(context, STUDY, "gold", str(a.rate(1)[0]), 3, "")


def test_a_pair_whose_answer_was_shown_for_practice_is_not_blind_in_a_later_study(
    context, workspace
):
    a, b = start_study(context, 2)
    checks.add_known_pair(context, STUDY, "practice", "1", 2, "")
    assert a.rate(1) == [1]
    studies.create_study(context, "later", "notes", [a.name, b.name], studies.StudyPlan(1))
    for player in (a, b):
        Player(workspace, player.name, "later").rate()
    told = [(row.rater, row.key) for row in stored_ratings(workspace) if not row.blind]
    assert told == [("rater-a", "1")]


def test_the_inbox_tells_the_lead_that_a_flagged_pair_is_a_check(context):
    a, _ = start_study(context, 2)
    checks.add_known_pair(context, STUDY, "practice", "1", 2, "")
    for task in a.tasks():
        a.answer(task, 3, comment="Unclear.")
    purposes = [message.purpose for message in inbox.list_inbox(context, STUDY)]
    assert purposes == ["practice", "study"]
