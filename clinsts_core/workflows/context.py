"""Who is acting in which workspace, and what their role allows."""

from __future__ import annotations

import functools
import importlib
import pkgutil
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from clinsts_core import config, workflows
from clinsts_core.errors import ForbiddenError, InputError
from clinsts_core.store import audit
from clinsts_core.store.database import Session
from clinsts_core.store.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R")

LONGEST_NAME = 100


class Role(StrEnum):
    """Each role may do all that the ones before it may. A study lead is a researcher."""

    RATER = "rater"
    RESEARCHER = "researcher"
    ADMIN = "admin"

    def allows(self, needed: Role) -> bool:
        order = list(Role)
        return order.index(self) >= order.index(needed)


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role


# Whoever can run a command can read the workspace's files anyway.
COMMAND_LINE = Actor("command line", Role.ADMIN)


@dataclass(eq=False)
class Lag:
    """How many of the raters' latest answers the statistics that were read leave out."""

    answers: int = 0

    @property
    def note(self) -> str:
        latest = "answer" if self.answers == 1 else f"{self.answers:,} answers"
        return f"Rating has gone on: these figures leave out the latest {latest}."


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    actor: Actor
    # Given by a page that would rather say that it is behind than wait: see `lagging`.
    lag: Lag | None = None

    def without_lag(self) -> Context:
        return Context(self.workspace, self.actor)

    def audit(self, session: Session, action: str, subject: str, **details: object) -> None:
        audit.record(session, self.actor.name, action, subject, **details)


def open_context(folder: Path | None = None, actor: Actor = COMMAND_LINE) -> Context:
    """Opens the chosen workspace, else the configured one."""
    return Context(Workspace(config.workspace_folder(folder), config.database_url()), actor)


REQUIRED_ROLES: dict[Callable[..., Any], Role] = {}


def requires(
    role: Role,
) -> Callable[[Callable[Concatenate[Context, P], R]], Callable[Concatenate[Context, P], R]]:
    """Marks a workflow, and refuses it to anyone below `role`."""

    def guard(
        workflow: Callable[Concatenate[Context, P], R],
    ) -> Callable[Concatenate[Context, P], R]:
        @functools.wraps(workflow)
        def guarded(context: Context, /, *args: P.args, **kwargs: P.kwargs) -> R:
            if not context.actor.role.allows(role):
                raise ForbiddenError(
                    f"This needs the {role} role, and yours is {context.actor.role}.",
                    "Ask an admin to change it on the Team page.",
                )
            return workflow(context, *args, **kwargs)

        REQUIRED_ROLES[guarded] = role
        return cast("Callable[Concatenate[Context, P], R]", guarded)

    return guard


def import_all_workflows() -> None:
    for module in pkgutil.walk_packages(workflows.__path__, f"{workflows.__name__}."):
        importlib.import_module(module.name)


def checked_name(name: str, what: str) -> str:
    """The name of a dataset, run, study or person: any one line. It never becomes a path."""
    name = name.strip()
    unprintable = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name)
    if not name or len(name) > LONGEST_NAME or unprintable:
        raise InputError(
            f"The {what}'s name is empty, too long or holds a control character.",
            f"Use one line of 1 to {LONGEST_NAME} characters.",
        )
    return name
