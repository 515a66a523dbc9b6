"""What the workspace holds."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.pickers import with_demo_note
from clinsts_core.ui.text import text_table
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.overview import Overview

_MOST_ROWS = 5


def contents(overview: Overview) -> None:
    datasets, runs = overview.datasets, overview.runs
    st.subheader("In this workspace", anchor=False)
    scored = sum(dataset.scored for dataset in datasets)
    tiles(
        [
            Tile("Datasets", len(datasets)),
            Tile("Pairs", sum(dataset.pairs for dataset in datasets), f"{scored:,} with a score"),
            Tile("Ratings", sum(overview.ratings.values())),
            Tile("Trained runs", len(runs)),
        ]
    )
    text_table(
        [
            {
                "Latest datasets": with_demo_note(dataset.name, dataset.is_demo),
                "Pairs": dataset.pairs,
                "With a score": dataset.scored,
                "Ratings": overview.ratings[dataset.name],
            }
            for dataset in datasets[::-1][:_MOST_ROWS]
        ]
    )
    text_table(
        [
            {
                "Latest runs": with_demo_note(run.name, run.is_demo),
                "Model": run.model_title,
                "Trained on": ", ".join(run.datasets),
                "When": local_time(run.created_at) + (", out of date" if run.out_of_date else ""),
            }
            for run in runs[::-1][:_MOST_ROWS]
        ]
    )
