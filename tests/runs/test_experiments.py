import random
from dataclasses import replace

import pytest

from clinsts_core.errors import CancelledError, InputError
from clinsts_core.models import loop
from clinsts_core.models.defaults import resolve
from clinsts_core.models.settings import KINDS, Settings
from clinsts_core.progress import Progress
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs import curve, matrix
from clinsts_core.workflows.runs.catalog import list_runs
from clinsts_core.workflows.runs.experiments import delete_experiment, list_experiments
from clinsts_core.workflows.runs.plan import settled_for
from tests.runs.material import graded_pairs, stray_files

QUICK = {"folds": 2}


def test_a_matrix_row_is_what_train_and_evaluate_give(cli, context, notes, lex):
    add_pairs(context, "a+b", [*graded_pairs(40, 60), replace(notes[0], key="x", split="test")])
    sets = ["--train", "notes", "a+b", "notes+a+b", "--test", "notes", "--test", "a+b"]
    rows = cli("matrix", *sets, "--model", "lexical", "--folds", 2, "--json").json["rows"]

    assert [(r["train"], r["test"], r["trained"], r["n"], r["left_out"]) for r in rows] == [
        (["notes"], "notes", 48, 12, 0),
        (["notes"], "a+b", 48, 8, 1),
        (["a+b"], "notes", 32, 12, 0),
        (["a+b"], "a+b", 32, 9, 0),
        (["notes", "a+b"], "notes", 79, 12, 0),
        (["notes", "a+b"], "a+b", 79, 9, 0),
    ]
    evaluated = cli("evaluate", "lex", "--dataset", "a+b", "--json").json
    for key in ("pearson", "class_pearson", "accuracy", "relaxed"):
        assert rows[1][key] == evaluated[key]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("language", "count"), [("en", 100), ("ja", 3000)])
def test_an_experiment_trains_with_the_defaults_of_train(kind, language, count):
    plain = Settings(kind=kind)
    assert resolve(settled_for(plain, language), "mixed", count) == resolve(plain, language, count)


def test_an_interrupted_matrix_skips_its_finished_models(context, notes, encoder):
    add_pairs(context, "more", graded_pairs(40, 60))
    request = matrix.MatrixRequest(
        [["notes"], ["more"]], ["notes"], encoders=[encoder], options={"epochs": 1}
    )
    messages = []

    def cancel_in_the_second(fraction, message, loss):
        if message.startswith("Model 2"):
            raise CancelledError

    with pytest.raises(CancelledError):
        matrix.run_matrix(context, request, Progress(cancel_in_the_second))
    done = matrix.run_matrix(context, request, Progress(lambda _, m, __: messages.append(m)))
    assert {message[:7] for message in messages if message} == {"Model 2"}
    assert done.result["model"] == "classifier"
    assert [row.encoder for row in matrix.matrix_rows(done.result)] == [encoder, encoder]
    assert stray_files(context.workspace) == []


def test_a_matrix_is_checked_before_it_is_queued(context, notes):
    add_pairs(context, "few", graded_pairs(5, 60))
    combinations = matrix.all_combinations(["notes", "few"])
    assert combinations == [["notes"], ["few"], ["notes", "few"]]
    with pytest.raises(InputError, match="training split of 'few'"):
        matrix.queue_matrix(context, matrix.MatrixRequest(combinations, ["notes"], "lexical"))


def test_a_missing_encoder_is_found_before_any_training(context, notes, encoder):
    request = matrix.MatrixRequest([["notes"]], ["notes"], encoders=[encoder, "./no such folder"])
    with pytest.raises(InputError, match="neither a folder"):
        matrix.run_matrix(context, request, Progress(lambda *_: pytest.fail("It trained.")))


def test_a_learning_curve_doubles_its_pairs_on_one_test_set(context, run_jobs):
    noise = random.Random(0)
    pairs = [replace(p, score=noise.randrange(6), split=None) for p in graded_pairs(160)]
    add_pairs(context, "noise", pairs)
    curve.queue_curve(context, curve.CurveRequest(["noise"], options=QUICK))
    run_jobs()

    (experiment,) = list_experiments(context, curve.CURVE)
    points = curve.curve_points(experiment.result)
    assert [(point.pairs, point.figures.n) for point in points] == [(32, 32), (64, 32), (128, 32)]
    before, after = (point.figures["pearson"].value for point in points[-2:])
    assert experiment.result["gain"]["value"] == pytest.approx(after - before)
    assert "no clear gain" in experiment.result["verdict"]
    delete_experiment(context, experiment.id)
    assert list_experiments(context, curve.CURVE) == []


def test_a_learning_curve_needs_two_points(context, notes):
    with pytest.raises(InputError, match="needs 60"):
        curve.queue_curve(context, curve.CurveRequest(["notes"]))


def write_n2c2_files(folder):
    """Tab-separated without a header; the test file's scores stand in a file of their own."""
    agents = ["aspirin", "ibuprofen", "prednisone", "furosemide", "metformin", "lisinopril"]
    rows = [(*pair.texts, pair.score) for pair in graded_pairs(30)]
    for n in range(60):
        one, other = agents[n % 6], agents[n // 6 % 6]
        first = f"{one} {10 + n} mg tablet 1 tablet by mouth one time daily."
        second = f"{other} {100 + n} mg tablet 2 tablets by mouth two times a day."
        rows.append((first, second, 3.5 if one == other else 1))
    random.Random(0).shuffle(rows)
    (folder / "train.txt").write_text("".join(f"{a}\t{b}\t{s}\n" for a, b, s in rows[15:]))
    (folder / "test.txt").write_text("".join(f"{a}\t{b}\n" for a, b, _ in rows[:15]))
    (folder / "gold.txt").write_text("".join(f"{s}\n" for _, _, s in rows[:15]))


def test_kades_table_trains_each_encoder_once(cli, context, encoder, tmp_path, monkeypatch):
    write_n2c2_files(tmp_path)
    cli("import", tmp_path / "train.txt", "--dataset", "n2c2", "--split", "train")
    command = ["reproduce", "kades", "--dataset", "n2c2", "--encoder", encoder]
    command += ["--folds", 2, "--epochs", 1, "--json"]
    assert "no labelled test pairs" in cli(*command).err
    gold = ["--gold", tmp_path / "gold.txt"]
    cli("import", tmp_path / "test.txt", "--dataset", "n2c2", "--split", "test", *gold)
    trainings, train = [], loop.train
    monkeypatch.setattr(loop, "train", lambda *a, **k: trainings.append(1) or train(*a, **k))

    result = cli(*command).json

    assert len(trainings) == 3 * 2
    published = [tuple(row["published"].values()) for row in result["rows"]]
    assert published == [
        (0.850, 0.859),
        (0.851, 0.859),
        (0.860, 0.849),
        (0.853, 0.876),
        (0.853, 0.883),
        (0.862, 0.862),
    ]
    last = result["rows"][-1]
    assert last["test"] == cli("evaluate", last["run"], "--json").json["pearson"]
    assert last["out_of_fold"] != result["rows"][2]["out_of_fold"]
    settings = list_runs(context)[-1].card.settings
    assert (settings["kind"], settings["rules"], settings["batch_size"]) == ("voting", "paper", 8)
    assert "The setting folds is 2; the paper's is 150." in result["deviations"]
    assert cli(*command).json == result
    assert (len(trainings), len(list_runs(context))) == (6, 6)
