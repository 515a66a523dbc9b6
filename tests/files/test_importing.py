import json

import pytest
from sqlalchemy import func, select

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.store import audit
from clinsts_core.store.tables.datasets import Sentence
from clinsts_core.workflows.datasets import storing
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.datasets.browsing import judgements_of

PAIRS = "id,sentence1,sentence2,score,split,ward\n007,a,b,4.5,train,east\n8,c,d,,test,\n"
LONG = "id,sentence1,sentence2,rater,score\n1,a,b,x,1\n1,a,b,y,4\n2,c,d,x,\n2,c,d,y,5\n"


def counts(outcome):
    return tuple(outcome.json[key] for key in ("added", "unchanged", "updated", "ratings"))


def sentence_count(workspace):
    with workspace.read() as session:
        return session.scalar(select(func.count()).select_from(Sentence))


def test_an_import_is_stored_once(load, exported):
    assert load(PAIRS).json == {
        **{"added": 2, "unchanged": 0, "updated": 0, "ratings": 0},
        **{"rejected": [], "warnings": []},
    }
    assert counts(load(PAIRS)) == (0, 2, 0, 0)
    assert [list(row.values()) for row in exported()] == [
        ["007", "a", "b", 4.5, "imported", "train", "east"],
        ["8", "c", "d", None, None, "test", None],
    ]


def test_without_ids_a_pair_is_its_sentences_and_their_occurrence(load, exported):
    first = load("sentence1,sentence2,score\na,b,1\na,b,3\n")
    assert counts(first) == (2, 0, 0, 0)
    assert "conflicting scores: 1" in first.json["warnings"][0]
    assert counts(load("sentence1,sentence2,score\nb,a,1\na,b,3\na,b,5\n")) == (1, 2, 0, 0)
    assert [row["score"] for row in exported()] == [1, 3, 5]


def test_one_bad_row_refuses_the_file_unless_it_is_skipped(load, cli, workspace):
    content = PAIRS + "9,e,f,6,train,\n"
    refused = load(content)
    assert refused.status == 2
    assert "row 4" in refused.err
    assert "--skip-bad-rows" in refused.err
    assert json.loads(refused.out)["added"] == 0
    assert cli("datasets", "--json").json == []
    assert sentence_count(workspace) == 0
    report = load(content, "--skip-bad-rows").json
    assert (report["added"], [entry["row"] for entry in report["rejected"]]) == (2, [4])


def test_a_failure_while_writing_leaves_nothing(load, cli, workspace, monkeypatch):
    def fail(*_):
        raise RuntimeError

    monkeypatch.setattr(storing, "refresh_scores", fail)
    with pytest.raises(RuntimeError):
        load(LONG)
    assert cli("datasets", "--json").json == []
    assert sentence_count(workspace) == 0


def test_a_dry_run_writes_nothing(load, cli):
    assert counts(load(PAIRS, "--dry-run")) == (2, 0, 0, 0)
    assert cli("datasets", "--json").json == []


def test_a_known_id_with_other_text_is_refused(load, exported):
    load(PAIRS)
    refused = load("id,sentence1,sentence2\nnew,x,y\n007,a,changed\n")
    assert refused.status == 2
    assert "row 3" in refused.err
    assert len(exported()) == 2
    assert load("id,sentence1,sentence2\n1,x,y\n1,x,z\n").status == 2


def test_a_changed_score_is_reported_and_kept_as_a_revision(load, exported, context):
    load(PAIRS)
    changed = load(PAIRS.replace("4.5", "2"))
    assert counts(changed) == (0, 1, 1, 0)
    assert "007 from 4.5 to 2" in changed.json["warnings"][0]
    assert [entry.score for entry in judgements_of(context, "d", "007")] == [4.5, 2]
    load(PAIRS.replace("4.5", ""))
    assert exported()[0]["score"] == 2


def test_long_and_wide_ratings_with_gaps_agree(load, exported):
    assert counts(load(LONG)) == (2, 0, 0, 3)
    wide = "id,sentence1,sentence2,rater_x,Annotator y\n1,a,b,1,4\n2,c,d,,5\n"
    assert counts(load(wide)) == (0, 2, 0, 0)
    assert [(row["score"], row["score_source"]) for row in exported()] == [
        (2.5, "ratings"),
        (5, "ratings"),
    ]


def test_occurrences_are_counted_for_each_rater(load, exported):
    content = "sentence1,sentence2,rater,score\na,b,x,1\na,b,x,2\na,b,y,3\na,b,y,4\n"
    assert counts(load(content)) == (2, 0, 0, 4)
    assert counts(load(content)) == (0, 2, 0, 0)
    assert [row["score"] for row in exported()] == [2, 3]


def test_a_changed_rating_is_a_revision_that_an_old_export_does_not_undo(
    load, exported, cli, tmp_path
):
    load(LONG)
    cli("export", "--dataset", "d", "--ratings", "--output", tmp_path / "old.csv")
    assert counts(load(LONG.replace("x,1", "x,2"))) == (0, 2, 0, 1)
    assert counts(cli("import", tmp_path / "old.csv", "--dataset", "d", "--json")) == (0, 2, 0, 0)
    history = [(r["score"], r["revision"], r["latest"]) for r in exported("--ratings")[:2]]
    assert history == [(1, 1, False), (2, 2, True)]
    assert exported()[0]["score"] == 3


@pytest.mark.parametrize(
    ("row", "cause"),
    [("1,a,b,x,2", "different score"), ("3,e,f,,2", "no rater"), ("3,e,f,x,2.5", "whole number")],
)
def test_bad_ratings_are_refused(load, row, cause):
    refused = load(f"{LONG}{row}\n")
    assert refused.status == 2
    assert "row 6" in refused.err
    assert cause in refused.err


