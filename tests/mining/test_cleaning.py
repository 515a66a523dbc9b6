import pytest

from clinsts_core.datasets.mining.cleaning import clean_document

PAPER = """A rare cause of knee pain in a runner
Author One1, Author Two2
1 Department of Surgery, Example University, Exampletown
Abstract
A runner had knee pain for a year.
Keywords: knee, running, cyst
Case Presentation
She was sent to the Department of Surgery at our hospital. A cyst was removed.
Acknowledgements
We thank the ward staff for their help.
References
1. One A, Two B. Cysts of the knee in those who run.
Example Journal
2. Three C. More about cysts. Ex J. 2019;12(3):45-9.
Appendix
The scar healed well.
"""
JAPANESE_PAPER = """膝の痛みで見つかった嚢胞の1例
例示大学医学部整形外科
要旨
症例は膝の痛みを訴える女性である。
大学病院で嚢胞を摘出した。
文　献
1）例示一郎：膝の嚢胞について．例示誌 12：45-49，2019
"""


def by_reason(text):
    found = {}
    for piece in clean_document(text):
        found.setdefault(piece.reason, []).append(piece.text)
    return found


def test_a_paper_loses_its_authors_and_references():
    found = by_reason(PAPER)
    assert found[None] == [
        "A runner had knee pain for a year.",
        "She was sent to the Department of Surgery at our hospital.",
        "A cyst was removed.",
        "The scar healed well.",
    ]
    assert "Author One1, Author Two2" in " ".join(found["authors"])
    assert "Example Journal" in found["references"]


def test_a_japanese_paper_does_too():
    found = by_reason(JAPANESE_PAPER)
    assert found[None] == ["症例は膝の痛みを訴える女性である。", "大学病院で嚢胞を摘出した。"]
    assert "例示大学医学部整形外科" in found["authors"]


def test_formatting_is_left_out_but_signs_stay():
    text = '<p class="x"><b>Pain</b> is &lt;3 today.<br/>Give **only** <5 mg if >2 h.</p>'
    assert by_reason(text) == {None: ["Pain is <3 today.", "Give only <5 mg if >2 h."]}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Three C. More about cysts. Ex J. 2019;12(3):45-9.", "references"),
        ("Correspondence to: someone@example.org", "authors"),
        ("Department of Medicine, Example General Hospital, Exampletown.", "authors"),
        ("Electronically signed by the attending physician.", "record_details"),
        ("MRN: 00123456 Ward 4", "record_details"),
        ("患者氏名：例示　花子", "record_details"),
        ("Annual visit.", "too_short"),
        ("特になし。", "too_short"),
        ("She reports knee pain and,", "unfinished"),
        ("12 | 14.5 | 3.2 | 140 | K", "not_prose"),
        ("It went " + "on and " * 80 + "on.", "too_long"),
        ("No murmurs.", None),
        ("Reference range is 3.5 to 5.0 for potassium.", None),
        ("Funding for her wheelchair was approved.", None),
        ("Received 2 units of blood overnight.", None),
        ("Admitted to Example General Hospital.", None),
        ("Seen in 2019; 3 visits: 2 for cough.", None),
    ],
)
def test_what_is_dropped_and_what_only_looks_like_it(text, reason):
    assert by_reason(text) == {reason: [text]}


def test_a_note_keeps_what_follows_a_heading_that_papers_have_too():
    kept = ["Potassium should be under 5.", "She was told the diagnosis.", "Take aspirin daily."]
    note = "Reference:\n{}\nDisclosure:\n{}\nFunding:\n{}".format(*kept)
    assert by_reason(note)[None] == kept


def test_a_paper_loses_its_licence_captions_and_declarations():
    paper = (
        "Abstract\nA runner had knee pain.\n© The authors 2023. You may share this article.\n"
        "Fig. 1 Course of the knee pain\n\nEthics approval\nThe committee approved this work."
    )
    assert by_reason(paper)[None] == ["A runner had knee pain."]


def test_a_hospital_named_in_hiragana_is_a_byline():
    paper = "膝の痛みで見つかった1例\n\n1）さくら市立病院 整形外科\n\n要旨：膝の痛みで来院した。"
    assert by_reason(paper)[None] == ["膝の痛みで来院した。"]


def test_masks_of_de_identified_notes_are_not_bold_type():
    text = "She came on [**2151-7-16**] and left on [**2151-8-4**]."
    assert by_reason(text) == {None: [text]}


def test_a_narrow_japanese_column_is_joined():
    sentences = [
        "膝の痛みが続くため外来を受診した．",
        "画像検査では関節内に嚢胞を認めた．",
        "保存的治療では改善が得られなかった．",
        "関節鏡下に嚢胞摘出術を施行した．",
        "術後経過は良好で再発は認めていない．",
        "半年後には競技復帰が可能となった．",
    ]
    text = "".join(sentences)
    column = "\n".join(text[start : start + 15] for start in range(0, len(text), 15))
    assert by_reason(column) == {None: sentences}
