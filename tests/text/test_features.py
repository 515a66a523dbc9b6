import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from clinsts_core.text.features import lexical_features
from clinsts_core.text.measures import first_set, second_set
from clinsts_core.text.overlaps import items_of
from clinsts_core.text.profile import WEIGHTED_VIEWS, Rarity, buckets, profile

RARITY = Rarity.of(["No fever today.", "発熱なし"])


@given(st.text(max_size=40), st.text(max_size=40))
@example("", "")
@example("9" * 500 + " mg", "0 mg")
@example("10⁻³ mg: 所見", "٣ mg")
def test_features_are_finite_and_always_as_many(first, second):
    [features] = lexical_features([(first, second)], RARITY).tolist()
    # Saved models read the features by position.
    assert len(features) == 173
    assert all(map(math.isfinite, features + first_set(first, second) + second_set(first, second)))


@given(st.lists(st.tuples(*[st.text("ab熱𠮷1 ", max_size=6)] * 2), min_size=1, max_size=4))
def test_items_found_for_many_pairs_are_those_of_each_pairs_sets(pairs):
    profiles = [tuple(map(profile, pair)) for pair in pairs]
    for view in WEIGHTED_VIEWS:
        expected = []
        for number, (one, other) in enumerate(profiles):
            ours, theirs = one.distinct(view), other.distinct(view)
            for holder, held in enumerate((ours - theirs, theirs - ours, ours & theirs)):
                expected += [(number, holder, bucket) for bucket in buckets(view, held)]
        assert sorted(zip(*items_of(view, profiles), strict=True)) == sorted(expected)


def test_overlaps_stand_where_saved_models_read_them():
    # Letters: q r s t against q r x. Bigrams: qr rs st against qr rx. Each weighs 2.
    evenly = Rarity(np.full(Rarity.BUCKETS, 2.0))
    _, found = lexical_features([("other", "words"), ("qrst", "qrx")], evenly)
    assert found[31:36] == pytest.approx([2 / 3, 2 / 4, *np.log([3, 2, 3])])
    assert found[36:41] == pytest.approx([1 / 2, 1 / 3, *np.log([2, 2, 3])])
    assert found[111:119] == pytest.approx([2 / 3, 2 / 4, *np.log([5, 3, 5]), 2, 2, 2])


def test_a_power_of_ten_is_not_a_larger_number():
    def features(other):
        return lexical_features([("10³ cells", other)], RARITY).tolist()

    assert features("10^3 cells") == features("10³ cells") != features("103 cells")


def test_the_measures_of_kades_on_a_worked_example():
    # 3-grams: qrs rst stu against qrs rst stv tvw. They share two, at the start.
    jaro = (2 / 3 + 2 / 4 + 1) / 3
    assert first_set("qrstu", "qrstvw") == pytest.approx(
        [jaro, jaro + 0.2 * (1 - jaro), 4 / 7, 2 / 3, 2 / math.sqrt(12)]
    )
    edits, _, bag, compression = second_set("qrstu", "qrstvw")[:4]
    together = 2 * math.sqrt(2) + 3
    assert (edits, bag, compression) == pytest.approx((0.5, 0.5, 1 - (together - 3) / 4))
