import pytest

from clinsts_core.models import distilled
from clinsts_core.workflows.runs.estimate import estimate_training
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from tests.runs.material import graded_pairs, read_csv, request, write_csv


@pytest.mark.parametrize("layers", [0, 1])
def test_a_best_run_is_distilled_and_outlived(
    context, notes, encoder, cli, tmp_path, layers, monkeypatch
):
    monkeypatch.setattr(distilled, "student_encoder", lambda own, _: (own, layers))
    best = train_run(context, request("best", kind="best", encoder=encoder, epochs=1))
    wish = TrainRequest("quick", kind="distilled", base="best")
    assert 0 < estimate_training(context, wish).seconds < best.card.seconds
    assert cli("train", "--base", "best", "--model", "distilled", "--name", "quick", "--json").json
    cli("runs", "delete", "best", "--yes")
    assert [run["name"] for run in cli("runs", "--json").json] == ["quick"]

    pairs = [pair.texts for pair in graded_pairs(6, 60)]
    source = write_csv(tmp_path / "in.csv", [("sentence1", "sentence2"), *pairs])
    scored = cli("score", "quick", str(source), "--output", str(tmp_path / "out.csv"), "--json")
    assert scored.json["exact"] == (layers == 0)
    rows = read_csv(tmp_path / "out.csv")
    assert len(rows) == 6
    assert all(float(row["low"]) <= float(row["prediction"]) <= float(row["high"]) for row in rows)
