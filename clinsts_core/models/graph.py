"""Wraps any model with the medication graph, which changes only the pairs that it covers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clinsts_core.medication.blend import Blend
from clinsts_core.medication.differences import Numbers, PrescriptionPair, prescription_pairs
from clinsts_core.medication.graph import Lambdas
from clinsts_core.medication.learning import FEWEST_COVERED_PAIRS, FOLDS, learn
from clinsts_core.medication.lexicon import Lexicon, bundled_lexicon
from clinsts_core.medication.prescriptions import PrescriptionGraph, RatedPrescriptions
from clinsts_core.models.base import HeldOut, Indices, Model, Predictions, Training
from clinsts_core.models.folds import assign_folds
from clinsts_core.models.settings import Settings
from clinsts_core.pairs import TOP_SCORE, TextPair, group_pairs, pair_hash
from clinsts_core.progress import Progress

_GRAPH_FILE = "graph.json"
# λ is learnt again for each fold, so a base with more folds has them merged into this many.
_MOST_FOLDS = 5


class CoveredScores(NamedTuple):
    base: float
    graph: float
    final: float


@dataclass(frozen=True)
class FittedGraph:
    """Everything that a run's graph consists of. It can be read without the base model."""

    prescriptions: PrescriptionGraph
    # None where there were too few medication pairs, and the base scores are kept.
    blend: Blend | None
    lexicon: Lexicon
    # The held-out scores of the covered pairs, by the hash of the pair.
    covered: dict[str, CoveredScores]

    def rescore(self, pairs: Sequence[PrescriptionPair], base: Numbers) -> tuple[Numbers, Numbers]:
        """The graph's scores and the final ones, both NaN for a pair that is not covered."""
        if self.blend is None:
            return np.full(len(pairs), np.nan), np.full(len(pairs), np.nan)
        graph = self.prescriptions.scores(pairs)
        final = self.blend.predict(np.column_stack([graph, base]))
        return graph, np.where(np.isnan(graph), np.nan, final)

    def save(self, folder: Path) -> None:
        document = {
            "rules": self.prescriptions.rules,
            "lambda": self.prescriptions.lambdas.weights,
            "lambda_0": self.prescriptions.lambdas.bias,
            "priors": self.prescriptions.classes is not None,
            "rated": [rated.to_json() for rated in self.prescriptions.rated],
            "blend": self.blend and asdict(self.blend),
            # All of it, so that neither added names nor a new release change this run's scores.
            "lexicon": self.lexicon.to_json(),
            "covered": self.covered,
        }
        (folder / _GRAPH_FILE).write_text(json.dumps(document, allow_nan=False), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> FittedGraph:
        document = json.loads((folder / _GRAPH_FILE).read_text(encoding="utf-8"))
        lexicon = Lexicon.from_json(document["lexicon"])
        prescriptions = PrescriptionGraph(
            [RatedPrescriptions.from_json(rated) for rated in document["rated"]],
            document["rules"],
            Lambdas(tuple(document["lambda"]), document["lambda_0"]),
            lexicon.classes if document["priors"] else None,
        )
        covered = {key: CoveredScores(*scores) for key, scores in document["covered"].items()}
        blend = Blend(**document["blend"]) if document["blend"] else None
        return cls(prescriptions, blend, lexicon, covered)


class GraphModel(Model):
    """Set `lexicon` before fitting to use more names than the bundled ones."""

    kind = "graph"

    base: Model
    fitted: FittedGraph

    def __init__(self, settings: Settings, base: Model | None = None) -> None:
        super().__init__(settings, base)
        self.lexicon = bundled_lexicon()

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        folds = self._folds(training) % _MOST_FOLDS
        quick = self.base.kind == "lexical" or not self._trains_base
        base_share = 0.5 if quick else 0.95
        held = self._fit_base(training, progress.part(0, base_share))
        progress = progress.part(base_share, 1)
        found = prescription_pairs(training.pairs, self.lexicon)
        rows = np.fromiter(found, np.int64)
        base = np.full(len(training.pairs), np.nan)
        base[held.indices] = held.predictions.scores
        self.fitted = self._learn(training, found, rows, base, progress.part(0, 0.4))
        self._describe(len(rows), int(np.isnan(base[rows]).sum()))
        if self.fitted.blend is None:
            return held

        # A fold's pairs are scored by a graph, a λ and an SVR that were all learnt without them.
        final = np.full(len(training.pairs), np.nan)
        numbers = np.unique(folds[rows])
        for done, fold in enumerate(numbers):
            part = progress.part(0.4, 1).part(done / len(numbers), (done + 1) / len(numbers))
            without = self._learn(training, found, rows[folds[rows] != fold], base, part)
            own = rows[(folds[rows] == fold) & ~np.isnan(base[rows])]
            graph, final[own] = without.rescore([found[row] for row in own], base[own])
            self._record([training.pairs[row] for row in own], base[own], graph, final[own])
        self._record_held_back(training.also_predict)
        return HeldOut(held.indices, _replaced(held.predictions, final[held.indices]))

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        predictions = self.base.predict(pairs, progress)
        if self.fitted.blend is None:
            return predictions
        found = prescription_pairs(pairs, self.fitted.lexicon)
        rows = np.fromiter(found, np.int64)
        base = predictions.scores[rows].astype(np.float64)
        final = np.full(len(pairs), np.nan)
        final[rows] = self.fitted.rescore(list(found.values()), base)[1]
        return _replaced(predictions, final)

    def _save(self, folder: Path) -> None:
        self.fitted.save(folder)

    def _load(self, folder: Path) -> None:
        self.fitted = FittedGraph.load(folder)
        self.lexicon = self.fitted.lexicon

    def _learn(
        self,
        training: Training,
        found: dict[int, PrescriptionPair],
        rows: Indices,
        base: Numbers,
        progress: Progress,
    ) -> FittedGraph:
        texts = [training.pairs[row] for row in rows]
        rated = [
            RatedPrescriptions(pair_hash(pair), found[row], float(training.scores[row]))
            for row, pair in zip(rows, texts, strict=True)
        ]
        graph, seed = PrescriptionGraph(rated, self.settings.rules), self.settings.seed
        learnt = None
        if len(rows) >= FEWEST_COVERED_PAIRS:
            origins = [training.grouped_as[row] for row in rows]
            folds = assign_folds(origins, min(FOLDS, len(set(group_pairs(origins).groups))), seed)
            learnt = learn(
                graph.rated_pairs,
                base[rows],
                folds,
                graph.rules,
                self.lexicon.classes,
                seed,
                progress,
            )
        if learnt is None:
            return FittedGraph(graph, None, self.lexicon, {})
        classes = self.lexicon.classes if learnt.priors else None
        graph = replace(graph, lambdas=learnt.lambdas, classes=classes)
        return FittedGraph(graph, learnt.blend, self.lexicon, {})

    def _record_held_back(self, pairs: Sequence[TextPair]) -> None:
        found = prescription_pairs(pairs, self.lexicon)
        texts = [pairs[row] for row in found]
        base = self.base.predict(texts).scores.astype(np.float64)
        self._record(texts, base, *self.fitted.rescore(list(found.values()), base))

    def _record(
        self, pairs: Sequence[TextPair], base: Numbers, graph: Numbers, final: Numbers
    ) -> None:
        for pair, *scores in zip(pairs, base, graph, final, strict=True):
            if not np.isnan(scores[-1]):
                self.fitted.covered.setdefault(pair_hash(pair), CoveredScores(*map(float, scores)))

    def _describe(self, medication_pairs: int, without_base_score: int) -> None:
        graph, blend = self.fitted.prescriptions, self.fitted.blend
        self.facts["medication_pairs"] = medication_pairs
        if without_base_score:
            self.notes.append(
                f"The base run has no held-out score for {without_base_score:,} of the medication "
                "pairs, so the SVR could not learn from them. A base with folds does better."
            )
        if blend is None:
            self.notes.append(
                f"Too few medication pairs for the graph: there are {medication_pairs:,}, and it "
                f"needs {FEWEST_COVERED_PAIRS} whose drugs are linked through other pairs. "
                "This run keeps the base scores."
            )
            return
        self.facts["graph"] = {
            "lambda": list(graph.lambdas.weights),
            "lambda_0": graph.lambdas.bias,
            "c": blend.c,
            "epsilon": blend.epsilon,
            "priors": graph.classes is not None,
        }


def _replaced(predictions: Predictions, final: Numbers) -> Predictions:
    """Takes each final score that is not NaN. An interval moves with its score."""
    covered = ~np.isnan(final)
    new = Predictions.from_scores(np.where(covered, final, predictions.scores))
    low, high = (
        None if bound is None else np.clip(bound + (new.scores - predictions.scores), 0, TOP_SCORE)
        for bound in (predictions.low, predictions.high)
    )
    classes = np.where(covered, new.classes, predictions.classes)
    return Predictions(new.scores, classes, low, high, predictions.spread)
