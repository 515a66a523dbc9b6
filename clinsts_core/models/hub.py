"""Finds a pretrained model's folder: on disk, in the cache, or as a last resort on the hub."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from clinsts_core.errors import InputError

HUB_TIMEOUT_SECONDS = 5
_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model", "*.spm")
# Code is never fetched, and neither are the copies for other runtimes.
_WANTED = re.compile(r"[^/]+\.(json|txt|model|spm)|1_Pooling/config\.json")
_only_these: ContextVar[Mapping[str, Path] | None] = ContextVar("only_these", default=None)


@contextmanager
def only_these_encoders(folders: Mapping[str, Path]) -> Iterator[None]:
    """For a worker of the cluster: a name means the copy it was sent, and nothing is downloaded."""
    token = _only_these.set(folders)
    try:
        yield
    finally:
        _only_these.reset(token)


def locate_encoder(name: str) -> Path:
    """The folder for a Hugging Face id or a path. Only a model not yet here is downloaded."""
    if (sent := _only_these.get()) is not None:
        return sent[name]
    folder = _local_folder(name)
    if folder is not None:
        if not _is_complete(folder):
            raise InputError(
                f"The folder {name} does not hold a complete model.",
                "It needs config.json, the tokenizer's files, and model.safetensors or "
                "pytorch_model.bin.",
            )
        return folder
    if not _HUB_ID.fullmatch(name):
        raise InputError(
            f"The encoder '{name}' is neither a folder nor a Hugging Face id.",
            "Check the path, or give an id such as sentence-transformers/all-MiniLM-L6-v2.",
        )
    return find_encoder(name) or _download(name)


def find_encoder(name: str) -> Path | None:
    """The folder of a model that is already on this machine. It makes no request."""
    folder = _local_folder(name)
    if folder is None and _HUB_ID.fullmatch(name):
        silence_hub()
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(name, "config.json")
        except ValueError:
            return None
        folder = Path(config).parent if isinstance(config, str) else None
    return folder if folder is not None and _is_complete(folder) else None


def weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_WEIGHTS[0])) or sorted(folder.glob(_WEIGHTS[1]))


def revision_of(folder: Path) -> str:
    """The hub's commit, or for a local folder the SHA-256 of its weights."""
    if folder.parent.name == "snapshots":
        return folder.name
    digest = hashlib.sha256()
    for path in weight_files(folder):
        with path.open("rb") as weights:
            while block := weights.read(1 << 20):
                digest.update(block)
    return f"sha256:{digest.hexdigest()}"


def fingerprint_of(folder: Path) -> str:
    """The revision, and the tokenizer and pooling that can be changed under the same weights."""
    digest = hashlib.sha256(revision_of(folder).encode())
    for path in sorted([*folder.iterdir(), *folder.glob("1_Pooling/*")]):
        if path.is_file() and _WANTED.fullmatch(name := path.relative_to(folder).as_posix()):
            with path.open("rb") as file:
                digest.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def silence_hub() -> None:
    """Turns off the hub client's telemetry, also if it has been imported already."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True


def _local_folder(name: str) -> Path | None:
    try:
        path = Path(name).expanduser()
        return path if name and path.is_dir() else None
    except (OSError, RuntimeError):  # a name that is too long, or an unknown ~user
        return None


def _is_complete(folder: Path) -> bool:
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    return (folder / "config.json").is_file() and has_vocabulary and bool(weight_files(folder))


def _download(name: str) -> Path:
    from huggingface_hub import HfApi

    try:
        # A download's own requests may wait for ever on a network that drops them.
        listing = HfApi().model_info(name, timeout=HUB_TIMEOUT_SECONDS).siblings or []
        files = [entry.rfilename for entry in listing]
        safe, legacy = (
            [file for file in files if "/" not in file and Path(file).match(pattern)]
            for pattern in _WEIGHTS
        )
        wanted = [*filter(_WANTED.fullmatch, files), *(safe or legacy)]
        _fetch(name, wanted)
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise InputError(
            f"The encoder '{name}' is not on this machine and could not be downloaded "
            f"({type(error).__name__}).",
            "Check the id. Without a connection, download it on another machine, copy its folder "
            "here and give that folder as the encoder. The lexical model needs no encoder.",
        ) from error
    if (folder := find_encoder(name)) is None:
        raise InputError(
            f"'{name}' has no PyTorch weights or no tokenizer.", "Choose another encoder."
        )
    return folder


def _fetch(name: str, files: list[str]) -> None:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        with suppress(LocalEntryNotFoundError):
            snapshot_download(name, allow_patterns=files)
            if find_encoder(name) is not None:
                return
        # A mirror may serve files and list no folders.
        for file in sorted(files, key=lambda file: file == "config.json"):
            hf_hub_download(name, file)
    except BaseException:
        # Or the next attempt would take what is there for the whole model.
        if (partial := find_encoder(name)) is not None:
            (partial / "config.json").unlink()
        raise
