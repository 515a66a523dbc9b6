"""The sections of the Agreement page."""

from __future__ import annotations

import streamlit as st

from clinsts_core.agreement import Weighting, more_pairs_needed
from clinsts_core.analysis.figures import agreement as figures
from clinsts_core.analysis.study import StudyAgreement
from clinsts_core.analysis.study_report import methods_paragraph
from clinsts_core.analysis.tables import Table
from clinsts_core.ui.charts import show_chart
from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.layout import page_link
from clinsts_core.ui.messages import notice
from clinsts_core.ui.pickers import pick_page
from clinsts_core.ui.text import plain, text_table
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows import agreement as workflows
from clinsts_core.workflows.context import Context

PAIRS_A_PAGE = 20


def headline(study: StudyAgreement, weighting: Weighting) -> None:
    team, pooled = study.team, study.team.pooled
    other: Weighting = "linear" if weighting == "quadratic" else "quadratic"
    pairs = f"{pooled.n:,} pairs"
    explained = "Each pair's first rating against its second. 1 is perfect agreement, 0 is chance."
    tiles(
        [
            Tile(f"Team kappa, {weighting}", pooled.kappa(weighting), pairs, explained),
            Tile(f"Team kappa, {other}", pooled.kappa(other), pairs, explained),
            Tile(
                "Krippendorff's alpha",
                team.alpha_ordinal,
                f"ordinal, {team.alpha_ratings:,} ratings",
                "Uses every rating of a pair, not only the first two.",
            ),
            Tile("Same score", pooled.exact, pairs, style=".0%"),
            Tile("Within one point", pooled.within_one, pairs, style=".0%"),
        ]
    )


def over_time(context: Context, study: StudyAgreement, weighting: Weighting) -> None:
    chart, controls = st.columns([3, 1], gap="large")
    with controls:
        by_date = st.radio("Plot against", ["Pairs rated", "Date"], horizontal=True) == "Date"
        target = _target_input(context, study.dataset, weighting)
        width = st.number_input("Wanted width of the interval", 0.01, 1.0, 0.1, 0.01)
        _outlook(study, weighting, target, width)
    with chart:
        if study.team.pooled.kappa(weighting).value is None:
            notice("The curve starts once kappa is defined.")
            return
        changes = study.guideline_changes
        show_chart(figures.kappa_over_time(study.team, weighting, changes, target, by_date))
        st.caption("Kappa over all pairs rated twice up to that point, with its 95% band.")


def _target_input(context: Context, dataset: str, weighting: Weighting) -> float | None:
    target = workflows.kappa_target(context, dataset, weighting)
    key = f"agreement.target.{dataset}.{weighting}.{target}"
    st.number_input(
        f"Target for {weighting} kappa",
        min_value=0.0,
        max_value=1.0,
        value=target,
        step=0.05,
        placeholder="None set",
        key=key,
        on_change=lambda: workflows.set_kappa_target(
            context, dataset, weighting, st.session_state[key]
        ),
    )
    return target


def _outlook(
    study: StudyAgreement, weighting: Weighting, target: float | None, width: float
) -> None:
    estimate = study.team.pooled.kappa(weighting)
    if estimate.low is None or estimate.high is None:
        return
    more = more_pairs_needed(estimate, study.team.pooled.n, width)
    st.write(
        f"The interval is {estimate.high - estimate.low:.2f} wide. "
        + (f"About **{more:,} more** pairs rated twice would make it {width:.2f}." if more else "")
    )
    if target is None:
        return
    if estimate.low >= target:
        notice("The whole interval is above the target.", "success")
    elif estimate.high < target:
        notice("The whole interval is below the target.", "warning")
    else:
        notice("The target lies inside the interval: too early to tell.")


def disagreements(context: Context, study: StudyAgreement) -> None:
    team = study.team
    matrix, listing = st.columns([2, 3], gap="large")
    with matrix:
        event = show_chart(
            figures.confusion_matrix(team),
            key=f"agreement.matrix.{study.dataset}.{len(team.labels)}",
            on_select="rerun",
            selection_mode="points",
        )
        page_link("studies", "Settle disagreements", dataset=study.dataset, tab="Adjudication")
    widest_first = sorted(
        team.cell_pairs, key=lambda cell: (-abs(team.points[cell[0]] - team.points[cell[1]]), cell)
    )
    clicked = [(point["y"], point["x"]) for point in event.selection.points]
    with listing:
        # The list is the way in for those who use a keyboard.
        row, column = st.selectbox(
            "Pairs rated",
            widest_first,
            index=next((widest_first.index(cell) for cell in clicked if cell in widest_first), 0),
            format_func=lambda cell: f"{team.labels[cell[0]]} first, then {team.labels[cell[1]]}",
        )
        doubles = team.cell_pairs[row, column]
        start = pick_page(len(doubles), f"agreement.cell.{row}.{column}", PAIRS_A_PAGE)
        shown = doubles[start : start + PAIRS_A_PAGE]
        pairs = workflows.rated_pairs(context, [first.pair_id for first, _ in shown])
        text_table(
            [
                {
                    "Sentence 1": pair.sentence1,
                    "Sentence 2": pair.sentence2,
                    "Raters": f"{first.rater}, then {second.rater}",
                }
                for first, second in shown
                if (pair := pairs.get(first.pair_id))
            ]
        )


def raters(study: StudyAgreement, weighting: Weighting) -> None:
    if len(study.team.by_raters) > 1:
        show_chart(figures.rater_heat_map(study.team, weighting))
    show_table(study.rater_pairs_table())
    show_table(study.raters_table())
    st.caption(
        "Bias is a rater's score minus the others' on shared pairs: above 0, they rate higher. "
        "Own kappa (quadratic) compares their unannounced repeats with their first answers. "
        "Brackets hold 95% intervals."
    )


def report(context: Context, study: StudyAgreement) -> None:
    st.subheader("Methods paragraph", anchor=False)
    paragraph = methods_paragraph(workflows.measure_agreement(context, study.dataset))
    st.container(key="methods").code(paragraph, language=None, wrap_lines=True)
    download_button(
        "Download the study report",
        f"{study.dataset} study report.html",
        lambda file: workflows.write_study_report(context, study.dataset, file),
        kind="primary",
    )
    st.caption("One file that opens in any browser. It holds raters' names, and no sentences.")
    show_table(study.team_table())


def show_table(table: Table) -> None:
    if table.rows:
        st.subheader(plain(table.title), anchor=False)
        text_table(table.records())
