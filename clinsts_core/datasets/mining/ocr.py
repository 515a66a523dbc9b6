"""Reads a picture of a page with Tesseract. The picture goes through a pipe, never to disk."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from clinsts_core.errors import InputError
from clinsts_core.text.language import is_japanese

HOW_TO_INSTALL = (
    "On Debian or Ubuntu, run `sudo apt install tesseract-ocr tesseract-ocr-jpn`; on macOS, "
    "`brew install tesseract tesseract-lang`; on Windows, install Tesseract with Japanese and add "
    "it to PATH."
)
_SECONDS_FOR_A_PAGE = 300
_LEAST_JAPANESE_SHARE = 0.1
_SPACE_IN_JAPANESE = re.compile(r"(?<=[\u3001-\uff9f]) +| +(?=[\u3001-\uff9f])")


class Tesseract:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        program = shutil.which("tesseract")
        self._program = program or ""
        installed = self._run("--list-langs").split() if program else []
        self.languages = [language for language in ("jpn", "eng") if language in installed]
        if not self.languages:
            raise InputError(
                f"{file_name} is a scan, and Tesseract, which reads scans, is not installed "
                "with English or Japanese.",
                HOW_TO_INSTALL,
            )

    def read(self, picture: bytes, dots_per_inch: int) -> str:
        options = ("stdin", "stdout", "--dpi", str(dots_per_inch), "-l")
        text = self._run(*options, "+".join(self.languages), picture=picture)
        if sum(map(is_japanese, text)) > _LEAST_JAPANESE_SHARE * len(text):
            return _SPACE_IN_JAPANESE.sub("", text)
        # With Japanese switched on, it sees a kana in the odd English letter.
        return self._run(*options, "eng", picture=picture) if len(self.languages) > 1 else text

    def _run(self, *arguments: str, picture: bytes = b"") -> str:
        try:
            done = subprocess.run(
                [self._program, *arguments],
                input=picture,
                capture_output=True,
                timeout=_SECONDS_FOR_A_PAGE,
                check=True,
                # Its threads only get in each other's way on a small machine.
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise InputError(
                f"Tesseract could not read a page of {self._file_name}.",
                "Check that `tesseract --version` runs, or save the text as a .txt file.",
            ) from error
        return done.stdout.decode("utf-8", "replace")
