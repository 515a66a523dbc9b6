"""The flags that say what to train, for every command that trains."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from clinsts_core.errors import InputError

ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="KIND",
        help="lexical, bi-encoder, cross-encoder, classifier, enhanced, m-heads, voting, best "
        "or distilled.",
    ),
]
EncoderOption = Annotated[
    str | None,
    typer.Option("--encoder", metavar="ID|DIR", help="A Hugging Face id or a local folder."),
]
PresetOption = Annotated[
    str | None,
    typer.Option(
        "--preset", metavar="P", help="A paper's settings: kades, mutinda or mutinda-clinical."
    ),
]
FoldsOption = Annotated[
    int | None, typer.Option("--folds", metavar="K", help="Train K models, each without one fold.")
]
EpochsOption = Annotated[
    int | None, typer.Option("--epochs", metavar="N", help="Passes over the training pairs.")
]
SeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="S", help="The same seed gives the same run.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Settings in TOML or JSON; flags override them."),
]


@dataclass(frozen=True)
class TrainingFlags:
    folds: FoldsOption = None
    epochs: EpochsOption = None
    seed: SeedOption = None
    config: ConfigOption = None

    def settings(self, **other_flags: object) -> dict[str, Any]:
        """The file's settings, under the flags that were given."""
        flags = {**other_flags, "folds": self.folds, "epochs": self.epochs, "seed": self.seed}
        given = {name: value for name, value in flags.items() if value is not None}
        return given if self.config is None else _settings_in(self.config) | given


class ListsCommand(TyperCommand):
    """Lets a repeatable flag take several values at once: `--dataset a b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable = {flag for p in self.params if p.multiple for flag in p.opts}
        spelled_out: list[str] = []
        flag = None
        for argument in args:
            if spelled_out and spelled_out[-1] == flag:
                pass
            elif argument.startswith("-"):
                name = argument.partition("=")[0]
                flag = name if name in repeatable else None
            elif flag is not None:
                spelled_out.append(flag)
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)


def _settings_in(config: Path) -> dict[str, Any]:
    from clinsts_core.workflows.runs.plan import parse_config

    try:
        return parse_config(config.read_bytes(), config.name)
    except OSError as error:
        raise InputError(
            f"The settings file {config} can't be read: {error.strerror}.", "Check its path."
        ) from None
