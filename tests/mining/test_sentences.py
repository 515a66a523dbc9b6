import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts_core.datasets.mining.cleaning import clean_document
from clinsts_core.datasets.mining.identifiers import find_identifiers
from clinsts_core.text.sentences import split_sentences

# A bar marks where one sentence ends and the next begins.
RUNNING_TEXT = [
    "Dr. Reed gave 2.5 mg b.i.d. for a week. |She improved.",
    "Take one tablet b.i.d. |Return in a week.",
    "Take one tablet q.i.d. PRN for pain.",
    "He was given i.v. Lasix at 8 a.m. on Monday. |It worked.",
    "The dose is 5 mg. |Continue it.",
    "The dose is 5 mg. daily with food.",
    "Cultures grew E. coli and S. aureus. |Both were sensitive.",
    "She takes vitamin D. |Levels are normal.",
    "Temperature was 38.2 C. |Pulse was 90.",
    "He saw Ann B. Carter at St. Mary's. |They agreed.",
    "She has MS. |Her gait is slow.",
    "Avoid NSAIDs, e.g. Advil, for now. |Use ice.",
    "See Fig. 2 and case No. 14 for this. |The answer was no. |We stopped.",
    "This agrees with Lee et al. (2019) and others.[3] |We found the same.",
    "Pt. denies bilat. edema. |2 stones were seen.",
    'He said, "It hurts." |She left! |Why? |Nobody knows.',
    "The scan (normal. No mass) was reviewed. |pH was 7.4. |Sodium was 131.",
    "no fever today. |eating well. |on 5 mg. daily.",
    "There was no fever.|She went home.",
    "発熱はない。|咳は続く！|大丈夫か？|経過をみる。",
    "体温は３７．５度であった．|CRPは2.5mg/dlと上昇した．|Ｅ．ｃｏｌｉを検出した．",
    "「痛い。歩けない。」と訴えた。|鎮痛薬（頓用。1日3回まで）を出した。",
    "腹痛を認めた.|CTを施行した. |異常はない.",
]


@pytest.mark.parametrize("marked", RUNNING_TEXT)
def test_running_text(marked):
    assert split_sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("PLAN\nRest the knee.\nPhysical Exam\nNo swelling.", ["Rest the knee.", "No swelling."]),
        ("Medications:\n- aspirin daily\n• oxygen at night", ["aspirin daily", "oxygen at night"]),
        (
            "1. Gout flare. 2. Mild anemia.\n3) Old burn",
            ["Gout flare.", "Mild anemia.", "Old burn"],
        ),
        ("2.5 mg was given.\n-3 is the score.", ["2.5 mg was given.", "-3 is the score."]),
        ("Plan: Start a statin. Allergies: latex.", ["Start a statin.", "Allergies: latex."]),
        ("Skin: Denies a rash.\nSkin: warm and dry.", ["Denies a rash.", "Skin: warm and dry."]),
        ("He was seen by Dr.\nReed today.", ["He was seen by Dr. Reed today."]),
        (
            "【主訴】\n①腹痛がある\n・嘔気はない\n１．便は黒い",
            ["腹痛がある", "嘔気はない", "便は黒い"],
        ),
        ("現病歴：昨日から咳がある。\n既往歴：喘息。", ["昨日から咳がある。", "既往歴：喘息。"]),
    ],
)
def test_headings_lists_and_labels(text, sentences):
    assert split_sentences(text) == sentences


@pytest.mark.parametrize(
    "lines",
    [
        ["aspirin 81 mg by mouth every morning with food", "metformin 500 mg by mouth twice a day"],
        [
            "昨夜から右の下腹部に強い痛みがあり嘔気もあり",
            "今朝は食事をとらずに家族と一緒に来院した。",
        ],
        ["Heart sounds are normal with no added murmur", "The abdomen is soft and is not tender."],
        ["Respiratory: clear on both sides at the bases", "Abdomen: soft, with no masses felt."],
        [
            "アムロジピン錠5mgを1回1錠、1日1回、朝食後に内服",
            "メトホルミン錠500mgを1回1錠、1日2回、食後に内服",
        ],
    ],
)
def test_lines_without_full_stops_stay_apart(lines):
    assert split_sentences("\n".join(lines)) == lines


PROSE = [
    "A woman of 67 came to the clinic with three weeks of cough and a low fever.",
    "She had been given Augmentin by Dr. Reed, 875 mg b.i.d. for ten days, with little effect.",
    "Her chest CT showed a 2.5 cm cavity, and the sputum grew Mycobacterium avium.",
    "At follow-up she was well.",
]


@pytest.mark.parametrize("width", range(40, 125, 3))
def test_prose_is_the_same_at_any_page_width(width):
    assert split_sentences(textwrap.fill(" ".join(PROSE), width)) == PROSE


@pytest.mark.parametrize("width", range(20, 50, 3))
def test_japanese_prose_is_the_same_at_any_page_width(width):
    prose = [
        "患者は六十代の女性で、三週間前から続く咳と微熱のために近くの診療所から紹介された。",
        "胸部の画像検査では右上葉に空洞を伴う結節があり、喀痰の培養から抗酸菌が検出された。",
        "三剤の内服を始め、半年後には症状がなくなった。",
    ]
    text = "".join(prose)
    lines = [text[start : start + width] for start in range(0, len(text), width)]
    assert split_sentences("\n".join(lines)) == prose


def test_a_broken_word_is_mended_and_a_real_hyphen_stays():
    text = "This 58-year-\nold has hyper-\ntension and is on a beta-\nblocker after COVID-\n19."
    assert split_sentences(text) == [
        "This 58-year-old has hypertension and is on a beta-blocker after COVID-19."
    ]


def test_the_rest_of_the_text_shows_where_a_hyphen_belongs():
    text = "The heart rate rose. A heart-\nrate alarm rang through-\nout. "
    text += "It was out through noon, throughout."
    assert split_sentences(text)[1] == "A heart-rate alarm rang throughout."


def test_the_end_of_a_broken_japanese_word_is_no_label():
    lines = [
        "昨年から同じ症状を繰り返していたという。入院時の身体所",
        "見：腹部は平坦で、圧痛はなかった。",
    ]
    assert (
        split_sentences("\n".join(lines))[1] == "入院時の身体所見：腹部は平坦で、圧痛はなかった。"
    )


def test_text_is_kept_as_typed():
    assert split_sentences("髙血圧で５㎎を内服し、10³個だった。") == [
        "髙血圧で５㎎を内服し、10³個だった。"
    ]


@given(st.text(alphabet="ab A.Dr1\n。（）()「-•:あ@0/#\xad", max_size=80) | st.text(max_size=80))
def test_any_text_gives_single_lines_and_invents_no_letter(text):
    sentences = split_sentences(text)
    assert all(sentence == sentence.strip() and "\n" not in sentence for sentence in sentences)
    letters = iter(text)
    assert all(char in letters for char in "".join(sentences) if char.isalnum())
    assert all(piece.text for piece in clean_document(text))


@pytest.mark.parametrize(
    "unit", [".", "a", "(", "「", "a.", "1", " ", "a-\n", "0 ", "Aa ", "一", "<p a=", "**a"]
)
def test_long_repetitive_text_comes_to_an_end(unit):
    # Quadratic work on this much text would not finish.
    text = unit * (100_000 // len(unit))
    assert sum(len(piece.text) for piece in clean_document(text)) <= len(text)
    assert len(find_identifiers(text)) <= len(text) / 10
