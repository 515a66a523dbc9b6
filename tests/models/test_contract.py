"""What every kind of model must do, in both languages."""

import json
import random
import shutil

import numpy as np
import pytest

from clinsts_core.errors import CancelledError, InputError
from clinsts_core.models.cost import estimate_cost
from clinsts_core.models.registry import load_model
from clinsts_core.models.settings import KINDS
from clinsts_core.progress import Progress
from tests.models.material import assert_same, labelled, pearson, quick_model

ODD_PAIRS = [
    ("", ""),
    ("", "cough"),
    (" \n", "\0\ud800"),
    ("😀", "発熱なし"),
    ("[SEP] [PAD]", "<b>fever</b>"),
    ("fever " * 3000, "咳" * 3000),
]


class Trained:
    def __init__(self, kind, language, encoder):
        self.kind, self.encoder = kind, encoder
        self.pairs, self.scores = labelled(96, language)
        self.new_pairs, self.new_scores = labelled(36, language, seed=1)
        self.reports = []
        self.model = quick_model(kind, encoder)
        listening = Progress(lambda *report: self.reports.append(report))
        self.held_out = self.model.fit(self.pairs, self.scores, listening)
        self.predictions = self.model.predict(self.new_pairs)


@pytest.fixture(
    scope="module", params=[(k, lang) for k in KINDS for lang in ("en", "ja")], ids="-".join
)
def trained(request, tiny, tiny_japanese):
    kind, language = request.param
    return Trained(kind, language, tiny if language == "en" else tiny_japanese)


def test_it_learns(trained):
    assert pearson(trained.predictions.scores, trained.new_scores) > 0.7
    truth = np.array(trained.scores)[trained.held_out.indices]
    assert pearson(trained.held_out.predictions.scores, truth) > 0.6


def test_any_text_gets_a_score_on_the_scale(trained):
    found = trained.model.predict(ODD_PAIRS + trained.new_pairs[:6])
    assert found.scores.dtype == np.float32
    assert found.scores.shape == found.classes.shape == (len(ODD_PAIRS) + 6,)
    assert np.all((found.scores >= 0) & (found.scores <= 5))
    assert set(found.classes) <= set(range(6))
    assert len(trained.model.predict([]).scores) == 0


def test_swapping_the_sentences_changes_nothing(trained):
    swapped = trained.model.predict([(second, first) for first, second in trained.new_pairs])
    assert_same(swapped, trained.predictions)


def test_a_score_does_not_depend_on_its_neighbours(trained):
    alone = [trained.model.predict([pair]).scores[0] for pair in trained.new_pairs[:4]]
    assert alone == pytest.approx(trained.predictions.scores[:4], abs=1e-4)


def test_a_saved_model_is_the_same_model_and_holds_no_sentence(trained, tmp_path):
    trained.model.save(tmp_path)
    loaded = load_model(tmp_path)
    assert_same(loaded.predict(trained.new_pairs), trained.predictions)
    assert_same(loaded.held_out, trained.held_out)
    assert loaded.card() == json.loads(json.dumps(trained.model.card()))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} <= {".json", ".safetensors", ".txt"}
    assert not any(trained.pairs[0][0].encode() in path.read_bytes() for path in files)


def test_the_same_seed_gives_the_same_model(trained):
    again = quick_model(trained.kind, trained.encoder)
    assert_same(again.fit(trained.pairs, trained.scores), trained.held_out)
    assert_same(again.predict(trained.new_pairs), trained.predictions)


def test_progress_only_advances(trained):
    fractions = np.array([fraction for fraction, _, _ in trained.reports])
    assert np.all(np.diff(fractions) > -1e-9)
    assert fractions[-1] == 1


def test_it_says_which_pairs_were_cut(trained):
    pairs = [ODD_PAIRS[-1], trained.new_pairs[0]]
    cut, states = trained.model.cut(pairs), trained.model.pair_states(pairs)
    assert cut is None if trained.kind == "lexical" else cut.tolist() == [True, False]
    assert states is None if trained.kind in ("lexical", "bi-encoder") else states.shape == (2, 32)


@pytest.mark.parametrize("kind", KINDS)
class TestEveryKind:
    def test_shuffled_labels_cannot_be_predicted(self, kind, tiny):
        # Each pair stands twice, so a fold that split the copies would give the label away.
        pairs, scores = labelled(120)
        random.Random(0).shuffle(scores)
        pairs, scores = pairs + [pair[::-1] for pair in pairs], scores * 2
        held_out = quick_model(kind, tiny, folds=3, epochs=2).fit(pairs, scores)
        assert held_out.indices.tolist() == list(range(240))
        assert abs(pearson(held_out.predictions.scores, scores)) < 0.25

    def test_the_fewest_pairs_with_one_score_and_no_encoder_left(self, kind, tiny, tmp_path):
        pairs, _ = labelled(30)
        encoder = shutil.copytree(tiny, tmp_path / "encoder")
        model = quick_model(kind, str(encoder), epochs=10)
        model.fit(pairs, [3.5] * 30)
        model.save(tmp_path / "model")
        shutil.rmtree(encoder)
        scores = load_model(tmp_path / "model").predict(pairs[:5]).scores
        assert scores == pytest.approx([3.5] * 5, abs=0.5)

    def test_it_can_be_cancelled(self, kind, tiny):
        def cancel(fraction, message, loss):
            if fraction > 0.2:
                raise CancelledError

        model = quick_model(kind, tiny)
        with pytest.raises(CancelledError):
            model.fit(*labelled(30), Progress(cancel))
        with pytest.raises(InputError, match="not been trained"):
            model.predict([("a", "b")])

    def test_more_pairs_cost_more(self, kind):
        settings = quick_model(kind, None).settings
        few, many = (estimate_cost(settings, labelled(count)[0]) for count in (30, 3000))
        assert 0 < few.seconds < many.seconds
        assert 0 < few.disk_bytes <= many.disk_bytes
