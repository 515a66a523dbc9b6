import json

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, mean_squared_error

from clinsts_core.metrics import (
    METRICS,
    Bootstrap,
    Figures,
    Scored,
    measure,
    true_classes,
)


def noisy(count, seed=0):
    generator = np.random.default_rng(seed)
    truth = generator.integers(0, 11, count) / 2
    scores = np.clip(truth + generator.normal(0, 0.8, count), 0, 5).round(1)
    return truth, scores, np.rint(scores).astype(int)


def unrelated_pairs(count):
    return [(f"first {i}", f"second {i}") for i in range(count)]


def by_other_libraries(truth, scores, classes):
    true = [int(score + 0.5) for score in truth]
    relaxed_true, relaxed = ([(c + 1) // 2 for c in side] for side in (true, classes))
    return {
        "pearson": stats.pearsonr(truth, scores).statistic,
        "spearman": stats.spearmanr(truth, scores).statistic,
        "mse": mean_squared_error(truth, scores),
        "class_pearson": stats.pearsonr(true, classes).statistic,
        "accuracy": accuracy_score(true, classes),
        "relaxed_class_pearson": stats.pearsonr(relaxed_true, relaxed).statistic,
        "relaxed_accuracy": accuracy_score(relaxed_true, relaxed),
    }


def test_values_match_scipy_and_scikit_learn():
    columns = noisy(300)
    assert Scored(*columns).values() == pytest.approx(by_other_libraries(*columns))


def test_each_draw_equals_the_metrics_of_the_repeated_pairs():
    columns = noisy(60)
    bootstrap = Bootstrap(np.arange(60) // 3, draws=5)
    draws = bootstrap.resample(Scored(*columns))
    for index, times in enumerate(next(bootstrap.weights()).astype(int)):
        assert (times.reshape(20, 3) == times[::3, None]).all()
        expected = by_other_libraries(*(np.repeat(column, times) for column in columns))
        assert {name: draws[name][index] for name in METRICS} == pytest.approx(expected)


def test_halves_round_up():
    assert true_classes([0.5, 1.5, 2.5, 2.4999999999, 2.49, 5]).tolist() == [
        1,
        2,
        3,
        3,
        2,
        5,
    ]


def test_intervals_match_scipy_for_independent_pairs():
    truth, scores, classes = noisy(500)
    figures = measure(unrelated_pairs(500), Scored(truth, scores, classes))
    r = stats.bootstrap(
        (truth, scores),
        lambda a, b, axis: stats.pearsonr(a, b, axis=axis).statistic,
        paired=True,
        n_resamples=2000,
        method="percentile",
        rng=1,
    ).confidence_interval
    assert (figures["pearson"].low, figures["pearson"].high) == pytest.approx(r, abs=0.003)
    right = round(figures["accuracy"].value * 500)
    share = stats.binomtest(right, 500).proportion_ci(method="wilson")
    assert (figures["accuracy"].low, figures["accuracy"].high) == pytest.approx(share, abs=0.003)


def test_repeating_pairs_does_not_narrow_the_intervals():
    columns = noisy(80)
    once = measure(unrelated_pairs(80), Scored(*columns))
    often = measure(unrelated_pairs(80) * 6, Scored(*(np.tile(column, 6) for column in columns)))
    for name in METRICS:
        assert often[name].low == pytest.approx(once[name].low, abs=0.005)


def test_a_perfect_accuracy_is_still_uncertain():
    truth = np.arange(30) % 6
    accuracy = measure(unrelated_pairs(30), Scored(truth, truth, truth))["accuracy"]
    assert (accuracy.value, accuracy.high) == (1, 1)
    assert 0.85 < accuracy.low < 0.9


@pytest.mark.parametrize("count", [0, 1, 2, 40])
def test_a_constant_prediction_has_no_correlation_and_no_nan(count):
    scored = Scored(np.arange(count) % 6, np.full(count, 2.1, np.float32), np.full(count, 2))
    figures = measure(unrelated_pairs(count), scored)
    assert figures["pearson"].value is None
    assert figures["spearman"].reason
    assert Figures.from_json(json.loads(json.dumps(figures.to_json(), allow_nan=False))) == figures


def test_the_seed_fixes_the_intervals():
    pairs, scored = unrelated_pairs(50), Scored(*noisy(50))
    assert measure(pairs, scored) == measure(pairs, scored)
    assert measure(pairs, scored) != measure(pairs, scored, seed=1)