def test_practice_ratings_stay_practice(load, exported):
    load("sentence1,sentence2,rater,score,purpose\na,b,x,0,practice\na,b,y,4,study\n")
    assert exported()[0]["score"] == 4


def test_the_source_of_a_score_is_honoured(load, exported):
    header = "id,sentence1,sentence2,score,score_source\n"
    load(header + "1,a,b,1,adjudicated\n2,c,d,2.5,ratings\n3,e,f,3,imported\n")
    assert [row["score"] for row in exported()] == [1, 2.5, 3]
    load("id,sentence1,sentence2,rater_x\n1,a,b,5\n2,c,d,5\n3,e,f,5\n")
    outranked = load("id,sentence1,sentence2,score\n1,a,b,4\n")
    assert "adjudicated score holds" in outranked.json["warnings"][0]
    assert [(row["score"], row["score_source"]) for row in exported()] == [
        (1, "adjudicated"),
        (5, "ratings"),
        (3, "imported"),
    ]


def test_the_n2c2_layout_with_its_scores_apart(load, exported, tmp_path):
    load("No fever.\tAfebrile.\t4.75\n", "--split", "train", name="train.txt")
    test, gold = "A cough.\tA rash.\nHe walks.\tHe ambulates.\n", tmp_path / "gold.txt"
    gold.write_text("0.5\n")
    refused = load(test, "--gold", gold, name="test.txt")
    assert refused.status == 2
    assert "1 scores" in refused.err
    gold.write_text("0,5\r\n5\r\n\r\n")
    load(test, "--gold", gold, "--split", "test", name="test.txt")
    assert [(row["score"], row["split"]) for row in exported()] == [
        (4.75, "train"),
        (0.5, "test"),
        (5, "test"),
    ]


def test_a_dataset_keeps_its_scale(load):
    assert load("sentence1,sentence2,score\na,b,7\n", "--scale", "1-7").json["added"] == 1
    assert load("sentence1,sentence2,score\nc,d,6\n").json["added"] == 1
    assert load("sentence1,sentence2,score\ne,f,0\n").status == 2
    assert "has the scale 1-7" in load(PAIRS, "--scale", "0-5").err


def test_a_translation_follows_its_source(load, exported, cli):
    load(PAIRS)
    translation = "id,sentence1,sentence2,split\n007,あ,い,test\n8,う,え,train\n"
    assert load(translation + "9,お,か,\n", "--translation-of", "d", dataset="ja").status == 2
    assert load(translation, "--translation-of", "d", dataset="d").status == 2
    load(translation, "--translation-of", "d", dataset="ja")
    rows = exported(dataset="ja")
    assert [(row["split"], row["score"]) for row in rows] == [("train", 4.5), ("test", None)]
    assert len({row["source_hash"] for row in rows} - {None}) == 2
    listed = cli("datasets", "--json").json[1]
    assert (listed["language"], listed["translation_of"]) == ("ja", "d")
    assert cli("split", "--dataset", "ja").status == 2
    for seed in range(4):
        cli("split", "--dataset", "d", "--test", 0.5, "--seed", seed)
        assert [r["split"] for r in exported(dataset="ja")] == [r["split"] for r in exported()]


def test_renaming_and_deleting(load, cli, workspace, exported):
    load(LONG)
    load("sentence1,sentence2\na,z\n", dataset="other")
    assert cli("datasets", "rename", "d", "other").status == 2
    assert cli("datasets", "rename", "d", "../<b>*").status == 0
    assert len(exported(dataset="../<b>*")) == 2
    assert cli("datasets", "delete", "../<b>*", "--yes").status == 0
    assert [dataset["name"] for dataset in cli("datasets", "--json").json] == ["other"]
    assert sentence_count(workspace) == 2
    with workspace.read() as session:
        actions = [entry.action for entry in audit.latest_entries(session, 10)]
    assert actions == ["delete dataset", "export", "rename dataset", "import", "import"]


def test_deleting_asks_first(load, cli, monkeypatch):
    load(LONG)
    monkeypatch.setattr("sys.stdin.readline", lambda: "n\n")
    declined = cli("datasets", "delete", "d")
    assert declined.status == 2
    assert "2 pairs, 3 ratings" in declined.err
    assert len(cli("datasets", "--json").json) == 1


def test_a_workspace_named_before_the_subcommand_is_obeyed(load, cli, tmp_path, monkeypatch):
    load(PAIRS)
    with monkeypatch.context() as patch:
        patch.delenv("CLINSTS_DATABASE_URL", raising=False)
        assert cli("datasets", "--workspace", tmp_path / "other", "delete", "d", "-y").status == 2
    assert len(cli("datasets", "--json").json) == 1


def test_another_spelling_of_a_known_rater_is_pointed_out(load):
    table = "sentence1,sentence2,rater_{}\nOne.,Two.,3"
    assert load(table.format("lee")).json["warnings"] == []
    assert "'lee' and 'Lee' count as different" in load(table.format("Lee")).json["warnings"][0]
    assert load(table.format("kim")).json["warnings"] == []


def test_a_person_who_rated_demo_pairs_is_not_taken_for_simulated(load, cli, context):
    add_pairs(context, Destination("d", is_demo=True), [NewPair("One.", "Two.")])
    load("sentence1,sentence2,rater_lee\nOne.,Two.,3")
    [rater] = cli("agreement", "--dataset", "d", "--json").json["raters"]
    assert (rater["name"], rater["simulated"]) == ("lee", False)
