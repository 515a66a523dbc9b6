import csv

from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.workflows import audit
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.overview import workspace_overview
from clinsts_core.workflows.runs.training import TrainRequest, train_run


def scored_pairs(numbers):
    return [
        NewPair(f"Take {n} tablets daily.", f"Walk for {n * 7} minutes.", score=n % 6)
        for n in numbers
    ]


def test_the_next_step_follows_the_loop(context):
    def step():
        return workspace_overview(context).next_step()

    assert step() == ("collect", "")
    add_pairs(context, Destination("demo", is_demo=True), scored_pairs(range(40)))
    assert step() == ("explore demo", "demo")
    add_pairs(context, "ward", [NewPair("No fever.", "Afebrile.", ratings=[NewRating("a", 5)])])
    assert step() == ("rate", "ward")
    assert workspace_overview(context).ratings == {"demo": 0, "ward": 1}
    add_pairs(context, "ward", scored_pairs(range(40)))
    assert step() == ("train", "ward")
    train_run(context, TrainRequest("lex", ["ward"], kind="lexical"))
    assert step() == ("find errors", "lex")
    add_pairs(context, "ward", scored_pairs(range(40, 45)))
    assert step() == ("retrain", "ward")


def test_the_audit_log_is_paged_filtered_and_exported(context, tmp_path):
    with context.workspace.write() as session:
        for number in range(5):
            context.audit(session, "import" if number % 2 else "export", f"d{number}", rows=number)
    assert audit.count_actions(context) == {"export": 3, "import": 2}
    page = audit.read_log(context, "export", limit=2, offset=1)
    assert [line.subject for line in page] == ["d2", "d0"]

    audit.export_log(context, tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig") as log:
        rows = list(csv.DictReader(log))
    assert [row["details"] for row in rows] == [f'{{"rows": {n}}}' for n in (4, 3, 2, 1, 0)]
    assert audit.read_log(context, limit=1)[0].subject == "audit log"
