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


@pytest.mark.parametrize(
    "title",
    ["Ward pairs,March 2024", "Ward pairs,March 2024,", "Ward,3", "Ward,3\nExported,2024-03-31"],
)
@pytest.mark.parametrize("header", ["", "Left,Right,Mean\n"])
def test_a_title_with_no_empty_row_below_it(load, exported, title, header):
    flags = ["--columns", "sentence1=1,sentence2=2,score=3"] if header else []
    outcome = load(f"{title}\n{header}{A},{B},4\n{A},{C},0\n", *flags)
    assert "taken as a title" in outcome.err
    assert read(exported) == [(A, B, 4), (A, C, 0)]


@pytest.mark.parametrize("rows", ["cough,fever,4\nrash,itch,3", f"{A},{B}\n{A},{C}"])
def test_a_row_that_could_be_a_title_or_a_pair_is_kept_and_reported(load, exported, rows):
    assert "Row 1 is unlike the rows below it" in load(f"Ward,3\n{rows}\n").err
    assert read(exported)[0] == ("Ward", "3", None)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("score,note", f"{A},{B},3,5,"),
        ("score,note,ward", f"{A},{B},3,5,,"),
        ("score,note,ward", f"{A},{B},3,5,checked,"),
        ("score,", f"{A},{B},3,5,"),
        ("note,ward", f"Take 1,000 mg.,{B},,"),
        ("note", f"咳,痰あり。,{B},"),
    ],
)
def test_an_unquoted_comma_does_not_slip_into_an_empty_column(load, header, row):
    sound = f"{A},{C}" + "," * len(header.split(","))
    outcome = load(f"sentence1,sentence2,{header}\n{sound}\n{row}\n", "--skip-bad-rows")
    assert [bad["row"] for bad in outcome.json["rejected"]] == [3]


@pytest.mark.parametrize(
    ("last", "first_end", "second_end", "is_doubtful"),
    [
        ("note", "3,5", "4", True),
        ("note", "3,5,", "4,0,", True),
        ("", "3,5", "4,0", True),
        ("votes", "3,5", "4,2", False),
        ("age", "3,64", "4,", False),
        ("rater_a", "3,5,", "4,0,", False),
        ("note", "3,seen,", "4,seen", False),
    ],
)
def test_digits_beside_the_score(load, exported, last, first_end, second_end, is_doubtful):
    rows = f"{A},{B},{first_end}\n{A},{C},{second_end}\n"
    outcome = load(f"sentence1,sentence2,score,{last}\n{rows}")
    assert ("write it as 3.5" in outcome.err) is is_doubtful
    assert read(exported) == [(A, B, 3), (A, C, 4)]


@pytest.mark.parametrize(
    "content",
    [
        f'"sentence1"\t"sentence2"\t"score"\n"1"\t"{A}"\t"{B}"\t4\n"3"\t"{A}"\t"{C}"\tNA\n',
        f"id,sentence1,sentence2,score\n1,p7,{A},{B},4\n2,p9,{A},{C},\n",
        f"score,s1,s2\n1,4,{A},{B}\nscore,s1,s2\n2,,{A},{C}\n",
    ],
    ids=["write.table", "with ids", "joined"],
)
def test_row_names_from_r(load, exported, content):
    assert "row names" in load(content).err
    assert read(exported) == [(A, B, 4), (A, C, None)]


@pytest.mark.parametrize(
    "content", [f"no,s1,s2\n1,{A},{B},4\n2,{A},{C},0\n", f"s1,s2\n{A},{B},4\n{B},{C},0\n"]
)
def test_a_header_that_lacks_its_last_name_is_not_shifted(load, content):
    outcome = load(content)
    assert outcome.status == 2
    assert "give every column a name" in outcome.err


def test_a_repeated_header_with_an_unnamed_column_is_no_pair(load, exported):
    load(f",sentence1,sentence2\n0,{A},{B}\n,sentence1,sentence2\n0,{A},{C}\n")
    assert read(exported) == [(A, B, None), (A, C, None)]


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
