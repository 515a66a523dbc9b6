"""The figures that the two papers report, to set beside ours."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class KadesRow:
    """A row of Table 1 in Kades et al. (2021): Pearson r on the n2c2 2019 data."""

    approach: str
    kind: str
    graph: bool
    out_of_fold: float
    test: float


KADES_TABLE = (
    KadesRow("ClinicalBERT", "cross-encoder", False, 0.850, 0.859),
    KadesRow("Enhanced BERT", "enhanced", False, 0.851, 0.859),
    KadesRow("Voting Regression", "voting", False, 0.860, 0.849),
    KadesRow("Enhanced BERT with M-Heads", "m-heads", False, 0.853, 0.876),
    KadesRow("Enhanced BERT with M-Heads + Med. Graph", "m-heads", True, 0.853, 0.883),
    KadesRow("Voting Regression + Med. Graph", "voting", True, 0.862, 0.862),
)
KADES_FOLDS = 150
KADES_TRAINING_PAIRS = 1642
KADES_TEST_PAIRS = 412
