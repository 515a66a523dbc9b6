"""Who is using this browser tab, and in which workspace."""

from __future__ import annotations

from functools import cache

import streamlit as st

from clinsts_core.errors import ForbiddenError
from clinsts_core.store.workspace import Workspace
from clinsts_core.ui.i18n import LANGUAGE_KEY
from clinsts_core.workflows.accounts.visits import Visitor, find_visitor
from clinsts_core.workflows.context import Context, open_context

_CONTEXT_KEY = "context"


@cache
def served_workspace() -> Workspace:
    return open_context().workspace


def identify_visitor() -> Visitor:
    """Runs before every page. The gate has put "token role" where `st.user` finds it."""
    token = str(st.user.get("visit") or "").partition(" ")[0]
    visitor = find_visitor(served_workspace(), token)
    if visitor is None:
        st.session_state.pop(_CONTEXT_KEY, None)
        raise _not_signed_in()
    st.session_state[_CONTEXT_KEY] = Context(served_workspace(), visitor.actor)
    st.session_state[LANGUAGE_KEY] = visitor.language
    return visitor


def current_context() -> Context:
    context: Context | None = st.session_state.get(_CONTEXT_KEY)
    if context is None:
        raise _not_signed_in()
    return context


def _not_signed_in() -> ForbiddenError:
    return ForbiddenError("You are not signed in.", "Reload the page to sign in.")
