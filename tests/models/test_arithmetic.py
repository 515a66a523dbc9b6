"""The parts that we compute ourselves, against scikit-learn or worked values."""

import math

import numpy as np
import pytest
import torch
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge as ReferenceRidge
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import StandardScaler

from clinsts_core.models.base import Predictions
from clinsts_core.models.calibration import ClassRule
from clinsts_core.models.classifier import ClassHead
from clinsts_core.models.forest import Forest
from clinsts_core.models.kernel import RIDGE, Block, KernelRidge
from clinsts_core.models.m_heads import CompetingHeads
from clinsts_core.models.voting import Voters, make_regressors

KNOWN, NEW = np.random.default_rng(0).normal(size=(2, 80, 4)).astype(np.float32)
SCORES = np.clip(2.5 + KNOWN[:, 0] + KNOWN[:, 1] * KNOWN[:, 2], 0, 5)


def test_stored_trees_predict_as_scikit_learn_does():
    trees = ExtraTreesRegressor(10, random_state=0).fit(KNOWN, SCORES)
    assert Forest.of(trees.estimators_).votes(NEW).mean(axis=1) == pytest.approx(trees.predict(NEW))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_each_of_the_seven_voters_predicts_as_scikit_learn_does():
    scale = StandardScaler().fit(KNOWN.astype(float))
    known, new = (scale.transform(rows.astype(float)) for rows in (KNOWN, NEW))
    expected = [voter.fit(known, SCORES).predict(new) for voter in make_regressors(seed=0)]
    assert len(expected) == 7
    votes = Voters.fit(KNOWN, SCORES, seed=0).votes(NEW)
    assert pytest.approx(np.array(expected), abs=1e-5) == votes.T


def test_kernel_ridge_agrees_with_scikit_learn():
    scale = StandardScaler().fit(KNOWN)

    def kernel(rows):
        ours, theirs = scale.transform(rows), scale.transform(KNOWN)
        apart = euclidean_distances(ours[:, :2], theirs[:, :2]) / math.sqrt(2)
        topic = euclidean_distances(ours[:, 2:], theirs[:, 2:], squared=True) / 2
        return np.exp(-apart / 2) * (0.7 + 0.3 * np.exp(-topic / 2))

    reference = ReferenceRidge(RIDGE, kernel="precomputed")
    expected = reference.fit(kernel(KNOWN), SCORES - SCORES.mean()).predict(kernel(NEW))
    fitted = KernelRidge.fit(KNOWN, SCORES, [Block(2), Block(2, 0.3, is_topic=True)], seed=0)
    assert fitted.predict(NEW)[:, 0] == pytest.approx(expected + SCORES.mean(), abs=2e-3)


def test_the_best_head_takes_most_of_the_loss():
    loss = CompetingHeads(1, 4).loss(torch.tensor([[0.0, 2.0, 5.0, 1.0]]), torch.tensor([3.0]))
    assert loss.item() == pytest.approx(0.95 * 1 + 0.05 / 3 * (9 + 4 + 4))


def test_a_fractional_score_is_a_soft_label():
    shares = torch.tensor([[0.1, 0.1, 0.1, 0.4, 0.2, 0.1]])
    loss = ClassHead(1).loss(shares.log(), torch.tensor([3.25]))
    assert loss.item() == pytest.approx(-0.75 * math.log(0.4) - 0.25 * math.log(0.2))


def test_classes_round_half_up():
    found = Predictions.from_scores(np.array([-1, 0.5, 2.49, 2.5, 7]))
    assert found.classes.tolist() == [0, 1, 2, 3, 5]


def test_the_class_rule_skips_a_score_that_raters_never_give():
    random = np.random.default_rng(0)
    truth = random.choice([0.0, 1, 3, 4, 5], 2000)
    rule = ClassRule.fit(truth + random.normal(0, 0.5, 2000), np.empty((2000, 0)), truth)
    assert rule.classes(np.array([0.0, 1.7, 2.3, 5.0]), np.empty((4, 0))).tolist() == [0, 1, 3, 5]
