import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from clinsts_core.text.features import lexical_features
from clinsts_core.text.measures import first_set, second_set
from clinsts_core.text.profile import Rarity

RARITY = Rarity.of(["No fever today.", "発熱なし"])


@given(st.text(max_size=40), st.text(max_size=40))
@example("", "")
@example("9" * 500 + " mg", "0 mg")
@example("10⁻³ mg: 所見", "٣ mg")
def test_features_are_finite_and_always_as_many(first, second):
    features = lexical_features(first, second, RARITY)
    # Saved models read the features by position.
    assert len(features) == 173
    assert all(map(math.isfinite, features + first_set(first, second) + second_set(first, second)))


def test_a_power_of_ten_is_not_a_larger_number():
    def features(other):
        return lexical_features("10³ cells", other, RARITY)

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
