import numpy as np
import pytest
from scipy import stats

from clinsts_core.analysis.comparison import Statistics, common_pairs, compare_scores, holm
from clinsts_core.analysis.summaries import grouped_mean, summarize
from clinsts_core.analysis.suspects import rank_suspects
from clinsts_core.metrics import METRICS, Scored, true_classes

NAN = np.nan


def scored(truth, noise):
    scores = np.clip(truth + noise, 0, 5)
    return Scored(truth, scores, true_classes(scores))


def by_metric(statistics):
    return {difference.metric: difference for difference in statistics.differences}


def test_independent_pairs_get_students_interval():
    errors = np.random.default_rng(0).normal(0.3, 1, 40)
    summary = summarize(np.append(errors, NAN), np.arange(41))
    assert (summary.size, summary.n, summary.small) == (41, 40, False)
    for estimate, values in ((summary.bias, errors), (summary.mean_abs_error, abs(errors))):
        expected = stats.ttest_1samp(values, 0).confidence_interval()
        assert (estimate.value, estimate.low, estimate.high) == pytest.approx(
            (values.mean(), expected.low, expected.high)
        )


def test_copies_of_a_pair_do_not_narrow_an_interval():
    values = np.random.default_rng(0).normal(size=12)
    once = grouped_mean(values, np.arange(12))
    tenfold = grouped_mean(np.repeat(values, 10), np.repeat(np.arange(12), 10))
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high))


def test_an_interval_holds_when_one_sentence_links_most_pairs():
    generator = np.random.default_rng(0)
    groups = np.append(np.zeros(150, dtype=int), np.arange(1, 31))
    estimates = [grouped_mean(generator.normal(size=180), groups) for _ in range(500)]
    assert np.mean([one.low <= 0 <= one.high for one in estimates]) > 0.93


def test_few_pairs_get_no_interval_and_none_get_no_value():
    assert summarize(np.array([1.0, -3.0]), np.arange(2)).mean_abs_error.to_json() == {
        "value": 2.0,
        "low": None,
        "high": None,
        "reason": "too few independent pairs for an interval",
    }
    assert summarize(np.array([NAN]), np.arange(1)).bias.value is None


def test_the_difference_in_squared_error_agrees_with_the_paired_t_test():
    generator = np.random.default_rng(1)
    truth = generator.integers(0, 6, 300).astype(float)
    first, second = (scored(truth, generator.normal(0, noise, 300)) for noise in (0.8, 0.9))
    found = by_metric(compare_scores([first, second], range(300)))["mse"]
    expected = stats.ttest_rel((first.scores - truth) ** 2, (second.scores - truth) ** 2)
    low, high = expected.confidence_interval()
    assert found.p == pytest.approx(expected.pvalue, rel=0.2)
    assert (found.estimate.low, found.estimate.high) == pytest.approx((low, high), abs=0.01)


def test_equally_good_models_are_called_different_in_about_one_trial_in_twenty():
    generator, trials = np.random.default_rng(0), 1000
    groups = np.repeat(np.arange(160), [1, 1, 2, 4] * 40)

    def noise():
        return generator.normal(0, 0.45, 160)[groups] + generator.normal(0, 0.45, len(groups))

    called = dict.fromkeys(METRICS, 0)
    for _ in range(trials):
        truth, difficulty = generator.integers(0, 6, len(groups)).astype(float), noise()
        runs = [scored(truth, difficulty + noise()) for _ in range(2)]
        for difference in compare_scores(runs, groups, draws=100).differences:
            called[difference.metric] += difference.better is not None
    assert all(0.03 <= count / trials <= 0.07 for count in called.values()), called


def test_a_better_model_is_named_whichever_way_its_metric_points():
    generator = np.random.default_rng(0)
    truth = generator.integers(0, 6, 200).astype(float)
    runs = [scored(truth, generator.normal(0, noise, 200)) for noise in (1.5, 0.3)]
    statistics = compare_scores(runs, range(200), draws=200)
    assert {one.verdict(["bad", "good"]) for one in statistics.differences} == {"good is better"}
    assert Statistics.from_json(statistics.to_json()) == statistics


def test_identical_constant_and_tiny_runs():
    truth = np.arange(12.0) % 6
    run, constant = scored(truth, 0.3), Scored(truth, np.full(12, 2.0), np.full(12, 2))
    same = compare_scores([run, run], range(12), draws=50).differences
    assert {(one.estimate.value, one.p, one.verdict("ab")) for one in same} == {
        (0, 1, "No clear difference")
    }
    flat = by_metric(compare_scores([run, constant], range(12), draws=50))
    assert flat["pearson"].p is None and flat["mse"].better == 0
    tiny = [scored(truth[:3], shift) for shift in (0.1, 2)]
    verdict = by_metric(compare_scores(tiny, range(3), draws=50))["mse"].verdict("ab")
    assert verdict == "Cannot be tested: too few independent pairs"


@pytest.mark.parametrize("wins", [4, 5, 6])
def test_runs_that_differ_on_a_few_pairs_get_no_lower_p_than_the_sign_test(wins):
    truth = np.arange(300.0) % 6
    missing = np.where((truth == 0) & (np.arange(300) < 6 * wins), 1.0, truth)
    runs = [Scored(truth, scores, scores) for scores in (truth, missing)]
    for difference in compare_scores(runs, range(300), draws=500).differences:
        assert difference.p >= stats.binomtest(wins, wins).pvalue - 1e-12
        assert difference.better == (0 if wins == 6 else None)


def test_holm_multiplies_by_the_tests_that_are_left_and_keeps_the_order():
    assert holm([0.01, 0.04, None, 0.03, 0.005]) == pytest.approx([0.03, 0.06, None, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_common_pairs_match_copies_by_score_and_count_what_is_left_out():
    hashes = [["a", "twin", "twin", "seen", "mine"], ["twin", "yours", "a", "twin", "seen"]]
    truths = [np.array([1, 4, 2, 0, 0]), np.array([2, 0, 1, 4, 0])]
    common = common_pairs(hashes, truths, trained={"seen", "yours"})
    assert [rows.tolist() for rows in common.rows] == [[0, 1, 2], [2, 3, 0]]
    assert (common.trained_on, common.not_shared) == (2, 1)


def test_each_kind_of_doubt_is_ranked_and_named():
    identities, *columns, adjudicated = zip(
        # identity, label, prediction, spread, range of ratings, adjudicated
        ("fine", 3, 3.0, 0.5, 1, False),
        ("unsure miss", 0, 3.0, 2.0, NAN, False),
        ("sure miss", 0, 3.0, 0.1, NAN, False),
        ("twin", 4, 4.0, 0.5, NAN, False),
        ("twin", 2, 4.0, 0.5, NAN, False),
        ("split", 2, NAN, NAN, 3, False),
        ("settled", 5, 2.0, 0.5, 4, True),
        strict=True,
    )
    arrays = [np.array(column, dtype=float) for column in columns]
    ranked = rank_suspects(identities, *arrays, np.array(adjudicated), top=10)
    assert [(one.row, one.reason) for one in ranked] == [
        (2, "The out-of-fold prediction is 3.0 higher"),
        (4, "The same pair is also scored 4; the out-of-fold prediction is 2.0 higher"),
        (1, "The out-of-fold prediction is 3.0 higher"),
        (5, "Its raters are 3 points apart"),
        (3, "The same pair is also scored 2"),
        (6, "The out-of-fold prediction is 3.0 lower; it has been adjudicated"),
    ]
