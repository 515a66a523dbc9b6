import numpy as np
import pytest

from benchmarks.medication_graph import PLANTED, Simulated, fit_base, fit_graph, simulate
from clinsts_core.medication.blend import Blend
from clinsts_core.medication.graph import Lambdas, RatedPairs
from clinsts_core.medication.learning import FoldGraphs, learn, random_walk
from clinsts_core.models.registry import build_model, load_model
from clinsts_core.models.settings import make_settings
from clinsts_core.pairs import pair_hash

TRAINED = 150
OTHERS = [(f"Pain in finger {n} since Monday.", f"Swelling of toe {n % 7}.") for n in range(40)]


@pytest.fixture(scope="module")
def data():
    made = simulate(10, 300, 0.2, seed=0)
    return Simulated(OTHERS + made.pairs, np.concatenate([np.arange(40) % 3, made.scores]))


@pytest.fixture(scope="module")
def model(data):
    return fit_graph(fit_base(data, TRAINED), data, TRAINED, "consistent")


def test_only_covered_pairs_change_and_they_improve(model, data):
    uncovered = [OTHERS[0], ("zorbamex 5 mg daily", "aspirin 81 mg daily")]
    assert model.predict(uncovered).scores.tolist() == model.base.predict(uncovered).scores.tolist()
    ours, theirs = model.held_out.predictions.scores, model.base.held_out.predictions.scores
    assert ours[:40].tolist() == theirs[:40].tolist()
    assert (ours[40:] != theirs[40:]).mean() > 0.9
    pairs, truth = data.pairs[TRAINED:], data.scores[TRAINED:]
    ours, theirs = (np.mean((m.predict(pairs).scores - truth) ** 2) for m in (model, model.base))
    assert ours < theirs


def test_a_pairs_own_label_never_reaches_its_graph_score(model, data):
    scores = data.scores.copy()
    scores[60] = 5 - round(scores[60] / 5) * 5
    relabelled = Simulated(data.pairs, scores)
    other = fit_graph(fit_base(relabelled, TRAINED), relabelled, TRAINED, "consistent")
    key = pair_hash(data.pairs[60])
    assert other.fitted.covered[key].graph == model.fitted.covered[key].graph
    assert [c.graph for c in other.fitted.covered.values()] != [
        c.graph for c in model.fitted.covered.values()
    ]


def test_scores_survive_swapping_saving_batching_and_refitting(model, data, tmp_path):
    pairs = data.pairs[TRAINED:]
    scores = model.predict(pairs).scores.tolist()
    model.save(tmp_path)
    assert load_model(tmp_path).predict([pair[::-1] for pair in pairs]).scores.tolist() == scores
    assert model.predict(pairs[3:4]).scores.tolist() == scores[3:4]
    again = fit_graph(model.base, data, TRAINED, "consistent")
    assert again.predict(pairs).scores.tolist() == scores
    assert "by mouth" not in (tmp_path / "graph.json").read_text()


@pytest.mark.parametrize("medication_pairs", [0, 8])
def test_too_few_medication_pairs_keep_the_base_scores(data, medication_pairs, tmp_path):
    count = len(OTHERS) + medication_pairs
    model = build_model(make_settings({"kind": "lexical", "graph": True}))
    held = model.fit(data.pairs[:count], data.scores[:count].tolist())
    assert held.predictions.scores.tolist() == model.base.held_out.predictions.scores.tolist()
    assert "keeps the base scores" in model.card()["notes"][-1]
    model.save(tmp_path)
    scores = load_model(tmp_path).predict(data.pairs).scores
    assert scores.tolist() == model.base.predict(data.pairs).scores.tolist()


def test_the_walk_explains_most_of_a_planted_shift():
    random = np.random.default_rng(0)
    deltas = random.random((400, 5)) * (random.random((400, 5)) < 0.4)
    agents = [("a", name) for name in random.choice(list("bcde"), 400)]
    scores = np.array([2 + "bcde".index(b) / 2 for _, b in agents]) + np.tanh(deltas @ PLANTED)
    graphs = FoldGraphs(RatedPairs(agents, scores, deltas), np.arange(400) % 10, "consistent")
    learnt, routes = random_walk(graphs, seed=0), graphs.routes(Lambdas())
    assert graphs.error(learnt, routes) < 0.2 * graphs.error(Lambdas(), routes)
    assert np.corrcoef(learnt.weights, PLANTED)[0, 1] > 0.8


@pytest.mark.parametrize(("score_of_newcomers", "helps"), [(4.0, True), (2.0, False)])
def test_priors_are_on_only_if_they_help(score_of_newcomers, helps):
    agents = [("a1", "a2")] * 30 + [("a1", "b")] * 30 + [(f"new{n}", "a1") for n in range(10)]
    scores = np.array([4.0] * 30 + [1.0] * 30 + [score_of_newcomers] * 10)
    classes = {agent: "A" for pair in agents for agent in pair if agent != "b"}
    rated = RatedPairs(agents, scores, np.zeros((70, 5)))
    learnt = learn(rated, np.full(70, 2.0), np.arange(70) % 10, "consistent", classes, seed=0)
    assert learnt.priors is helps


def test_the_blend_predicts_as_scikit_learn_does():
    from sklearn.svm import SVR

    features = np.random.default_rng(0).uniform(1, 4, (80, 2))
    scores = features.mean(axis=1)
    expected = SVR(C=2, epsilon=0.1).fit(features, scores).predict(features)
    assert Blend.fit(features, scores, 2, 0.1).predict(features) == pytest.approx(expected)
