import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import flags_by_command

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EVERYWHERE = {"--workspace", "--json"}
FILE_FLAGS = "--encoding --sheet --delimiter --header --quotes"
FLAG = r"--[a-z][a-z-]*"


def command_in(line, commands):
    matches = [name for name in commands if f"{line} ".startswith(f"{name} ")]
    return max(matches, key=len, default=line)


def test_the_reference_lists_every_command_with_its_flags():
    commands = flags_by_command()
    page = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    documented = {
        command_in(usage, commands): set(re.findall(FLAG, flags.replace("file flags", FILE_FLAGS)))
        for usage, flags in re.findall(r"^\| `(.+?)` \|(.*?)\|", page, re.MULTILINE)
    }
    assert documented == {name: flags - EVERYWHERE for name, flags in commands.items()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_use_real_commands_and_links_lead_somewhere(page):
    commands = flags_by_command()
    text = page.read_text(encoding="utf-8")
    for line in re.findall(r"^(?:    )?clinsts ([a-z][^#\n]*)", text, re.MULTILINE):
        assert set(re.findall(FLAG, line)) <= commands[command_in(line.strip(), commands)], line
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from clinsts_core.cli.main import build_app; build_app(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split()
    assert not {"numpy", "pandas", "pydantic", "sqlalchemy", "streamlit", "torch"} & set(loaded)
