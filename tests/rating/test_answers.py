import subprocess
import sys

import pytest

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.workflows.context import Role
from clinsts_core.workflows.rating import adjudication, desk, inbox, studies
from clinsts_core.workflows.rating.desk import RefusedError
from tests.rating.team import STUDY, Player, number_of, start_study, stored_pair, stored_ratings


def revisions(workspace, rater="rater-a"):
    return [(row.score, row.blind) for row in stored_ratings(workspace) if row.rater == rater]


def test_a_change_is_a_new_revision_and_moves_the_reference_score(context, workspace):
    a, b = start_study(context, 1, overlap_share=1)
    [task] = a.tasks()
    a.answer(task, 1, seconds=2.5)
    b.rate(score=4)
    assert stored_pair(workspace, 0).score == 2.5
    a.answer(task, 3, change=True)
    assert revisions(workspace) == [(1, True), (3, True)]
    assert stored_pair(workspace, 0).score == 3.5
    a.answer(task, None, change=True)
    assert stored_pair(workspace, 0).score == 4
    assert stored_ratings(workspace)[0].seconds == 2.5


def test_an_answer_sent_twice_is_stored_once_and_a_stale_one_is_refused(context, workspace):
    a, _ = start_study(context, 5)
    task = a.tasks()[0]
    a.answer(task, 2, comment="Odd.")
    a.answer(task, 2, comment="Odd.")
    with pytest.raises(RefusedError, match="already"):
        a.answer(task, 5)
    assert revisions(workspace) == [(2, True)]
    assert inbox.count_inbox(context, STUDY) == 1


@pytest.mark.parametrize(
    "details",
    [
        {"score": 6},
        {"score": -1},
        {"score": 2.5},
        {"score": 1, "seconds": float("nan")},
        {"score": 1, "seconds": -3},
        {"score": 1, "guideline_version": 1},
        {"score": 1, "comment": "x" * 2001},
    ],
)
def test_an_impossible_answer_stores_nothing(context, workspace, details):
    a, _ = start_study(context, 5)
    with pytest.raises(RefusedError, match="can't be stored"):
        a.answer(a.tasks()[0], **details)
    assert stored_ratings(workspace) == []


def test_a_token_works_only_for_its_own_rater_in_an_open_study(context):
    a, b = start_study(context, 5)
    task = a.tasks()[0]
    with pytest.raises(RefusedError, match="not one of yours"):
        b.answer(task, 1)
    studies.set_open(context, STUDY, False)
    with pytest.raises(RefusedError, match="closed"):
        a.answer(task, 1)


def test_own_answers_are_listed_newest_first(context):
    a, b = start_study(context, 10)
    numbers = a.rate(4, score=lambda number: number % 6)
    b.rate(2)
    listed = desk.my_answers(a.context, STUDY, offset=1, limit=2)
    assert [(number_of(past.task), past.score) for past in listed] == [
        (number, number % 6) for number in (numbers[2], numbers[1])
    ]


def test_a_change_after_adjudication_is_not_blind(context, workspace):
    a, _ = start_study(context, 1, overlap_share=1)
    [task] = a.tasks()
    a.answer(task, 1)
    adjudication.settle(context, stored_pair(workspace, 0).id, 4)
    a.answer(task, 4, change=True)
    assert revisions(workspace) == [(1, True), (4, False)]


def test_a_lead_who_could_have_looked_is_no_longer_blind(context, workspace, pass_time):
    _, b = start_study(context, 1, overlap_share=1)
    lead = Player(workspace, "rater-a", role=Role.RESEARCHER)
    [task] = lead.tasks()
    b.rate(score=5)
    lead.answer(task, 0)
    lead.answer(task, 1, change=True)
    pass_time(minutes=10)
    lead.answer(task, 5, change=True)
    assert revisions(workspace) == [(0, True), (1, True), (5, False)]


def test_a_skipped_pair_goes_to_others_and_a_put_back_one_to_all(context, workspace):
    a, b = start_study(context, 1, overlap_share=0)
    a.answer(a.tasks()[0], None)
    assert a.tasks() == []
    assert stored_pair(workspace, 0).score is None
    b.answer(b.tasks()[0], None)
    first, second = inbox.list_inbox(context, STUDY)
    assert (first.rater, first.score, second.rater) == ("rater-a", None, "rater-b")
    inbox.put_back(context, first.id)
    assert (b.rate(), a.rate()) == ([], [0])
    with pytest.raises(NotFoundError):
        inbox.put_back(context, first.id)


def test_a_skip_does_not_use_up_a_second_rating(context):
    a, b, c = start_study(context, 1, "abc", overlap_share=1)
    a.rate()
    [task] = b.tasks()
    b.answer(task, None)
    assert c.rate() == [0]
    with pytest.raises(RefusedError, match="another rater"):
        b.answer(task, 3, change=True)


def test_mending_a_skip_takes_it_out_of_the_inbox(context):
    a, _ = start_study(context, 3)
    task = a.tasks()[0]
    a.answer(task, None)
    a.answer(task, 3, change=True)
    assert inbox.list_inbox(context, STUDY) == []


@pytest.mark.parametrize("overlap_share", [0, 1])
def test_a_flag_holds_the_pair_until_the_lead_answers(context, workspace, overlap_share):
    a, b, _ = start_study(context, 1, "abc", overlap_share=overlap_share)
    [task] = a.tasks()
    a.answer(task, None, comment="What is <b>$x$\0?")
    assert b.tasks() == []
    [message] = inbox.list_inbox(context, STUDY)
    with pytest.raises(InputError, match="empty"):
        inbox.reply(context, message.id, " ")
    inbox.reply(context, message.id, "A drug.")
    assert desk.my_replies(a.context, STUDY) == [("What is <b>$x$\ufffd?", "A drug.")]
    assert desk.my_replies(b.context, STUDY) == []
    a.answer(task, 2, change=True)
    assert revisions(workspace) == [(None, True), (2, False)]
    assert b.rate() == [0] * overlap_share


def test_an_excluded_pair_leaves_every_desk(context, workspace):
    a, b = start_study(context, 1, overlap_share=1)
    [mine], [theirs] = a.tasks(), b.tasks()
    a.answer(mine, 3, comment="This names a patient.")
    inbox.exclude(context, inbox.list_inbox(context, STUDY)[0].id, "Identifier")
    with pytest.raises(RefusedError, match="excluded"):
        b.answer(theirs, 3)
    assert b.tasks() == []
    assert desk.my_answers(a.context, STUDY, 0, 10) == []
    assert stored_pair(workspace, 0).excluded_reason == "Identifier"
    assert studies.study_progress(context, STUDY).pairs == 0


def test_rating_loads_no_model_library(context):
    start_study(context, 3)
    script = """
import sys
import clinsts_core.ui.rating.card, clinsts_core.ui.rating.start
from clinsts_core.ui.rating.exchange import Exchange
from clinsts_core.workflows.context import Actor, Role, open_context
context, text = open_context(actor=Actor("rater-a", Role.RATER)), {"language": "ja"}
exchange = Exchange("study")
token = exchange.reply(context, None, text)["desk"]["queue"][0]["token"]
reply = exchange.reply(context, {"answers": [{"id": "1", "token": token, "score": 2}]}, text)
heavy = {"torch", "sklearn", "umap", "transformers", "scipy", "numba", "onnxruntime"}
print(reply["receipts"], heavy & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "{'1': {'feedback': None}} set()", done.stderr
