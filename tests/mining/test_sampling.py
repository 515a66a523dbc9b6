from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts_core.datasets.mining.corpus import build_corpus
from clinsts_core.datasets.mining.documents import Document
from clinsts_core.datasets.mining.ledger import Ledger
from clinsts_core.datasets.mining.neighbours import similar_pairs
from clinsts_core.datasets.mining.ngrams import NgramIndex, comparable
from clinsts_core.datasets.mining.sampling import draw_pairs
from clinsts_core.pairs import linked_groups
from clinsts_core.text.language import is_japanese
from tests.mining.notes import cosine, sentences


def corpus_of(texts):
    return build_corpus([Document("notes", "\n".join(texts))])


def texts_of(corpus, sample):
    return [(corpus.sentences[p.first].text, corpus.sentences[p.second].text) for p in sample.pairs]


@pytest.mark.parametrize(("alphabet", "n"), [("ab 1é", 3), ("熱はない𠮟", 2)])
@given(data=st.data())
def test_similarity_follows_the_definition(alphabet, n, data):
    forms = data.draw(st.lists(st.text(alphabet, min_size=1, max_size=20), min_size=1, max_size=5))
    index, every = NgramIndex(forms), np.arange(len(forms))
    expected = np.array([[cosine(first, second, n) for second in forms] for first in forms])
    assert index.of_block(every, every) == pytest.approx(expected)
    assert index.of_pairs(every, every[::-1]) == pytest.approx(expected[every, every[::-1]])


def test_spelling_does_not_make_a_new_sentence_but_a_number_does():
    assert comparable("Follow-up in ２ weeks.") == comparable("follow up  in 2 weeks")
    assert comparable("Give 2.5 mg.") != comparable("Give 25 mg.")
    assert comparable("Count 10³.") != comparable("Count 103.")


def test_close_pairs_are_found_without_comparing_all():
    index = NgramIndex([comparable(text) for text in sentences(1_000)])
    every = np.arange(len(index))
    true = set(zip(*np.nonzero(np.triu(index.of_block(every, every) >= 0.8, 1)), strict=True))
    found = similar_pairs(index, 0.8, np.random.default_rng(0))
    pairs = set(zip(found.first, found.second, strict=True))
    assert len(pairs) == len(found.first)
    assert pairs <= true
    assert len(pairs) >= 0.97 * len(true) > 100


@pytest.mark.parametrize("size", [600, 3_500])
def test_pairs_are_even_distinct_and_loosely_linked(size):
    corpus = corpus_of(sentences(size))
    pairs = texts_of(corpus, draw_pairs(corpus, 200, Ledger()))
    bands = Counter(int(cosine(*map(comparable, pair)) * 5 + 1e-9) for pair in pairs)
    assert bands == dict.fromkeys(range(5), 40)
    assert len({text for pair in pairs for text in pair}) == 400


def test_asking_for_too_many_keeps_the_limits():
    corpus = corpus_of(sentences(60))
    pairs = texts_of(corpus, draw_pairs(corpus, 5_000, Ledger()))
    assert len({frozenset(pair) for pair in pairs}) == len(pairs) >= 45
    assert all(first != second for first, second in pairs)
    assert max(Counter(text for pair in pairs for text in pair).values()) <= 3
    assert max(Counter(linked_groups(pairs)).values()) <= 8


def test_a_thin_band_is_made_up_by_its_neighbours():
    corpus = corpus_of(sentences(120))
    bands = draw_pairs(corpus, 60, Ledger()).bands
    assert bands[-1].pairs < 12 < bands[-2].pairs
    assert sum(band.pairs for band in bands) == 60
    assert bands[0].pairs == 12


def test_the_seed_decides():
    corpus = corpus_of(sentences(200))
    first, again, other = (draw_pairs(corpus, 30, Ledger(), seed).pairs for seed in (1, 1, 2))
    assert first == again != other


def test_languages_are_not_paired_with_each_other():
    corpus = corpus_of(sentences(40) + [f"{day}日前から咳が続いている。" for day in range(40)])
    pairs = texts_of(corpus, draw_pairs(corpus, 40, Ledger()))
    assert {tuple(map(is_japanese, pair)) for pair in pairs} == {(True, True), (False, False)}


def test_meaning_finds_what_wording_cannot():
    alike = ["He is short of breath.", "Dyspnea was noted today.", "He is short of breath now."]
    corpus = corpus_of([*sentences(30), *alike])

    def embed(texts, progress):
        return np.eye(40, dtype=np.float32)[[39 if t in alike else n for n, t in enumerate(texts)]]

    sample = draw_pairs(corpus, 5, Ledger(), meaning_count=5, embed=embed)
    texts = texts_of(corpus, sample)
    found = [set(pair) for pair, drawn in zip(texts, sample.pairs, strict=True) if drawn.by_meaning]
    assert sorted(found, key=sorted) == [{alike[1], alike[2]}, {alike[0], alike[1]}]
