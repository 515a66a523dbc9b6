"""A file as people really save it gives the same pairs as a clean one."""

import csv
import io
import json
import zipfile

import pandas
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from clinsts_core.datasets import limits
from clinsts_core.datasets.columns import open_pair_table, parse_columns, recognise_columns
from clinsts_core.datasets.parsing import parse_pairs
from clinsts_core.datasets.tables import InputFile, ReadOptions, read_table
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale

HEADER = ["id", "sentence1", "sentence2", "score"]
ROWS = [
    ["007", "Take 1 tablet, twice daily.", 'She said "no pain"; none was seen.', 4.5],
    ["008", "NA", "None", 0],
    ["009", "Return in\ntwo weeks.", "The patient’s café visit at 37°C.", None],
]
EXPECTED = [tuple(row) for row in ROWS]


def parse(content, name="pairs.csv", columns=None, **options):
    file = InputFile(name, content.encode() if isinstance(content, str) else content)
    chosen = parse_columns(columns)
    table = open_pair_table(file, ReadOptions(**options), chosen)
    return parse_pairs(table, recognise_columns(table, chosen), Scale())


def pairs(content, name="pairs.csv", **options):
    parsed = parse(content, name, **options)
    assert parsed.rejected == []
    return [(pair.key, pair.sentence1, pair.sentence2, pair.score) for pair in parsed.pairs]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(sheets, edit=lambda sheet: None):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        edit(sheet)
    return stream.getvalue()


