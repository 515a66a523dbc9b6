"""Raters' flags and skips, and what the lead does about each."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.messages import then_refresh
from clinsts_core.ui.pickers import pick_page
from clinsts_core.ui.text import plain, sentence_pair
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.rating import inbox
from clinsts_core.workflows.rating.studies import StudyView

_PAGE_SIZE = 5
_CHECKS = {
    "practice": "a practice pair",
    "gold": "a gold pair, which the rater does not know",
    "repeat": "a repeat, which the rater does not know",
}


def inbox_tab(context: Context, study: StudyView) -> None:
    total = inbox.count_inbox(context, study.name)
    if not total:
        empty_state("The inbox is empty", "Pairs that raters flag or skip appear here.")
        return
    st.caption(
        "A skipped pair goes on to other raters by itself. One that was flagged instead of rated "
        "is offered to nobody until you act."
    )
    offset = pick_page(total, "inbox.page", _PAGE_SIZE)
    for message in inbox.list_inbox(context, study.name, offset, _PAGE_SIZE):
        with st.container(border=True, key=f"message-{message.id}"):
            _message(context, message)


def _message(context: Context, message: inbox.Message) -> None:
    skipped = message.score is None
    deed = "skipped it" if skipped else f"gave it {message.score:g}"
    wrote = ", and wrote:" if message.comment else "."
    st.markdown(f"**{plain(message.rater)}** {deed}{wrote}")
    if message.comment:
        st.text(message.comment)
    facts = (f"Pair {message.pair.key}", local_time(message.time), _CHECKS.get(message.purpose))
    sentence_pair(*message.pair.texts, caption=" · ".join(filter(None, facts)))
    form = st.form(f"message-{message.id}.form", border=False, enter_to_submit=False)
    with form.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input(
            "Your answer, or the reason to exclude",
            key=f"message-{message.id}.words",
            max_chars=1000,
        )
        answer = st.form_submit_button("Answer")
        exclude = st.form_submit_button("Exclude the pair")
        put_back = st.form_submit_button("Put it back" if skipped else "Dismiss")
    if answer:
        with then_refresh("The rater will find your answer on their page."):
            inbox.reply(context, message.id, words)
    if exclude:
        with then_refresh("The pair is excluded."):
            inbox.exclude(context, message.id, words)
    if put_back:
        with then_refresh("The pair is back in the pool." if skipped else "Dismissed."):
            inbox.put_back(context, message.id)
