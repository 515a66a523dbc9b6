import random
from collections import Counter
from dataclasses import replace

import pytest
from scipy.stats import pearsonr

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.store.importing import update_pairs
from clinsts_core.workflows.analysis.comparing import match_runs
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.rating.adjudication import settle
from clinsts_core.workflows.rating.rounds import send_for_rerating
from clinsts_core.workflows.runs import evaluation
from clinsts_core.workflows.runs.evaluation import evaluate_run
from clinsts_core.workflows.runs.scoring import score_pairs
from clinsts_core.workflows.runs.training import train_run
from tests.runs.material import graded_pairs, pair_ids, request


def add_translation(context, notes):
    pairs = [NewPair(p.sentence1.upper(), p.sentence2.upper(), key=p.key) for p in notes]
    add_pairs(context, Destination("translated", translation_of="notes"), pairs)


def test_evaluate_gives_the_figures_of_the_scores_without_a_model(
    cli, context, notes, lex, monkeypatch
):
    tests = [pair for pair in notes if pair.split == "test"]
    scores = score_pairs(context, "lex", [pair.texts for pair in tests]).scores.tolist()
    monkeypatch.delattr(evaluation, "model_of")
    result = cli("evaluate", "lex", "--json").json
    assert (result["n"], result["split"], result["warnings"]) == (12, "test", [])
    assert result["pearson"]["value"] == pytest.approx(
        pearsonr(scores, [p.score for p in tests])[0]
    )
    for metric in ("pearson", "spearman", "mse", "class_pearson", "accuracy"):
        assert result[metric]["low"] <= result[metric]["value"] <= result[metric]["high"]
    assert set(result["relaxed"]) == {"class_pearson", "accuracy"}
    assert cli("evaluate", "lex", "--split", "out-of-fold", "--json").json["n"] == 48


def test_trained_on_pairs_are_left_out_of_another_dataset(cli, context, notes, lex):
    seen = [NewPair(pair.sentence2, pair.sentence1, score=1, split="test") for pair in notes[:3]]
    add_pairs(context, "other", [*seen, *(replace(p, split="test") for p in graded_pairs(7, 60))])
    outcome = cli("evaluate", "lex", "--dataset", "other", "--json")
    assert (outcome.json["n"], outcome.json["left_out"]) == (7, 3)
    assert "trained on them" in outcome.err


@pytest.mark.parametrize(("trained", "tested"), [("notes", "translated"), ("translated", "notes")])
def test_a_translation_counts_as_its_source(context, notes, trained, tested):
    add_translation(context, notes)
    train_run(context, request("run", trained))
    moved = pair_ids(context.workspace, tested)[0]
    with context.workspace.write() as session:
        update_pairs(session, [(moved, {"split": "test"})])
    result = evaluate_run(context, "run", tested)
    assert (len(result.rows), result.left_out) == (12, 1)


@pytest.mark.parametrize("kind", ["lexical", "cross-encoder"])
def test_a_pair_and_its_translation_are_held_out_together(context, encoder, kind):
    # The labels are noise, so only a twin in another fold could give one away.
    noise = random.Random(0)
    notes = [replace(pair, score=noise.randrange(6)) for pair in graded_pairs(120)]
    add_pairs(context, "notes", notes)
    add_translation(context, notes)
    options = {"folds": 5} if kind == "lexical" else {"folds": 1, "encoder": encoder, "epochs": 1}
    train_run(context, request("both", "notes", "translated", kind=kind, **options))
    held_out = evaluate_run(context, "both", split="out-of-fold")
    assert set(Counter(row.pair.key for row in held_out.rows).values()) == {2}
    if kind == "lexical":
        assert held_out.figures["pearson"].value < 0.25


def test_a_translation_does_not_narrow_an_interval(context, notes):
    add_translation(context, notes)
    train_run(context, request("both", "notes", "translated"))
    # The lexical model ignores case, so these twins are exact repeats.
    both, one = (evaluate_run(context, "both", name).figures for name in (None, "notes"))
    assert (both.n, one.n) == (24, 12)
    assert both["mse"].high == pytest.approx(one["mse"].high)
    train_run(context, request("again", "notes", "translated", seed=1))
    assert len(set(match_runs(context, ["both", "again"]).grouping.groups)) == 12


def test_without_test_pairs_it_says_what_it_used(context, notes):
    for name, start in (("own", 60), ("other", 100)):
        add_pairs(context, name, [replace(p, split=None) for p in graded_pairs(35, start)])
    train_run(context, request("run", "own"))
    own, other = evaluate_run(context, "run"), evaluate_run(context, "run", "other")
    assert (own.split, own.figures.n, other.split, other.figures.n) == (
        "out-of-fold",
        35,
        "all",
        35,
    )
    assert "no labelled test pairs" in own.warnings[0]


def test_corrections_that_a_model_picked_are_disclosed(context, lex):
    picked = pair_ids(context.workspace)[4]
    send_for_rerating(context, [picked], run="lex", raters=["rater-a"], confirmed=True)
    assert evaluate_run(context, "lex").warnings == []
    settle(context, picked, 0)
    result = evaluate_run(context, "lex")
    assert result.rows[0].label == 0
    assert "picked by the errors of 'lex'" in result.warnings[0]
    assert "out of date" in result.warnings[1]
    train_run(context, request("later"))
    assert evaluate_run(context, "later").warnings == result.warnings[:1]


def test_bad_input_is_explained(cli, context, lex):
    add_pairs(context, "other", graded_pairs(5, 60))
    for arguments, cause in [
        (["absent"], "no run named"),
        (["lex", "--split", "train"], "no split 'train'"),
        (["lex", "--split", "dev"], "no labelled dev pairs"),
        (["lex", "--dataset", "other", "--split", "out-of-fold"], "was not trained on 'other'"),
    ]:
        outcome = cli("evaluate", *arguments)
        assert outcome.status == 2
        assert cause in outcome.err
