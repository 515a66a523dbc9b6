"""What the medication graph is worth. No public set of rated prescriptions exists, so this uses
a simulation and the drug pairs of UMNSRS.

Run: python -m benchmarks.medication_graph DATA [--seeds N] [--speed]
"""

from __future__ import annotations

import argparse
import csv
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clinsts_core.medication.differences import Numbers
from clinsts_core.medication.graph import Lambdas, RatedPairs
from clinsts_core.medication.learning import FoldGraphs
from clinsts_core.medication.lexicon import bundled_lexicon
from clinsts_core.medication.mention import NODE_JOINER, node_name
from clinsts_core.medication.names import agents_named
from clinsts_core.medication.rules import RULE_SETS, Rules
from clinsts_core.models.base import Model
from clinsts_core.models.graph import GraphModel
from clinsts_core.models.registry import build_model
from clinsts_core.models.settings import make_settings
from clinsts_core.pairs import TOP_SCORE, TextPair, pair_hash

PLANTED = np.array([-1.5, -0.3, -0.8, -0.4, -1.2])
NOISES = (0.0, 0.5, 1.0)
DRUGS, TRAINING_PAIRS, TEST_PAIRS = 60, 600, 300
UMNSRS_TOP = 1600
# Each value that a part can take: strength, its unit, dose, its unit, times a day.
_CHOICES = ((5, 10, 20, 30, 40), ("mg", "mEq"), (1, 2, 3), ("tablet", "capsule"), (1, 2, 3, 4))
_WIDEST_SQUARES = np.array([35**2, 1, 2**2, 1, 3**2])


@dataclass(frozen=True)
class Simulated:
    pairs: list[TextPair]
    scores: Numbers


def simulate(drug_count: int, pair_count: int, noise: float, seed: int) -> Simulated:
    """A score is a planted similarity of the drugs, plus tanh(λ·Δ), plus Gaussian noise.

    Drugs are points in a plane, near the others of their ATC class, and similarity falls with
    distance. A sixth of the pairs have one drug twice, and a third have two of one class.
    """
    random = np.random.default_rng(seed)
    members = defaultdict(list)
    for node, drug_class in bundled_lexicon().classes.items():
        if NODE_JOINER not in node:
            members[drug_class].append(node)
    shuffled = [members[name] for name in random.permutation(sorted(members))]
    families = sorted(shuffled, key=lambda family: len(family) < 4)
    drugs = [(drug, number) for number, family in enumerate(families) for drug in family]
    names, family_of = (np.array(column) for column in zip(*drugs[:drug_count], strict=True))
    places = random.normal(size=(len(families), 2))[family_of]
    places += random.normal(scale=0.25, size=places.shape)
    pairs, scores = [], []
    for _ in range(pair_count):
        first, kind = random.integers(len(names)), random.random()
        pool = np.flatnonzero(family_of == family_of[first]) if kind < 1 / 2 else len(names)
        second = first if kind < 1 / 6 else random.choice(pool)
        a, b = ([options[random.integers(len(options))] for options in _CHOICES] for _ in "ab")
        squares = [
            x != y if isinstance(x, str) or isinstance(y, str) else (x - y) ** 2
            for x, y in zip(a, b, strict=True)
        ]
        similarity = 1 + 3.8 * np.exp(-np.linalg.norm(places[first] - places[second]))
        scores.append(similarity + np.tanh(PLANTED @ (squares / _WIDEST_SQUARES)))
        sentence = "{} {} {}, take {} {} by mouth {} times a day".format
        pairs.append((sentence(names[first], *a), sentence(names[second], *b)))
    noisy = np.array(scores) + random.normal(scale=noise, size=pair_count)
    return Simulated(pairs, np.clip(noisy, 0, TOP_SCORE))


def fit_base(data: Simulated, count: int) -> Model:
    base = build_model(make_settings({"kind": "lexical", "folds": 3}))
    base.fit(data.pairs[:count], data.scores[:count].tolist())
    return base


