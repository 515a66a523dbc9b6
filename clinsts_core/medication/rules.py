"""The names of the graph's two rule sets."""

from __future__ import annotations

from typing import Literal, get_args

from clinsts_core.errors import InputError

Rules = Literal["consistent", "paper"]
RULE_SETS: tuple[Rules, ...] = get_args(Rules)


def rule_set(name: str) -> Rules:
    for rules in RULE_SETS:
        if name == rules:
            return rules
    raise InputError(f"'{name}' is not a rule set.", f"Choose {' or '.join(RULE_SETS)}.")
