import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from clinsts_core.analysis.entrants import Entrant
from clinsts_core.analysis.figures import comparison, errors, pair_map
from clinsts_core.analysis.points import Cluster, Points
from clinsts_core.metrics import Scored


def on_a_grid(side, predictions=None):
    """Points at whole coordinates, with true scores of 0, all in one cluster."""
    ids, zeros = np.arange(side**2), np.zeros(side**2, dtype=int)
    predictions = np.ones(side**2) if predictions is None else np.array(predictions, dtype=float)
    splits = np.full(side**2, "test")
    points = Points(ids, ids % side, ids // side, zeros, zeros, ids, splits, zeros, predictions)
    everything = zeros == 0
    return points, Cluster("<i>", everything, points.summary(everything), 0, [], [])


def test_opacity_follows_the_error_and_text_stays_text():
    points, cluster = on_a_grid(2, [0, 1, 2, 5])
    drawing = pair_map.PairMap(points, cluster.members, lambda ids: [("<a>", "b")] * len(ids))
    _, dots, key = drawing.by_cluster([cluster]).data
    faint, middling, full, beyond = dots.marker.opacity
    assert faint < middling < full == beyond == 1
    assert key.name == "0: &lt;i&gt;  <b>2.00</b>" and "&lt;a&gt;" in dots.hovertext[0]


def test_a_large_map_draws_a_sample_over_the_density_of_the_rest():
    points, cluster = on_a_grid(320)
    drawing = pair_map.PairMap(points, cluster.members)
    density, dots, _ = drawing.by_cluster([cluster]).data
    assert drawing.is_sample and len(set(dots.customdata)) == pair_map.MOST_POINTS
    assert np.expm1(density.z).round().sum() == 320**2 - pair_map.MOST_POINTS


def test_a_lasso_with_a_notch_leaves_out_what_lies_in_the_notch():
    points, _ = on_a_grid(3)
    across = [-0.5, 2.5, 2.5, 1.5, 1.5, 0.5, 0.5, -0.5]
    up = [-0.5, -0.5, 2.5, 2.5, 0.5, 0.5, 2.5, 2.5]
    assert points.inside(across, up).reshape(3, 3).tolist() == [[1, 1, 1], [1, 0, 1], [1, 0, 1]]


def test_a_box_has_quartiles_a_notch_and_whiskers_short_of_the_outlier():
    points, cluster = on_a_grid(3, [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 5])
    (box,) = errors.cluster_boxes(points, [cluster]).data
    found = [box[name][0] for name in ("lowerfence", "q1", "median", "q3", "upperfence")]
    assert found == pytest.approx([0, 0.2, 0.4, 0.6, 0.7])
    assert box.notchspan[0] == pytest.approx(1.57 * 0.4 / 3)


def test_the_confusion_matrix_has_true_classes_as_rows():
    truth, classes = np.random.default_rng(0).integers(0, 6, (2, 100))
    run = Entrant("run", Scored(truth, classes, classes), np.arange(100))
    assert np.array_equal(
        comparison.confusion_matrix(run).data[0].z, confusion_matrix(truth, classes)
    )


def test_no_two_clusters_look_alike():
    looks = {(pair_map.cluster_colour(one), pair_map.cluster_symbol(one)) for one in range(-1, 50)}
    assert len(looks) == 51


def test_a_hover_label_wraps_between_words_and_stops_after_three_lines():
    words = " ".join(["word"] * 13)
    assert pair_map.hover_pair((f"{words}\nend", "x" * 70)) == (
        f"• {words}<br>  end<br>• {'x' * 64}<br>  {'x' * 6}"
    )
    assert (
        pair_map.hover_pair(("熱" * 100, "熱"))
        == "• " + "<br>  ".join(["熱" * 32] * 3) + "…<br>• 熱"
    )
