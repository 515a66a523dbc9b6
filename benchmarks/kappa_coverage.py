"""How often kappa's 95% interval holds the true value, in simulated studies.

Two raters see a pair's true score through Gaussian noise, and 3% of their key presses land on a
random score. Run: python -m benchmarks.kappa_coverage
"""

from __future__ import annotations

import numpy as np
from scipy.stats import norm
from sklearn.metrics import cohen_kappa_score

from clinsts_core.agreement import DRAWS, Numbers, Weighting, kappa

POINTS = range(6)
SHARE_OF_EACH_SCORE = np.array([0.25, 0.15, 0.05, 0.2, 0.2, 0.15])
SLIPS = 0.03
WEIGHTINGS: tuple[Weighting, ...] = ("linear", "quadratic")


def population(noise: float) -> Numbers:
    """The chance of each first and second rating."""
    edges = np.array([-np.inf, 0.5, 1.5, 2.5, 3.5, 4.5, np.inf])
    intended = np.diff(norm.cdf(edges, loc=np.array(POINTS)[:, None], scale=noise))
    pressed = (1 - SLIPS) * intended + SLIPS / len(POINTS)
    chances: Numbers = pressed.T @ (SHARE_OF_EACH_SCORE[:, None] * pressed)
    return chances


def true_kappa(chances: Numbers, weighting: Weighting) -> float:
    first, second = np.indices(chances.shape).reshape(2, -1)
    return float(cohen_kappa_score(first, second, weights=weighting, sample_weight=chances.ravel()))


def coverage(pairs: int, noise: float, studies: int, draws: int = DRAWS) -> dict[str, float]:
    chances = population(noise)
    tables = np.random.default_rng(pairs).multinomial(pairs, chances.ravel(), studies)
    shares: dict[str, float] = {}
    for weighting in WEIGHTINGS:
        truth = true_kappa(chances, weighting)
        estimates = (
            kappa(table.reshape(chances.shape).astype(float), POINTS, weighting, draws)
            for table in tables
        )
        shares[weighting] = (
            sum(
                e.low is not None and e.high is not None and e.low <= truth <= e.high
                for e in estimates
            )
            / studies
        )
    return shares


def main() -> None:
    print("| true linear, quadratic kappa | 30 pairs | 100 pairs | 400 pairs |\n|---|---|---|---|")
    for noise in (0.35, 0.6, 1.2):
        truths = ", ".join(f"{true_kappa(population(noise), name):.2f}" for name in WEIGHTINGS)
        cells = (
            ", ".join(f"{share:.1%}" for share in coverage(pairs, noise, studies=1000).values())
            for pairs in (30, 100, 400)
        )
        print(f"| {truths} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
