"""A dataset's rating study as a whole, and its tables."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from clinsts_core.analysis.tables import Table
from clinsts_core.analysis.team_agreement import TeamAgreement, TwoWay
from clinsts_core.estimate import Estimate
from clinsts_core.pairs import Scale

TWO_WAY_COLUMNS = ("Pairs", "Quadratic kappa", "Linear kappa", "Exact", "Within one")


@dataclass(frozen=True)
class StudyAgreement:
    dataset: str
    scale: Scale
    is_demo: bool
    team: TeamAgreement
    # The keys are "excluded", "unscored" and the sources of reference scores.
    pair_counts: Counter[str]
    guideline_changes: dict[int, datetime]
    simulated_raters: set[str]
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        team = self.team
        return {
            "scale": str(self.scale),
            "pairs": [
                {"raters": list(raters), **figures.to_json()}
                for raters, figures in team.by_raters.items()
            ],
            "alpha_ordinal": team.alpha_ordinal.to_json(),
            "alpha_interval": team.alpha_interval.to_json(),
            "pooled": team.pooled.to_json(),
            "picked": team.picked.to_json(),
            "raters": [
                {
                    "name": rater.name,
                    "simulated": rater.name in self.simulated_raters,
                    "ratings": rater.ratings,
                    "bias": rater.bias.to_json(),
                    "median_seconds": rater.median_seconds,
                    "repeats": rater.with_themselves.to_json(),
                }
                for rater in team.raters
            ],
            "warnings": self.notes,
        }

    def team_table(self) -> Table:
        team, pairs = self.team, f"{self.team.pooled.n:,}"
        alpha_basis = f"{pairs} ({team.alpha_ratings:,} ratings)"
        return Table(
            "The whole team",
            ("Measure", "Pairs", "Estimate (95% CI)"),
            [
                ("Pooled kappa, quadratic", pairs, team.pooled.kappa_quadratic.describe()),
                ("Pooled kappa, linear", pairs, team.pooled.kappa_linear.describe()),
                ("Krippendorff's alpha, ordinal", alpha_basis, team.alpha_ordinal.describe()),
                ("Krippendorff's alpha, interval", alpha_basis, team.alpha_interval.describe()),
                ("Exact agreement", pairs, team.pooled.exact.describe(".0%")),
                ("Agreement within one", pairs, team.pooled.within_one.describe(".0%")),
            ],
        )

    def rater_pairs_table(self) -> Table:
        return Table(
            "Each two raters",
            ("Rater", "Other rater", *TWO_WAY_COLUMNS),
            [(*raters, *_cells(figures)) for raters, figures in self.team.by_raters.items()],
        )

    def raters_table(self) -> Table:
        return Table(
            "Each rater",
            ("Rater", "Ratings", "Shared", "Bias", "Median seconds", "Repeats", "Own kappa"),
            [
                (
                    rater.name + (" (simulated)" if rater.name in self.simulated_raters else ""),
                    f"{rater.ratings:,}",
                    f"{rater.shared:,}",
                    _if_any(rater.shared, rater.bias, "+z.2f"),
                    "–" if rater.median_seconds is None else f"{rater.median_seconds:.1f}",
                    f"{rater.with_themselves.n:,}",
                    _if_any(rater.with_themselves.n, rater.with_themselves.kappa_quadratic, ".2f"),
                )
                for rater in self.team.raters
            ],
        )

    def subsets_table(self) -> Table:
        versions = self.team.by_guideline if self.guideline_changes else {}
        rows = [
            (f"Both rated under guideline version {version}", *_cells(figures))
            for version, figures in versions.items()
        ]
        if self.team.picked.n:
            rows.append(("Picked pairs, outside the random sample", *_cells(self.team.picked)))
        return Table("Reported apart", ("Subset", *TWO_WAY_COLUMNS), rows)

    def tables(self) -> list[Table]:
        """Those that have rows."""
        every = (self.team_table, self.rater_pairs_table, self.raters_table, self.subsets_table)
        return [table for make in every if (table := make()).rows]


def _cells(figures: TwoWay) -> tuple[str, ...]:
    return (
        f"{figures.n:,}",
        figures.kappa_quadratic.describe(".2f"),
        figures.kappa_linear.describe(".2f"),
        figures.exact.describe(".0%"),
        figures.within_one.describe(".0%"),
    )


def _if_any(count: int, estimate: Estimate, style: str) -> str:
    return estimate.describe(style) if count else "–"
