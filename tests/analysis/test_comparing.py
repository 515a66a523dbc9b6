import csv
from dataclasses import replace

import pytest
from scipy import stats
from sklearn import metrics

from clinsts_core.analysis.tables import Table
from clinsts_core.datasets.incoming import NewRating
from clinsts_core.datasets.tables import InputFile
from clinsts_core.workflows.analysis import comparing, maps, reporting, uploads
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.rating.adjudication import settle
from clinsts_core.workflows.rating.rounds import send_for_rerating
from clinsts_core.workflows.runs.predictions import held_out_predictions
from clinsts_core.workflows.runs.scoring import score_pairs
from tests.analysis.topics import add_and_train, move_far, topic_pairs, train


def figures_of(context, run):
    rows = held_out_predictions(context, run, ["test"])
    truth, scores, classes = zip(
        *((r.label, r.score, r.predicted_class) for r in rows), strict=True
    )
    return {
        "pearson": stats.pearsonr(truth, scores)[0],
        "spearman": stats.spearmanr(truth, scores)[0],
        "mse": metrics.mean_squared_error(truth, scores),
        "class_pearson": stats.pearsonr(truth, classes)[0],
        "accuracy": metrics.accuracy_score(truth, classes),
    }


def test_differences_agree_with_scipy_and_a_spoilt_run_loses(context, cli):
    add_and_train(context, topic_pairs())
    train(context, "again", seed=1)
    spoilt = topic_pairs()
    for pair in [pair for pair in spoilt if pair.split == "train"][::2]:
        move_far(pair)
    add_and_train(context, spoilt, "spoilt", dataset="copy")

    differences = cli("compare", "lex", "again", "spoilt", "--json").json["differences"]
    expected = {run: figures_of(context, run) for run in ("lex", "again", "spoilt")}
    found = {(*one["runs"], one["metric"]): one for one in differences}
    for first, second in (("lex", "again"), ("lex", "spoilt"), ("again", "spoilt")):
        for metric, value in expected[first].items():
            one = found[first, second, metric]
            assert one["value"] == pytest.approx(value - expected[second][metric])
            assert (
                one["low"] <= one["value"] <= one["high"] and one["p_uncorrected"] <= one["p"] <= 1
            )
    lost = found["lex", "spoilt", "mse"]
    assert lost["verdict"] == "lex is better" and lost["p"] > lost["p_uncorrected"]
    assert "lex is better" in cli("compare", "spoilt", "lex").out


def test_pairs_are_matched_by_sentences_without_those_that_a_run_trained_on(context, cli):
    add_and_train(context, topic_pairs(15))
    other = [
        replace(pair, sentence1=pair.sentence2, sentence2=pair.sentence1, key=f"x{pair.key}")
        for pair in topic_pairs(15)
    ]
    other[0].split, other[3].split, other[1].split = "train", "train", "test"
    move_far(other[9])
    del other[6]
    add_and_train(context, other[::-1], "other", dataset="other")
    outcome = cli("compare", "lex", "other", "--json")
    assert (outcome.json["n"], outcome.json["left_out"]) == (17, {"trained_on": 3, "not_shared": 1})
    assert "different scores to 1 of" in outcome.err and "trained on them: 3" in outcome.err

    add_and_train(context, topic_pairs(15, seed=1), "apart", dataset="apart")
    for runs, cause in [
        (("lex", "apart"), "in common"),
        (("lex",), "two or"),
        (("lex", "x"), "no run"),
    ]:
        refused = cli("compare", *runs)
        assert refused.status == 2 and cause in refused.err


def test_without_test_pairs_runs_are_compared_out_of_fold(context, cli):
    add_and_train(context, [replace(pair, split=None) for pair in topic_pairs(10)])
    document = cli("compare", "lex", "lex", "--json").json
    assert (document["n"], document["split"]) == (40, "out-of-fold")
    assert {one["p"] for one in document["differences"]} == {1}


