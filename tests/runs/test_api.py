import subprocess
import sys

import pandas as pd
import pytest

import clinsts_core


def test_the_public_names():
    names = {"ClinSTSError", "InputError", "Scorer", "fit", "load", "load_run"}
    methods = {"settings", "predict", "predict_classes", "evaluate", "save"}
    assert set(clinsts_core.__all__) == names
    assert {name for name in vars(clinsts_core.Scorer) if not name.startswith("_")} == methods


def test_importing_the_package_loads_no_large_library():
    check = (
        "import sys, clinsts_core; sys.exit('numpy' in sys.modules or 'pydantic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_fitting_on_lists_gives_the_model_of_the_same_run(context, notes, lex, tmp_path):
    frame = pd.DataFrame([(*p.texts, p.score, p.split) for p in notes], columns=list("abst"))
    train, test = frame[frame.t == "train"], frame[frame.t == "test"]
    model = clinsts_core.fit(train[["a", "b"]], train.s, folds=2)
    model.save(tmp_path / "model")

    expected = clinsts_core.load_run("lex").predict(zip(test.a, test.b, strict=True)).tolist()
    assert clinsts_core.load(tmp_path / "model").predict(test[["b", "a"]]).tolist() == expected
    assert model.evaluate(test[["a", "b"]], test.s) == lex.card.figures["test"]
    assert model.predict_classes([["cough", "cough"]]).tolist() == [5]
    for mistake in (
        lambda: model.predict(("cough", "fever")),
        lambda: model.evaluate([("a", "b")], [7]),
        lambda: model.save(tmp_path / "model"),
        lambda: clinsts_core.load(tmp_path / "absent"),
        lambda: clinsts_core.fit(train[["a", "b"]], train.s, depth=3),
    ):
        with pytest.raises(clinsts_core.InputError):
            mistake()
