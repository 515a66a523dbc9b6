"""The study report: one HTML file with no script, no link and no sentence in it."""

from __future__ import annotations

from datetime import date
from html import escape

from clinsts_core.analysis.study import StudyAgreement
from clinsts_core.analysis.tables import Table
from clinsts_core.analysis.team_agreement import TeamAgreement
from clinsts_core.estimate import Estimate
from clinsts_core.palette import ACCENT

_SOURCES = {
    "ratings": "the mean rating",
    "imported": "imported",
    "adjudicated": "set by adjudication",
}
_STYLE = f"""
body {{ font: 15px/1.55 system-ui, sans-serif; color: #1c2b33; max-width: 56rem;
  margin: 2.5rem auto; padding: 0 1.5rem }}
h1 {{ margin-bottom: 0; overflow-wrap: anywhere }}
h2 {{ margin-top: 2rem; font-size: 1.15rem; break-after: avoid }}
table {{ border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }}
th, td {{ text-align: left; padding: .35rem .6rem; border-bottom: 1px solid #dde4e8 }}
meter {{ width: 100%; height: 1.2rem; accent-color: {ACCENT} }}
meter::-webkit-meter-optimum-value {{ background: {ACCENT} }}
.note {{ background: #fff6e0; padding: .6rem .9rem; border-radius: .4rem }}
"""


def study_report(strict: StudyAgreement, relaxed: StudyAgreement | None, today: date) -> str:
    tables = [*strict.tables(), _confusion_table(strict.team)]
    if relaxed is not None:
        merged = relaxed.team_table()
        tables.append(Table("On the relaxed scale (0, 1-2, 3-4, 5)", merged.columns, merged.rows))
    body = [
        f"<h1>Rating study: {escape(strict.dataset)}</h1><p>{today.isoformat()}</p>",
        *(f'<p class="note">{escape(note)}</p>' for note in strict.notes),
        f"<h2>Methods</h2><p>{escape(methods_paragraph(strict))}</p>",
        _section(_pairs_table(strict)),
        _distribution(strict.team),
        *map(_section, tables),
    ]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>Rating study: {escape(strict.dataset)}</title><style>{_STYLE}</style>"
        f"<body>{''.join(body)}</body></html>"
    )


def methods_paragraph(study: StudyAgreement) -> str:
    team, counts = study.team, study.pair_counts
    simulated = sum(rater.name in study.simulated_raters for rater in team.raters)
    sentences = [
        f"We collected {_counted(counts.total(), 'sentence pair')} and excluded "
        f"{counts['excluded']:,}.",
        f"Of the rest, {team.rated_pairs:,} were rated for similarity on a {study.scale} scale by "
        f"{_counted(len(team.raters), 'rater')}{f' ({simulated} simulated)' if simulated else ''}, "
        f"who gave {_counted(sum(team.score_counts), 'rating')}.",
    ]
    if study.guideline_changes:
        revisions = _counted(len(study.guideline_changes), "time")
        sentences.append(f"The guideline was revised {revisions} after rating had begun.")
    if team.pooled.n:
        sentences += [
            f"Agreement was measured on the {_counted(team.pooled.n, 'pair')} "
            f"({team.pooled.n / team.rated_pairs:.0%}) that at least two raters rated, leaving out "
            "practice, gold and repeated items and pairs picked for their difficulty.",
            "Between each pair's first and second rating, Cohen's kappa was "
            f"{_in_prose(team.pooled.kappa_quadratic)} with quadratic weights and "
            f"{_in_prose(team.pooled.kappa_linear)} with linear weights; the two agreed exactly on "
            f"{_in_prose(team.pooled.exact, '.0%')} of pairs, and within one point on "
            f"{_in_prose(team.pooled.within_one, '.0%')}.",
            f"Krippendorff's ordinal alpha over all {team.alpha_ratings:,} ratings of those pairs "
            f"was {_in_prose(team.alpha_ordinal)}.",
            "Intervals come from Dirichlet draws over the contingency table for kappa, a bootstrap "
            "over pairs for alpha, and Wilson's method for proportions.",
        ]
    else:
        sentences.append("No pair was rated by two raters, so agreement was not measured.")
    if sources := [
        f"{words} for {_counted(counts[source], 'pair')}"
        for source, words in _SOURCES.items()
        if counts[source]
    ]:
        sentences.append(f"The reference score was {' and '.join(sources)}.")
    if counts["adjudicated"] and team.pooled.n:
        sentences.append("Agreement refers to the ratings before adjudication.")
    return " ".join(sentences)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _in_prose(estimate: Estimate, style: str = ".2f") -> str:
    return (
        estimate.describe(style)
        if estimate.value is None
        else (estimate.describe(style).replace("(", "(95% CI "))
    )


def _section(table: Table) -> str:
    return f"<h2>{escape(table.title)}</h2>{table.html()}"


def _pairs_table(study: StudyAgreement) -> Table:
    counts = {
        "Collected": study.pair_counts.total(),
        "Excluded": study.pair_counts["excluded"],
        "Rated": study.team.rated_pairs,
        "Rated at least twice, in the random sample": study.team.pooled.n,
        "Adjudicated": study.pair_counts["adjudicated"],
        "Still without a score": study.pair_counts["unscored"],
    }
    return Table("Pairs", ("Stage", "Pairs"), [(name, f"{n:,}") for name, n in counts.items()])


def _confusion_table(team: TeamAgreement) -> Table:
    return Table(
        "First rating (rows) against second rating (columns)",
        ("", *team.labels),
        [
            (label, *(f"{count:.0f}" for count in row))
            for label, row in zip(team.labels, team.pooled.table, strict=True)
        ],
    )


def _distribution(team: TeamAgreement) -> str:
    total, most = max(1, sum(team.score_counts)), max(1, *team.score_counts)
    rows = "".join(
        f"<tr><td>{label}</td><td>{count:,}</td><td>{count / total:.0%}</td>"
        f'<td style="width:60%"><meter value="{count}" max="{most}"></meter></td></tr>'
        for label, count in zip(team.labels, team.score_counts, strict=True)
    )
    head = "<tr><th>Score</th><th>Ratings</th><th>Share</th><th></th></tr>"
    return f"<h2>Score distribution</h2><table>{head}{rows}</table>"
