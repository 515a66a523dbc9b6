"""Fitting, loading and using a model from a notebook. Libraries load when they are first needed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinsts_core.errors import InputError

if TYPE_CHECKING:
    from clinsts_core.models.base import Floats, Indices, Model

Pairs = Iterable[Sequence[str]]


class Scorer:
    """A trained model. Its scores lie in 0-5 and ignore the order of the two sentences."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def settings(self) -> dict[str, Any]:
        return self._model.settings.model_dump()

    def predict(self, pairs: Pairs) -> Floats:
        """A continuous score for each pair."""
        return self._model.predict(_listed(pairs)).scores

    def predict_classes(self, pairs: Pairs) -> Indices:
        """A whole score for each pair: the class that `evaluate` uses."""
        return self._model.predict(_listed(pairs)).classes

    def evaluate(self, pairs: Pairs, scores: Iterable[float]) -> dict[str, Any]:
        """The figures of `clinsts evaluate --json`, on pairs that you have held out yourself."""
        from clinsts_core.metrics import Scored, measure

        listed = _listed(pairs)
        predictions = self._model.predict(listed)
        truth = _scores_for(listed, scores)
        return measure(listed, Scored(truth, predictions.scores, predictions.classes)).to_json()

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes a new folder that `load` reads."""
        path = Path(folder)
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise InputError(f"{path} already exists.", "Name a new or empty folder.")
        self._model.save(path)

    def __repr__(self) -> str:
        return f"<Scorer: {self._model.settings.kind}>"


def fit(
    pairs: Pairs,
    scores: Iterable[float],
    kind: str | None = None,
    *,
    preset: str | None = None,
    **settings: Any,
) -> Scorer:
    """Trains a model (lexical by default) on pairs of sentences and their scores from 0 to 5."""
    from clinsts_core.models.registry import build_model
    from clinsts_core.models.settings import make_settings

    given = {k: str(v) if isinstance(v, PathLike) else v for k, v in settings.items()}
    model = build_model(make_settings({**given, "kind": kind}, preset))
    model.fit(_listed(pairs), list(scores))
    return Scorer(model)


def load(folder: str | PathLike[str]) -> Scorer:
    """Loads an exported run, or what `Scorer.save` wrote. It needs no workspace."""
    from clinsts_core.models.registry import load_model

    path = Path(folder)
    return Scorer(load_model(path / "model" if (path / "run.json").is_file() else path))


def load_run(name: str, workspace: str | PathLike[str] | None = None) -> Scorer:
    """Loads a run from this workspace, else from the one that the `clinsts` command uses."""
    from contextlib import closing

    from clinsts_core.workflows.context import open_context
    from clinsts_core.workflows.runs.scoring import load_run_model

    context = open_context(None if workspace is None else Path(workspace))
    with closing(context.workspace):
        return Scorer(load_run_model(context, name))


def _listed(pairs: Any) -> list[Any]:
    # Iterating over a data frame would give its column names.
    rows = pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs
    return [pair if isinstance(pair, str) else tuple(pair) for pair in rows]


def _scores_for(pairs: Sequence[object], scores: Iterable[float]) -> list[float]:
    listed = list(scores)
    if len(listed) != len(pairs) or not all(0 <= score <= 5 for score in listed):
        raise InputError(
            "The scores do not fit the pairs.", "Give each pair one score from 0 to 5."
        )
    return listed
