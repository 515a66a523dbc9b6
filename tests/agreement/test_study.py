from datetime import UTC, datetime, timedelta

import pytest
from scipy.stats import ttest_1samp
from sklearn.metrics import cohen_kappa_score

from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.workflows import agreement
from clinsts_core.workflows.datasets.adding import Destination, add_pairs

START = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def rated(context):
    """Takes one list of ratings a pair, each a NewRating or (rater, score)."""

    def add(*panels, name="d", scale=None, start=0, **fields):
        pairs = [
            NewPair(
                f"First {number}.",
                f"Second {number}.",
                ratings=[r if isinstance(r, NewRating) else NewRating(*r) for r in panel],
                **fields,
            )
            for number, panel in enumerate(panels, start)
        ]
        add_pairs(context, Destination(name, scale), pairs)
        return agreement.measure_agreement(context, name)

    return add


def two_raters(first, second):
    return [[("a", one), ("b", other)] for one, other in zip(first, second, strict=True)]


def test_the_command_gives_the_worked_case(rated, cli):
    rated(*two_raters([0, 0, 1, 1, 5, 5], [0, 1, 0, 1, 5, 5]))
    document = cli("agreement", "--dataset", "d", "--json").json
    [pair] = document["pairs"]
    assert (pair["raters"], pair["n"], pair["exact"]) == (["a", "b"], 6, pytest.approx(4 / 6))
    for figures in (pair, document["pooled"]):
        assert figures["kappa_linear"]["value"] == pytest.approx(0.85)
        assert figures["kappa_quadratic"]["value"] == pytest.approx(0.964286, abs=1e-6)
        assert set(figures["kappa_linear"]) == {"value", "low", "high"}
    assert "0.964" in cli("agreement", "--dataset", "d").out


def test_raters_who_overlap_only_in_twos_and_always_agree_get_alpha_one(rated):
    team = rated(
        *[
            [(one, score), (other, score)]
            for one, other in ("ab", "bc", "ac")
            for score in (0, 2, 5)
        ]
    ).team
    assert (team.alpha_ordinal.value, team.alpha_interval.value) == (1, 1)
    assert [figures.n for figures in team.by_raters.values()] == [3, 3, 3]
    assert team.pooled.kappa_quadratic.low < 1


def test_without_double_ratings_every_figure_says_why(rated, cli):
    rated([("a", 1)], [("b", 2)], [])
    document = cli("agreement", "--dataset", "d", "--json").json
    assert (document["pairs"], document["pooled"]["n"]) == ([], 0)
    for estimate in (document["alpha_ordinal"], document["pooled"]["kappa_linear"]):
        assert estimate["value"] is None
        assert "two people" in estimate["reason"]


def test_high_agreement_with_low_kappa_is_explained(rated):
    study = rated(*two_raters([5] * 18 + [4, 5], [5] * 19 + [4]))
    assert "Exact agreement is 90%" in study.notes[0]


def test_only_the_latest_blind_revision_of_a_random_draw_counts(rated):
    team = rated(
        [("a", 0), NewRating("a", 1, is_revision=True), ("b", 2)],
        [("a", 3), NewRating("a", 5, is_revision=True, blind=False), ("b", 4)],
        [("a", 3), NewRating("a", None, is_revision=True), ("b", 4)],
        [NewRating("a", 0, purpose="gold"), NewRating("b", 5, purpose="practice")],
        [("a", 2), NewRating("a", 3, purpose="repeat")],
        [("a", 0), NewRating("b", 4, purpose="re-rate", drawn="picked")],
    ).team
    assert sorted(team.cell_pairs) == [(1, 2), (3, 4)]
    assert (team.picked.n, team.picked.table[0, 4]) == (1, 1)
    assert team.raters[0].with_themselves.table[2, 3] == 1


def test_excluded_pairs_are_left_out_and_counted(rated):
    rated(*two_raters([0, 5], [0, 5]))
    study = rated(*two_raters([0], [5]), start=2, excluded_reason="Garbled.")
    assert (study.team.pooled.n, study.team.pooled.kappa_linear.value) == (2, 1)
    assert study.notes == ["Rated pairs that were then excluded, and so do not count: 1."]


