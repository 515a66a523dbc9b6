"""Whatever a release offered or stored keeps working."""

import json
import zipfile
from pathlib import Path

import pytest

from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.accounts.visits import sign_in
from tests.released.interface import PASSWORD, clinsts, contents, interface

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/workspace.zip"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@each_release
@pytest.mark.parametrize("opened", ["as a folder", "by restore"])
def test_a_released_workspace_opens_whole(release, opened, tmp_path):
    workspace = tmp_path / "workspace"
    if opened == "by restore":
        clinsts(workspace, "restore", release / "workspace.zip")
    else:
        with zipfile.ZipFile(release / "workspace.zip") as archive:
            archive.extractall(workspace)
    then = json.loads((release / "contents.json").read_text(encoding="utf-8"))
    now = contents(workspace, tmp_path)
    assert now["scores"] == pytest.approx(then["scores"], abs=1e-3)
    for name, rows in then["exports"].items():
        for old, new in zip(rows, now["exports"][name], strict=True):
            assert old.items() <= new.items()
    assert sign_in(Workspace(workspace), "lead", PASSWORD, "127.0.0.1", "en")


@each_release
def test_released_flags_keys_and_names_are_all_still_there(release, tmp_path):
    clinsts(tmp_path / "workspace", "restore", release / "workspace.zip")
    promised = set((release / "interface.txt").read_text(encoding="utf-8").splitlines())
    assert promised - interface(tmp_path / "workspace", tmp_path) == set()
