import csv
import itertools
from datetime import UTC

import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from sqlalchemy import update

from clinsts_core.datasets.incoming import PURPOSES, SCORE_SOURCES, NewPair, NewRating
from clinsts_core.datasets.tables import TABLE_FORMATS, InputFile, write_table
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.importing import ratings_of_dataset
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.store.tables.rating import Rating
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.datasets.exporting import ExportRequest, export_dataset
from clinsts_core.workflows.datasets.importing import ImportRequest, import_file

FORMULAS = ["=1+1", "+3 oedema", "- no fever", "@home", "＝高値", "'=typed so", "\t=late"]
AWKWARD = [
    *FORMULAS,
    *('"', '""', ",", ";", "\t", "\n", " ", "\\", "'", "007", "NA", "1e5", "_x000D_", "<r>"),
    *("</r>", "&amp;", "①髙", "\u2028", "\x85", "\x1a", "😀", "score"),
]
LETTERS = st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")
TEXTS = (
    st.lists(st.sampled_from(AWKWARD) | st.text(LETTERS, max_size=3), min_size=1, max_size=5)
    .map("".join)
    .filter(str.strip)
)
TRIMMED = TEXTS.map(str.strip)
METADATA_NAMES = ["ward", "id", "Score", "label", "comment", "time", "rater", "rater_z", "=sum"]
RATINGS = st.builds(
    NewRating,
    rater=st.sampled_from(["rater-a", "007", "=b", "佐"]),
    score=st.none() | st.integers(1, 4).map(float),
    comment=st.none() | TRIMMED,
    time=st.datetimes(timezones=st.just(UTC)).map(lambda t: t.replace(year=2024, day=1)),
    seconds=st.none() | st.integers(1, 900).map(lambda tenths: tenths / 10),
    blind=st.booleans(),
    purpose=st.sampled_from([purpose for purpose in PURPOSES if purpose != "study"]),
    drawn=st.sampled_from(["overlap", "picked"]),
    is_revision=st.booleans(),
)
NAMES = (f"set {number}" for number in itertools.count())


def datasets(ratings):
    pair = st.builds(
        NewPair,
        sentence1=TEXTS,
        sentence2=TEXTS,
        key=TRIMMED,
        score=st.none() | st.floats(1, 4),
        score_source=st.sampled_from(SCORE_SOURCES),
        split=st.sampled_from([None, "train", "dev", "test"]),
        details=st.dictionaries(st.sampled_from(METADATA_NAMES), TRIMMED, max_size=2),
        ratings=ratings,
        excluded_reason=st.none() | TRIMMED,
    )
    return st.lists(pair, min_size=1, max_size=4, unique_by=lambda pair: pair.key)


def contents(workspace, name):
    with workspace.read() as session:
        dataset = get_dataset(session, name)
        pairs = pairs_of_dataset(session, dataset.id)
        keys = {pair.id: pair.key for pair in pairs}
        stored = ratings_of_dataset(session, dataset.id)
    assignments = list(dict.fromkeys(rating.assignment_id for rating in stored))
    return (
        dataset.scale,
        [(p.key, p.texts, p.score_source, p.split, p.details, p.excluded_reason) for p in pairs],
        [pytest.approx(pair.score) for pair in pairs],
        [(keys[r.pair_id], assignments.index(r.assignment_id), *r[2:]) for r in stored],
    )


@pytest.mark.parametrize("with_ratings", [False, True])
@pytest.mark.parametrize("extension", TABLE_FORMATS)
@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(data=st.data(), scale=st.sampled_from([Scale(), Scale(1, 4), Scale(-2, 10)]))
def test_export_then_import_gives_the_same_dataset(
    context, tmp_path, extension, with_ratings, data, scale
):
    ratings = st.lists(RATINGS, min_size=1, max_size=4) if with_ratings else st.just([])
    first, second, file = next(NAMES), next(NAMES), tmp_path / f"export.{extension}"
    add_pairs(context, Destination(first, scale), data.draw(datasets(ratings)))
    export_dataset(context, ExportRequest(first, with_ratings), file)
    import_file(context, ImportRequest(InputFile.at(file), Destination(second)))
    original, copy = contents(context.workspace, first), contents(context.workspace, second)
    assert (*copy[:2], [score.expected for score in copy[2]], copy[3]) == original
    again = import_file(context, ImportRequest(InputFile.at(file), Destination(first)))
    assert (again.added, again.updated, again.ratings) == (0, 0, 0)


