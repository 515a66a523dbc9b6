from clinsts_core.workflows.audit import read_log
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.rating.adjudication import settle
from tests.rating.team import start_study, stored_pair
from tests.samples import rated_pairs


def test_the_log_says_who_did_what_and_quotes_no_sentence(context, cli, tmp_path):
    first, second = start_study(context, 1, overlap_share=1.0)
    first.rate(score=1)
    second.rate(score=4)
    settle(context, stored_pair(context.workspace, 0).id, 2)
    pairs = rated_pairs(40)
    add_pairs(context, "ward", pairs)
    for command in (
        ("export", "--dataset", "ward", "--output", tmp_path / "ward.csv"),
        ("import", tmp_path / "ward.csv", "--dataset", "copy"),
        ("train", "--dataset", "copy", "--name", "lex", "--folds", 2),
        ("runs", "export", "lex", "--output", tmp_path / "lex.zip"),
        ("runs", "delete", "lex", "--yes"),
        ("datasets", "delete", "copy", "--yes"),
    ):
        assert cli(*command).status == 0
    log = read_log(context)
    assert {(line.action, line.subject) for line in log} >= {
        ("adjudicate", "notes"),
        ("export", "ward"),
        ("import", "copy"),
        ("export run", "lex"),
        ("delete run", "lex"),
        ("delete dataset", "copy"),
    }
    assert {line.action: line.actor for line in log}["adjudicate"] == "lead"
    sentences = ["Finding 0", *(text for pair in pairs for text in pair.texts)]
    assert [text for text in sentences if text in repr(log)] == []
