"""Accounts: the first one, new ones, and changes to one."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.errors import InputError
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.messages import errors_shown, flash, notice
from clinsts_core.ui.text import text_table
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.accounts import people
from clinsts_core.workflows.accounts.credentials import SHORTEST_PASSWORD
from clinsts_core.workflows.context import Context, Role

_ROLE_CAPTIONS = {
    Role.RATER: "Rates pairs, and sees nothing else.",
    Role.RESEARCHER: "Also manages datasets, studies and models. A study lead needs this.",
    Role.ADMIN: "Also manages people, reads the audit log and erases sentences.",
}
_PASSWORD_HINT = f"At least {SHORTEST_PASSWORD} characters"


def people_panel(context: Context) -> None:
    everyone = people.list_people(context)
    accounts = [person for person in everyone if person.role is not None]
    if not accounts:
        _first_account(context)
    text_table([_row(person) for person in sorted(everyone, key=lambda one: one.role is None)])
    if accounts:
        left, right = st.columns(2)
        with left.container(border=True):
            _new_account(context)
        with right.container(border=True):
            _change_account(context, accounts)


def _row(person: people.Person) -> dict[str, str | None]:
    if person.role is None:
        status = "Simulated, for the demo" if person.simulated else "No account"
    else:
        status = "Disabled" if person.disabled else "Can sign in"
    return {
        "Name": person.name,
        "Role": person.role and person.role.capitalize(),
        "Status": status,
        "Account made": local_time(person.created_at) if person.created_at else None,
    }


def _first_account(context: Context) -> None:
    with st.form("team.first", width=640):
        st.subheader("Work as a team", anchor=False)
        st.write(
            "For now, anyone at this computer can pick a name and see everything. Make your own "
            "admin account to turn on sign-in and roles; you can then add raters."
        )
        name = st.text_input("Your name", context.actor.name)
        password = _password_input("Password")
        repeated = _password_input("Repeat the password")
        if st.form_submit_button("Make my admin account", type="primary"):
            with errors_shown():
                if password != repeated:
                    raise InputError("The two passwords differ.", "Type them again.")
                people.add_account(context, name, password, Role.ADMIN)
                notice("Your account is ready. The sign-in page opens in a moment.", "success")


def _new_account(context: Context) -> None:
    st.subheader("Add a person", anchor=False)
    # A new key empties the form, after a success only.
    form_number = st.session_state.setdefault("team.accounts_added", 0)
    with st.form(f"team.add.{form_number}", border=False):
        name = st.text_input(
            "Name", help="Someone who has rated before keeps their ratings under the same name."
        )
        role = st.radio(
            "Role", list(Role), format_func=str.capitalize, captions=list(_ROLE_CAPTIONS.values())
        )
        password = _password_input("First password")
        if st.form_submit_button("Add account", type="primary"):
            with errors_shown():
                person = people.add_account(context, name, password, role)
                st.session_state["team.accounts_added"] += 1
                flash(f"{person.name} can sign in now. Tell them their password in person.")
                st.rerun()


def _change_account(context: Context, accounts: Sequence[people.Person]) -> None:
    st.subheader("Change an account", anchor=False)
    by_name = {person.name: person for person in accounts}
    name = st.selectbox("Account", by_name, index=None, placeholder="Choose", key="team.account")
    if name is None:
        st.caption("Give someone another role or a new password, or disable their account.")
        return
    person = by_name[name]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        role = st.selectbox(
            "New role",
            list(Role),
            list(Role).index(person.role or Role.RATER),
            format_func=str.capitalize,
            key=f"team.role.{name}",
        )
        change_role = st.button("Change role", disabled=role == person.role)
    with st.form("team.password", border=False, clear_on_submit=True):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        with row:
            password = _password_input("New password")
            change_password = st.form_submit_button("Set password")
    with errors_shown():
        if change_role and role is not None:
            people.set_role(context, name, role)
            flash(f"{name} has the {role} role.")
            st.rerun()
        if change_password:
            people.set_password(context, name, password)
            notice(f"{name} has a new password, and is signed out everywhere.", "success")
    _disable_or_enable(context, person)


def _disable_or_enable(context: Context, person: people.Person) -> None:
    if not person.disabled:
        confirm_button(
            "Disable account",
            f"{person.name} will be signed out at once. Their ratings stay.",
            lambda: people.set_disabled(context, person.name, True),
            key="team.disable",
            done=f"{person.name} is disabled.",
            icon=":material/block:",
        )
    elif st.button("Enable account"):
        people.set_disabled(context, person.name, False)
        flash(f"{person.name} can sign in again.")
        st.rerun()


def _password_input(label: str) -> str:
    return st.text_input(
        label, type="password", placeholder=_PASSWORD_HINT, autocomplete="new-password"
    )