def test_the_pooled_table_and_the_timeline_follow_the_clock(rated):
    first, second = [0, 1, 2, 3, 4, 5, 0, 5], [0, 2, 2, 5, 4, 4, 3, 1]
    panels = [
        [
            NewRating("late", other, time=START + timedelta(days=day, hours=1)),
            NewRating("early", one, time=START + timedelta(days=day)),
        ]
        for day, (one, other) in enumerate(zip(first, second, strict=True))
    ]
    team = rated(*reversed(panels)).team
    assert set(team.cell_pairs) == set(zip(first, second, strict=True))
    assert [moment.n for moment in team.timeline] == [5, 6, 7, 8]
    for moment in team.timeline:
        so_far = first[: moment.n], second[: moment.n]
        expected = cohen_kappa_score(*so_far, labels=range(6), weights="linear")
        assert moment.linear.value == pytest.approx(expected)
    assert team.timeline[-1].quadratic == team.pooled.kappa_quadratic


def test_bias_is_the_mean_gap_to_the_others(rated):
    team = rated(
        [("a", 4), ("b", 2), ("c", 3)], [("a", 1), ("b", 1)], [("a", 5), ("c", 4)], [("a", 0)]
    ).team
    bias = team.raters[0].bias
    assert bias.value == pytest.approx(2.5 / 3)
    assert (bias.low, bias.high) == pytest.approx(ttest_1samp([1.5, 0, 1], 0).confidence_interval())


def test_the_relaxed_scale_merges_neighbours(rated, context):
    rated(*two_raters([0, 1, 3, 5, 2], [0, 2, 4, 4, 3]))
    pooled = agreement.measure_agreement(context, "d", relaxed=True).team.pooled
    expected = cohen_kappa_score([0, 1, 2, 3, 1], [0, 1, 2, 2, 2], weights="quadratic")
    assert (pooled.exact.value, pooled.kappa_quadratic.value) == pytest.approx((0.6, expected))
    rated([("a", 4)], name="other", scale=Scale(0, 4))
    with pytest.raises(InputError, match="0-4"):
        agreement.measure_agreement(context, "other", relaxed=True)


def test_a_target_holds_for_its_weighting(rated, context):
    rated([("a", 1)])
    agreement.set_kappa_target(context, "d", "linear", 0.7)
    assert agreement.kappa_target(context, "d", "linear") == 0.7
    assert agreement.kappa_target(context, "d", "quadratic") is None


def test_the_report_holds_the_real_figures_and_names_as_text(rated, cli, tmp_path):
    panels = [[("<i>a</i>", one), ("b", other)] for one, other in [(0, 1), (1, 0), (5, 5), (5, 1)]]
    rated(*panels, [("b", 3)], [], name="<b>d</b>")
    assert cli("agreement", "--dataset", "<b>d</b>", "--report", tmp_path / "r.html").status == 0
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "We collected 6 sentence pairs and excluded 0. Of the rest, 5 were rated" in report
    assert "on the 4 pairs (80%)" in report
    assert "The reference score was the mean rating for 5 pairs.</p>" in report
    assert "kappa was 0.54 (95% CI" in report
    assert "&lt;i&gt;a&lt;/i&gt;" in report
    assert not any(part in report for part in ("<i>", "<b>", "<script", "http", "First 0."))


def test_scores_that_were_not_blind_are_left_out_and_counted(rated):
    study = rated(
        [("a", 1), ("b", 1)],
        [("a", None), NewRating("a", 4, is_revision=True, blind=False), ("b", 4)],
        [("a", 0), NewRating("a", 5, is_revision=True, blind=False), ("b", 5)],
    )
    assert sorted(study.team.cell_pairs) == [(0, 5), (1, 1)]
    assert study.notes[0].endswith("no longer blind, which do not count: 2.")


def test_a_skip_that_was_scored_later_is_timed_by_its_score(rated):
    skip = NewRating("a", None, time=START, seconds=1)
    other = NewRating("b", 2, time=START + timedelta(days=1))
    score = NewRating("a", 4, time=START + timedelta(days=2), seconds=9, is_revision=True)
    team = rated([skip, score, other]).team
    assert (list(team.cell_pairs), team.raters[0].median_seconds) == ([(2, 4)], 9)


def test_a_team_kappa_that_leaves_raters_out_says_so(rated):
    study = rated(*[[("a", score), ("b", score), ("c", 5 - score)] for score in (0, 5)])
    assert study.team.pooled.kappa_quadratic.value == 1
    assert "leaves out 1 of the 3 raters" in study.notes[0]
