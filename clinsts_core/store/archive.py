"""The backup file: a zip of the database and the runs, with a manifest of their checksums."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from clinsts_core.errors import ClinSTSError, InputError
from clinsts_core.store.workspace import DATABASE_FILE

FORMAT = 1
MANIFEST = "manifest.json"
_LARGEST_MANIFEST = 50_000_000
# No part starts with a dot or holds a colon or a backslash, so none can leave its folder.
_RUN_FILE = re.compile(r"runs(/[\w+-][\w.+ -]*){2,}", re.ASCII)


def write_archive(stream: IO[bytes], files: Mapping[str, Path]) -> None:
    """`files` maps each name in the archive to its file."""
    checksums = {}
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in files.items():
            if not _is_allowed(name):
                raise ClinSTSError(
                    f"{file} was not written by ClinSTS, and could not be restored.",
                    "Move it out of the workspace, then back up again.",
                )
            with file.open("rb") as source, archive.open(name, "w", force_zip64=True) as target:
                checksums[name] = _copy(source, target)
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "sha256": checksums}, indent=1))


def unpack_archive(file: Path, folder: Path) -> None:
    """Checks every file against the manifest as it unpacks it."""
    if not file.is_file():
        raise InputError(f"There is no file {file}.", "Give the path of a backup.")
    try:
        with zipfile.ZipFile(file) as archive:
            checksums = _checksums(archive)
            size = sum(archive.getinfo(name).file_size for name in checksums)
            if size > shutil.disk_usage(folder).free:
                raise ClinSTSError(
                    f"The backup unpacks to {size / 1e6:,.0f} MB, more than the disk has free.",
                    "Free some space and try again.",
                )
            for name, checksum in checksums.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(name) as source, (folder / name).open("xb") as target:
                    if _copy(source, target) != checksum:
                        raise _not_a_backup(f"{name} does not match its checksum")
    except KeyError:
        raise _not_a_backup("a file is missing from it") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, FileExistsError):
        raise _not_a_backup("it can't be unpacked") from None


def _checksums(archive: zipfile.ZipFile) -> dict[str, str]:
    with archive.open(MANIFEST) as stream:
        manifest = json.loads(stream.read(_LARGEST_MANIFEST))
    match manifest:
        case {"format": int(version)} if version > FORMAT:
            raise InputError(
                "This backup was written by a newer release of ClinSTS.", "Upgrade to restore it."
            )
        case {"sha256": dict(checksums)} if DATABASE_FILE in checksums:
            if not all(map(_is_allowed, checksums)):
                raise _not_a_backup("it names a file outside the workspace")
            return checksums
    raise _not_a_backup("its manifest is incomplete")


def _is_allowed(name: str) -> bool:
    return name == DATABASE_FILE or _RUN_FILE.fullmatch(name) is not None


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := source.read(1 << 20):
        digest.update(block)
        target.write(block)
    return digest.hexdigest()


def _not_a_backup(reason: str) -> InputError:
    return InputError(
        f"This is not a whole ClinSTS backup: {reason}. Nothing was restored.",
        "Use another copy of it, or an earlier backup.",
    )
