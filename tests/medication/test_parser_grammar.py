"""Prescriptions put together from parts whose values are known, in every combination."""

import json
import math
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinsts_core.medication.parser import parse

DRUGS = {
    "lisinopril": ("lisinopril",),
    "Zoloft": ("sertraline",),
    "metoprolol tartrate": ("metoprolol",),
    "furosemide [LASIX]": ("furosemide",),
    "Keppra (levetiracetam)": ("levetiracetam",),
    "Naproxen sodium": ("naproxen",),
    "venlafaxine XR": ("venlafaxine",),
    "amlodipine-valsartan": ("amlodipine", "valsartan"),
    "Zorbamex": ("zorbamex",),
}
STRENGTHS = {"5 mg": (5, "mg"), "12.5mg": (12.5, "mg"), "1,000 mg": (1000, "mg"), "1 g": (1, "g")}
FORMS = ["", " tablet", " tablets,", " oral tablet:", " tabs -", " tablet."]
DOSES = {
    "1 tablet": (1, 1),
    "take two tablets": (2, 2),
    "one-half tablet": (0.5, 0.5),
    "Take 1/2 tab": (0.5, 0.5),
    "1 1/2 tablets": (1.5, 1.5),
    "1-2 tabs": (1, 2),
    "take one or two tablets": (1, 2),
    "Take 1 (one) tablet": (1, 1),
    "half a tablet": (0.5, 0.5),
}
ROUTES = {"": None, " by mouth": "oral", " p.o.": "oral", " under the tongue": "sublingual"}
FREQUENCIES = {
    "daily": (1, 1),
    "once a day": (1, 1),
    "one time daily": (1, 1),
    "b.i.d.": (2, 2),
    "tds": (3, 3),
    "3 times a day": (3, 3),
    "two to three times per day": (2, 3),
    "every 3 days": (1 / 3, 1 / 3),
    "q6h": (4, 4),
    "q4-6h": (4, 6),
    "every four to six hours": (4, 6),
    "8 hourly": (3, 3),
    "qhs": (1, 1),
    "morning and night": (2, 2),
    "every other day": (0.5, 0.5),
    "weekly": (1 / 7, 1 / 7),
    "twice a week": (2 / 7, 2 / 7),
    "4x daily": (4, 4),
}
NEEDS = {"": False, " prn": True, " as needed for pain": True, " when required": True}
TAILS = [
    "",
    ".",
    " for 10 days",
    " x 2 weeks",
    " with food",
    ", max 4 tablets per day",
    ". Do not exceed 6 tablets in 24 hours.",
    " #30, 2 refills",
    " (28 tablets)",
]
JAPANESE_DRUGS = {
    "ロキソニン錠": "loxoprofen",
    "ファモチジンＯＤ錠": "famotidine",
    "ジルチアゼム塩酸塩錠": "diltiazem",
    "ゾルバメクス錠": "ゾルバメクス",
}
# The dose and the times a day.
JAPANESE_DIRECTIONS = {
    "1回1錠 1日3回": (1, 3),
    "１日２回　１回２錠": (2, 2),
    "3錠 分3 毎食後": (1, 3),
    "4錠分2朝夕食後": (2, 2),
    "1日6錠 分3": (2, 3),
    "2錠 1日2回 朝夕": (1, 2),
    "1錠 就寝前": (1, 1),
    "1回0.5錠 隔日": (0.5, 0.5),
    "1回1錠 8時間毎": (1, 3),
    "2T 2×": (1, 2),
    "1回1錠 週2回": (1, 2 / 7),
    "1回2錠 頓服": (2, None),
}


def one_of(*tables):
    return st.tuples(*(st.sampled_from(list(table)) for table in tables))


ENGLISH = one_of(DRUGS, STRENGTHS, FORMS, DOSES, ROUTES, FREQUENCIES, NEEDS, TAILS)


def written(parts):
    return "{} {}{} {}{} {}{}{}".format(*parts)


def check(mention, parts):
    drug, strength, form, dose, route, frequency, need, _ = parts
    assert mention.agents == DRUGS[drug]
    assert mention.strength[:2] == STRENGTHS[strength]
    assert mention.dose == (*DOSES[dose], "tablet")
    assert mention.route == (ROUTES[route] or ("oral" if "oral" in form else None))
    assert mention.per_day == pytest.approx(FREQUENCIES[frequency])
    assert mention.as_needed is NEEDS[need]


@settings(max_examples=600)
@given(ENGLISH, st.sampled_from([str, str.upper, str.lower]))
def test_english_parts_combine(parts, case):
    (mention,) = parse(case(written(parts)))
    check(mention, parts)


@settings(max_examples=250)
@given(ENGLISH, st.sampled_from([" and ", "; ", ", ", "\n"]), ENGLISH)
def test_two_drugs_keep_their_own_directions(first, joiner, second):
    mentions = parse(written(first) + joiner + written(second))
    assert len(mentions) == 2
    check(mentions[0], first)
    check(mentions[1], second)


@settings(max_examples=250)
@given(
    one_of(
        JAPANESE_DRUGS,
        ["10mg", "１０ｍｇ", "10mg「トーワ」"],
        [" ", "\u3000", "\n", "、", ""],
        JAPANESE_DIRECTIONS,
        ["", " 14日分", " 7日間", "。"],
    )
)
def test_japanese_parts_combine(parts):
    (mention,) = parse("".join(parts))
    dose, per_day = JAPANESE_DIRECTIONS[parts[3]]
    assert mention.agents == (JAPANESE_DRUGS[parts[0]],)
    assert mention.strength[:2] == (10, "mg")
    assert mention.dose == (dose, dose, "tablet")
    assert mention.per_day == (per_day and pytest.approx((per_day, per_day)))
    assert mention.as_needed is (per_day is None)


PIECES = (
    "aspirin|calcium|zorbamex|ロキソニン|カリウム|湯|0|1|2|1/2|½|³|0800|999999999999|mg|ml|%|kg|/|-|(|)|,|.|:|"
    "\n|x|q|h|a|on|in|of|to|at|up to|max|for|then|and|every|other|per|day|week|hourly|daily|times|"
    "once|bid|od|prn|tablet|doses|divided|take|night|meals|monday|except|allergy|po|am|spoon|"
    "分|回|日|週|錠|半|毎|おき|まで|時|朝|「|」|①|ﾞ|\u0301|\u200b|\0|\ud800|İ"
)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=14), st.sampled_from([" ", ""]))
def test_any_text_gives_sound_mentions(pieces, space):
    text = space.join(pieces)
    for mention in parse(text):
        json.dumps(mention.to_json(), allow_nan=False)
        assert all(0 <= start < end <= len(text) for _, start, end in mention.spans)
        for part in filter(None, (mention.dose, mention.per_day)):
            assert 0 <= part.low <= part.high < math.inf


@pytest.mark.parametrize(
    "piece",
    [
        "aspirin ",
        "aspirin 5 mg daily. ",
        "1 tablet daily, then ",
        "2 mg at night and ",
        "朝1錠 ",
        "(",
    ],
)
def test_work_grows_in_proportion_to_the_text(piece):
    def lines_run(repeats):
        count = 0

        def trace(frame, _event, _argument):
            nonlocal count
            count += 1
            return trace

        text = "aspirin " + piece * repeats
        before = sys.gettrace()
        sys.settrace(trace)
        try:
            parse(text)
        finally:
            sys.settrace(before)
        return count

    lines_run(1)
    assert lines_run(400) < 4.5 * lines_run(100)
