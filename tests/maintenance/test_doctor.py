import json
import shutil
from importlib import metadata

from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from tests.samples import rated_pairs


def problems(outcome):
    checks = json.loads(outcome.out)["checks"]
    assert all(check["remedy"] for check in checks if check["status"] != "ok")
    return {check["name"]: check["finding"] for check in checks if check["status"] == "problem"}


def test_a_new_workspace_is_healthy(cli):
    outcome = cli("doctor", "--json")
    assert problems(outcome) == {}
    names = {check["name"] for check in outcome.json["checks"]}
    assert names >= {"versions", "workspace", "database", "disk", "worker", "dictionary", "encoder"}


def test_each_problem_is_named_with_its_remedy(context, cli, monkeypatch):
    add_pairs(context, "ward", rated_pairs(40))
    train_run(context, TrainRequest("lex", ["ward"]))
    shutil.rmtree(context.workspace.runs_folder)
    usage = shutil.disk_usage(context.workspace.folder)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    monkeypatch.setattr(metadata, "requires", lambda _: ["numpy<1", "absent; extra == 'dev'"])
    outcome = cli("doctor", "--json")
    assert outcome.status == 1
    assert problems(outcome) == {
        "versions": "Not met: numpy<1.",
        "disk": "0.0 GB free.",
        "runs": "These have lost their files: lex.",
    }


def test_a_truncated_weights_file_is_found(context, cli):
    add_pairs(context, "ward", rated_pairs(40))
    train_run(context, TrainRequest("lex", ["ward"]))
    assert problems(cli("doctor", "--json")) == {}
    file = next(context.workspace.runs_folder.rglob("lexical.safetensors"))
    whole = file.read_bytes()
    for size in (len(whole) - 1, 20, 0):
        file.write_bytes(whole[:size])
        assert problems(cli("doctor", "--json")) == {
            "runs": "These have a damaged weights file: lex."
        }
