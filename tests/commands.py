"""The command line as the code defines it."""

import typer.main

from clinsts_core.cli.main import build_app


def flags_by_command():
    def walk(command, words):
        children = getattr(command, "commands", {})
        if words and (not children or command.invoke_without_command):
            options = {name for option in command.params for name in option.opts}
            yield " ".join(words), {name for name in options if name.startswith("--")}
        for name, child in children.items():
            yield from walk(child, [*words, name])

    return dict(walk(typer.main.get_command(build_app()), []))
