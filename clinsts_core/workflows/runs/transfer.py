"""A run as one folder (or a zip of it), to be used in another workspace."""

from __future__ import annotations

import hashlib
import re
import shutil
import tempfile
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from clinsts_core.datasets.tables import replacing
from clinsts_core.errors import InputError
from clinsts_core.store import runs
from clinsts_core.store.tables.runs import Run
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.runs import weights
from clinsts_core.workflows.runs.card import RunCard
from clinsts_core.workflows.runs.catalog import RunSummary, get_run

EXPORT_FORMAT = 1
MANIFEST = "run.json"
# No part starts with a dot, so a listed file can't lie outside the folder.
_FILE_NAME = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*", re.ASCII)
_DAMAGE = (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)
_ABSENCE = (FileNotFoundError, NotADirectoryError, IsADirectoryError)

Opener = Callable[[str], IO[bytes]]


class _Version(BaseModel):
    format: int


class _Manifest(_Version):
    name: str
    is_demo: bool
    card: RunCard
    # So that `evaluate` can leave out trained-on pairs in the other workspace too.
    trained_hashes: list[str]
    # The SHA-256 of each file, by its path in the folder.
    files: dict[str, str]


@requires(Role.RESEARCHER)
def export_run(context: Context, name: str, destination: Path) -> None:
    """Writes a new folder, or a zip file if the name ends in .zip."""
    with context.workspace.read() as session:
        run = runs.get_run(session, name)
        hashes = sorted(runs.trained_hashes(session, run.id))
    folder = weights.folder_of(context.workspace, run)
    files = {
        file.relative_to(folder).as_posix(): file
        for file in sorted((folder / weights.MODEL_FOLDER).rglob("*"))
        if file.is_file()
    }
    if not files:
        raise InputError(f"The files of '{name}' are missing.", "Restore a backup, or train again.")
    manifest = _Manifest(
        format=EXPORT_FORMAT,
        name=run.name,
        is_demo=run.is_demo,
        card=RunCard.model_validate(run.card),
        trained_hashes=hashes,
        files={path: _digest(file) for path, file in files.items()},
    ).model_dump_json(indent=2)
    if destination.suffix.lower() == ".zip":
        with replacing(destination) as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(MANIFEST, manifest)
            for path, file in files.items():
                archive.write(file, path)
    else:
        _write_folder(folder, manifest, destination)
    with context.workspace.write() as session:
        context.audit(session, "export run", name)


@requires(Role.RESEARCHER)
def import_run(context: Context, source: Path, name: str | None = None) -> RunSummary:
    """Adds an exported run, under its own name unless another is given."""
    from clinsts_core.models.registry import load_model

    workspace = context.workspace
    with tempfile.TemporaryDirectory(dir=workspace.scratch_folder) as scratch:
        staged = Path(scratch) / "run"
        with _opened(source, shutil.disk_usage(scratch).free) as open_file:
            manifest = _read_manifest(open_file, source)
            name = checked_name(manifest.name if name is None else name, "run")
            with workspace.read() as session:
                weights.require_free_name(session, name)
            _copy_files(open_file, manifest, staged)
        try:
            settings = load_model(staged / weights.MODEL_FOLDER).settings
        except InputError as error:
            cause = error.cause.replace(str(staged / weights.MODEL_FOLDER), source.name)
            raise InputError(cause, error.remedy) from None
        card = manifest.card.model_copy(update={"settings": settings.model_dump()})
        run = Run(
            name=name,
            kind=settings.kind,
            folder=uuid.uuid4().hex,
            card=card.model_dump(),
            is_demo=manifest.is_demo,
        )
        with weights.publishing(workspace, run, staged) as session:
            runs.add_run(session, run, [], set(manifest.trained_hashes), [])
            context.audit(session, "import run", name)
    return get_run(context, name)


def _write_folder(folder: Path, manifest: str, destination: Path) -> None:
    if destination.exists() and not (destination.is_dir() and not any(destination.iterdir())):
        raise InputError(f"{destination} already exists.", "Name a new or empty folder.")
    if not destination.parent.is_dir():
        raise InputError(f"The folder {destination.parent} does not exist.", "Make it first.")
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".clinsts-") as scratch:
        staged = Path(scratch) / "run"
        staged.mkdir(mode=0o700)
        shutil.copytree(folder / weights.MODEL_FOLDER, staged / weights.MODEL_FOLDER)
        (staged / MANIFEST).write_text(manifest, encoding="utf-8")
        if destination.exists():
            destination.rmdir()
        staged.rename(destination)


@contextmanager
def _opened(source: Path, free_bytes: int) -> Iterator[Opener]:
    """Opens the export's files by their paths. Any damage inside the block becomes one error."""
    if not source.exists():
        raise InputError(f"{source} does not exist.", "Give the folder or zip file of a run.")
    try:
        if source.is_dir():
            yield lambda path: (source / path).open("rb")
            return
        with zipfile.ZipFile(source) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > free_bytes:
                raise InputError(f"{source.name} is too large for the disk.", "Free some space.")
            # Zipping an exported folder by hand puts its name before every path.
            found = [path for path in archive.namelist() if path.split("/")[-1] == MANIFEST]
            prefix = min(found, key=len).removesuffix(MANIFEST)
            yield lambda path: archive.open(prefix + path)
    except (*_DAMAGE, *_ABSENCE):
        raise InputError(
            f"{source.name} is not a complete exported run: a file is missing or damaged.",
            "Export the run again, and copy all of it.",
        ) from None


def _read_manifest(open_file: Opener, source: Path) -> _Manifest:
    from clinsts_core.metrics import Figures

    with open_file(MANIFEST) as stream:
        text = stream.read()
    if _Version.model_validate_json(text).format > EXPORT_FORMAT:
        raise InputError(f"{source.name} is from a newer ClinSTS.", "Upgrade ClinSTS to use it.")
    manifest = _Manifest.model_validate_json(text)
    # Figures that can't be read would break every page that lists runs.
    for figures in manifest.card.figures.values():
        Figures.from_json(figures)
    return manifest


def _copy_files(open_file: Opener, manifest: _Manifest, staged: Path) -> None:
    for path, digest in manifest.files.items():
        if not _FILE_NAME.fullmatch(path):
            raise ValueError("A file's path leaves the folder.")
        target = staged / path
        target.parent.mkdir(parents=True, exist_ok=True)
        with open_file(path) as original, target.open("wb") as copy:
            shutil.copyfileobj(original, copy)
        if _digest(target) != digest:
            raise ValueError("A file differs from the one that was exported.")


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
