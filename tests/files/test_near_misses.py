"""Files that look like something else at first sight."""

import pytest

A, B, C = "No chest pain.", "Denies pain.", "Takes aspirin."


def read(exported):
    return [(row["sentence1"], row["sentence2"], row["score"]) for row in exported()]


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("", []),
        ("Sentence 1,Sentence 2,Similarity 0-5\n", []),
        ("Left,Right,Mean\n", ["--columns", "sentence1=1,sentence2=2,score=3"]),
    ],
)
def test_a_title_of_several_cells(load, exported, header, flags):
    load(f"Ward pairs,March 2024\nOwner,rater-a\n\n{header}{A},{B},4\n{A},{C},0\n", *flags)
    assert read(exported) == [(A, B, 4), (A, C, 0)]


def test_an_unrated_first_pair_above_an_empty_row_is_no_title(load, exported):
    load(f"{B},{C},\n\n{A},{B},4\n{A},{C},0\n")
    assert read(exported) == [(B, C, None), (A, B, 4), (A, C, 0)]


def test_an_unknown_header_is_not_taken_for_a_pair(load):
    outcome = load("原文,比較文\n咳を認めた。,咳がある。\n発熱なし。,熱はない。\n")
    assert outcome.status == 2
    assert "--columns" in outcome.err


@pytest.mark.parametrize(
    ("content", "first"),
    [
        (f"Well; no pain.,{B},3\nStable; home.,{C},2\n", ("Well; no pain.", B, 3)),
        (f'"{A}\t{B}"\t1\n{A}\t{C}\t2\n', (f'"{A}', f'{B}"', 1)),
        (f'"Well; no pain."\t{B}\t3,5\n{A}\t{C}\t2\n{B}\t{C}\t2\n', ("Well; no pain.", B, 3.5)),
        (f"001\t{A}\t{B}\n003\t{A}\t{C}\n", (A, B, None)),
    ],
)
def test_without_a_header(load, exported, content, first):
    load(content)
    assert read(exported)[0] == first


@pytest.mark.parametrize("row", [f"Take one, twice daily.,{B},", f"#NAME?,{B},"])
def test_a_damaged_sentence_is_a_bad_row(load, row):
    outcome = load(f"sentence1,sentence2,note\n{A},{B},\n{row}\n", "--skip-bad-rows")
    assert [bad["row"] for bad in outcome.json["rejected"]] == [3]


def test_figures_about_raters_are_no_ratings(load, exported):
    header = "sentence1,sentence2,Rater 1 score,Rater 1 time,評価者(B),rater_c,rater_avg,rater_SD"
    outcome = load(f"{header}\n{A},{B},4,3,2,-,3,1\n")
    assert [(r["rater"], r["score"]) for r in exported("--ratings")] == [("1", 4), ("B", 2)]
    assert "Rater 1 time, rater_avg, rater_SD" in outcome.err


def test_two_spellings_of_a_rater_are_reported(load):
    outcome = load(f"sentence1,sentence2,rater,score\n{A},{B},rater-a,4\n{A},{C},Rater-A,1\n")
    assert "'rater-a' and 'Rater-A' count as different raters" in outcome.err


def test_a_scale_in_the_heading_is_not_ignored(load):
    content = f"sentence1,sentence2,Score (0-4)\n{A},{B},4\n"
    assert "--scale 0-4" in load(content).err
    assert load(content, "--scale", "0-4").json["warnings"] == []
