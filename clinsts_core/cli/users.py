"""The `users` commands."""

from __future__ import annotations

import getpass
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_json, print_outcome, print_table, say
from clinsts_core.errors import InputError

if TYPE_CHECKING:
    from clinsts_core.workflows.accounts.people import Person

commands = typer.Typer()
users = typer.Typer(no_args_is_help=True, help="Manage the accounts that can sign in to the app.")
commands.add_typer(users, name="users")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The person's name.")]
RoleName = Literal["rater", "researcher", "admin"]


@users.command()
def add(
    name: Name,
    role: Annotated[
        RoleName | None, typer.Option(help="Default: admin for the first account, then rater.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from clinsts_core.workflows.accounts.people import add_account
    from clinsts_core.workflows.context import Role

    chosen = None if role is None else Role(role)
    person = add_account(open_workspace(workspace), name, _read_password(), chosen)
    _report(person, f"can sign in as {person.role}", as_json)


@users.command("list")
def list_accounts(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the accounts."""
    from clinsts_core.workflows.accounts.people import list_people

    people = [person for person in list_people(open_workspace(workspace)) if person.role]
    if as_json:
        print_json([_document(person) for person in people])
    elif people:
        rows = ((one.name, one.role, "disabled" if one.disabled else "active") for one in people)
        print_table(("name", "role", "status"), rows)
    else:
        say("There are no accounts. Add one with: clinsts users add NAME")


@users.command()
def password(name: Name, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Set a new password, and sign the person out everywhere."""
    from clinsts_core.workflows.accounts.people import set_password

    person = set_password(open_workspace(workspace), name, _read_password())
    _report(person, "has a new password", as_json)


@users.command("role")
def change_role(
    name: Name,
    role: Annotated[RoleName, typer.Argument(help="The new role.")],
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change an account's role."""
    from clinsts_core.workflows.accounts.people import set_role
    from clinsts_core.workflows.context import Role

    _report(set_role(open_workspace(workspace), name, Role(role)), f"has the {role} role", as_json)


@users.command()
def disable(name: Name, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Stop an account from signing in, and end its sessions. Its ratings stay."""
    from clinsts_core.workflows.accounts.people import set_disabled

    _report(set_disabled(open_workspace(workspace), name, True), "is disabled", as_json)


@users.command()
def enable(name: Name, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Let a disabled account sign in again."""
    from clinsts_core.workflows.accounts.people import set_disabled

    _report(set_disabled(open_workspace(workspace), name, False), "can sign in again", as_json)


def _read_password() -> str:
    # Never a flag: other users can read a command line, and the shell's history keeps it.
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    typed = getpass.getpass("Password: ")
    if getpass.getpass("Repeat it: ") != typed:
        raise InputError("The two passwords differ.", "Run the command again.")
    return typed


def _document(person: Person) -> dict[str, object]:
    return {"name": person.name, "role": person.role, "disabled": person.disabled}


def _report(person: Person, outcome: str, as_json: bool) -> None:
    print_outcome(as_json, _document(person), f"{person.name} {outcome}.")
