"""Mining from the app: uploads wait in the workspace for a job, and go when it has ended."""

from __future__ import annotations

import json
import secrets
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from clinsts_core.datasets.mining import notes_table
from clinsts_core.datasets.mining.documents import DocumentReader, NoteOptions
from clinsts_core.datasets.tables import InputFile, ReadOptions
from clinsts_core.errors import InputError
from clinsts_core.progress import Progress
from clinsts_core.store.datasets import find_dataset
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.jobs import JobView, job_kind, list_jobs, queue_job
from clinsts_core.workflows.mining.drawing import MiningRequest, mine_pairs

JOB_KIND = "mine"
SECONDS_TO_KEEP_DROPPED = 24 * 3600
# Uploads are written before their job is, so a new folder without a job is not abandoned.
_SECONDS_TO_QUEUE = 600
_JOBS_TO_CONSIDER = 200


@dataclass(frozen=True)
class TableGuess:
    columns: list[str]
    rows: int
    text: str | None
    patient: str | None
    date: str | None


@requires(Role.RESEARCHER)
def guess_columns(context: Context, file: InputFile, options: ReadOptions) -> TableGuess:
    table = notes_table.open_notes(file, options)
    text = notes_table.likely_text_column(table)
    return TableGuess(
        table.header,
        table.row_count,
        None if text is None else table.header[text],
        *notes_table.likely_patient_and_date(table),
    )


@requires(Role.RESEARCHER)
def queue_mining(context: Context, files: Sequence[InputFile], request: MiningRequest) -> int:
    """File names must be safe as the last part of a path."""
    if not files:
        raise InputError("No file was chosen.", "Upload at least one document.")
    token = secrets.token_hex(8)
    folder = _uploads(context.workspace) / token
    try:
        for number, file in enumerate(files):
            path = folder / f"{number:06}" / Path(file.name).name
            path.parent.mkdir(parents=True)
            with file.open() as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
        if request.notes.by_patient:
            # Reading the first note raises any question about dates while the form is open.
            next(DocumentReader(request.notes).read(_files_in(folder)), None)
        title = f"Mining pairs into {request.dataset}"
        return queue_job(context, JOB_KIND, title, {"uploads": token, **asdict(request)})
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


@job_kind(JOB_KIND)
def run_mining(context: Context, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    fields = dict(parameters)
    token, notes = fields.pop("uploads"), fields.pop("notes")
    notes = NoteOptions(**{**notes, "table": ReadOptions(**notes["table"])})
    folder = _uploads(context.workspace) / token
    if not folder.is_dir():
        raise InputError("The uploaded documents are no longer kept.", "Upload them again.")
    try:
        request = MiningRequest(**fields, notes=notes)
        report, dropped = mine_pairs(context, _files_in(folder), request, progress)
    except InputError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
    # A job's result holds no text, so these go to the cache, which an erasure empties.
    _dropped_file(context.workspace, token).write_text(json.dumps(dropped), encoding="ascii")
    return report.to_json()


@requires(Role.RESEARCHER)
def dropped_examples(context: Context, job: JobView) -> list[tuple[str, str, str]]:
    """Document, reason and text. Empty once they are no longer kept."""
    try:
        kept = _dropped_file(context.workspace, job.parameters["uploads"]).read_text("ascii")
    except FileNotFoundError:
        return []
    return [(document, reason, text) for document, reason, text in json.loads(kept)]


@requires(Role.RESEARCHER)
def tidy_up(context: Context) -> None:
    """Deletes stopped jobs' uploads, and dropped text that is old or whose dataset is gone."""
    workspace = context.workspace
    # Newest last, since a job that was started again shares the uploads of the first.
    by_age = sorted(list_jobs(context, [JOB_KIND], _JOBS_TO_CONSIDER), key=lambda job: job.id)
    jobs = {job.parameters["uploads"]: job for job in by_age}
    for folder in _uploads(workspace).iterdir():
        job = jobs.get(folder.name)
        if not job.is_active if job else _age(folder) > _SECONDS_TO_QUEUE:
            shutil.rmtree(folder, ignore_errors=True)
    with workspace.read() as session:
        for file in workspace.cache_folder.glob("dropped-*.json"):
            job = jobs.get(file.stem.removeprefix("dropped-"))
            has_dataset = job and find_dataset(session, job.parameters["dataset"].strip())
            if not has_dataset or _age(file) > SECONDS_TO_KEEP_DROPPED:
                file.unlink(missing_ok=True)


def _uploads(workspace: Workspace) -> Path:
    folder = workspace.scratch_folder / "mining"
    folder.mkdir(exist_ok=True)
    return folder


def _files_in(folder: Path) -> list[Path]:
    return [file for part in sorted(folder.iterdir()) for file in part.iterdir()]


def _dropped_file(workspace: Workspace, token: str) -> Path:
    return workspace.cache_folder / f"dropped-{token}.json"


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0
