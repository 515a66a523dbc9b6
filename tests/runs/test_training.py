from dataclasses import replace

import pytest

from clinsts_core.errors import CancelledError, InputError
from clinsts_core.pairs import Scale, pair_hash
from clinsts_core.progress import Progress
from clinsts_core.store import runs as stored_runs
from clinsts_core.workflows import jobs
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.datasets.browsing import set_exclusion
from clinsts_core.workflows.datasets.managing import delete_dataset, rename_dataset
from clinsts_core.workflows.rating.adjudication import settle
from clinsts_core.workflows.runs import training
from clinsts_core.workflows.runs.catalog import delete_run, get_run, list_runs
from clinsts_core.workflows.runs.predictions import held_out_predictions
from clinsts_core.workflows.runs.scoring import score_pairs
from clinsts_core.workflows.runs.training import queue_training, train_run
from tests.runs.material import graded_pairs, pair_ids, request, stray_files


def scores_of(context, name, splits=None):
    return [row.score for row in held_out_predictions(context, name, splits)]


def test_a_run_stores_a_held_out_prediction_for_every_pair(context, notes, lex):
    rows = held_out_predictions(context, "lex")
    assert [(row.pair.texts, row.label) for row in rows] == [(p.texts, p.score) for p in notes]
    assert [row.split for row in rows[:5]] == ["out-of-fold"] * 4 + ["test"]
    tests = [pair.texts for pair in notes if pair.split == "test"]
    assert scores_of(context, "lex", ["test"]) == score_pairs(context, "lex", tests).scores.tolist()
    assert lex.figures["out-of-fold"]["pearson"].value > 0.9


def test_test_pairs_never_reach_training_from_any_of_the_datasets(context, notes):
    first, second, third = (pair for pair in notes[:15] if pair.split == "test")
    swapped = replace(second, sentence1=second.sentence2, sentence2=second.sentence1)
    leaks = [replace(pair, split="train", key=f"leak {pair.key}") for pair in (first, swapped)]
    add_pairs(context, "more", [*leaks, replace(notes[0], split="test", score=None)])
    add_pairs(context, "notes", [replace(third, split=None, key="again")])

    run = train_run(context, request("both", "notes", "more"))

    assert (run.card.counts.trained, run.card.counts.dropped_as_test) == (47, 4)
    expected = {pair_hash(pair.texts) for pair in notes[1:] if pair.split == "train"}
    with context.workspace.read() as session:
        assert stored_runs.trained_hashes(session, run.id) == expected


def test_changing_test_labels_changes_no_prediction(context, notes, lex):
    flipped = [replace(p, score=5 - p.score) if p.split == "test" else p for p in notes]
    add_pairs(context, "flipped", flipped)
    train_run(context, request("other", "flipped"))
    assert scores_of(context, "other") == scores_of(context, "lex")


def test_another_scale_is_mapped_to_0_5(context, notes, lex):
    doubled = [replace(pair, score=2 * pair.score + 1) for pair in notes]
    add_pairs(context, Destination("wide", scale=Scale(1, 11)), doubled)
    train_run(context, request("wide", "wide"))
    assert scores_of(context, "wide") == scores_of(context, "lex")


def test_a_run_is_out_of_date_exactly_while_its_labels_differ(context, notes, lex):
    add_pairs(context, "notes", [replace(graded_pairs(1, 99)[0], key="new", score=None)])
    rename_dataset(context, "notes", "ward")
    assert get_run(context, "lex").out_of_date is None

    first = pair_ids(context.workspace, "ward")[0]
    settle(context, first, 4)
    assert "'ward' changed" in get_run(context, "lex").out_of_date
    row = held_out_predictions(context, "lex")[0]
    assert (row.label, row.trained_label) == (4, 0)

    settle(context, first, 0)
    assert get_run(context, "lex").out_of_date is None
    set_exclusion(context, "ward", "1", "a duplicate")
    assert get_run(context, "lex").out_of_date
    assert len(held_out_predictions(context, "lex")) == 59


def test_a_run_outlives_its_dataset_but_keeps_none_of_its_text(context, notes, lex):
    delete_dataset(context, "notes")
    assert "has been deleted" in get_run(context, "lex").out_of_date
    assert held_out_predictions(context, "lex") == []
    assert score_pairs(context, "lex", [notes[5].texts]).classes.tolist() == [5]


