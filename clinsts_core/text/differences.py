"""The words in which two sentences differ, for highlighting."""

from __future__ import annotations

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from clinsts_core.text.tokens import Token, tokenize

Span = tuple[int, int]


def differing_spans(first: str, second: str) -> tuple[list[Span], list[Span]]:
    """For each text, the (start, end) of every run of words that the other lacks at that place.

    Case and character width make no difference, and swapping the texts swaps the answer.
    """
    if second < first:
        in_second, in_first = differing_spans(second, first)
        return in_first, in_second
    ours, theirs = tokenize(first), tokenize(second)
    steps = LCSseq.opcodes([token.text for token in ours], [token.text for token in theirs])
    removed = [ours[step.src_start : step.src_end] for step in steps if step.tag != "equal"]
    added = [theirs[step.dest_start : step.dest_end] for step in steps if step.tag != "equal"]
    return _spans(removed), _spans(added)


def _spans(runs: Sequence[Sequence[Token]]) -> list[Span]:
    spans: list[Span] = []
    for run in filter(None, runs):
        # One typed character, such as ½, can give several tokens.
        start = spans.pop()[0] if spans and run[0].start <= spans[-1][1] else run[0].start
        spans.append((start, run[-1].end))
    return spans
