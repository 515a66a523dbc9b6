"""Public datasets that can be fetched. Nothing else in this package opens a connection."""

from __future__ import annotations

import hashlib
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException

from clinsts_core.datasets.tables import InputFile
from clinsts_core.errors import InputError

_SECONDS_TO_WAIT = 10


@dataclass(frozen=True)
class PublicDataset:
    name: str
    description: str
    terms: str
    url: str
    sha256: str
    size: int

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


PUBLIC_DATASETS = {
    "ja-cr": PublicDataset(
        name="ja-cr",
        description=(
            "3,670 sentence pairs from Japanese case reports, scored 0-5 by staff with a medical "
            "background (Mutinda et al., 2021)."
        ),
        terms=(
            "Its repository, github.com/sociocom/Japanese-Clinical-STS, states no licence; its "
            "authors list it elsewhere as CC BY-NC-SA 4.0. Credit them, do not use it "
            "commercially, and share what you make from it on the same terms."
        ),
        url=(
            "https://raw.githubusercontent.com/sociocom/Japanese-Clinical-STS/"
            "a6673b86b52817f985f8d17cc07a2e7c83072909/dataset_JA_Clinical_STS.xls"
        ),
        sha256="78d66fee4b1de0b9427d6df8143b9bff25f0513af2fe185bc1000e474b79ed30",
        size=650_752,
    )
}


def public_dataset(name: str) -> PublicDataset:
    if name not in PUBLIC_DATASETS:
        raise InputError(
            f"There is no public dataset named '{name}'.", f"Use: {', '.join(PUBLIC_DATASETS)}."
        )
    return PUBLIC_DATASETS[name]


def obtain(dataset: PublicDataset, copy: InputFile | None = None) -> InputFile:
    """The published file, from the user's copy or else from the internet, once its hash fits."""
    content = _download(dataset) if copy is None else copy.start(dataset.size + 1)
    if hashlib.sha256(content).hexdigest() != dataset.sha256:
        subject = "The download" if copy is None else copy.name
        raise InputError(
            f"{subject} is not the published file: its SHA-256 is not {dataset.sha256}.",
            f"Get {dataset.url} in a browser, and give it to --from without saving it again.",
        )
    return InputFile(dataset.file_name, content)


def _download(dataset: PublicDataset) -> bytes:
    try:
        with urllib.request.urlopen(dataset.url, timeout=_SECONDS_TO_WAIT) as response:
            return bytes(response.read(dataset.size + 1))
    except (OSError, HTTPException) as error:
        raise InputError(
            f"{dataset.file_name} could not be downloaded: {getattr(error, 'reason', error)}.",
            f"Get {dataset.url} on a computer with internet access, and give it to --from.",
        ) from error
