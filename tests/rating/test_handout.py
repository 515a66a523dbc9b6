from collections import Counter

import pytest
from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

from clinsts_core.errors import ForbiddenError, InputError
from clinsts_core.store.tables.rating import PoolEntry
from clinsts_core.workflows.context import Role
from clinsts_core.workflows.rating import desk, studies
from clinsts_core.workflows.rating.desk import RefusedError
from clinsts_core.workflows.rating.studies import StudyPlan
from tests.rating.team import (
    STUDY,
    Player,
    add_numbered_pairs,
    number_of,
    rate_in_turns,
    raters_by_pair,
    start_study,
    stored_ratings,
)


def partnerships(workspace):
    return Counter(tuple(sorted(r)) for r in raters_by_pair(workspace).values() if len(r) > 1)


def times_rated(workspace):
    by_pair = raters_by_pair(workspace)
    assert all(len(set(raters)) == len(raters) for raters in by_pair.values())
    return Counter(len(raters) for raters in by_pair.values())


def test_by_default_a_tenth_of_the_pairs_is_rated_by_two(context, workspace):
    rate_in_turns(start_study(context, 50))
    assert times_rated(workspace) == {1: 45, 2: 5}
    assert Counter(row.drawn for row in stored_ratings(workspace)) == {"random": 45, "overlap": 10}
    progress = studies.study_progress(context, STUDY)
    assert (progress.ratings_given, progress.ratings_wanted) == (55, 55)


def test_all_pairs_can_be_rated_by_all_raters(context, workspace):
    for player in start_study(context, 12, "abc", overlap_share=1, overlap_raters=3):
        assert len(player.rate()) == 12
    assert times_rated(workspace) == {3: 12}


@pytest.mark.parametrize(("raters", "at_a_time"), [("abc", 1), ("abcd", 1), ("abc", 20)])
def test_the_overlap_is_spread_evenly_over_pairs_of_raters(context, workspace, raters, at_a_time):
    rate_in_turns(start_study(context, 60, raters, overlap_share=1), at_a_time)
    counts = partnerships(workspace)
    couples = len(raters) * (len(raters) - 1) // 2
    assert len(counts) == couples
    assert all(abs(count - 60 / couples) <= 3 for count in counts.values()), counts


def test_raters_who_work_one_after_another_still_meet_evenly(context, workspace):
    players = start_study(context, 60, "abc", overlap_share=1)
    for player in players:
        player.rate(40)
    rate_in_turns(players)
    assert all(abs(count - 20) <= 3 for count in partnerships(workspace).values())


def test_an_absent_rater_delays_no_kappa_and_blocks_no_pair(context, workspace):
    a, b, _absent = start_study(context, 40, "abc", overlap_share=0.5)
    for _ in range(12):
        a.rate(1), b.rate(1)
    assert times_rated(workspace)[2] >= 3
    rate_in_turns([a, b])
    assert times_rated(workspace) == {1: 20, 2: 20}


def test_a_late_rater_is_offered_the_pairs_still_owed_a_second_rating(context, workspace):
    [a] = start_study(context, 30, "a")
    assert len(a.rate()) == 30
    studies.set_raters(context, STUDY, ["rater-a", "rater-b"])
    assert len(Player(workspace, "rater-b").rate()) == 3
    assert times_rated(workspace) == {1: 27, 2: 3}


def test_a_rater_resumes_with_the_same_pairs_in_the_same_order(context, workspace):
    a, _ = start_study(context, 10)
    assert a.tasks() == Player(workspace, "rater-a").tasks()


def test_an_abandoned_pair_returns_to_the_pool(context, workspace, pass_time):
    a, b = start_study(context, 2, overlap_share=0)
    first, _ = a.tasks()
    pass_time(minutes=29)
    assert b.tasks() == []
    assert desk.my_progress(b.context, STUDY).study_continues
    pass_time(minutes=2)
    assert sorted(b.rate()) == [0, 1]
    with pytest.raises(RefusedError, match="another rater"):
        a.answer(first, 4)
    assert times_rated(workspace) == {1: 2}


def test_a_late_answer_counts_if_nobody_has_taken_its_pair(context, workspace, pass_time):
    a, b = start_study(context, 40, overlap_share=0)
    task = a.tasks()[0]
    pass_time(hours=5)
    studies.set_open(context, STUDY, False)
    studies.set_open(context, STUDY, True)
    a.answer(task, 4)
    assert number_of(task) not in b.rate()
    assert times_rated(workspace) == {1: 40}


