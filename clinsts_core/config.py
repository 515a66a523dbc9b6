"""Where things are: the workspace, the database, the cluster and the product's own files."""

from __future__ import annotations

import os
from pathlib import Path

from platformdirs import user_data_path

from clinsts_core.errors import InputError

WORKSPACE_VARIABLE = "CLINSTS_WORKSPACE"
DATABASE_VARIABLE = "CLINSTS_DATABASE_URL"
DASK_VARIABLE = "CLINSTS_DASK_SCHEDULER"
DASK_TLS_VARIABLES = ("CLINSTS_DASK_CA_FILE", "CLINSTS_DASK_CERT_FILE", "CLINSTS_DASK_KEY_FILE")

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent


def asset_path(*parts: str) -> Path:
    return APP_ROOT.joinpath("assets", *parts)


def workspace_folder(chosen: Path | None = None) -> Path:
    folder = chosen or os.environ.get(WORKSPACE_VARIABLE) or user_data_path("clinsts", False)
    try:
        return Path(folder).expanduser().resolve()
    except RuntimeError:
        raise InputError(
            f"{folder} leads to no folder.", "Give the workspace's full path."
        ) from None


def database_url() -> str | None:
    return os.environ.get(DATABASE_VARIABLE) or None


def dask_scheduler() -> str | None:
    return os.environ.get(DASK_VARIABLE, "").strip() or None


def dask_tls_files() -> tuple[str | None, ...]:
    return tuple(os.environ.get(variable) or None for variable in DASK_TLS_VARIABLES)