def test_a_corrected_test_label_is_used_marked_and_disclosed(context, cli):
    add_and_train(context, topic_pairs(15))
    before = cli("compare", "lex", "lex", "--json").json["runs"][0]
    row = held_out_predictions(context, "lex", ["test"])[0]
    send_for_rerating(context, [row.pair.id], run="lex", confirmed=True)
    settle(context, row.pair.id, 5 if row.label < 3 else 0)
    outcome = cli("compare", "lex", "lex", "--json")
    after = outcome.json["runs"][0]
    assert (before["out_of_date"], after["out_of_date"]) == (False, True)
    assert after["mse"]["value"] == pytest.approx(figures_of(context, "lex")["mse"])
    assert "picked by the errors of 'lex'" in outcome.err


def test_a_large_comparison_waits_for_its_job(context, run_jobs, monkeypatch):
    add_and_train(context, topic_pairs(15))
    monkeypatch.setattr(comparing, "MOST_PREDICTIONS_AT_ONCE", 10)
    comparison = comparing.match_runs(context, ["lex"])
    assert comparing.ready_statistics(context, comparison) is None
    comparing.queue_comparison(context, comparison)
    run_jobs()
    assert comparing.ready_statistics(context, comparison).figures[0].n == 20


def test_the_report_has_the_ceiling_and_holds_sentences_only_when_asked(context, tmp_path):
    pairs = topic_pairs(15)
    firsts, seconds = [0, 1, 2, 3, 4, 5, 5, 0], [0, 2, 2, 3, 3, 5, 4, 0]
    for pair, first, second in zip(pairs, firsts, seconds, strict=False):
        pair.ratings = [NewRating("rater-a", first), NewRating("rater-b", second)]
    hostile = "</script><img src=x>"
    add_and_train(context, pairs, hostile)
    train(context, "again", seed=1)
    maps.make_map(context, "again", MapSettings("lexical", projection="pca", k=4))
    comparison = comparing.match_runs(context, [hostile, "again"])
    ceiling = reporting.raters_ceiling(context, comparison)
    assert ceiling["pearson"].value == pytest.approx(stats.pearsonr(firsts, seconds)[0])
    assert (ceiling.n, ceiling["accuracy"].value) == (8, 5 / 8)

    for with_sentences in (False, True):
        file = tmp_path / "report.html"
        reporting.write_comparison_report(context, comparison, file, with_sentences=with_sentences)
        body = file.read_text(encoding="utf-8").partition("<body><h1>")[2]
        assert "One rater against another" in body and "<img" not in body
        assert ("skin" in body) == with_sentences


def test_an_exported_table_holds_no_formula(context, tmp_path):
    reporting.export_table(
        context, Table("t", ["Run", "r"], [["=1+1", "a\nb"]]), tmp_path / "t.csv"
    )
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as stream:
        (row,) = csv.DictReader(stream)
    assert row["r"] == "a b" and row["Run"].endswith("=1+1") and not row["Run"].startswith("=")


def test_an_upload_is_scored_alike_at_once_and_as_a_job(context, run_jobs, monkeypatch):
    add_and_train(context, topic_pairs(15))
    source = InputFile("patient-1.csv", b"sentence1,sentence2\neye lid,eye lens\n")
    at_once = uploads.score_upload(context, source, uploads.UploadRequest("lex"))
    monkeypatch.setattr(uploads, "MOST_ROWS_AT_ONCE", 0)
    job = uploads.score_upload(context, source, uploads.UploadRequest("lex"))
    assert uploads.finished_upload(context, job) is None
    run_jobs()
    later = uploads.finished_upload(context, job)
    assert later.file.read_bytes() == at_once.file.read_bytes()
    assert list(later.file.parent.iterdir()) == [later.file]
    (row,) = csv.DictReader(later.file.read_text(encoding="utf-8-sig").splitlines())
    expected = score_pairs(context, "lex", [("eye lid", "eye lens")]).scores[0]
    assert float(row["prediction"]) == pytest.approx(expected, abs=1e-5)
