import pytest

from clinsts_core.errors import ClinSTSError
from clinsts_core.store import scores
from clinsts_core.ui.i18n import texts_in
from clinsts_core.ui.rating.exchange import Exchange
from clinsts_core.workflows.rating import studies
from tests.rating.team import STUDY, start_study, stored_ratings

TEXT = {**texts_in("annotate", "en"), "language": "en"}


@pytest.fixture
def send(context):
    """Sends the card's message, and returns the server's reply."""
    rater, _ = start_study(context, 10)
    exchange = Exchange(STUDY)
    return lambda *answers: exchange.reply(rater.context, {"answers": list(answers)}, TEXT)


def first_answer(send, score=3):
    return {"id": "1", "token": send()["desk"]["queue"][0]["token"], "score": score}


def test_the_browser_gets_two_pairs_with_a_token_and_sentences_only(send):
    queue = send()["desk"]["queue"]
    assert [set(pair) for pair in queue] == [{"token", "sentences", "marks", "practice"}] * 2


def test_a_failed_save_gets_no_receipt_and_is_stored_once_when_sent_again(
    send, workspace, monkeypatch
):
    def fail(*_, **__):
        raise ClinSTSError("The disk is full.", "Free some space.")

    answer = first_answer(send)
    with monkeypatch.context() as patch:
        patch.setattr(scores, "refresh_scores", fail)
        reply = send(answer)
    assert (reply["receipts"], reply["trouble"]) == ({}, "The disk is full. Free some space.")
    assert stored_ratings(workspace) == []
    for _ in range(2):
        reply = send(answer)
        assert (reply["receipts"], reply["trouble"]) == ({"1": {"feedback": None}}, None)
        assert reply["desk"]["progress"]["done"] == 1
    assert len(stored_ratings(workspace)) == 1


def test_a_garbled_answer_is_refused(send, workspace):
    assert "could not be read" in send(first_answer(send, "three"))["receipts"]["1"]["refusal"]
    assert stored_ratings(workspace) == []


def test_closing_the_study_refuses_the_answer_and_empties_the_desk(send, context):
    answer = first_answer(send)
    studies.set_open(context, STUDY, False)
    reply = send(answer)
    assert reply["receipts"] == {"1": {"refusal": "This study has been closed."}}
    assert (reply["desk"]["queue"], TEXT[reply["desk"]["rest"]]) == ([], TEXT["refused_closed"])
