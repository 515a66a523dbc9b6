"""Drug names and the ingredients that they stand for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from clinsts_core.medication.mention import node_name
from clinsts_core.medication.words import Trie, add_phrase, data_text, words_of
from clinsts_core.text.normalize import normalize

Agents = tuple[str, ...]

# An ATC code's first five characters name its chemical subgroup: C10AA, the statins.
_CLASS_LENGTH = 5
_OPTIONAL_MARKS = ("-", "・")


@dataclass(frozen=True, eq=False)
class Lexicon:
    """`names` maps a name to its ingredients, and `atc` maps a graph node to its ATC code."""

    names: Mapping[str, Agents]
    atc: Mapping[str, str]

    def extended(self, names: Mapping[str, Agents], atc: Mapping[str, str]) -> Lexicon:
        """A lexicon in which these names and codes take precedence."""
        # The agents come first, so that an added agent is known by its own name too.
        own = {agent: (agent,) for agents in names.values() for agent in agents}
        earlier = own | dict(self.names)
        kept = {name: agents for name, agents in earlier.items() if name not in names}
        return Lexicon(kept | dict(names), {**self.atc, **atc})

    @cached_property
    def trie(self) -> Trie:
        trie: Trie = {}
        for name, agents in self.names.items():
            for words in _spellings(words_of(name)):
                add_phrase(trie, words, agents)
        return trie

    @cached_property
    def combinations(self) -> frozenset[frozenset[str]]:
        return frozenset(frozenset(agents) for agents in self.names.values() if len(agents) > 1)

    @cached_property
    def classes(self) -> dict[str, str]:
        return {
            node: code[:_CLASS_LENGTH]
            for node, code in self.atc.items()
            if len(code) >= _CLASS_LENGTH
        }

    def to_json(self) -> dict[str, Any]:
        return {"names": list(self.names.items()), "atc": dict(self.atc)}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Lexicon:
        return cls({name: tuple(agents) for name, agents in document["names"]}, document["atc"])


def name_key(name: str) -> str:
    """A name as the lexicon keeps it."""
    return normalize(name).lower()


def _spellings(words: list[str]) -> Iterator[list[str]]:
    """Co-codamol is also written "co codamol" and "cocodamol"."""
    yield words
    unmarked = [word for word in words if word not in _OPTIONAL_MARKS]
    if len(unmarked) < len(words):
        yield unmarked
        yield words_of("".join(unmarked))


@cache
def bundled_lexicon() -> Lexicon:
    names: dict[str, Agents] = {}
    atc = {}
    lines = [line for line in data_text("ingredients.tsv").splitlines() if line[0] != "#"]
    for line in lines[1:]:
        ingredients, code, english, japanese = line.split("\t")
        agents = tuple(ingredients.split("+"))
        own = agents if len(agents) == 1 else ()
        for name in filter(None, (*own, *english.split(";"), *japanese.split(";"))):
            names[name.lower()] = agents
        if code:
            atc[node_name(agents)] = code
    return Lexicon(names, atc)
