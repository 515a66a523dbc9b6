import json
import shutil
from dataclasses import replace

import pytest

import clinsts_core
from clinsts_core.errors import InputError
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.catalog import list_runs
from clinsts_core.workflows.runs.evaluation import evaluate_run
from clinsts_core.workflows.runs.scoring import score_pairs
from clinsts_core.workflows.runs.training import train_run
from clinsts_core.workflows.runs.transfer import export_run, import_run
from tests.runs.material import request, stray_files


@pytest.fixture
def elsewhere(context, tmp_path):
    workspace = Workspace(tmp_path / "elsewhere")
    yield Context(workspace, context.actor)
    workspace.close()


def test_an_exported_run_needs_neither_its_workspace_nor_its_encoder(
    context, notes, encoder, elsewhere, tmp_path
):
    own_encoder = shutil.copytree(encoder, tmp_path / "encoder")
    run = train_run(context, request("ce", kind="classifier", encoder=str(own_encoder), epochs=1))
    pairs = [pair.texts for pair in notes]
    expected = score_pairs(context, "ce", pairs).scores.tolist()
    export_run(context, "ce", tmp_path / "export")
    export_run(context, "ce", tmp_path / "export.zip")
    shutil.rmtree(own_encoder)

    assert clinsts_core.load(tmp_path / "export").predict(pairs).tolist() == expected
    assert import_run(elsewhere, tmp_path / "export").card == run.card
    import_run(elsewhere, tmp_path / "export.zip", "zipped")
    assert score_pairs(elsewhere, "zipped", pairs).scores.tolist() == expected
    assert notes[0].sentence1.encode() not in (tmp_path / "export.zip").read_bytes()

    add_pairs(elsewhere, "all test", [replace(pair, split="test") for pair in notes])
    result = evaluate_run(elsewhere, "ce", "all test")
    assert (len(result.rows), result.left_out) == (12, 48)
    with pytest.raises(InputError, match="not in this workspace"):
        evaluate_run(elsewhere, "ce")


def test_a_damaged_export_is_refused_whole(cli, context, lex, elsewhere, tmp_path):
    folder = tmp_path / "export"
    assert cli("runs", "export", "lex", "--output", folder).status == 0
    assert "already exists" in cli("runs", "export", "lex", "--output", folder).err
    assert "already a run named" in cli("runs", "import", folder).err
    manifest = json.loads((folder / "run.json").read_text())
    files, card = manifest["files"], manifest["card"]
    for change, cause in [
        ({"format": 2, "card": None}, "newer ClinSTS"),
        ({"files": dict.fromkeys(files, "0")}, "missing or damaged"),
        ({"files": {**files, "model/absent": "0"}}, "missing or damaged"),
        ({"files": {f"../export/{k}": v for k, v in files.items()}}, "missing or damaged"),
        ({"files": {}}, "complete saved model"),
        ({"card": {**card, "figures": {"test": {"n": 1}}}}, "missing or damaged"),
    ]:
        (folder / "run.json").write_text(json.dumps(manifest | change))
        with pytest.raises(InputError, match=cause):
            import_run(elsewhere, folder)
    with pytest.raises(InputError, match="not a complete exported run"):
        import_run(elsewhere, folder / "run.json")
    assert (list_runs(elsewhere), stray_files(elsewhere.workspace)) == ([], [])

    (folder / "run.json").write_text(json.dumps(manifest))
    by_hand = shutil.make_archive(tmp_path / "by hand", "zip", tmp_path, "export")
    assert cli("runs", "import", by_hand, "--name", "copy", "--json").json["name"] == "copy"