def test_a_rater_who_leaves_keeps_ratings_and_frees_pairs(context, workspace):
    a, b = start_study(context, 10, overlap_share=0)
    a.rate(3)
    task = a.tasks()[0]
    studies.set_raters(context, STUDY, ["rater-b"])
    with pytest.raises(RefusedError, match="not a rater"):
        a.answer(task, 1)
    assert desk.my_studies(a.context) == []
    assert len(b.rate()) == 7
    assert times_rated(workspace) == {1: 10}


def test_the_table_itself_refuses_a_rating_over_the_limit(context, workspace):
    start_study(context, 1, overlap_share=0)
    with pytest.raises(IntegrityError), workspace.write() as session:
        session.execute(update(PoolEntry).values(taken=2))


def test_sentence_order_is_drawn_for_each_rater_and_recorded(context, workspace):
    seen = {}
    for player in start_study(context, 30, overlap_share=1):
        while tasks := player.tasks():
            seen[player.name, str(number_of(tasks[0]))] = "absent" in tasks[0].sentences[0]
            player.answer(tasks[0], 2)
    assert seen == {(row.rater, row.key): row.swapped for row in stored_ratings(workspace)}
    assert 7 <= sum(seen["rater-a", str(n)] != seen["rater-b", str(n)] for n in range(30)) <= 23


def test_pairs_added_later_join_the_study_and_its_overlap(context, workspace):
    players = start_study(context, 10)
    rate_in_turns(players)
    add_numbered_pairs(context, range(10, 30))
    rate_in_turns(players)
    assert times_rated(workspace) == {1: 27, 2: 3}


def test_the_overlap_can_be_raised_and_lowered_midway(context, workspace):
    players = start_study(context, 40, overlap_share=0.9)
    players[0].rate(4)
    studies.change_plan(context, STUDY, StudyPlan(overlap_share=0.25))
    rate_in_turns(players)
    assert times_rated(workspace) == {1: 30, 2: 10}
    studies.change_plan(context, STUDY, StudyPlan(overlap_share=0.5))
    rate_in_turns(players)
    assert times_rated(workspace) == {1: 20, 2: 20}
    assert Counter(row.drawn for row in stored_ratings(workspace))["overlap"] == 40


def test_one_person_can_just_start_on_the_unscored_pairs(context, workspace):
    add_numbered_pairs(context, range(6), score=lambda number: 1.0 if number < 4 else None)
    name = studies.start_rating(context, "notes")
    assert sorted(Player(workspace, "lead", name).rate()) == [4, 5]
    colleague = Player(workspace, "colleague", name, Role.RESEARCHER)
    assert studies.start_rating(colleague.context, "notes") == name
    assert len(colleague.rate()) == 1
    with pytest.raises(ForbiddenError):
        studies.start_rating(Player(workspace, "rater-a").context, "notes")


def test_progress_gives_pace_and_an_even_part_of_what_is_left(context):
    a, _ = start_study(context, 24, overlap_share=0)
    for seconds in (4, 600, 6, 5):
        a.answer(a.tasks()[0], 3, seconds=seconds)
    a.tasks()
    progress = desk.my_progress(a.context, STUDY)
    assert (progress.done, progress.left, progress.pace) == (4, 2 + 18 // 2, 5.5)


def test_a_study_that_cannot_work_is_refused_whole(context):
    add_numbered_pairs(context, range(3), score=lambda _: 2.0)
    with pytest.raises(InputError, match="no pairs"):
        studies.create_study(context, STUDY, "notes", ["rater-a"], unscored_only=True)
    with pytest.raises(InputError, match="name"):
        studies.create_study(context, STUDY, "notes", [" "])
    for plan in ({"overlap_share": float("nan")}, {"overlap_raters": 1}, {"gold_share": 0.9}):
        with pytest.raises(InputError, match="not possible"):
            StudyPlan(**plan)
    assert studies.list_studies(context) == []


def test_only_a_study_without_ratings_can_be_deleted(context):
    a, _ = start_study(context, 4)
    a.rate(1)
    with pytest.raises(InputError, match="Close it"):
        studies.delete_study(context, STUDY)
    studies.create_study(context, "spare", "notes", ["rater-a"])
    studies.delete_study(context, "spare")
    assert [study.name for study in studies.list_studies(context)] == [STUDY]
