"""What surrounds every page: the theme, and the menu of the person who is signed in."""

from __future__ import annotations

from dataclasses import asdict
from functools import cache

import streamlit as st

from clinsts_core.config import asset_path
from clinsts_core.ui.components import mount
from clinsts_core.ui.i18n import LANGUAGE_NAMES, language, t
from clinsts_core.ui.messages import notice
from clinsts_core.ui.server.sign_in import SIGN_OUT_PATH
from clinsts_core.ui.session import current_context
from clinsts_core.ui.text import as_html
from clinsts_core.workflows.accounts import people
from clinsts_core.workflows.accounts.credentials import SHORTEST_PASSWORD, WeakPasswordError
from clinsts_core.workflows.accounts.visits import (
    THROTTLE_MINUTES,
    ThrottledError,
    Visitor,
    WrongPasswordError,
)


def apply_theme() -> None:
    """Comes before the menu: a tab that has no icon yet fetches its page's icon from Google."""
    st.set_page_config(page_icon=_asset("icon.svg"), layout="wide", initial_sidebar_state=240)
    st.logo(_asset("logo.svg"), icon_image=_asset("icon.svg"), size="large")
    st.html(f"<style>{_asset('app.css')}</style>")


def person_menu(visitor: Visitor) -> None:
    standing = t(f"shell.{visitor.actor.role}" if visitor.has_account else "shell.no_accounts")
    leave = t("shell.sign_out" if visitor.has_account else "shell.switch_person")
    with st.sidebar:
        st.html(
            f'<div class="cs-person"><strong>{as_html(visitor.actor.name)}</strong>'
            f"<small>{as_html(standing)}</small></div>"
        )
        st.session_state["shell.language"] = language()
        st.segmented_control(
            t("shell.language"),
            LANGUAGE_NAMES,
            format_func=LANGUAGE_NAMES.__getitem__,
            key="shell.language",
            required=True,
            on_change=_save_language,
            width="stretch",
        )
        with st.container(gap=None):
            if visitor.has_account and st.button(t("shell.change_password"), type="tertiary"):
                st.dialog(t("shell.change_password"))(_change_password)()
            st.html(
                f'<form class="cs-sign-out" method="post" action="{SIGN_OUT_PATH}">'
                f"<button>{as_html(leave)}</button></form>"
            )
            mount("session_watch", key="session_watch", data=asdict(visitor.actor))


def _save_language() -> None:
    people.set_language(current_context(), st.session_state["shell.language"])


def _change_password() -> None:
    with st.form("shell.password", border=False):
        current, new, repeated = (
            st.text_input(t(f"shell.{label}"), type="password", autocomplete=hint)
            for label, hint in (
                ("current_password", "current-password"),
                ("new_password", "new-password"),
                ("repeat_password", "new-password"),
            )
        )
        st.caption(t("shell.password_advice", length=SHORTEST_PASSWORD))
        if not st.form_submit_button(t("shell.change_password"), type="primary"):
            return
    if new != repeated:
        notice(t("shell.passwords_differ"), "error")
        return
    try:
        people.change_own_password(current_context(), current, new)
    except WeakPasswordError:
        notice(t("shell.weak_password", length=SHORTEST_PASSWORD), "error")
    except WrongPasswordError:
        notice(t("shell.wrong_password"), "error")
    except ThrottledError:
        notice(t("shell.throttled", minutes=THROTTLE_MINUTES), "error")
    else:
        notice(t("shell.password_changed"), "success")


@cache
def _asset(name: str) -> str:
    return asset_path(name).read_text(encoding="utf-8")
