"""How long work reports its progress, and how it is cancelled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

Listener = Callable[[float, str, float | None], None]


@dataclass(frozen=True)
class Progress:
    """Passes (fraction done, message, loss) to a listener.

    The listener cancels the work by raising `CancelledError`, so report often. Messages are
    logged: they must hold no sentence text.
    """

    listener: Listener | None = None
    start: float = 0.0
    end: float = 1.0

    def report(self, fraction: float, message: str = "", loss: float | None = None) -> None:
        if self.listener is not None:
            self.listener(self._overall(fraction), message, loss)

    def part(self, start: float, end: float) -> Progress:
        """The progress of a step that takes up this share of the work."""
        return Progress(self.listener, self._overall(start), self._overall(end))

    def _overall(self, fraction: float) -> float:
        return self.start + (self.end - self.start) * min(max(fraction, 0.0), 1.0)


SILENT = Progress()


def duration(seconds: float) -> str:
    """As a person would say it."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 48:
        return f"{hours / 24:,.0f} days"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
