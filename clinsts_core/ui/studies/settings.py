"""Making a study, and changing its raters, overlap, checks and order."""

from __future__ import annotations

from dataclasses import replace

import streamlit as st

from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.jobs import job_panel
from clinsts_core.ui.layout import page_link
from clinsts_core.ui.messages import notice, then_refresh
from clinsts_core.ui.pickers import remember_choice
from clinsts_core.ui.text import plain
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.jobs import list_jobs
from clinsts_core.workflows.mining.identifiers import count_flagged
from clinsts_core.workflows.rating import order, studies
from clinsts_core.workflows.rating.studies import StudyPlan, StudyView
from clinsts_core.workflows.runs.catalog import list_runs

_ORDERS = {
    "random": ("Random", "The rated pairs are a fair sample of the dataset."),
    "spread": ("Spread over similarity", "Alike and unlike pairs come equally often."),
    "active": ("Active learning", "First the pairs on which a run's members disagree most."),
}


def new_study_form(context: Context, dataset: DatasetSummary) -> None:
    key = f"study.new.{dataset.id}"
    if flagged := count_flagged(context, dataset.name):
        notice(f"{flagged:,} of these pairs may hold an identifier.", "warning")
        label = "Review them before raters see them"
        page_link("datasets", label, dataset=dataset.name, section="Identifiers")
    with st.form(key, border=False, enter_to_submit=False):
        name = st.text_input("Name, which raters see", dataset.name, key=f"{key}.name")
        raters = _pick_raters(context, (), key)
        plan = _overlap_fields(studies.DEFAULT_PLAN, key)
        unscored_only = bool(dataset.scored) and st.checkbox(
            f"Leave out the {dataset.scored:,} pairs that already have a score",
            dataset.scored + dataset.excluded < dataset.pairs,
            key=f"{key}.unscored",
        )
        if st.form_submit_button("Create the study", type="primary"):
            with then_refresh("The study is open."):
                made = studies.create_study(
                    context, name, dataset.name, raters, plan, unscored_only
                )
                remember_choice("study", made.name)


def settings_tab(context: Context, study: StudyView) -> None:
    key = f"study.{study.name}"
    with st.form(key, enter_to_submit=False):
        raters = _pick_raters(context, study.raters, key)
        plan = _overlap_fields(study.plan, key)
        if not study.is_round:
            plan = _check_fields(plan, key)
        if st.form_submit_button("Save", type="primary"):
            with then_refresh("The settings are saved."):
                studies.set_raters(context, study.name, raters)
                studies.change_plan(context, study.name, plan)
    if not study.is_round:
        with st.container(border=True):
            _order_panel(context, study, key)
    with st.container(horizontal=True):
        if st.button("Close the study" if study.is_open else "Open the study again"):
            with then_refresh("The study is closed." if study.is_open else "The study is open."):
                studies.set_open(context, study.name, not study.is_open)
        confirm_button(
            "Delete the study",
            f"Delete '{study.name}'? Only a study without ratings can be deleted. Its pairs stay.",
            lambda: studies.delete_study(context, study.name),
            key=f"{key}.delete",
            done="The study is deleted.",
        )


def _pick_raters(context: Context, present: tuple[str, ...], key: str) -> list[str]:
    return st.multiselect(
        "Raters",
        sorted({*studies.known_raters(context), *present}),
        present,
        accept_new_options=True,
        placeholder="Choose people, or type a new name",
        help="Raters can join or leave at any time. Whoever leaves keeps their ratings.",
        # A rater who joins meanwhile must not be dropped by a form that never showed them.
        key=f"{key}.raters.{present}",
    )


def _overlap_fields(plan: StudyPlan, key: str) -> StudyPlan:
    left, right = st.columns(2)
    with left:
        share = _percent(
            "Pairs rated more than once (%)",
            plan.overlap_share,
            1,
            "A random sample, from which agreement is measured. It can be raised later.",
            f"{key}.overlap",
        )
    raters = right.number_input(
        "By how many raters", 2, studies.MOST_RATERS_A_PAIR, plan.overlap_raters, key=f"{key}.by"
    )
    return replace(plan, overlap_share=share, overlap_raters=raters)


def _check_fields(plan: StudyPlan, key: str) -> StudyPlan:
    left, right = st.columns(2)
    with left:
        explanation = "Until a rater has seen all those under Practice and gold."
        gold = _percent(
            "Hidden gold pairs (%)",
            plan.gold_share,
            studies.MOST_CHECKS,
            explanation,
            f"{key}.gold",
        )
    with right:
        explanation = "A pair that the rater scored earlier, to measure their consistency."
        repeats = _percent(
            "Unannounced repeats (%)",
            plan.repeat_share,
            studies.MOST_CHECKS,
            explanation,
            f"{key}.repeats",
        )
    return replace(plan, gold_share=gold, repeat_share=repeats)


def _percent(label: str, share: float, most: float, explanation: str, key: str) -> float:
    value = round(share * 100.0, 6)
    return st.number_input(label, 0.0, most * 100.0, value, 1.0, "%g", key, explanation) / 100


def _order_panel(context: Context, study: StudyView, key: str) -> None:
    chosen = st.radio(
        "Order of the pairs that are rated once",
        list(_ORDERS),
        list(_ORDERS).index(study.order),
        format_func=lambda name: _ORDERS[name][0],
        captions=[caption for _, caption in _ORDERS.values()],
        key=f"{key}.order",
    )
    by_run = f", by the run '{study.run}'" if study.run else ""
    st.caption(
        plain(
            f"In use: {_ORDERS[study.order][0].lower()}{by_run}. The overlap sample stays random "
            "whatever the order, so kappa is unbiased even if the study stops early."
        )
    )
    if chosen == "active":
        _active_learning(context, study)
    elif st.button("Use this order"):
        with then_refresh("The order is set."):
            order.set_order(context, study.name, "spread" if chosen == "spread" else "random")


def _active_learning(context: Context, study: StudyView) -> None:
    runs = [run.name for run in reversed(list_runs(context))]
    if not runs:
        page_link("train", "Active learning needs a trained run: train one", dataset=study.dataset)
        return
    run = st.selectbox("Run", runs, width=420, help="Order again whenever you have a better run.")
    if st.button("Use this order"):
        with then_refresh("The pairs are being ordered."):
            order.queue_active_order(context, study.name, run)
    jobs = list_jobs(context, [order.ORDER_JOB])
    if job := next((job for job in jobs if job.parameters["study"] == study.name), None):
        job_panel(context, job.id)
