"""Which pages there are, and who sees them."""

from __future__ import annotations

from dataclasses import dataclass

import streamlit as st
from streamlit.navigation.page import Page

from clinsts_core.ui.i18n import t
from clinsts_core.ui.layout import page_script
from clinsts_core.workflows.context import Role


@dataclass(frozen=True)
class Destination:
    name: str
    title: str
    icon: str
    section: str
    role: Role = Role.RESEARCHER


DESTINATIONS = (
    Destination("home", "Home", "home", ""),
    Destination("datasets", "Datasets", "database", "Collect"),
    Destination("annotate", "Annotate", "rate_review", "Collect", Role.RATER),
    Destination("studies", "Studies", "assignment", "Collect"),
    Destination("agreement", "Agreement", "handshake", "Collect"),
    Destination("train", "Train", "model_training", "Model"),
    Destination("compare", "Compare", "leaderboard", "Model"),
    Destination("errors", "Errors", "scatter_plot", "Model"),
    Destination("medication_graph", "Medication graph", "medication", "Model"),
    Destination("team", "Team", "group", "Manage", Role.ADMIN),
)


def current_page(role: Role) -> Page:
    """Draws the menu. A page beyond the role is not merely hidden: Streamlit never learns of it."""
    sections: dict[str, list[Page]] = {}
    for destination in DESTINATIONS:
        if role.allows(destination.role):
            title = t("shell.annotate") if destination.name == "annotate" else destination.title
            page = st.Page(
                page_script(destination.name), title=title, icon=f":material/{destination.icon}:"
            )
            sections.setdefault(destination.section, []).append(page)
    return st.navigation(
        sections, position="hidden" if role is Role.RATER else "sidebar", expanded=True
    )
