import shutil

import pytest

from clinsts_core.errors import InputError
from clinsts_core.models import distilled
from clinsts_core.models.base import Predictions
from clinsts_core.models.best import Best
from clinsts_core.models.fast import accelerated
from clinsts_core.models.registry import load_model
from clinsts_core.models.storage import read_manifest
from tests.models.material import assert_same, labelled, pearson, quick_model

PAIRS, SCORES = labelled(60)
NEW_PAIRS, _ = labelled(36, seed=1)


@pytest.fixture(scope="module")
def teacher(tiny, tmp_path_factory):
    """Its encoder is gone, as for a run that was imported."""
    folder = tmp_path_factory.mktemp("teacher")
    model = quick_model("best", str(shutil.copytree(tiny, folder / "encoder")), epochs=1)
    model.fit(PAIRS, SCORES)
    model.save(folder / "model")
    shutil.rmtree(folder / "encoder")
    return folder / "model"


def student_of(teacher):
    student = quick_model("distilled", None, load_model(teacher))
    student.fit(PAIRS, SCORES)
    return student


def test_a_student_follows_its_teacher_and_is_saved_without_it(teacher, tmp_path):
    student_of(teacher).save(tmp_path)
    found = load_model(tmp_path).predict(NEW_PAIRS)
    assert pearson(found.scores, load_model(teacher).predict(NEW_PAIRS).scores) > 0.95
    assert (found.low <= found.scores).all() and (found.scores <= found.high).all()
    assert not (tmp_path / "base").exists()


def test_a_student_of_embeddings_alone_is_saved_and_is_its_own_fast_twin(
    teacher, monkeypatch, tmp_path
):
    monkeypatch.setattr(distilled, "student_encoder", lambda own, _: (own, 0))
    student_of(teacher).save(tmp_path)
    student = load_model(tmp_path)
    found = student.predict(NEW_PAIRS).scores
    assert student.card()["layers"] == 0
    assert [read_manifest(folder)["format"] for folder in (teacher, tmp_path)] == [1, 2]
    assert pearson(found, load_model(teacher).predict(NEW_PAIRS).scores) > 0.95
    assert accelerated(student).predict(NEW_PAIRS).scores.tolist() == found.tolist()
    assert student.pair_states(NEW_PAIRS).std(axis=0).all()


def test_the_teacher_moves_the_student_but_no_held_out_prediction(teacher, monkeypatch):
    honest, predict = student_of(teacher), Best._predict

    def harsh(self, pairs, progress):
        return Predictions.from_scores(predict(self, pairs, progress).scores / 2)

    monkeypatch.setattr(Best, "_predict", harsh)
    misled = student_of(teacher)
    assert misled.predict(NEW_PAIRS).scores.mean() < honest.predict(NEW_PAIRS).scores.mean() - 0.1
    assert_same(misled.held_out, honest.held_out)


def test_a_students_missing_encoder_is_found_before_the_teacher_trains(tiny, monkeypatch):
    monkeypatch.setattr(distilled, "student_encoder", lambda *_: ("/no/such/folder", None))
    monkeypatch.setattr(Best, "_fit", lambda *_: pytest.fail("The teacher was trained."))
    with pytest.raises(InputError, match="neither a folder"):
        quick_model("distilled", tiny).fit(PAIRS, SCORES)


def test_only_best_can_be_distilled():
    lexical = quick_model("lexical", None)
    lexical.fit(PAIRS, SCORES)
    with pytest.raises(InputError, match="distil"):
        quick_model("distilled", None, lexical)