def test_a_name_is_never_a_path_and_deleting_frees_it(context, notes):
    name = "../a/b *c* <名前>"
    train_run(context, request(name))
    (folder,) = context.workspace.runs_folder.iterdir()
    assert len(folder.name) == 32 and folder.name.isalnum()
    with pytest.raises(InputError, match="already a run"):
        train_run(context, request(name))
    delete_run(context, name)
    assert (list_runs(context), stray_files(context.workspace)) == ([], [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--dataset", "absent"], "no dataset named 'absent'"),
        ([], "No dataset was chosen"),
        (["--dataset", "few"], "at least 30, and there are 8"),
        (["--dataset", "notes", "--model", "forest"], "cannot be 'forest'"),
        (["--dataset", "notes", "--folds", "49"], "49 folds"),
        (["--dataset", "notes", "--epochs", "0"], "'epochs' cannot be 0"),
        (["--dataset", "notes", "--preset", "mine"], "no preset 'mine'"),
        (["--dataset", "notes", "--rules", "paper"], "Add --graph"),
        (["--dataset", "notes", "--base", "absent"], "no run named 'absent'"),
        (["--dataset", "notes", "--config", "absent.toml"], "can't be read"),
        (["--dataset", "notes", "--model", "classifier", "--encoder", "./a b"], "neither a folder"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(cli, context, notes, arguments, cause):
    add_pairs(context, "few", graded_pairs(10))
    outcome = cli("train", "--name", "run", *arguments)
    assert outcome.status == 2
    assert cause in outcome.err
    assert (list_runs(context), stray_files(context.workspace)) == ([], [])


def test_flags_override_the_settings_file(cli, context, notes, tmp_path):
    add_pairs(context, "more", graded_pairs(10, 60))
    config = tmp_path / "settings.toml"
    config.write_text('\ufeffkind = "lexical"\r\nfolds = 2\r\nseed = 1\r\n', encoding="utf-8")
    arguments = ["--dataset", "notes", "more", "--config", config, "--seed", 7, "--json"]
    run = cli("train", "--name", "run", *arguments).json
    assert (run["name"], run["datasets"], run["trained"]) == ("run", ["more", "notes"], 56)
    assert (run["settings"]["folds"], run["settings"]["seed"]) == (2, 7)
    assert [run["name"] for run in cli("runs", "--json").json] == ["run"]
    assert "more (8 pairs), notes (48 pairs)" in cli("runs", "show", "run").out
    assert cli("runs", "--json", "delete", "run", "--yes").json == {"deleted": "run"}


def test_a_failure_while_storing_leaves_no_run(context, notes, monkeypatch):
    def add_then_fail(*arguments, add=stored_runs.add_run):
        add(*arguments)
        raise OSError("the disk went away")

    monkeypatch.setattr(stored_runs, "add_run", add_then_fail)
    with pytest.raises(OSError):
        train_run(context, request("lex"))
    assert (list_runs(context), list(context.workspace.runs_folder.iterdir())) == ([], [])


def test_a_folder_left_by_a_crash_goes_and_other_folders_stay(context, notes):
    folder = context.workspace.runs_folder
    for name in ("crashed", "unknown"):
        (folder / name).mkdir()
    (folder / "crashed.in-doubt").touch()
    train_run(context, request("lex"))
    assert {path.name for path in folder.iterdir() if len(path.name) != 32} == {"unknown"}


def test_a_job_trains_once_even_if_it_is_run_again(context, notes, run_jobs):
    job_id = queue_training(context, request("lex"))
    with pytest.raises(InputError, match="already in the queue"):
        queue_training(context, request("lex"))
    run_jobs()
    job = jobs.get_job(context, job_id)
    assert (job.status, job.result["name"]) == ("done", "lex")
    assert training.training_job(context, job.parameters, Progress()) == job.result


def test_an_interrupted_run_resumes_at_its_last_finished_fold(context, notes, encoder):
    settings = {"kind": "cross-encoder", "encoder": encoder, "folds": 3, "epochs": 1}
    messages = []

    def cancel_in_the_third_fold(fraction, message, loss):
        if message.startswith("Fold 3"):
            raise CancelledError

    with pytest.raises(CancelledError):
        train_run(context, request("ce", **settings), Progress(cancel_in_the_third_fold))
    assert list_runs(context) == []
    train_run(context, request("ce", **settings), Progress(lambda _, m, __: messages.append(m)))
    assert {message[:6] for message in messages if message.startswith("Fold")} == {"Fold 3"}

    train_run(context, request("unbroken", **settings))
    assert scores_of(context, "ce") == scores_of(context, "unbroken")
    assert not list(context.workspace.scratch_folder.rglob("*.safetensors"))


def test_a_base_is_not_trained_again_and_must_match_the_labels(context, notes, encoder):
    train_run(context, request("base", kind="enhanced", encoder=encoder, epochs=1))
    losses = []
    listener = Progress(lambda _, __, loss: losses.append(loss))
    run = train_run(context, request("voting", kind="voting", base="base", epochs=9), listener)
    assert set(losses) == {None}
    assert (run.kind, run.card.base, run.card.settings["epochs"]) == ("voting", "base", 1)
    assert "taken from the base run: epochs" in run.card.notes[0]

    with pytest.raises(InputError, match="can't make a classifier"):
        train_run(context, request("wrong", kind="classifier", base="base", graph=True))
    settle(context, pair_ids(context.workspace)[0], 3)
    with pytest.raises(InputError, match="other pairs or labels"):
        train_run(context, request("stale", kind="voting", base="base"))
    delete_run(context, "base")
    assert len(score_pairs(context, "voting", [notes[0].texts]).scores) == 1


def test_the_bi_encoder_needs_no_labels(context, encoder):
    pairs = [replace(pair, score=None) for pair in graded_pairs(6)]
    add_pairs(context, "new", pairs)
    run = train_run(context, request("day one", "new", kind="bi-encoder", encoder=encoder))
    assert (run.card.language, run.card.counts.unlabelled, run.figures) == ("en", 6, {})
    assert score_pairs(context, "day one", [("cough", "cough")]).classes.tolist() == [5]


def test_a_folder_of_no_such_user_is_refused_as_an_encoder(cli, notes):
    command = ["train", "--dataset", "notes", "--name", "run", "--model", "cross-encoder"]
    assert cli(*command, "--encoder", "~no-such-user/bert").status == 2


def test_an_encoder_without_a_model_is_not_ignored_in_silence(cli, notes):
    outcome = cli("train", "--dataset", "notes", "--name", "run", "--encoder", "some/bert")
    assert "had no effect: encoder" in outcome.err
