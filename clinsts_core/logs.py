"""Keeps sentences out of logs. An exception's message can quote one; its frames cannot."""

from __future__ import annotations

import logging
from typing import Any

from clinsts_core.errors import describe_without_text


def hide_exception_text() -> None:
    """From now on, every logger in this process writes exceptions without their messages."""
    logging.setLogRecordFactory(_RecordWithoutExceptionText)


class _RecordWithoutExceptionText(logging.LogRecord):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.msg = _type_if_exception(self.msg)
        if isinstance(self.args, tuple):
            self.args = tuple(_type_if_exception(argument) for argument in self.args)
        if self.exc_info and self.exc_info[1] is not None:
            self.exc_text = describe_without_text(self.exc_info[1])
            self.exc_info = None


def _type_if_exception(value: object) -> Any:
    return type(value).__qualname__ if isinstance(value, BaseException) else value
