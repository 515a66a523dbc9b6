"""Erasing sentences that hold an identifier."""

from __future__ import annotations

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.store import audit, erasure, runs
from clinsts_core.store.maps import delete_maps_of_pairs
from clinsts_core.store.scores import mark_changed
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.runs.checkpoints import CHECKPOINTS_FOLDER, discard_idle_checkpoints

MOST_FOUND = 200


@dataclass(frozen=True)
class Erasure:
    """What was erased, and what may still hold it."""

    sentences: int
    pairs: int
    runs: list[str]
    backups: list[str]
    exports: int
    # The kinds of place in the workspace that still hold a sentence, or the text searched for.
    elsewhere: list[str]
    # False while the database's files may still hold an old copy.
    purged: bool

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.runs:
            names = ", ".join(self.runs)
            found.append(f"These runs learnt from it; delete them and their exports: {names}.")
        if self.backups:
            found.append(f"These backups may hold it; replace them: {', '.join(self.backups)}.")
        if self.elsewhere:
            found.append(f"The text also stands in {'; '.join(self.elsewhere)}. Those were kept.")
        if self.exports:
            found.append("It may be in exported files. The audit log lists every export.")
        if not self.purged:
            found.append(
                "Another program was reading the database, so its files may hold an old copy. "
                "Let it finish, then run `clinsts erase --purge`."
            )
        return found


@requires(Role.ADMIN)
def find_sentences(context: Context, text: str) -> dict[int, str]:
    """The first `MOST_FOUND` that contain the text, by id."""
    if not text.strip():
        raise InputError("There is nothing to look for.", "Give a part of the sentence.")
    with context.workspace.read() as session:
        return erasure.sentences_containing(session, text.strip(), MOST_FOUND)


@requires(Role.ADMIN)
def erase_sentences(context: Context, sentence_ids: Collection[int], searched: str = "") -> Erasure:
    """Their pairs are excluded and lose their comments and metadata, but keep their ratings."""
    workspace = context.workspace
    with workspace.write() as session:
        sentences = erasure.with_translations(session, sentence_ids)
        pairs = erasure.pairs_with(session, sentences)
        if not pairs:
            raise NotFoundError("No pair holds such a sentence.", "Search for it again.")
        texts = {*erasure.texts_of(session, sentences), searched.strip()}
        # A run from before a pair was masked knows it by its source hash.
        hashes = {key for pair in pairs for key in (pair.hash, pair.source_hash) if key}
        trained = runs.runs_trained_on(session, hashes)
        delete_maps_of_pairs(session, [pair.id for pair in pairs])
        erasure.erase(session, sentences, pairs)
        for dataset_id in {pair.dataset_id for pair in pairs}:
            mark_changed(session, dataset_id)
        # A backup holds no record of itself, so a restored workspace knows it by the restore.
        backups = {
            entry.subject
            for action in ("backup", "restore")
            for entry in audit.latest_entries(session, None, action)
        }
        exports = audit.count_by_action(session).get("export", 0)
        context.audit(session, "erase", "sentences", sentences=len(sentences), pairs=len(pairs))
    backups.update(str(file) for file in workspace.backups_folder.iterdir())
    with workspace.read() as session:
        elsewhere = erasure.places_holding(session, texts)
    discard_idle_checkpoints(workspace)
    return Erasure(
        len(sentences), len(pairs), trained, sorted(backups), exports, elsewhere, purge(context)
    )


@requires(Role.RATER)
def erased_since(context: Context, moment: datetime) -> bool:
    """Whether text that was read at that moment may have been erased."""
    with context.workspace.read() as session:
        latest = audit.latest_entries(session, 1, "erase")
    return any(entry.created_at > moment for entry in latest)


@requires(Role.ADMIN)
def purge(context: Context) -> bool:
    """Clears deleted text out of the caches and the database's files. False if held up."""
    workspace = context.workspace
    shutil.rmtree(workspace.cache_folder)
    # Uploads wait here, and a killed command leaves its copies here.
    for leftover in workspace.scratch_folder.iterdir():
        if leftover.name != CHECKPOINTS_FOLDER:
            shutil.rmtree(leftover, ignore_errors=True)
    return erasure.purge_old_pages(workspace.database)
