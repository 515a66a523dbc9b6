"""Backing a workspace up, and bringing it back, on either database."""

from __future__ import annotations

import shutil
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from clinsts_core import config
from clinsts_core.datasets.tables import replacing
from clinsts_core.errors import ClinSTSError, InputError
from clinsts_core.store import archive, datasets, health, jobs, schema
from clinsts_core.store.accounts import end_all_visits
from clinsts_core.store.database import Database
from clinsts_core.store.failures import DamagedError
from clinsts_core.store.snapshot import copy_rows, write_snapshot
from clinsts_core.store.workspace import DATABASE_FILE, SCRATCH_FOLDER, Workspace, create_folder
from clinsts_core.workflows.context import COMMAND_LINE, Context, Role, requires

_WORKING_FOLDERS = ("runs", "cache", SCRATCH_FOLDER)


@requires(Role.ADMIN)
def back_up(context: Context, file: Path, overwrite: bool = False) -> dict[str, int]:
    """Consistent while people are rating. Returns how much the backup holds."""
    workspace = context.workspace
    if _is_working_file(file.resolve(), workspace.folder.resolve()):
        raise InputError(
            f"{file} is a place that the workspace itself uses.", "Name a file outside it."
        )
    if file.exists() and not overwrite:
        raise InputError(f"{file} exists already.", "Choose another name, or add --overwrite.")
    with TemporaryDirectory(dir=workspace.scratch_folder) as scratch:
        snapshot = Path(scratch, DATABASE_FILE)
        write_snapshot(workspace.database, snapshot)
        with closing(Database(snapshot)) as database, database.read() as session:
            contents, folders = health.contents(session), health.run_folders(session)
        with replacing(file) as stream:
            try:
                archive.write_archive(
                    stream, {DATABASE_FILE: snapshot, **_run_files(workspace, folders)}
                )
            except FileNotFoundError:
                raise _run_deleted_meanwhile() from None
            with workspace.write() as session:
                if not set(folders.values()) <= set(health.run_folders(session).values()):
                    raise _run_deleted_meanwhile()
                context.audit(session, "backup", str(file.resolve()), **contents)
    return contents


def _is_working_file(file: Path, folder: Path) -> bool:
    """A backup there would replace the database, or be cleared away with a run or the cache."""
    top = file.relative_to(folder).parts[:1] if file.is_relative_to(folder) else ()
    return any(name.startswith(DATABASE_FILE) or name in _WORKING_FOLDERS for name in top)


def _run_files(workspace: Workspace, folders: dict[str, str]) -> dict[str, Path]:
    return {
        file.relative_to(workspace.folder).as_posix(): file
        for folder in folders.values()
        for file in sorted((workspace.runs_folder / folder).rglob("[!.]*"))
        if file.is_file()
    }


def _run_deleted_meanwhile() -> ClinSTSError:
    return ClinSTSError("A run was deleted during the backup, so none was written.", "Try again.")


def restore(file: Path, folder: Path | None, overwrite: bool = False) -> dict[str, int]:
    """Takes a folder and not an open workspace, since that one may be damaged."""
    folder = config.workspace_folder(folder)
    create_folder(folder)
    create_folder(folder / SCRATCH_FOLDER)
    with TemporaryDirectory(dir=folder / SCRATCH_FOLDER) as staging:
        archive.unpack_archive(file, Path(staging))
        _check_database(Path(staging, DATABASE_FILE))
        with (
            closing(Workspace(Path(staging))) as source,
            closing(_target(folder, overwrite)) as target,
        ):
            with source.write() as session:
                contents = health.contents(session)
                # Someone who has signed out since the backup must not be signed in again.
                end_all_visits(session)
                jobs.forget_all_workers(session)
                Context(source, COMMAND_LINE).audit(session, "restore", str(file.resolve()))
            _replace(source, target)
    return contents


def _check_database(file: Path) -> None:
    with closing(Database(file)) as database, suppress(DamagedError):
        revision = schema.stored_revision(database)
        schema.refuse_if_newer(revision, "backup")
        if revision is not None and health.is_sound(database):
            return
    raise InputError(
        "The database in this backup is damaged. Nothing was restored.", "Use an earlier backup."
    )


def _target(folder: Path, overwrite: bool) -> Workspace:
    """The workspace, ready to be filled. Whatever it holds now is first kept in backups/."""
    moment = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    with suppress(DamagedError), closing(Workspace(folder, config.database_url())) as workspace:
        if health.is_sound(workspace.database):
            with workspace.read() as session:
                in_use = any(health.contents(session).values())
                has_history, workers = health.has_history(session), jobs.count_live_workers(session)
            if workers:
                # A rating given from now on would be in neither the kept copy nor the new rows.
                raise InputError(
                    f"The app or a worker is running on the workspace {folder}.",
                    "Stop it first. If it has just crashed, wait a minute.",
                )
            if in_use:
                _refuse_unless(overwrite, f"The workspace {folder} is in use.")
            if in_use or has_history:
                kept = workspace.backups_folder / f"before-restore-{moment}.zip"
                back_up(Context(workspace, COMMAND_LINE), kept)
            return Workspace(folder, config.database_url())
    _refuse_unless(overwrite, f"The workspace {folder} holds a damaged database.")
    aside = folder / "backups" / f"damaged-{moment}"
    aside.mkdir(parents=True)
    for part in [*folder.glob(f"{DATABASE_FILE}*"), *folder.glob("runs")]:
        part.rename(aside / part.name)
    return Workspace(folder, config.database_url())


def _refuse_unless(overwrite: bool, cause: str) -> None:
    if not overwrite:
        raise InputError(cause, "Restore into another with --workspace, or add --overwrite.")


def _replace(source: Workspace, target: Workspace) -> None:
    """The rows change in one transaction, and at every moment each run has its files."""
    with target.read() as session:
        old_folders = set(health.run_folders(session).values())
        edits = datasets.unreached_edits(session)
    with source.write() as session:
        # A process that stays open must not take the figures that it has kept for current.
        datasets.add_edits(session, edits)
    for run in source.runs_folder.iterdir():
        for file in [path for path in run.rglob("*") if path.is_file()]:
            place = target.folder / file.relative_to(source.folder)
            place.parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)
    copy_rows(source.database, target.database)
    with target.read() as session:
        gone = old_folders - set(health.run_folders(session).values())
    for stale in target.runs_folder.iterdir():
        if stale.name in gone:
            shutil.rmtree(stale)
    shutil.rmtree(target.cache_folder)
