"""Drug names that were added to the bundled lexicon."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import Record, now


class LexiconFile(Record):
    """A file's names take precedence over those of the files before it."""

    __tablename__ = "lexicon_files"

    name: Mapped[str]
    kind: Mapped[str]
    size: Mapped[int]
    # {"names": [[name, [agent, ...]], ...], "atc": {agent: code}}
    entries: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
