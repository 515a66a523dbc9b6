"""What reading one source of drug names gives."""

from __future__ import annotations

from dataclasses import dataclass, field

from clinsts_core.medication.lexicon import Agents


@dataclass
class Entries:
    source: str
    kind: str
    names: dict[str, Agents] = field(default_factory=dict)
    atc: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
