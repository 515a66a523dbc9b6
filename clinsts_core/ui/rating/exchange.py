"""The server's side of the rating card: it reads the card's message and writes the reply.

The card sends every answer that still lacks a receipt, and is told nothing about a pair but its
token and its sentences.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from clinsts_core.errors import ClinSTSError
from clinsts_core.text.differences import differing_spans
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.rating import desk
from clinsts_core.workflows.rating.answers import Answer, Feedback, save_answer
from clinsts_core.workflows.rating.guidelines import guideline_for

_SECONDS_BETWEEN_COUNTS = 60
_ANSWER = TypeAdapter(Answer)

Json = dict[str, Any]


class _Look(BaseModel):
    id: str
    offset: int = Field(ge=0, lt=2**31)
    limit: int = Field(ge=1, le=50)


class _Message(BaseModel):
    answers: list[Json] = []
    look: _Look | None = None


@dataclass
class Exchange:
    """What one browser tab has been told so far."""

    study: str
    receipts: dict[str, Json] = field(default_factory=dict)
    laid: Json | None = None
    progress: desk.RaterProgress | None = None
    counted_at: float = 0.0

    def reply(self, context: Context, received: object, text: Mapping[str, str]) -> Json:
        message = _Message.model_validate(received or {})
        waiting = {str(answer.get("id")): answer for answer in message.answers}
        self.receipts = {key: self.receipts[key] for key in waiting if key in self.receipts}
        trouble = None
        try:
            for key, answer in waiting.items():
                if key not in self.receipts:
                    self.receipts[key] = self._save(context, answer, text)
            self.laid = self._lay_desk(context, message.look, text["language"])
        except ClinSTSError as error:
            if self.laid is None:
                raise
            if isinstance(error, desk.RefusedError):
                self.laid = {**self.laid, "queue": [], "rest": f"refused_{error.reason}"}
            else:
                # Answers without a receipt stay with the card, which says so and tries again.
                trouble = str(error)
                self.laid = {**self.laid, "queue": []}
        return {"text": text, "receipts": self.receipts, "desk": self.laid, "trouble": trouble}

    def _save(self, context: Context, sent: Json, text: Mapping[str, str]) -> Json:
        try:
            answer = _ANSWER.validate_python(sent)
            feedback = save_answer(context, self.study, answer)
        except ValidationError:
            return {"refusal": text["refused_invalid"]}
        except desk.RefusedError as error:
            return {"refusal": text[f"refused_{error.reason}"]}
        if self.progress is not None and not answer.change:
            done, left = self.progress.done + 1, self.progress.left - 1
            self.progress = replace(self.progress, done=done, left=left)
        return {"feedback": feedback and _feedback(feedback)}

    def _lay_desk(self, context: Context, look: _Look | None, language: str) -> Json:
        tasks = desk.next_pairs(context, self.study)
        edition = guideline_for(context, self.study)
        wording = edition.guideline.wording(language)
        progress = self._progress(context, len(tasks))
        return {
            "queue": [_task(task) for task in tasks],
            "guideline": {"version": edition.version, **wording.model_dump(mode="json")},
            "progress": asdict(progress),
            "rest": "waiting" if progress.study_continues else "finished",
            "history": look and self._history(context, look),
        }

    def _progress(self, context: Context, in_hand: int) -> desk.RaterProgress:
        known = self.progress
        if (
            known is None
            or known.done == desk.FEWEST_TIMES_FOR_A_PACE
            or known.left < in_hand
            or in_hand < desk.PAIRS_IN_HAND
            or time.monotonic() - self.counted_at > _SECONDS_BETWEEN_COUNTS
        ):
            known = self.progress = desk.my_progress(context, self.study)
            self.counted_at = time.monotonic()
        return known

    def _history(self, context: Context, look: _Look) -> Json:
        found = desk.my_answers(context, self.study, look.offset, look.limit + 1)
        answers = [
            {**_task(past.task), "score": past.score, "comment": past.comment, "reply": past.reply}
            for past in found[: look.limit]
        ]
        more = len(found) > look.limit
        return {"id": look.id, "offset": look.offset, "answers": answers, "more": more}


def _task(task: desk.Task) -> Json:
    return {**asdict(task), "marks": differing_spans(*task.sentences)}


def _feedback(feedback: Feedback) -> Json:
    gap = abs(feedback.given - feedback.expected)
    verdict = "right" if gap <= 0.5 else "close" if gap <= 1 else "far"
    return {**asdict(feedback), "expected": round(feedback.expected, 1), "verdict": verdict}
