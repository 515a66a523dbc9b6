"""The workspace's lexicon: the bundled names, and the files that were added to them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from clinsts_core.errors import NotFoundError
from clinsts_core.medication.lexicon import Agents, Lexicon, bundled_lexicon
from clinsts_core.medication.mention import Mention
from clinsts_core.store.medication import lexicon_files
from clinsts_core.store.tables.medication import LexiconFile
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context, Role, requires

if TYPE_CHECKING:
    from clinsts_core.datasets.tables import InputFile, ReadOptions
    from clinsts_core.models.base import Model

_lexicons: WeakKeyDictionary[Workspace, tuple[list[int], Lexicon]] = WeakKeyDictionary()


@dataclass(frozen=True)
class AddedFile:
    id: int
    name: str
    kind: str
    size: int
    created_at: datetime


@dataclass(frozen=True)
class LexiconReport:
    # The names that no earlier file had given this meaning.
    added: int
    warnings: list[str]


def workspace_lexicon(workspace: Workspace) -> Lexicon:
    with workspace.read() as session:
        files = lexicon_files(session)
        ids = [file.id for file in files]
        known_ids, lexicon = _lexicons.get(workspace, ([], bundled_lexicon()))
        if ids != known_ids:
            lexicon = bundled_lexicon()
            for file in files:
                added = Lexicon.from_json(file.entries)
                lexicon = lexicon.extended(added.names, added.atc)
            _lexicons[workspace] = (ids, lexicon)
    return lexicon


def give_lexicon(workspace: Workspace, model: Model) -> Model:
    """Hands an untrained model the workspace's drug names, if it has the medication graph."""
    if model.settings.graph:
        from clinsts_core.models.graph import GraphModel

        if isinstance(model, GraphModel):
            model.lexicon = workspace_lexicon(workspace)
    return model


def lines_of(text: str) -> list[str]:
    """The lines that are not blank. Unlike `splitlines`, a form feed does not end one."""
    return [line for line in re.split(r"[\r\n]", text) if line.strip()]


@requires(Role.RESEARCHER)
def parse_texts(context: Context, texts: Iterable[str]) -> list[list[Mention]]:
    from clinsts_core.medication.parser import parse

    lexicon = workspace_lexicon(context.workspace)
    return [parse(text, lexicon) for text in texts]


@requires(Role.RESEARCHER)
def add_lexicon(
    context: Context, files: Sequence[InputFile], options: ReadOptions | None = None
) -> LexiconReport:
    """Adds all of the files or none. Runs that are already trained keep their own lexicon."""
    from clinsts_core.datasets.lexicons.reading import read_lexicons

    sources = read_lexicons(files, options)
    added = 0
    with context.workspace.write() as session:
        names: dict[str, Agents] = {}
        codes: dict[str, str] = {}
        for file in lexicon_files(session):
            earlier = Lexicon.from_json(file.entries)
            names |= earlier.names
            codes |= earlier.atc
        for source in sources:
            new = len(source.names.items() - names.items())
            if not new and source.atc.items() <= codes.items():
                continue
            entries = Lexicon(source.names, source.atc).to_json()
            session.add(
                LexiconFile(
                    name=source.source, kind=source.kind, size=len(source.names), entries=entries
                )
            )
            context.audit(session, "add lexicon", source.source, added=new)
            names |= source.names
            codes |= source.atc
            added += new
    return LexiconReport(added, [warning for source in sources for warning in source.warnings])


@requires(Role.RESEARCHER)
def list_lexicon_files(context: Context) -> list[AddedFile]:
    with context.workspace.read() as session:
        return [
            AddedFile(f.id, f.name, f.kind, f.size, f.created_at) for f in lexicon_files(session)
        ]


@requires(Role.RESEARCHER)
def remove_lexicon_file(context: Context, file_id: int) -> None:
    with context.workspace.write() as session:
        file = next((file for file in lexicon_files(session) if file.id == file_id), None)
        if file is None:
            raise NotFoundError(
                f"There is no lexicon file number {file_id}.",
                "See their numbers with: clinsts meds lexicon list",
            )
        session.delete(file)
        context.audit(session, "remove lexicon", file.name)
