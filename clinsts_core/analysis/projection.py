"""Places pairs on a plane, for display only."""

from __future__ import annotations

from typing import Any, Literal, cast

import numpy as np

from clinsts_core.analysis.embedding import Vectors, principal_components, sample_rows

Projection = Literal["umap", "tsne", "pca"]
PROJECTION_TITLES: dict[Projection, str] = {"umap": "UMAP", "tsne": "t-SNE", "pca": "PCA"}

# UMAP and t-SNE fail on a handful of points.
FEWEST_POINTS = 20
# Beyond this many, the rest are placed beside their neighbours, so a map takes minutes at most.
MOST_FITTED = 15_000
_PLACING_NEIGHBOURS = 3


def project(vectors: Vectors, method: Projection, seed: int = 0) -> tuple[Vectors, Projection]:
    """The coordinates, and the method that gave them: PCA where there are too few points."""
    distinct, row_of_pair = np.unique(vectors, axis=0, return_inverse=True)
    if method == "pca" or len(distinct) < FEWEST_POINTS or distinct.shape[1] < 2:
        return principal_components(distinct, 2)[row_of_pair], "pca"
    fitted = sample_rows(len(distinct), MOST_FITTED, seed)
    places = (_umap if method == "umap" else _tsne)(distinct[fitted], seed)
    if len(fitted) < len(distinct):
        from sklearn.neighbors import KNeighborsRegressor

        # Steep weights keep a point with its nearest neighbour, out of the gaps between islands.
        placer = KNeighborsRegressor(_PLACING_NEIGHBOURS, weights=lambda far: (far + 1e-3) ** -8)
        places = placer.fit(distinct[fitted], places).predict(distinct).astype(np.float32)
    return places[row_of_pair], method


def _umap(vectors: Vectors, seed: int) -> Vectors:
    import umap

    # A spectral start is not reproducible when the neighbour graph falls into pieces.
    reducer = cast("Any", umap).UMAP(
        min_dist=0.25, init="pca", random_state=seed, n_jobs=1, compatibility_layout=True
    )
    return np.asarray(reducer.fit_transform(vectors), dtype=np.float32)


def _tsne(vectors: Vectors, seed: int) -> Vectors:
    from sklearn.manifold import TSNE

    reducer = TSNE(perplexity=min(30.0, (len(vectors) - 1) / 3), random_state=seed)
    return np.asarray(reducer.fit_transform(vectors), dtype=np.float32)
