"""The `clinsts` command: gathers the commands, and turns errors into exit statuses."""

from __future__ import annotations

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from clinsts_core import cli, config
from clinsts_core.cli.printing import print_error
from clinsts_core.errors import InputError, as_known, describe_without_text

DEBUG_VARIABLE = "CLINSTS_DEBUG"


def build_app() -> typer.Typer:
    """Every module of this package that has a `commands` group adds its commands."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_choose_workspace)
    for module in pkgutil.iter_modules(cli.__path__, f"{cli.__name__}."):
        if commands := getattr(importlib.import_module(module.name), "commands", None):
            app.add_typer(commands)
    return app


def _choose_workspace(
    workspace: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The workspace folder; it may follow the command too."),
    ] = None,
) -> None:
    """A workbench for clinical sentence similarity in English and Japanese."""
    if workspace is not None:
        os.environ[config.WORKSPACE_VARIABLE] = str(workspace)


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that has no Japanese must not make a finished command fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(args=arguments, prog_name="clinsts")
    except Exception as error:
        known = as_known(error)
        if known is not None:
            print_error(str(known))
            sys.exit(2 if isinstance(known, InputError) else 1)
        if os.environ.get(DEBUG_VARIABLE):
            raise
        print(
            f"{describe_without_text(error)}\nError: ClinSTS failed unexpectedly. The message is "
            f"hidden since it may quote a sentence; set {DEBUG_VARIABLE}=1 to see it.",
            file=sys.stderr,
        )
        sys.exit(1)
