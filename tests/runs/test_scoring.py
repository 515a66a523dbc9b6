import json

import pytest

from clinsts_core.workflows.runs import scoring
from clinsts_core.workflows.runs.predictions import held_out_predictions
from tests.runs.material import read_csv, write_csv


def test_rows_keep_their_order_and_cells_across_chunks(cli, context, lex, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "ROWS_AT_A_TIME", 5)
    stored = held_out_predictions(context, "lex", ["test"])
    rows = [(f"00{n}", *row.pair.texts[::-1], 'a "b", c') for n, row in enumerate(stored)]
    source = write_csv(tmp_path / "in.csv", [("id", "sentence1", "sentence2", "class"), *rows])

    result = cli("score", "lex", source, "--output", tmp_path / "out.csv", "--json").json

    written = read_csv(tmp_path / "out.csv")
    assert list(written[0])[3:] == ["input_class", "prediction", "class"]
    assert [tuple(row.values())[:4] for row in written] == rows
    expected = [row.score for row in stored]
    assert [float(row["prediction"]) for row in written] == pytest.approx(expected, abs=1e-6)
    assert [int(row["class"]) for row in written] == [row.predicted_class for row in stored]
    assert (result["rows"], result["exact"]) == (12, True)
    one = cli("score", "lex", "--pair", *stored[0].pair.texts, "--json").json
    assert one["prediction"] == pytest.approx(expected[0], abs=1e-6)


def test_a_bad_row_refuses_the_file_unless_it_may_be_skipped(cli, lex, tmp_path):
    rows = [("sentence1", "sentence2"), ("cough", " "), ("rash", "rash")]
    source, output = write_csv(tmp_path / "in.csv", rows), tmp_path / "out.jsonl"
    output.write_text("earlier")
    refused = cli("score", "lex", source, "--output", output)
    assert (refused.status, output.read_text()) == (2, "earlier")
    assert "Row 2 of in.csv" in refused.err

    assert cli("score", "lex", source, "--output", output, "--skip-bad-rows").status == 0
    lines = [json.loads(line) for line in output.read_text().splitlines()]
    assert [line["class"] for line in lines] == [None, 5]


def test_bad_input_is_explained(cli, context, lex, tmp_path):
    good = write_csv(tmp_path / "good.csv", [("sentence1", "sentence2"), ("a", "b")])
    narrow = write_csv(tmp_path / "narrow.csv", [("id", "sentence1"), ("1", "b")])
    output = tmp_path / "out.csv"
    for arguments, cause in [
        (["absent", good, "--output", output], "no run named"),
        (["lex", narrow, "--output", output], "no column for sentence2"),
        (["lex", tmp_path / "absent.csv", "--output", output], "does not exist"),
        (["lex", good, "--output", tmp_path / "out.doc"], "format"),
        (["lex", good], "--output"),
        (["lex", "--pair", "cough", ""], "second sentence is empty"),
    ]:
        outcome = cli("score", *arguments)
        assert outcome.status == 2
        assert cause in outcome.err
    assert not output.exists()


def test_truncated_weights_are_named(cli, context, lex):
    largest = max(context.workspace.runs_folder.rglob("*.*"), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:1000])
    outcome = cli("score", "lex", "--pair", "cough", "fever")
    assert outcome.status == 2
    assert "complete saved model" in outcome.err
