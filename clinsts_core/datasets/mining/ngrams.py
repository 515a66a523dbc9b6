"""Cosine similarity of character n-grams, as SimString defines it (Okazaki and Tsujii, 2010).

A sentence is padded at both ends, and an n-gram that occurs again counts as a new feature.
English uses 3-grams. Japanese uses 2-grams, since most of its words have two characters.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from clinsts_core.text.language import is_japanese
from clinsts_core.text.normalize import normalize

Indices = NDArray[np.int64]
Similarities = NDArray[np.float64]

_PUNCTUATION = re.compile(
    r"[;!?\"'()\[\]。、「」『』・]|(?<!\d)[,:]|[.,:](?!\d)|(?<=[a-z])-(?=[a-z])"
)
_SENTENCES_AT_ONCE = 10_000
_PAIRS_AT_ONCE = 50_000
_ODD = np.uint64(0x9E3779B97F4A7C15)


def comparable(text: str) -> str:
    """Without case, width, spacing or punctuation. Two texts of one form are the same sentence."""
    words = _PUNCTUATION.sub(" ", normalize(text).casefold()).split()
    return ("" if is_japanese(text) else " ").join(words)


class NgramIndex:
    """One sparse row of features for each form."""

    def __init__(self, forms: Sequence[str]) -> None:
        self.japanese = np.array([is_japanese(form) for form in forms], dtype=bool)
        self.sizes = np.array([len(form) for form in forms], dtype=np.int64) + 2 - self.japanese
        starts = range(0, len(forms), _SENTENCES_AT_ONCE)
        parts = [slice(start, start + _SENTENCES_AT_ONCE) for start in starts]
        # Features are found twice, since holding them all at 64 bits would treble the memory.
        known = np.unique(
            np.concatenate([np.unique(_features(forms[p], self.japanese[p])) for p in parts])
        )
        columns = np.concatenate(
            [
                np.searchsorted(known, _features(forms[p], self.japanese[p])).astype(np.int32)
                for p in parts
            ]
        )
        offsets = np.concatenate([[0], np.cumsum(self.sizes)]).astype(np.int32)
        self.rows = sparse.csr_array(
            (np.ones(len(columns), dtype=np.int16), columns, offsets),
            shape=(len(forms), len(known)),
        )
        self.rows.sort_indices()

    def __len__(self) -> int:
        return len(self.sizes)

    def of_pairs(self, first: Indices, second: Indices) -> Similarities:
        shared = np.zeros(len(first))
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            shared[part] = np.diff(self.rows[first[part]].multiply(self.rows[second[part]]).indptr)
        similarities: Similarities = shared / np.sqrt(self.sizes[first] * self.sizes[second])
        return similarities

    def of_block(self, first: Indices, second: Indices) -> Similarities:
        """Each of the first against each of the second. Keep one of the two short."""
        left, right = self.rows[first], self.rows[second]
        # Only the features in use become columns, so a small block costs little.
        used, columns = np.unique(
            np.concatenate([left.indices, right.indices]), return_inverse=True
        )
        left, right = (
            sparse.csr_array((rows.data, part, rows.indptr), shape=(rows.shape[0], len(used)))
            for rows, part in ((left, columns[: left.nnz]), (right, columns[left.nnz :]))
        )
        sizes = np.outer(self.sizes[first], self.sizes[second])
        similarities: Similarities = (left @ right.T).toarray() / np.sqrt(sizes)
        return similarities


def _features(forms: Sequence[str], japanese: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """A 64-bit number for each n-gram of each form, form by form."""
    text = "".join(f"\0\0{form}" for form in forms) + "\0\0"
    codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32).astype(np.uint64)
    lengths = np.array([len(form) + 2 for form in forms])
    owners = np.repeat(np.arange(len(forms), dtype=np.uint64), lengths)
    is_pair = np.repeat(japanese, lengths)
    grams = np.where(is_pair, 1 << 21, codes[:-2]) << 42 | codes[1:-1] << 21 | codes[2:]
    real = grams != 1 << 63
    grams, owners = grams[real], owners[real]
    # Sorting by owner and hash brings a form's repeats together, to be numbered.
    keys = np.sort(owners << 48 | _mixed(grams) >> 16)
    places = np.arange(len(keys), dtype=np.uint64)
    is_first = np.concatenate([[True], keys[1:] != keys[:-1]])
    repeats = places - np.maximum.accumulate(np.where(is_first, places, 0))
    features: NDArray[np.uint64] = keys << 16 | repeats
    return features


def _mixed(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    numbers = numbers * _ODD
    return (numbers ^ numbers >> 32) * _ODD