CLEAN = delimited([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pandas.DataFrame(RECORDS)
SAVED = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16le.csv": CLEAN.encode("utf-16-le"),
    "utf16be.csv": CLEAN.encode("utf-16-be"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "tabs.txt": delimited([HEADER, *ROWS], delimiter="\t"),
    "all-quoted.tsv": delimited([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "german.csv": delimited([HEADER, *ROWS], delimiter=";").replace("4.5", "4,5"),
    "hint.csv": "sep=|\n" + delimited([HEADER, *ROWS], delimiter="|"),
    "wide-digits.csv": CLEAN.replace("4.5", "４．５"),
    "blank-rows.csv": delimited([[], HEADER, ROWS[0], ["", "", "", ""], [" "], *ROWS[1:], []]),
    "title.csv": delimited([["Ward 3, March"], ["Exported", "2024-03-31"], [], HEADER, *ROWS]),
    "joined.csv": delimited([HEADER, ROWS[0]]) + "\ufeff" + delimited([HEADER, *ROWS[1:]]),
    "no-header.csv": delimited([["007", *ROWS[0][1:]], *ROWS[1:]]),
    "cased.csv": delimited([["Pair ID", " Sentence 1", "SENTENCE_2", "Score (0-5)"], *ROWS]),
    "aliases.csv": delimited([["id", "text_a", "text_b", "label"], *ROWS]),
    "japanese.csv": delimited([["ＩＤ", "文１", "文2", "類似度"], *ROWS]),
    "trailing-delimiter.csv": delimited([[*row, ""] for row in (HEADER, *ROWS)]),
    "r.csv": delimited([HEADER, *ROWS[:2], [*ROWS[2][:3], "NA"]]),
    "pairs.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "lines-called.json": "\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    **{f"{way}.json": FRAME.to_json(orient=way) for way in ("columns", "index", "split")},
    "pairs.parquet": FRAME.to_parquet(),
    "pairs.xlsx": workbook({"Pairs": [HEADER, *ROWS]}),
    "misnamed.csv": workbook({"Pairs": [HEADER, *ROWS]}),
    "text-called.xls": delimited([HEADER, *ROWS], delimiter="\t"),
    "second-sheet.xlsx": workbook(
        {"Read me": [["Author", "rater-a"]], "Pairs": [["Title"], [], HEADER, *ROWS]}
    ),
    "margin.xlsx": workbook({"Pairs": [[], *([None, *row] for row in (HEADER, *ROWS))]}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_file_reads_as_the_clean_one(name):
    assert pairs(SAVED[name], name) == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("①髙血圧 5㎎", "cp932"),
        ("Take 5㎎ daily", "cp932"),
        ("ｱﾑﾛｼﾞﾋﾟﾝ錠", "cp932"),
        ("発熱", "cp932"),
        ("熱はありません", "euc_jp"),
        ("熱はありません", "iso2022_jp"),
        ("The patient’s dose", "cp1252"),
        ("50 µg at 37°C", "cp1252"),
        ("“Take it” – née Müller", "cp1252"),
        ("Übelkeit, Größe", "cp1252"),
    ],
)
def test_the_encoding_is_judged_on_the_whole_file(text, encoding):
    rows = [["sentence1", "sentence2"], *[["plain " * 200, "text"]] * 1000, [text, "last"]]
    assert pairs(delimited(rows).encode(encoding))[-1][1] == text


@pytest.mark.parametrize("encoding", ["cp1251", "mac_roman", "gbk"])
def test_another_encoding_is_asked_for_and_then_obeyed(encoding):
    text = {
        "cp1251": "Температура нормальная",
        "mac_roman": "The patient’s café",
        "gbk": "患者没有发热，血压正常，腹部无压痛。",
    }
    content = delimited([["sentence1", "sentence2"], [text[encoding], "b"]]).encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        parse(content)
    assert pairs(content, encoding=encoding)[0][1] == text[encoding]


def test_a_file_in_two_encodings_is_refused_at_its_line():
    content = "sentence1,sentence2\ncafé,b\n".encode() + "café,c\n".encode("cp1252")
    with pytest.raises(InputError, match="line 3"):
        parse(content)


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
def test_stray_quotes_never_swallow_rows(delimiter):
    rows = [
        ['"Then it stopped.', "It went on.", "1"],
        ["A 5 cm scar", 'A 2" scar', "2"],
        ['He said no"', '"No" he said.', "3"],
        ["Plain.", '"Never closed.', "4"],
    ]
    content = "".join(delimiter.join(row) + "\n" for row in rows)
    assert pairs(content) == [(None, a, b, int(score)) for a, b, score in rows]


def test_two_stray_quotes_that_look_like_one_cell_stay_two_rows():
    content = 'sentence1,sentence2,score\n"It began,b,1\nIt ended",d,2\n'
    assert [pair[1] for pair in pairs(content)] == ['"It began', 'It ended"']
    assert [pair[1] for pair in pairs(content, quotes=True)] == ["It began,b,1\nIt ended"]


def test_an_unquoted_corpus_keeps_a_sentence_that_is_a_quotation():
    content = '"I am fine."\tHe is well.\t4\nNo fever.\tAfebrile.\t5\nA cough.\tA rash.\t0\n'
    assert pairs(content, "n2c2.txt")[0][1] == '"I am fine."'


def test_the_sts_benchmark_layout_is_known():
    lines = [
        "main-news\theadlines\t2015\t0001\t3.200\tA ward opens.\tA ward has opened.",
        'main-forum\tanswers\t2016\t0002\t0.4\t"Rest now.\tEat well.\tsource one\tsource two',
    ]
    parsed = parse("\n".join(lines), "sts-dev.csv")
    assert [(p.sentence1, p.score) for p in parsed.pairs] == [
        ("A ward opens.", 3.2),
        ('"Rest now.', 0.4),
    ]
    assert parsed.pairs[1].details["column_9"] == "source two"


def test_spaces_are_text_unless_they_follow_every_delimiter():
    assert pairs("sentence1,sentence2\n\u3000a , b\n")[0][1:3] == ("\u3000a ", " b")
    assert pairs('sentence1, sentence2, score\na, "b, c", 3\n')[0][1:] == ("a", "b, c", 3)


def test_bad_rows_are_named_by_their_number_in_the_file():
    content = 'Title\n\nsentence1,sentence2,score\n"a\nb",c,1\n\nd,e,7\nf,,1\ng,h,i,2\nj,k,NaN\n'
    rejected = parse(content).rejected
    assert [row for row, _ in rejected] == [6, 7, 8, 9]
    causes = ["off the scale 0-5", "second sentence is empty", "4 cells", "not a number"]
    assert all(cause in reason for cause, (_, reason) in zip(causes, rejected, strict=True))


def test_a_broken_json_line_costs_only_its_row():
    lines = ['{"s1": "a", "s2": "b"}', '{"s1": "c", "s2"', "", '{"s1": "\\ud83d", "s2": "e"}', "3"]
    parsed = parse("\n".join(lines), "pairs.jsonl")
    assert len(parsed.pairs) == 1
    assert [row for row, _ in parsed.rejected] == [2, 4, 5]


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        ("sentence1,sentence2,label,similarity\na,b,1,2\n", "--columns score=3"),
        ("id,pair_id,sentence1,sentence2,rater,score\n1,1,a,b,x,1\n", "--columns id="),
        ("sentence1,score\na,1\n", "--columns"),
        ("One here.,Two here.,Three here.,1\n", "--columns"),
        ("One here.,Two here.,1,2\nA third.,A fourth.,1,3\n", "--columns"),
        ("1,One here.,Two here.\n2,A third.,A fourth.\n", "--columns"),
        (workbook({"Train": [HEADER, *ROWS], "Test": [HEADER, *ROWS]}), "--sheet"),
    ],
    ids=["scores", "ids", "missing", "three texts", "two numbers", "id or score", "sheets"],
)
def test_an_unclear_file_names_the_flag_that_settles_it(content, flag):
    with pytest.raises(InputError, match=flag):
        parse(content)


def test_columns_are_chosen_by_name_or_position():
    content = "Mean,Term A,Other,id\n2.5,cough,fever,x\n"
    assert pairs(content, columns="sentence1=term a,sentence2=3,score=Mean,id=") == [
        (None, "cough", "fever", 2.5)
    ]
    by_position = parse("cough,fever,n/a\nrash,itch,3\n", columns="sentence1=1,sentence2=2,score=3")
    assert "--no-header" in by_position.warnings[0]


def test_a_sheet_is_chosen_by_name_or_position():
    book = workbook({"Train": [HEADER, ROWS[0]], "Test": [HEADER, ROWS[1]]})
    assert pairs(book, sheet="test") == pairs(book, sheet="2") == [EXPECTED[1]]


def test_merged_cells_belong_to_each_of_their_rows():
    def merge(sheet):
        sheet.merge_range("A2:A3", "a")
        sheet.merge_range("B2:B3", "b")

    rows = [
        ["sentence1", "sentence2", "rater", "score"],
        [None, None, "x", 1],
        [None, None, "y", 2],
    ]
    (pair,) = parse(workbook({"Ratings": rows}, merge)).pairs
    assert [(rating.rater, rating.score) for rating in pair.ratings] == [("x", 1), ("y", 2)]


def test_a_cell_with_an_error_is_reported():
    def divide(sheet):
        sheet.write_formula("D2", "=1/0", None, "#DIV/0!")

    assert "first at D2" in parse(workbook({"Pairs": [HEADER, *ROWS]}, divide)).warnings[0]


def test_a_32_bit_score_keeps_its_digits():
    frame = pandas.DataFrame({"s1": ["a"], "s2": ["b"], "label": pandas.array([3.8], "float32")})
    assert pairs(frame.to_parquet())[0][3] == 3.8


def test_limits_are_enforced(monkeypatch):
    long = delimited([HEADER, ["1", "x" * 10_001, "b", 1]])
    assert "limit is 10,000" in parse(long).rejected[0].reason
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_table(InputFile("a.csv", CLEAN.encode()), most_rows=2)
    with pytest.raises(InputError, match="stray cells"):
        parse(workbook({"Pairs": [HEADER]}, lambda sheet: sheet.write("XFD1048576", "x")))
    with pytest.raises(InputError, match="line longer"):
        parse("x" * (limits.MOST_ROW_CHARACTERS + 1))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2 * limits.MEGABYTE)
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", limits.MEGABYTE)
    with pytest.raises(InputError, match="unpacks"):
        parse(packed.getvalue())
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", limits.MEGABYTE)
    with pytest.raises(InputError, match="holds 2 MB; the limit is 1 MB"):
        parse(b"a,b\n" * (limits.MEGABYTE // 2))


@pytest.mark.parametrize(
    "content",
    [b"", b"\n \n", b"%PDF-1.7", b"<html><table>", bytes(range(256)) * 4, b"[{", b"PAR1 cut"],
)
def test_what_is_no_table_is_refused(content):
    with pytest.raises(InputError):
        parse(content, "pairs.json" if content == b"[{" else "pairs.csv")


@given(st.sampled_from(list(SAVED)), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, data):
    content = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    start = data.draw(st.integers(0, len(content)))
    damaged = content[:start] + data.draw(st.binary(max_size=4)) + content[start + 3 :]
    try:
        parsed = parse(damaged, name)
    except InputError as refusal:
        assert refusal.remedy
    else:
        assert all(pair.score is None or 0 <= pair.score <= 5 for pair in parsed.pairs)
