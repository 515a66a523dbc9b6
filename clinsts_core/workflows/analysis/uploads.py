"""Scoring an uploaded file: at once if it is small, else as a job that outlives the tab."""

from __future__ import annotations

import shutil
import time
import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from clinsts_core.datasets.columns import parse_columns, read_pair_table
from clinsts_core.datasets.tables import InputFile, ReadOptions, format_of
from clinsts_core.errors import NotFoundError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.jobs import get_job, job_kind, queue_job
from clinsts_core.workflows.runs.catalog import get_run
from clinsts_core.workflows.runs.scoring import ScoredFile, score_file

SCORING_JOB = "score file"
MOST_ROWS_AT_ONCE = 500
_SECONDS_KEPT = 24 * 3600
_INPUT = "input"


@dataclass(frozen=True)
class UploadRequest:
    run: str
    format: str = "csv"
    # As for --columns.
    columns: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    exact: bool = False
    skip_bad_rows: bool = False


@dataclass(frozen=True)
class ScoredUpload:
    file: Path
    rows: int
    notes: list[str]


@requires(Role.RESEARCHER)
def score_upload(context: Context, source: InputFile, request: UploadRequest) -> ScoredUpload | int:
    """The result, or the id of the job that will give it to `finished_upload`."""
    get_run(context, request.run)
    format_of(Path(f"scores.{request.format}"))
    table, _ = read_pair_table(source, request.options, parse_columns(request.columns))
    folder = _folder(context.workspace, uuid.uuid4().hex)
    folder.mkdir()
    if table.row_count <= MOST_ROWS_AT_ONCE:
        scored = _score(context, source, folder, request, SILENT)
        return ScoredUpload(_output(folder, request.format), scored.rows, scored.notes)
    content = source.content
    (folder / _INPUT).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
    # The file's name could be a patient's, so the job knows only its extension.
    parameters = {"folder": folder.name, "extension": source.extension, **asdict(request)}
    return queue_job(context, SCORING_JOB, f"Scoring {table.row_count:,} rows", parameters)


@job_kind(SCORING_JOB)
def scoring_job(context: Context, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    fields = {**parameters, "options": ReadOptions(**parameters["options"])}
    folder = _folder(context.workspace, fields.pop("folder"))
    source = InputFile(f"upload.{fields.pop('extension')}", _existing(folder / _INPUT))
    scored = _score(context, source, folder, UploadRequest(**fields), progress)
    (folder / _INPUT).unlink()
    return {"rows": scored.rows, "notes": scored.notes}


@requires(Role.RESEARCHER)
def finished_upload(context: Context, job_id: int) -> ScoredUpload | None:
    """None unless the job is done and its file is still kept."""
    job = get_job(context, job_id)
    file = _output(_folder(context.workspace, job.parameters["folder"]), job.parameters["format"])
    if job.status != "done" or not file.exists():
        return None
    return ScoredUpload(file, job.result["rows"], job.result["notes"])


def _score(
    context: Context, source: InputFile, folder: Path, request: UploadRequest, progress: Progress
) -> ScoredFile:
    return score_file(
        context,
        request.run,
        source,
        _output(folder, request.format),
        request.exact,
        progress,
        options=request.options,
        columns=parse_columns(request.columns),
        skip_bad_rows=request.skip_bad_rows,
    )


def _folder(workspace: Workspace, name: str) -> Path:
    """In the cache, which an erasure empties. Uploads older than a day are removed on the way."""
    uploads = workspace.cache_folder / "scored-uploads"
    uploads.mkdir(exist_ok=True)
    for folder in uploads.iterdir():
        if folder.name != name and time.time() - folder.stat().st_mtime > _SECONDS_KEPT:
            shutil.rmtree(folder, ignore_errors=True)
    return uploads / name


def _output(folder: Path, file_format: str) -> Path:
    return folder / f"scores.{file_format}"


def _existing(file: Path) -> Path:
    if not file.exists():
        raise NotFoundError("The uploaded file is no longer kept.", "Upload it again.")
    return file
