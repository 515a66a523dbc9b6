"""How far a study has come, and how each rater is doing."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.layout import page_link
from clinsts_core.ui.messages import notice
from clinsts_core.ui.text import text_table
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.rating.checks import RaterRecord, Tally, rater_records
from clinsts_core.workflows.rating.studies import StudyProgress, StudyView, study_progress


def progress_tab(context: Context, study: StudyView) -> None:
    progress = study_progress(context, study.name)
    given, wanted = progress.ratings_given, progress.ratings_wanted
    st.progress(min(1.0, given / max(wanted, 1)), text=f"{given:,} of {wanted:,} ratings")
    waiting = f"{progress.awaiting_partner:,} awaiting another rater"
    tiles(
        [
            Tile("Pairs", progress.pairs, "not counting excluded ones"),
            Tile(f"For {study.plan.overlap_raters} raters each", progress.overlap_pairs, waiting),
            Tile("To adjudicate", progress.disagreements),
            Tile("In the inbox", progress.inbox, "flags and skips"),
        ]
    )
    if advice := _advice(study, progress):
        notice(advice)
    if context.actor.name in study.raters and len(study.raters) > 1 and given < wanted:
        notice(
            "You also rate in this study. To stay blind, look at no colleague's scores until you "
            "have finished: they show under Adjudication and Inbox, and on the Datasets, Agreement "
            "and Errors pages."
        )
    records = rater_records(context, study.name)
    text_table([_row(record, with_checks=not study.is_round) for record in records])
    if study.is_round:
        picked = f" They were picked by the errors of '{study.run}'." if study.run else ""
        notice(
            "These pairs are being rated again, blind. The new scores enter no kappa, and change "
            f"a label only through adjudication.{picked}"
        )
        return
    if records:
        st.caption(
            "Practice and gold compare a rater with the known answers, and repeats with their own "
            "first scores. None of them enters kappa or a reference score."
        )
    page_link("agreement", "Agreement and the study report", dataset=study.dataset)


def _advice(study: StudyView, progress: StudyProgress) -> str | None:
    if not study.is_open:
        return "This study is closed. Open it again under Settings."
    if not study.raters:
        return "Nobody is rating yet. Add raters under Settings."
    if progress.overlap_pairs and len(study.raters) < study.plan.overlap_raters:
        return (
            f"{progress.overlap_pairs:,} pairs are to be rated by {study.plan.overlap_raters} "
            f"people, and the study has {len(study.raters)}. Rating can go on meanwhile. To finish "
            "it, add raters or lower the overlap under Settings."
        )
    if not progress.ratings_given:
        return "Raters find this study on the Annotate page as soon as they sign in."
    return None


def _row(record: RaterRecord, with_checks: bool) -> dict[str, object]:
    name = record.name if record.active else f"{record.name} (left)"
    row: dict[str, object] = {"Rater": name, "Rated": record.rated, "Skipped": record.skipped}
    if with_checks:
        checks = {"Practice": record.practice, "Gold": record.gold, "Repeats": record.repeats}
        row.update((title, _in_words(tally)) for title, tally in checks.items())
    return row


def _in_words(tally: Tally) -> str | None:
    if not tally.n:
        return None
    return f"{tally.exact:,} of {tally.n:,} exact, {tally.within_one:,} within one"
