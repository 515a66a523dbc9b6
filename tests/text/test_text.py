import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts_core.text.cues import find_cues
from clinsts_core.text.differences import differing_spans
from clinsts_core.text.language import detect_language
from clinsts_core.text.normalize import normalize, normalize_with_spans
from clinsts_core.text.tokens import content_words, tokenize

AWKWARD = "右肺にｶﾞﾝなし１０³½①㎎ a.,'\t\n\0\u200b\u0301\ud800😀"
texts = st.text(max_size=30) | st.lists(st.sampled_from(AWKWARD), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        ("10³/μL", "10^3/μL"),
        ("10⁻¹²", "10^-12"),
        ("1½ tablets", "1 1/2 tablets"),
        ("①②", "1 2"),
        ("①5mg", "1 5mg"),
        ("１２０ｍｇ", "120mg"),
        ("B₁₂ 2 m²", "B12 2 m2"),
        ("ｶﾞｰｾﾞ　交換", "ガーゼ 交換"),
        (" no\u200b\tfever\n", "no fever"),
    ],
)
def test_normalising_keeps_numbers_apart(typed, normal):
    assert normalize(typed) == normal


@given(texts)
def test_every_normalised_character_has_its_source(text):
    normal, spans = normalize_with_spans(text)
    assert normal == normalize(text)
    assert len(spans) == len(normal)
    assert spans == sorted(spans)


@given(texts)
def test_a_text_is_normalised_alike_with_or_without_an_awkward_character(text):
    assert normalize_with_spans(text) == normalize_with_spans(text + "\u200b")


@given(texts)
def test_tokens_point_into_the_text_in_order(text):
    tokens = tokenize(text)
    assert all(0 <= token.start < token.end <= len(text) and token.lemma for token in tokens)
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)


def test_token_spans_survive_changes_of_width():
    text = "ｶﾞｰｾﾞを　１日２回 交換"
    typed = [text[token.start : token.end] for token in tokenize(text)]
    assert typed == ["ｶﾞｰｾﾞ", "を", "１", "日", "２", "回", "交換"]
    assert [token.text for token in tokenize(text)] == [
        unicodedata.normalize("NFKC", word) for word in typed
    ]


def test_threads_get_their_own_tokens():
    sentences = [f"{day}日目に右膝の痛みが{'少し' * (day % 5)}軽快した" for day in range(400)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(tokenize, sentences))
    assert ["".join(token.text for token in tokens) for tokens in found] == sentences


def test_content_words_keep_negation_side_and_numbers():
    words = content_words("She doesn't take the two tablets for her left knees.")
    assert words == ["not", "take", "2", "tablet", "left", "knee"]


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("The patient denies chest pain.", True),
        ("She can’t swallow.", True),
        ("Nothing by mouth.", True),
        ("A note on the nose.", False),
        ("発熱は認めなかった", True),
        ("発熱を認めず", True),
        ("痛みはありません", True),
        ("浮腫なし", True),
        ("発熱を認めた", False),
        ("出血は少ない", False),
    ],
)
def test_negation(text, negated):
    assert bool(find_cues(text).negations) == negated


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("Left knee, right hip.", ("left", "right")),
        ("右肺と左室", ("right", "left")),
        ("左右の膝", ("bilateral",)),
        ("両親と来院", ()),
    ],
)
def test_sides(text, sides):
    assert find_cues(text).sides == sides


@pytest.mark.parametrize(
    ("text", "quantities"),
    [
        ("two tablets of 1,000.0 milligrams", (("2", "tablet"), ("1000", "mg"))),
        ("a .5-mg dose in room 12", (("0.5", "mg"),)),
        ("３ヶ月後に５０㎎", (("3", "month"), ("50", "mg"))),
    ],
)
def test_quantities(text, quantities):
    assert find_cues(text).quantities == quantities


@pytest.mark.parametrize(
    ("sentences", "language"),
    [
        (["No fever.", "37.5"], "en"),
        (["CT で異常なし", "37.5"], "ja"),
        (["No fever.", "発熱なし"], "mixed"),
        (["No fever."] * 50 + ["山田"], "en"),
        ([], "en"),
    ],
)
def test_language(sentences, language):
    assert detect_language(sentences) == language


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Take 10 mg DAILY.", "take 100 mg daily at night.", (["10"], ["100", "at night"])),
        ("右の膝に痛み", "左の膝に痛み", (["右"], ["左"])),
        ("１０ｍｇ", "10mg", ([], [])),
        ("10³ cells", "103 cells", (["10³"], ["103"])),
        ("", "cough", ([], ["cough"])),
    ],
)
def test_differing_words(first, second, expected):
    spans = differing_spans(first, second)
    words = [
        [text[start:end] for start, end in own]
        for text, own in zip((first, second), spans, strict=True)
    ]
    assert tuple(words) == expected


@given(texts, texts)
def test_differences_ignore_the_order_and_never_overlap(first, second):
    ours, theirs = differing_spans(first, second)
    assert differing_spans(second, first) == (theirs, ours)
    edges = [edge for span in ours for edge in span]
    assert edges == sorted(set(edges))


def test_japanese_words_are_not_kept_once_they_are_read():
    def kept_after(numbers):
        for number in numbers:
            tokenize.__wrapped__(f"発熱 {number}")
        return sys.getallocatedblocks()

    before = kept_after(range(100))
    assert kept_after(range(10_000, 20_000)) - before < 5000