@pytest.fixture
def formulas(context):
    add_pairs(context, "d", [NewPair(text, "熱はない", score=1.5) for text in FORMULAS])


@pytest.mark.usefixtures("formulas")
@pytest.mark.parametrize(("extension", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_spreadsheet_finds_no_formula_and_knows_the_encoding(cli, tmp_path, extension, delimiter):
    file = tmp_path / f"out.{extension}"
    assert cli("export", "--dataset", "d", "--output", file, "--json").json["rows"] == len(FORMULAS)
    assert file.read_bytes().startswith(b"\xef\xbb\xbfid")
    with file.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter=delimiter))
    assert [row["sentence1"] for row in rows] == [f"'{text}" for text in FORMULAS]


@pytest.mark.usefixtures("formulas")
def test_typed_formats_hold_the_text_itself(cli, tmp_path):
    for extension in ("xlsx", "jsonl", "parquet"):
        cli("export", "--dataset", "d", "--output", tmp_path / f"out.{extension}")
    cells = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    assert [row[1] for row in cells[1:]] == FORMULAS
    for frame in (
        pandas.read_json(tmp_path / "out.jsonl", lines=True),
        pandas.read_parquet(tmp_path / "out.parquet"),
    ):
        assert list(frame["sentence1"]) == FORMULAS
        assert frame["score"].sum() == 1.5 * len(FORMULAS)


def test_an_apostrophe_in_someone_elses_file_is_text(load, exported):
    load("sentence1,sentence2\n'=kept,b\n")
    assert exported()[0]["sentence1"] == "'=kept"


def test_the_n2c2_layout_says_what_it_loses(context, cli, tmp_path):
    pairs = [NewPair('a\n"b"', "=c", score=4.25), NewPair("x", "y", excluded_reason="a name")]
    add_pairs(context, "d", pairs)
    file = tmp_path / "out.txt"
    report = cli("export", "--dataset", "d", "--output", file, "--format", "n2c2", "--json").json
    assert file.read_bytes() == b'a "b"\t=c\t4.25\n'
    assert len(report["warnings"]) == 2


def test_a_split_can_be_exported_alone(load, exported):
    load("sentence1,sentence2,split,excluded_reason\na,b,,\nc,d,test,\ne,f,train,a name\n")
    assert [row["sentence1"] for row in exported("--split", "train")] == ["a", "e"]
    assert [row["sentence1"] for row in exported("--skip-excluded")] == ["a", "c"]


@pytest.mark.usefixtures("formulas")
@pytest.mark.parametrize("output", ["out.pdf", "missing/out.csv", "."])
def test_a_bad_output_is_refused(cli, tmp_path, output):
    assert cli("export", "--dataset", "d", "--output", tmp_path / output).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["workspace"]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    file = tmp_path / "out.xlsx"
    file.write_text("old")
    with pytest.raises(InputError, match="does not fit"):
        write_table(file, ["text"], [["x" * 40_000]])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_rating_is_exported_with_its_guideline_version(workspace, load, exported):
    load("sentence1,sentence2,rater_a\nNo pain.,Denies pain.,4\n")
    with workspace.write() as session:
        session.execute(update(Rating).values(guideline_version=2))
    assert [row["guideline_version"] for row in exported("--ratings")] == [2]


def test_metadata_named_like_a_ratings_number_stays_text_in_parquet(context, tmp_path):
    add_pairs(context, "d", [NewPair("One.", "Two.", details={"seconds": "about 5"})])
    export_dataset(context, ExportRequest("d"), tmp_path / "d.parquet")
    assert pandas.read_parquet(tmp_path / "d.parquet")["seconds"].tolist() == ["about 5"]


def test_a_workbook_puts_no_text_in_the_systems_temporary_folder(context, tmp_path, monkeypatch):
    add_pairs(context, "d", [NewPair("One.", "Two.")])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    folder = tmp_path / "out"
    folder.mkdir()
    export_dataset(context, ExportRequest("d"), folder / "pairs.xlsx")
    write_table(folder / "table.xlsx", ["sentence"], [["One."]])
    assert sorted(file.name for file in folder.iterdir()) == ["pairs.xlsx", "table.xlsx"]
