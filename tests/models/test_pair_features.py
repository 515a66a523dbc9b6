"""The features that saved models read by position, against their definitions for one pair."""

import zlib

import numpy as np
import pytest
import torch
from torch.nn import functional

from clinsts_core.models.alignment import Aligner
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.encoder import Encoder
from clinsts_core.progress import SILENT
from clinsts_core.text.profile import Rarity
from clinsts_core.text.sketches import sketches

PAIRS = [
    ("no fever", "a high fever since the morning, with a cough and no pain at rest"),
    ("take one tablet daily", "take two tablets"),
    ("x", "no fever"),
]


def coverage(best, weights):
    worst = best.sort().values[:, : max(1, best.shape[1] // 4)]
    sums = [(1 - best).relu() @ weights, (best - 0.5).relu() @ weights]
    plain = [best.mean(1), best @ weights / weights.sum(), best.amin(1), worst.mean(1)]
    return torch.stack([*plain, *map(torch.log1p, sums)])


def defined(encoder, aligner, pair):
    states, weights = [], []
    for text in pair:
        ids = encoder.tokenizer(text, return_tensors="pt")["input_ids"]
        layers = torch.cat(encoder.module(ids, output_hidden_states=True).hidden_states)
        states.append(layers[:, 1:-1] - torch.tensor(aligner.centre))
        weights.append(torch.tensor(aligner.rarity)[ids[0, 1:-1]])
    cosines = functional.cosine_similarity(states[0][:, :, None], states[1][:, None], dim=3)
    sides = coverage(cosines.amax(2), weights[0]), coverage(cosines.amax(1), weights[1])
    means = [own.mean(1) for own in states]
    whole = [means, [weight @ own for weight, own in zip(weights, states, strict=True)]]
    measures = [*torch.minimum(*sides), *torch.maximum(*sides)]
    measures += [functional.cosine_similarity(*both) for both in whole]
    # Of three layers, the middle is the second.
    gaps = (1 - torch.cat([cosines[1].amax(1), cosines[1].amax(0)])) ** 2
    unmatched = gaps @ functional.normalize(torch.cat(states, 1)[1]) / (gaps.sum() + 1)
    return torch.cat(measures), unmatched, (means[0] + means[1])[-1]


def test_alignments_of_pairs_of_unlike_lengths(tiny):
    sentences = SentenceEncoder(Encoder.open(tiny)[0])
    aligner = Aligner.fit(sentences, [text for pair in PAIRS for text in pair])
    found = aligner.align(sentences, PAIRS, SILENT)
    for row, pair in enumerate(PAIRS):
        expected = defined(sentences.encoder, aligner, pair)
        for ours, theirs in zip(vars(found).values(), expected, strict=True):
            assert ours[row] == pytest.approx(theirs.numpy(), abs=1e-5)


def test_sketches_hold_signed_rarities_at_hashed_places():
    rarity = Rarity(np.linspace(1, 9, Rarity.BUCKETS))
    expected = np.zeros((3, 512))
    keys = [["letters c", "letters d"], ["bigrams bc", "bigrams bd"], ["bigrams ab"]]
    for row, own in zip(expected, keys, strict=True):
        for code in (zlib.crc32(key.encode()) for key in own):
            row[code % 512] += rarity.weights[code % 2**18] * (-1 if code & 512 else 1)
        row /= np.linalg.norm(row)
    empty, found = sketches([("", ""), ("abc", "abd")], rarity)
    assert found == pytest.approx(expected) and not empty.any()
    assert not sketches([("", "")], rarity).any()