def fit_graph(base: Model, data: Simulated, count: int, rules: Rules) -> GraphModel:
    model = GraphModel(base.settings.changed(graph=True, rules=rules), base)
    model.fit(data.pairs[:count], data.scores[:count].tolist(), also_predict=data.pairs[count:])
    return model


def report_simulation(seeds: int) -> None:
    print("| noise | rules | mean | base | graph alone | final | λ error |\n|" + "---|" * 7)
    for noise in NOISES:
        rows = defaultdict(list)
        for seed in range(seeds):
            data = simulate(DRUGS, TRAINING_PAIRS + TEST_PAIRS, noise, seed)
            base = fit_base(data, TRAINING_PAIRS)
            mean = data.scores[:TRAINING_PAIRS].mean()
            for rules in RULE_SETS:
                fitted = fit_graph(base, data, TRAINING_PAIRS, rules).fitted
                tested = zip(data.pairs[TRAINING_PAIRS:], data.scores[TRAINING_PAIRS:], strict=True)
                errors = [
                    (np.array([mean, *fitted.covered[key]]) - score) ** 2
                    for pair, score in tested
                    if (key := pair_hash(pair)) in fitted.covered
                ]
                missed = np.abs(fitted.prescriptions.lambdas.weights - PLANTED).mean()
                rows[rules].append([*np.mean(errors, axis=0), missed])
        for rules, found in rows.items():
            figures = " | ".join(f"{figure:.2f}" for figure in np.mean(found, axis=0))
            print(f"| {noise} | {rules} | {figures} |", flush=True)


def report_umnsrs(data: Path) -> None:
    lexicon = bundled_lexicon()
    agents, scores = [], []
    with (data / "umnsrs" / "UMNSRS_similarity.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            first, second = (agents_named(row[term], lexicon) for term in ("Term1", "Term2"))
            if first and second:
                agents.append((node_name(first), node_name(second)))
                scores.append(float(row["Mean"]) * TOP_SCORE / UMNSRS_TOP)
    truth, count = np.array(scores), len(scores)
    rated = RatedPairs(agents, truth, np.zeros((count, len(PLANTED))))
    mean_of_others = (truth.sum() - truth) / (count - 1)
    print(f"\n{count} pairs of drugs that the lexicon knows, each left out in turn")
    print("| rules | priors | covered | graph MSE | mean's MSE | difference (95%) | r |")
    print("|" + "---|" * 7)
    for rules in RULE_SETS:
        for classes in (None, lexicon.classes):
            predicted = FoldGraphs(rated, np.arange(count), rules, classes).scores(Lambdas())
            covered = ~np.isnan(predicted)
            ours, theirs = ((guess - truth)[covered] ** 2 for guess in (predicted, mean_of_others))
            draws = np.random.default_rng(0).choice(ours - theirs, (5000, len(ours))).mean(axis=1)
            low, high = np.quantile(draws, [0.025, 0.975])
            r = np.corrcoef(predicted[covered], truth[covered])[0, 1]
            print(
                f"| {rules} | {'on' if classes else 'off'} | {covered.sum()} | {ours.mean():.2f} "
                f"| {theirs.mean():.2f} | {(ours - theirs).mean():+.2f} "
                f"({low:+.2f} to {high:+.2f}) | {r:.2f} |"
            )


def report_speed(pair_count: int = 2000) -> None:
    for drug_count in (100, 700):
        data = simulate(drug_count, pair_count, 0.5, 0)
        base = fit_base(data, pair_count)
        for rules in RULE_SETS:
            started = time.perf_counter()
            fit_graph(base, data, pair_count, rules)
            seconds = time.perf_counter() - started
            print(f"{pair_count:,} pairs, {drug_count} drugs, {rules}: fitted in {seconds:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--speed", action="store_true", help="only time the fitting")
    arguments = parser.parse_args()
    if arguments.speed:
        report_speed()
        return
    report_simulation(arguments.seeds)
    report_umnsrs(arguments.data)


if __name__ == "__main__":
    main()
