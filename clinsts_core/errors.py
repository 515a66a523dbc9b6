"""Errors that a user can act on. Each names its cause and its remedy."""

import errno
import traceback


class ClinSTSError(Exception):
    """A failure with a known cause. The command line exits with status 1."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class InputError(ClinSTSError):
    """Bad input; nothing was changed. The command line exits with status 2."""


class NotFoundError(InputError):
    """A dataset, run, pair or person that does not exist."""


class ForbiddenError(InputError):
    """The person's role does not allow this."""


class CancelledError(Exception):
    """Raised inside long work when the user has cancelled it."""


def as_known(error: BaseException) -> ClinSTSError | None:
    """The error with its remedy, if it is one of ours or a fault of the machine."""
    if isinstance(error, ClinSTSError):
        return error
    if isinstance(error, MemoryError):
        return ClinSTSError(
            "The machine ran out of memory.",
            "Close other programs, or use a smaller batch or file.",
        )
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        return InputError(
            "A name or path is not valid UTF-8.", "Rename the file, or set the terminal to UTF-8."
        )
    if isinstance(error, OSError):
        if error.errno == errno.ENAMETOOLONG:
            return InputError("A file's name is too long.", "Choose a shorter one.")
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return ClinSTSError("The disk is full.", "Free some space and try again.")
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            return ClinSTSError(
                f"{error.filename or 'A file'} can't be used: {error.strerror}.",
                "Give this user access to it, or choose another place.",
            )
    return None


def describe_without_text(error: BaseException) -> str:
    """The traceback and the error's type. Its message may quote a sentence, so it is left out."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
