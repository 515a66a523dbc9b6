from datetime import datetime

from sqlalchemy import func, select

from clinsts_core.store.tables import all_tables
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from tests.samples import rated_pairs


def test_the_demo_loads_once_is_marked_and_leaves_nothing_behind(workspace, cli):
    loaded = cli("demo", "--if-empty", "--json").json
    assert cli("demo", "--json").json == loaded
    datasets, runs = cli("datasets", "--json").json, cli("runs", "--json").json
    assert [(d["name"], d["language"], d["is_demo"]) for d in datasets] == [
        ("demo-en", "en", True),
        ("demo-ja", "ja", True),
    ]
    assert [run["name"] for run in runs if run["is_demo"]] == loaded["runs"]
    assert all(datetime.fromisoformat(item["created_at"]).tzinfo for item in datasets + runs)
    agreement = cli("agreement", "--dataset", "demo-ja", "--json").json
    assert [rater["simulated"] for rater in agreement["raters"]] == [True] * 3
    assert "model-labelled" in agreement["warnings"][0]

    assert cli("demo", "--remove").status == 0
    with workspace.read() as session:
        in_use = {
            name
            for name, table in all_tables().tables.items()
            if session.scalar(select(func.count()).select_from(table))
        }
    assert in_use == {"audit_log"}
    assert [path for path in workspace.runs_folder.iterdir() if path.is_dir()] == []
    assert cli("demo", "--if-empty", "--json").json["datasets"] == []


def test_the_demo_never_touches_a_users_dataset_of_the_same_name(context, cli):
    add_pairs(context, "demo-en", rated_pairs(3))
    assert cli("demo").status == 2
    cli("demo", "--remove")
    assert [dataset["pairs"] for dataset in cli("datasets", "--json").json] == [3]


def test_a_run_that_also_learnt_from_a_users_data_outlives_the_demo(context, cli):
    pairs = rated_pairs(44)
    add_pairs(context, Destination("demo-en", is_demo=True), pairs[:22])
    add_pairs(context, "ward", pairs[22:])
    trained = cli("train", "--dataset", "demo-en", "ward", "--name", "both", "--folds", 2)
    assert "model-labelled" in trained.err
    cli("datasets", "delete", "ward", "--yes")
    cli("demo", "--remove")
    assert [run["name"] for run in cli("runs", "--json").json] == ["both"]
