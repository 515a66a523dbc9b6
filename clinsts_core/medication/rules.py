"""The names of the graph's two rule sets, and what neither of them means."""

from __future__ import annotations

from typing import Literal, get_args

from clinsts_core.errors import InputError

Rules = Literal["consistent", "paper"]
RULE_SETS: tuple[Rules, ...] = get_args(Rules)
NOT_ADVICE = (
    "This is sentence similarity, not prescribing advice: "
    "it never says that one drug can replace another."
)


def rule_set(name: str) -> Rules:
    for rules in RULE_SETS:
        if name == rules:
            return rules
    raise InputError(f"'{name}' is not a rule set.", f"Choose {' or '.join(RULE_SETS)}.")
