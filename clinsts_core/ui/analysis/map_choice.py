"""Choosing one of a run's maps, or making another."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.analysis.clusters import CLUSTERING_TITLES
from clinsts_core.analysis.projection import PROJECTION_TITLES
from clinsts_core.ui.jobs import watch_jobs
from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.messages import errors_shown
from clinsts_core.workflows.analysis import map_settings, maps
from clinsts_core.workflows.analysis.map_settings import EMBEDDING_TITLES, MapSettings
from clinsts_core.workflows.analysis.maps import MapSummary
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.runs.catalog import RunSummary

_AWAITED_JOB = "errors.awaited_job"


def watch_map_jobs(context: Context, run: RunSummary) -> bool:
    """Whether a map is being made. The one that this person asked for opens when it is ready."""
    jobs = watch_jobs(
        context,
        maps.MAP_JOB,
        lambda job: job.parameters["run"] == run.name and job.created_at >= run.created_at,
    )
    for job in jobs:
        if job.status == "done" and job.id == st.session_state.get(_AWAITED_JOB):
            st.session_state[_choice_key(run)] = job.result["map"]
            del st.session_state[_AWAITED_JOB]
    return any(job.is_active for job in jobs)


def pick_map(context: Context, run: RunSummary, stored: Sequence[MapSummary]) -> MapSummary:
    by_id = {summary.id: summary for summary in stored}
    if st.session_state.get(_choice_key(run)) not in by_id:
        st.session_state[_choice_key(run)] = stored[0].id
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = by_id[
            st.selectbox(
                "Map", list(by_id), format_func=lambda key: by_id[key].title, key=_choice_key(run)
            )
        ]
        with st.popover("Change", icon=":material/tune:"):
            _map_form(context, run, chosen.settings)
            st.button(
                "Delete the map shown, with its cluster names",
                type="tertiary",
                icon=":material/delete:",
                on_click=maps.delete_map,
                args=(context, chosen.id),
            )
    return chosen


def first_map(context: Context, run: RunSummary, being_made: bool) -> None:
    if being_made:
        empty_state("The map is being made", "Suspect labels can be checked in the meantime.")
        return
    empty_state(
        "This run has no map yet",
        "A map groups the pairs by topic and shows where the errors gather. It is made in the "
        "background, in a minute or two for a few thousand pairs. Comparing pairs by shared words "
        "needs no download.",
    )
    _map_form(context, run, MapSettings().resolved(run))


def _map_form(context: Context, run: RunSummary, start: MapSettings) -> None:
    embeddings = [
        name for name in EMBEDDING_TITLES if name != "run" or map_settings.has_own_states(run)
    ]
    with st.form(f"errors.map_form.{run.id}", border=False):
        left, right = st.columns(2)
        embedding = left.selectbox(
            "Compare pairs by",
            embeddings,
            index=embeddings.index(start.embedding or "lexical"),
            format_func=lambda name: EMBEDDING_TITLES[name].capitalize(),
            help="An encoder groups pairs by meaning, and shared words by wording. The run's own "
            "states group them as the model sees them, which is often by score.",
        )
        encoder = right.text_input(
            "Sentence encoder",
            start.encoder or map_settings.default_encoder_of(run),
            help="A Hugging Face id or a folder. One that is not on this machine is downloaded.",
        )
        clustering = left.selectbox(
            "Clusters by",
            list(CLUSTERING_TITLES),
            index=list(CLUSTERING_TITLES).index(start.clustering),
            format_func=CLUSTERING_TITLES.__getitem__,
            help="HDBSCAN finds the number of clusters itself, and leaves stray pairs in none.",
        )
        k = right.number_input("Clusters, for k-means", 1, map_settings.MOST_CLUSTERS, start.k)
        projection = left.selectbox(
            "Drawn by",
            list(PROJECTION_TITLES),
            index=list(PROJECTION_TITLES).index(start.projection),
            format_func=PROJECTION_TITLES.__getitem__,
            help="This only places the points. Clusters are found before it.",
        )
        seed = right.number_input("Seed", 0, value=start.seed)
        if st.form_submit_button("Make the map", type="primary"):
            with errors_shown():
                named = encoder.strip() if embedding == "encoder" else None
                settings = MapSettings(embedding, named, projection, clustering, k, seed)
                st.session_state[_AWAITED_JOB] = maps.queue_map(context, run.name, settings)
                st.rerun()


def _choice_key(run: RunSummary) -> str:
    return f"errors.map.{run.id}"
