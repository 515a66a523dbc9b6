"""Checks an installation and its workspace. Connects only to a configured database or cluster."""

from __future__ import annotations

import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from packaging.requirements import Requirement
from safetensors import SafetensorError, safe_open

from clinsts_core import config
from clinsts_core.cluster import machine
from clinsts_core.cluster.configured import configured_cluster
from clinsts_core.errors import ClinSTSError, as_known
from clinsts_core.models.defaults import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from clinsts_core.store import health, jobs, schema
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context, Role, requires

REINSTALL = "In the ClinSTS folder, run: pip install -r requirements.txt ."
LEAST_FREE_BYTES = 200_000_000
COMFORTABLE_FREE_BYTES = 5_000_000_000


@dataclass(frozen=True)
class Check:
    name: str
    # A warning limits what can be done; a problem stops work or endangers it.
    status: Literal["ok", "warning", "problem"]
    finding: str
    remedy: str | None = None


def examine(folder: Path | None) -> list[Check]:
    """Takes a folder, since the workspace may be one that does not open."""
    folder = config.workspace_folder(folder)
    return [
        _versions(),
        *_workspace(folder),
        _dictionary(),
        *_encoders(),
        _tesseract(),
        *_cluster(),
    ]


@requires(Role.ADMIN)
def examine_open_workspace(context: Context) -> list[Check]:
    return examine(context.workspace.folder)


def _versions() -> Check:
    try:
        needs = [Requirement(line) for line in metadata.requires("clinsts") or ()]
    except metadata.PackageNotFoundError:
        return Check("versions", "warning", "ClinSTS is not installed as a package.", REINSTALL)
    unmet = [str(need) for need in needs if _is_unmet(need)]
    if unmet:
        return Check("versions", "problem", f"Not met: {', '.join(unmet)}.", REINSTALL)
    names = ("clinsts", "streamlit", "torch", "transformers")
    found = ", ".join(f"{name} {metadata.version(name)}" for name in names)
    return Check("versions", "ok", f"Python {platform.python_version()}, {found}.")


def _is_unmet(need: Requirement) -> bool:
    if need.marker is not None and not need.marker.evaluate({"extra": ""}):
        return False
    try:
        return not need.specifier.contains(metadata.version(need.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return True


def _workspace(folder: Path) -> Iterator[Check]:
    try:
        with closing(Workspace(folder, config.database_url())) as workspace:
            yield _folder(folder)
            yield _disk(folder)
            yield _database(workspace)
            yield _runs(workspace)
            yield _worker(workspace)
    except Exception as error:
        if (known := as_known(error)) is None:
            raise
        yield Check("database", "problem", known.cause, known.remedy)


def _folder(folder: Path) -> Check:
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        finding = f"{folder} can't be written to: {error.strerror}."
        return Check("workspace", "problem", finding, "Give this user write access to it.")
    if os.name == "posix" and folder.stat().st_mode & 0o077:
        finding = f"Other users of this machine can look into {folder}."
        return Check("workspace", "warning", finding, "Close it with: chmod 700")
    return Check("workspace", "ok", str(folder))


def _disk(folder: Path) -> Check:
    free = shutil.disk_usage(folder).free
    finding = f"{free / 1e9:,.1f} GB free."
    if free < LEAST_FREE_BYTES:
        return Check("disk", "problem", finding, "Free some space before anyone rates.")
    if free < COMFORTABLE_FREE_BYTES:
        return Check("disk", "warning", finding, "Free some space before training an encoder.")
    return Check("disk", "ok", finding)


def _database(workspace: Workspace) -> Check:
    if not health.is_sound(workspace.database):
        remedy = "Bring back a backup with `clinsts restore`."
        return Check("database", "problem", "The database is damaged.", remedy)
    kind = "PostgreSQL" if workspace.database_url else "SQLite"
    return Check("database", "ok", f"{kind}, schema {schema.stored_revision(workspace.database)}.")


def _runs(workspace: Workspace) -> Check:
    with workspace.read() as session:
        stored = health.run_folders(session)
    folders = {name: workspace.runs_folder / folder for name, folder in stored.items()}
    findings = []
    if lost := [name for name, folder in folders.items() if not folder.is_dir()]:
        findings.append(f"These have lost their files: {', '.join(lost)}.")
    if damaged := [name for name, folder in folders.items() if not _weights_are_whole(folder)]:
        findings.append(f"These have a damaged weights file: {', '.join(damaged)}.")
    if findings:
        remedy = "Restore a backup, or delete them and train them again."
        return Check("runs", "problem", " ".join(findings), remedy)
    return Check("runs", "ok", f"{len(folders)} stored.")


def _weights_are_whole(folder: Path) -> bool:
    """Opening a file reads only its header, and checks the file's size against that."""
    try:
        for file in folder.rglob("*.safetensors"):
            with safe_open(file, framework="numpy"):
                pass
    except (OSError, SafetensorError):
        return False
    return True


def _worker(workspace: Workspace) -> Check:
    with workspace.read() as session:
        workers = jobs.count_live_workers(session)
    if workers:
        return Check("worker", "ok", f"{workers} running.")
    remedy = "`clinsts app` starts one, and so does `clinsts worker`. Commands need none."
    return Check("worker", "warning", "None is running, so jobs from the app wait.", remedy)


def _cluster() -> Iterator[Check]:
    if (cluster := configured_cluster()) is None:
        return
    try:
        workers = cluster.workers()
    except ClinSTSError as error:
        yield Check("cluster", "problem", error.cause, error.remedy)
        return
    yield Check("cluster", "ok", f"Dask workers at {cluster.address}: {len(workers)}.")
    ours = machine.describe()["processor"]
    if others := [address for address, processor in workers.items() if processor != ours]:
        finding = f"These workers have another kind of processor: {', '.join(others)}."
        remedy = "Use one kind where results must equal this machine's digit for digit."
        yield Check("cluster", "warning", finding, remedy)


def _dictionary() -> Check:
    try:
        from clinsts_core.text.tokens import tokenize

        tokenize("血圧を測定した")
    except Exception as error:
        finding = f"The Japanese dictionary does not load ({type(error).__name__})."
        remedy = "Run: pip install --force-reinstall fugashi unidic-lite"
        return Check("dictionary", "problem", finding, remedy)
    return Check("dictionary", "ok", "Japanese text can be split into words.")


def _encoders() -> Iterator[Check]:
    from clinsts_core.models.hub import find_encoder

    for encoder in (ENGLISH_ENCODER, MULTILINGUAL_ENCODER):
        if find_encoder(encoder):
            yield Check("encoder", "ok", f"{encoder} is on this machine.")
        else:
            remedy = "It is downloaded on first use. For a closed network, see docs/install.md."
            yield Check("encoder", "warning", f"{encoder} is not on this machine.", remedy)


def _tesseract() -> Check:
    if shutil.which("tesseract"):
        return Check("scanned PDFs", "ok", "Tesseract is installed.")
    remedy = "Install it with its Japanese data (Debian: tesseract-ocr, tesseract-ocr-jpn)."
    return Check("scanned PDFs", "warning", "Tesseract is not installed.", remedy)
