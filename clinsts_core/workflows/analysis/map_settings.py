"""What a map is made from, and how."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from clinsts_core.analysis.clusters import CLUSTERING_TITLES, Clustering
from clinsts_core.analysis.projection import PROJECTION_TITLES, Projection
from clinsts_core.errors import InputError
from clinsts_core.workflows.runs.catalog import RunSummary

Embedding = Literal["encoder", "run", "lexical"]
EMBEDDING_TITLES: dict[Embedding, str] = {
    "encoder": "sentence encoder",
    "run": "the run's own states",
    "lexical": "shared words",
}
MOST_CLUSTERS = 100
_LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True)
class MapSettings:
    """With no embedding named, it is the sentence encoder if that needs no download."""

    embedding: Embedding | None = None
    encoder: str | None = None
    projection: Projection = "umap"
    clustering: Clustering = "kmeans"
    k: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        choices = (
            ("embedding", self.embedding or "lexical", list(EMBEDDING_TITLES)),
            ("projection", self.projection, list(PROJECTION_TITLES)),
            ("clustering", self.clustering, list(CLUSTERING_TITLES)),
        )
        for what, given, known in choices:
            if given not in known:
                raise InputError(f"There is no {what} '{given}'.", f"Use {' or '.join(known)}.")
        if not 1 <= self.k <= MOST_CLUSTERS:
            raise InputError(f"k is {self.k}.", f"Ask for 1 to {MOST_CLUSTERS} clusters.")
        if not 0 <= self.seed <= _LARGEST_SEED:
            raise InputError(f"The seed is {self.seed}.", f"Use one from 0 to {_LARGEST_SEED}.")
        if self.encoder and self.embedding not in (None, "encoder"):
            raise InputError(
                f"The embedding '{self.embedding}' takes no encoder.", "Give one or the other."
            )

    def resolved(self, run: RunSummary) -> MapSettings:
        """With the defaults filled in, so that equal settings mean equal maps."""
        from clinsts_core.models.hub import find_encoder

        if self.embedding == "run" and not has_own_states(run):
            raise InputError(
                f"The run '{run.name}' has no fine-tuned encoder, so it has no states to map.",
                "Use the embedding 'encoder' or 'lexical'.",
            )
        encoder = self.encoder or default_encoder_of(run)
        at_hand = self.embedding is None and (self.encoder or find_encoder(encoder))
        embedding = self.embedding or ("encoder" if at_hand else "lexical")
        return replace(
            self,
            embedding=embedding,
            encoder=encoder if embedding == "encoder" else None,
            k=self.k if self.clustering == "kmeans" else MapSettings.k,
        )

    @property
    def space(self) -> tuple[object, ...]:
        """Maps with the same space have the same vectors."""
        return (self.embedding, self.encoder, self.seed)


def default_encoder_of(run: RunSummary) -> str:
    from clinsts_core.models.defaults import default_encoder

    return default_encoder("en" if run.card.language == "en" else "mixed")


def has_own_states(run: RunSummary) -> bool:
    return run.kind not in ("lexical", "bi-encoder")
