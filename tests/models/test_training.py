"""Folds, leaks, checkpoints, base runs and the single models' own promises."""

import numpy as np
import pytest

from clinsts_core.errors import CancelledError, InputError
from clinsts_core.models.folds import assign_folds, choose_tenth, refine_folds
from clinsts_core.models.registry import load_model
from clinsts_core.progress import Progress
from tests.models.material import assert_same, labelled, quick_model

PAIRS, SCORES = labelled(90)
NEW_PAIRS, NEW_SCORES = labelled(24, seed=1)


def test_folds_are_even_and_keep_a_sentence_on_one_side():
    pairs = [(f"shared {number // 3}", f"own {number}") for number in range(90)]
    folds = assign_folds(pairs, 3, seed=0)
    assert np.bincount(folds).tolist() == [30, 30, 30]
    assert folds.tolist() != assign_folds(pairs, 3, seed=1).tolist()
    finer, tenth = refine_folds(pairs, folds, 9), choose_tenth(pairs, seed=0)
    assert (finer // 3).tolist() == folds.tolist()
    assert tenth.sum() == 9
    for parts in (folds, finer, tenth):
        assert all(len(set(group)) == 1 for group in parts.reshape(-1, 3))


def test_one_giant_group_falls_back_to_identical_pairs_and_says_so():
    model = quick_model("lexical", None, folds=2)
    model.fit([("Has cough.", second) for _, second in PAIRS], SCORES)
    assert "only identical pairs" in model.card()["notes"][0]


@pytest.mark.parametrize("kind", ["lexical", "bi-encoder", "classifier", "m-heads"])
def test_a_folds_labels_do_not_reach_its_own_scores(kind, tiny):
    held = assign_folds(PAIRS, 3, seed=0) == 0
    changed = np.where(held, 5 - np.array(SCORES), SCORES).tolist()
    before, after = (
        quick_model(kind, tiny, folds=3, patience=1).fit(PAIRS, scores).predictions.scores
        for scores in (SCORES, changed)
    )
    assert before[held].tolist() == after[held].tolist()
    assert before[~held].tolist() != after[~held].tolist()


@pytest.mark.parametrize("kind", ["voting", "best"])
def test_pairs_to_be_tested_leave_no_trace_in_the_model(kind, tiny):
    plain, shown = (quick_model(kind, tiny, keep_fold_weights=False) for _ in range(2))
    assert_same(plain.fit(PAIRS, SCORES), shown.fit(PAIRS, SCORES, also_predict=NEW_PAIRS))
    assert_same(plain.predict(PAIRS[:9]), shown.predict(PAIRS[:9]))


def test_an_interrupted_run_resumes_at_its_last_finished_fold(tiny, tmp_path):
    def interrupt(fraction, message, loss):
        if message.startswith("Fold 3"):
            raise CancelledError

    def folds_trained(model, scores):
        messages = []
        listening = Progress(lambda fraction, message, loss: messages.append(message))
        model.fit(PAIRS, scores, listening, checkpoints=tmp_path)
        return {int(message[5]) for message in messages if message.startswith("Fold")}

    def make():
        return quick_model("cross-encoder", tiny, folds=3, dropout=0.1)

    with pytest.raises(CancelledError):
        make().fit(PAIRS, SCORES, Progress(interrupt), checkpoints=tmp_path)
    resumed, straight = make(), make()
    assert folds_trained(resumed, SCORES) == {3}
    assert_same(resumed.held_out, straight.fit(PAIRS, SCORES))
    assert_same(resumed.predict(NEW_PAIRS), straight.predict(NEW_PAIRS))

    next(tmp_path.glob("*fold-1*")).write_bytes(b"cut short")
    assert folds_trained(make(), SCORES) == {2}
    assert folds_trained(make(), SCORES[::-1]) == {1, 2, 3}


def test_dropping_fold_weights_keeps_the_ensembles_test_predictions(tiny, tmp_path):
    kept = quick_model("voting", tiny)
    kept.fit(PAIRS, SCORES)
    dropped = quick_model("voting", tiny, keep_fold_weights=False)
    dropped.fit(PAIRS, SCORES, also_predict=NEW_PAIRS)
    dropped.save(tmp_path)
    assert len(list(tmp_path.rglob("fold-*"))) == 1
    scores = load_model(tmp_path).predict([*NEW_PAIRS, ("Has itch.", "Has rash.")]).scores
    assert scores[:-1] == pytest.approx(kept.predict(NEW_PAIRS).scores, abs=1e-4)
    assert "dropped" in dropped.card()["notes"][0]


def test_voting_on_a_finished_base_is_voting_without_training_again(tiny, tmp_path):
    base = quick_model("enhanced", tiny, folds=3)
    base.fit(PAIRS, SCORES)
    base.save(tmp_path)
    losses = []
    built, direct = quick_model("voting", None, load_model(tmp_path)), quick_model("voting", tiny)
    built.fit(PAIRS, SCORES, Progress(lambda fraction, message, loss: losses.append(loss)))
    direct.fit(PAIRS, SCORES)
    assert set(losses) == {None}
    assert_same(built.predict(NEW_PAIRS), direct.predict(NEW_PAIRS))
    with pytest.raises(InputError, match="other pairs"):
        quick_model("voting", None, base).fit(PAIRS[::-1], SCORES[::-1])
    with pytest.raises(InputError, match="only used to add"):
        quick_model("classifier", tiny, base)


def test_voting_refuses_a_base_with_few_held_out_pairs(tiny):
    base = quick_model("cross-encoder", tiny, epochs=1)
    assert len(base.fit(PAIRS, SCORES).indices) == 9
    with pytest.raises(InputError, match="3 folds"):
        quick_model("voting", tiny, base).fit(PAIRS, SCORES)


def test_fitting_again_forgets_the_first_fit(tiny):
    used, fresh = quick_model("voting", tiny, epochs=1), quick_model("voting", tiny, epochs=1)
    used.fit(PAIRS, SCORES[::-1])
    assert_same(used.fit(PAIRS, SCORES), fresh.fit(PAIRS, SCORES))


def test_early_stopping_ends_a_run_that_only_memorises(tiny):
    noise = np.random.default_rng(0).permutation(SCORES).tolist()
    messages = []
    model = quick_model("cross-encoder", tiny, epochs=40, patience=2, learning_rate=1e-2)
    model.fit(PAIRS, noise, Progress(lambda fraction, message, loss: messages.append(message)))
    (kept,) = model.card()["epochs_kept"]
    assert [m for m in messages if "epoch" in m][-1] == f"Training, epoch {kept + 2} of 40"


def test_another_seed_gives_another_model(tiny):
    models = [quick_model("cross-encoder", tiny, seed=seed, epochs=1) for seed in (0, 1)]
    for model in models:
        model.fit(PAIRS, SCORES)
    first, second = (model.predict(NEW_PAIRS).scores for model in models)
    assert first.tolist() != second.tolist()


def test_the_bi_encoder_scores_without_labels(tiny):
    model = quick_model("bi-encoder", tiny)
    model.fit([], [])
    same, other = model.predict([("Has itch.", "Has itch."), ("Has itch.", "9 + 9")]).scores
    assert same == pytest.approx(5, abs=1e-4)
    assert other < 4.9
    assert "not calibrated" in model.card()["notes"][0]


def test_best_gives_intervals_that_cover_and_5_for_identical_sentences(tiny):
    def noisy(count, seed):
        pairs, scores = labelled(count, seed=seed)
        return pairs, np.clip(scores + np.random.default_rng(seed).normal(0, 0.6, count), 0, 5)

    model = quick_model("best", tiny, epochs=1)
    model.fit(*noisy(400, seed=0))
    pairs, truth = noisy(600, seed=1)
    found = model.predict(pairs)
    assert np.all((found.low <= found.scores) & (found.scores <= found.high))
    assert 0.87 <= np.mean((found.low <= truth) & (truth <= found.high)) <= 0.95
    same = model.predict([("Ｑｕｉｔｅ new words", "Quite  new words")])
    assert (same.scores[0], same.classes[0], same.high[0]) == (5, 5, 5)


@pytest.mark.parametrize(
    ("pairs", "scores", "cause"),
    [
        (PAIRS[:29], SCORES[:29], "at least 30"),
        (PAIRS, SCORES[1:], "90 pairs and 89 scores"),
        (PAIRS, [5.5, *SCORES[1:]], "outside 0-5"),
        (PAIRS, [float("nan"), *SCORES[1:]], "missing"),
        (PAIRS, ["high", *SCORES[1:]], "not a number"),
        (["ab", *PAIRS[1:]], SCORES, "not two sentences"),
        ([("a", None), *PAIRS[1:]], SCORES, "not two sentences"),
        ([None, *PAIRS[1:]], SCORES, "not two sentences"),
        (PAIRS[:1] * 90, SCORES, "fewer folds"),
    ],
)
def test_bad_training_data_is_refused(pairs, scores, cause):
    with pytest.raises(InputError, match=cause):
        quick_model("lexical", None).fit(pairs, scores)


def test_a_pair_and_its_translation_are_held_out_together(tiny):
    translated = [(f"{first} 訳", f"{second} 訳") for first, second in PAIRS]
    model = quick_model("cross-encoder", tiny, epochs=1)
    held = model.fit(PAIRS + translated, SCORES * 2, origins=PAIRS * 2).indices
    assert held[held < 90].tolist() == (held[held >= 90] - 90).tolist() != []
