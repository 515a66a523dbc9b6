"""A workspace: one folder with the database, the trained runs and the caches."""

from __future__ import annotations

from pathlib import Path

from filelock import FileLock

from clinsts_core.errors import InputError
from clinsts_core.store import schema
from clinsts_core.store.database import Database
from clinsts_core.store.snapshot import write_snapshot
from clinsts_core.store.tables import all_tables

DATABASE_FILE = "clinsts.db"
SCRATCH_FOLDER = "scratch"
OWNER_ONLY = 0o700


def create_folder(folder: Path, database_file: Path | None = None) -> None:
    """Readable by its owner only. A folder that holds other things keeps its permissions."""
    try:
        folder.mkdir(mode=OWNER_ONLY, parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            folder.chmod(OWNER_ONLY)
        if database_file is not None and not database_file.exists():
            database_file.touch(mode=0o600)
    except OSError as error:
        raise InputError(
            f"The workspace {folder} can't be made: {error.strerror}.",
            "Choose a folder that you can write to with --workspace.",
        ) from None


class Workspace:
    """Made on first use, and migrated if an older release wrote it."""

    def __init__(self, folder: Path, database_url: str | None = None) -> None:
        self.folder = folder
        self.database_url = database_url
        all_tables()
        self.database = Database(folder / DATABASE_FILE, database_url)
        self.read = self.database.read
        self.write = self.database.write
        create_folder(folder, self.database.file)
        if not schema.is_current(self.database):
            with FileLock(folder / "migration.lock"):
                if not schema.is_current(self.database):
                    schema.migrate(self.database, self._back_up_database)

    @property
    def runs_folder(self) -> Path:
        return self._subfolder("runs")

    @property
    def cache_folder(self) -> Path:
        """For whatever can be computed again. Left out of backups, and emptied by an erasure."""
        return self._subfolder("cache")

    @property
    def scratch_folder(self) -> Path:
        """For uploads, checkpoints and files being written, which belong in no shared folder."""
        return self._subfolder(SCRATCH_FOLDER)

    @property
    def backups_folder(self) -> Path:
        return self._subfolder("backups")

    def close(self) -> None:
        self.database.close()

    def _subfolder(self, name: str) -> Path:
        folder = self.folder / name
        folder.mkdir(mode=OWNER_ONLY, exist_ok=True)
        return folder

    def _back_up_database(self, revision: str) -> None:
        write_snapshot(self.database, self.backups_folder / f"before-upgrade-from-{revision}.db")
