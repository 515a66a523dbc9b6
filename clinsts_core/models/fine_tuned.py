"""What all fine-tuned encoders share: folds, checkpoints, the fold ensemble and their files."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from clinsts_core.errors import InputError
from clinsts_core.models import loop, storage
from clinsts_core.models.base import Floats, HeldOut, Indices, Model, Predictions, Training
from clinsts_core.models.encoder import Encoder
from clinsts_core.models.fold_tasks import trained_folds
from clinsts_core.models.folds import choose_tenth
from clinsts_core.models.inputs import PairInputs
from clinsts_core.models.network import Head, Network
from clinsts_core.pairs import TextPair, ordered, pair_hash, text_hash
from clinsts_core.progress import SILENT, Progress

_ENCODER_FOLDER = "encoder"
_REMEMBERED_FILE = "ensemble-outputs.safetensors"
# Further folds are built from their 16-bit weights for each use.
_MOST_NETWORKS_KEPT = 5
_PAIRS_AT_ONCE = 8192


class FineTuned(Model):
    """A kind supplies its head, and says how to read the head's outputs."""

    encoder: Encoder
    fold_weights: list[storage.Arrays]
    # What scores with each fold. A faster runtime can put its own here.
    forwards: dict[int, loop.Forward]

    @abstractmethod
    def make_head(self) -> Head: ...

    @abstractmethod
    def read(self, outputs: Floats) -> Predictions:
        """Predictions from the head's outputs, indexed by fold, pair and output."""

    def network(self, fold: int) -> Network:
        with torch.random.fork_rng(devices=[]):
            network = Network(self.encoder, self.make_head(), self.settings)
        network.set_weights(self.fold_weights[fold])
        return network

    def inputs(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> PairInputs:
        return PairInputs(self.encoder, pairs, self.settings.max_tokens)

    def outputs(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> Floats:
        """Every fold's outputs for at least one pair, each in its fixed order."""
        known = [self._remembered.get(pair_hash(pair)) for pair in pairs]
        new = [pair for pair, outputs in zip(pairs, known, strict=True) if outputs is None]
        computed: list[Floats] = []
        for start in range(0, len(new), _PAIRS_AT_ONCE):
            chunk = new[start : start + _PAIRS_AT_ONCE]
            step = progress.part(start / len(new), (start + len(chunk)) / len(new))
            computed.extend(self._run_folds(chunk, step).swapaxes(0, 1))
        fresh = iter(computed)
        rows = [next(fresh) if outputs is None else outputs for outputs in known]
        return np.stack(np.broadcast_arrays(*rows), axis=1)

    def cut(self, pairs: Sequence[TextPair]) -> NDArray[np.bool_]:
        self._require_fitted()
        return PairInputs(self.encoder, pairs, self.settings.max_tokens).cut

    def pair_states(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> Floats:
        self._require_fitted()
        if len(pairs) == 0:
            return np.empty((0, self.encoder.width), dtype=np.float32)
        inputs = self.inputs([ordered(pair) for pair in pairs], progress.part(0, 0.1))
        return loop.infer(self._forward(0), inputs, progress=progress.part(0.1, 1))[1]

    def _training_inputs(self, training: Training, progress: Progress) -> PairInputs:
        return self.inputs(training.pairs, progress)

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        settings = self.settings
        if settings.folds == 1:
            held_rows = [np.flatnonzero(choose_tenth(training.grouped_as, settings.seed))]
        else:
            folds = self._folds(training)
            held_rows = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
        if training.spread is not None:
            training.spread.check()
        progress.report(0, "Loading the encoder")
        self.encoder, facts = Encoder.open(settings.encoder or "", settings.layers)
        self.fold_weights, self.forwards = [], {}
        inputs = self._training_inputs(training, progress.part(0, 0.04))
        self.facts |= {**facts, "share_cut": float(inputs.cut.mean())}
        dropping = not settings.keep_fold_weights and len(held_rows) > 1
        extra = list(training.also_predict) if dropping else []
        extra_inputs = self.inputs(extra) if extra else None

        results = self._fold_results(
            training, inputs, extra_inputs, held_rows, progress.part(0.04, 1)
        )
        self.fold_weights = [found for r in results if (found := storage.under("weights", r))]

        self._remembered: dict[str, Floats] = {}
        if extra:
            by_pair = np.stack([result["extra"] for result in results], axis=1)
            self._remembered = dict(zip(map(pair_hash, extra), by_pair, strict=True))
        if dropping:
            self.notes.append(
                "Fold weights were dropped: the stored test predictions are the mean of all "
                "folds, and other pairs are scored by the first fold alone."
            )
        if settings.patience is not None:
            self.facts["epochs_kept"] = [int(result["epoch"][0]) for result in results]
        indices = np.concatenate(held_rows)
        self.held_outputs = np.concatenate([result["held"] for result in results])[
            indices.argsort()
        ]
        return HeldOut(np.sort(indices), self.read(self.held_outputs[None]))

    def _fold_results(
        self,
        training: Training,
        inputs: PairInputs,
        extra_inputs: PairInputs | None,
        held_rows: list[Indices],
        progress: Progress,
    ) -> list[storage.Arrays]:
        checkpoints = [self._checkpoint(training, fold) for fold in range(len(held_rows))]
        results = {n: found for n, file in enumerate(checkpoints) if (found := _finished(file))}
        portable = replace(training, checkpoints=None, spread=None)
        waiting = {
            fold: partial(
                type(self)._train_fold,
                training=portable,
                inputs=inputs,
                extra_inputs=extra_inputs,
                fold=fold,
                held=held,
            )
            for fold, held in enumerate(held_rows)
            if fold not in results
        }
        progress = progress.part(len(results) / len(held_rows), 1)
        with closing(trained_folds(self, waiting, training, progress)) as trained:
            for fold, result in trained:
                if (checkpoint := checkpoints[fold]) is not None:
                    storage.save_arrays(result, checkpoint)
                results[fold] = result
        return [results[fold] for fold in range(len(held_rows))]

    def _train_fold(
        self,
        training: Training,
        inputs: PairInputs,
        extra_inputs: PairInputs | None,
        fold: int,
        held: Indices,
        progress: Progress,
    ) -> storage.Arrays:
        settings = self.settings
        # A fold's randomness owes nothing to earlier folds, so a resumed run is the same run.
        random = np.random.default_rng([settings.seed, fold])
        rows = np.setdiff1d(np.arange(len(training.pairs)), held)
        stopping = np.zeros(len(rows), dtype=np.bool_)
        if settings.patience is not None:
            stopping = choose_tenth([training.grouped_as[row] for row in rows], settings.seed)
        title = "Training" if settings.folds == 1 else f"Fold {fold + 1} of {settings.folds}"
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            torch.manual_seed(int(random.integers(2**31)))
            network = Network(self.encoder, self.make_head(), settings)
            epoch = loop.train(
                network,
                inputs,
                training.scores,
                rows[~stopping],
                rows[stopping],
                settings,
                random,
                progress.part(0, 0.9),
                title,
            )
        result: storage.Arrays = {
            "held": loop.infer(network, inputs, held, progress.part(0.9, 0.97))[0],
            "epoch": np.array([epoch]),
        }
        if extra_inputs is not None:
            result["extra"] = loop.infer(network, extra_inputs, None, progress.part(0.97, 1))[0]
        if settings.keep_fold_weights or fold == 0:
            result |= storage.prefixed("weights", network.trained_weights())
        return result

    def _checkpoint(self, training: Training, fold: int) -> Path | None:
        """Named after all that the fold depends on, so that a stale one is never used."""
        if training.checkpoints is None:
            return None
        origin = [self.settings.model_dump_json(), self.facts["revision"], training.fingerprint]
        origin.append(training.scores.tobytes().hex())
        if training.grouped_as != training.pairs:
            origin.extend(map(pair_hash, training.grouped_as))
        if not self.settings.keep_fold_weights:
            origin.extend(map(pair_hash, training.also_predict))
        return training.checkpoints / f"{text_hash(' '.join(origin))}-fold-{fold}.safetensors"

    def _forward(self, fold: int) -> loop.Forward:
        forward = self.forwards.get(fold) or self.network(fold)
        if fold < _MOST_NETWORKS_KEPT:
            self.forwards[fold] = forward
        return forward

    def _run_folds(self, pairs: Sequence[TextPair], progress: Progress) -> Floats:
        inputs, count = self.inputs(pairs, progress.part(0, 0.1)), len(self.fold_weights)
        steps = [progress.part(0.1, 1).part(n / count, (n + 1) / count) for n in range(count)]
        return np.stack(
            [loop.infer(self._forward(n), inputs, None, step)[0] for n, step in enumerate(steps)]
        )

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        return self.read(self.outputs(pairs, progress))

    @property
    def _saves_whole_encoder(self) -> bool:
        return False

    def _save(self, folder: Path) -> None:
        self.encoder.save(folder / _ENCODER_FOLDER, whole=self._saves_whole_encoder)
        for fold, weights in enumerate(self.fold_weights):
            storage.save_arrays(weights, folder / f"fold-{fold}.safetensors")
        storage.save_arrays(self._remembered, folder / _REMEMBERED_FILE)

    def _load(self, folder: Path) -> None:
        self.encoder = Encoder.load(folder / _ENCODER_FOLDER, whole=self._saves_whole_encoder)
        kept = (self.settings.folds or 1) if self.settings.keep_fold_weights else 1
        self.fold_weights = [
            storage.load_arrays(folder / f"fold-{fold}.safetensors") for fold in range(kept)
        ]
        self.forwards = {}
        self._remembered = storage.load_arrays(folder / _REMEMBERED_FILE)


def _finished(checkpoint: Path | None) -> storage.Arrays | None:
    """A missing or damaged checkpoint only means that its fold is trained again."""
    if checkpoint is None:
        return None
    try:
        with storage.reading(checkpoint):
            return storage.load_arrays(checkpoint)
    except InputError:
        return None
