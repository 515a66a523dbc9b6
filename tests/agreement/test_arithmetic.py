import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from benchmarks.kappa_coverage import coverage
from clinsts_core import agreement
from clinsts_core.estimate import Estimate

POINTS = range(6)
scores = st.integers(0, 5)


def kappa(first, second, weighting):
    return agreement.kappa(agreement.confusion_table(first, second, POINTS), POINTS, weighting)


@pytest.mark.parametrize(
    ("first", "second", "linear", "quadratic"),
    [
        ([0, 0, 1, 1, 5, 5], [0, 1, 0, 1, 5, 5], 0.85, 0.964286),
        ([0, 1, 5, 5], [1, 0, 5, 1], 0.368421, 0.544304),
        ([5] * 18 + [4, 5], [5] * 19 + [4], -0.052632, -0.052632),
    ],
)
def test_unused_scores_keep_their_distance(first, second, linear, quadratic):
    assert kappa(first, second, "linear").value == pytest.approx(linear, abs=1e-6)
    assert kappa(first, second, "quadratic").value == pytest.approx(quadratic, abs=1e-6)


@pytest.mark.parametrize(
    ("both", "reason"), [([3] * 5, "same score"), ([3], "Fewer than two"), ([], "Fewer than two")]
)
def test_undefined_figures_say_why(both, reason):
    units = [*range(len(both))] * 2
    for estimate in (
        kappa(both, both, "linear"),
        agreement.alpha(units, both * 2, POINTS, "ordinal"),
    ):
        assert estimate.value is None
        assert reason in estimate.reason


@given(st.lists(st.tuples(scores, scores), min_size=2), st.sampled_from(["linear", "quadratic"]))
def test_kappa_matches_scikit_learn(pairs, weighting):
    first, second = zip(*pairs, strict=True)
    estimate = kappa(first, second, weighting)
    if len({*first, *second}) == 1:
        assert estimate.value is None
    else:
        expected = cohen_kappa_score(first, second, labels=POINTS, weights=weighting)
        assert estimate.value == pytest.approx(expected, abs=1e-9)
        assert -1 <= estimate.low <= estimate.value <= estimate.high <= 1


@pytest.mark.parametrize("level", ["ordinal", "interval"])
@pytest.mark.parametrize("seed", range(4))
def test_alpha_matches_the_krippendorff_package_with_gaps(level, seed):
    generator = np.random.default_rng(seed)
    truth = generator.choice([0, 1, 4, 5], 40)
    ratings = np.where(generator.random((4, 40)) < 0.3, generator.choice([0, 3, 5], (4, 40)), truth)
    present = generator.random((4, 40)) < 0.6
    estimate = agreement.alpha(present.nonzero()[1], ratings[present], POINTS, level)
    expected = krippendorff.alpha(
        np.where(present, ratings, np.nan), value_domain=POINTS, level_of_measurement=level
    )
    assert estimate.value == pytest.approx(expected)
    assert estimate.low < expected < estimate.high


def test_shares_have_wilsons_interval():
    table = agreement.confusion_table([0] * 20, [0] * 11 + [1] * 6 + [4] * 3, POINTS)
    for distance, agreeing in ((0, 11), (1, 17)):
        share = agreement.share_within(table, POINTS, distance)
        expected = binomtest(agreeing, 20).proportion_ci(method="wilson")
        assert (share.value, share.low, share.high) == pytest.approx((agreeing / 20, *expected))


def test_halving_an_interval_takes_four_times_the_pairs():
    assert agreement.more_pairs_needed(Estimate(0.7, 0.6, 0.8), 50, 0.1) == 150
    assert agreement.more_pairs_needed(Estimate(0.7, 0.6, 0.8), 50, 0.3) == 0


@pytest.mark.parametrize("pairs", [100, 400])
def test_intervals_cover_the_true_kappa_despite_slips(pairs):
    for share in coverage(pairs, noise=0.6, studies=500, draws=1000).values():
        assert 0.90 <= share <= 0.98
