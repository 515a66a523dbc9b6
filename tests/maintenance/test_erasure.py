import io

from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.pairs import pair_hash, text_hash
from clinsts_core.store import health
from clinsts_core.store.tables import all_tables
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import make_map
from clinsts_core.workflows.backup import back_up
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from tests.samples import rated_pairs

IDENTIFIER = "zq4471820"
SENTENCE = f"Record {IDENTIFIER} was reviewed."
OTHER = "The chart was reviewed."


def test_an_erased_sentence_is_in_no_file_of_the_workspace(context, cli, tmp_path, monkeypatch):
    identifying = NewPair(
        SENTENCE,
        OTHER,
        key="p1",
        score=3,
        details={"record": IDENTIFIER},
        ratings=[NewRating("rater-a", 3, comment=f"Mentions {IDENTIFIER}!")],
    )
    add_pairs(context, "ward", [identifying, *rated_pairs(40)])
    translated = NewPair(f"Akte {IDENTIFIER.upper()[::-1]} geprüft.", "Akte geprüft.", key="p1")
    add_pairs(context, Destination("de", translation_of="ward"), [translated])
    train_run(context, TrainRequest("lex", ["ward"]))
    make_map(context, "lex", MapSettings(embedding="lexical", projection="pca"))
    back_up(context, tmp_path / "before.zip")
    for folder in (context.workspace.cache_folder, context.workspace.scratch_folder):
        (folder / "left behind").mkdir()
        (folder / "left behind" / "notes.txt").write_text(SENTENCE)

    monkeypatch.setattr("sys.stdin", io.StringIO(f"{IDENTIFIER}\ny\n"))
    result = cli("erase", "--json").json

    assert (result["sentences"], result["pairs"], result["purged"]) == (2, 2, True)
    assert (result["runs"], result["backups"]) == (["lex"], [str(tmp_path / "before.zip")])
    with context.workspace.read() as session:
        assert health.contents(session)["ratings"] == 81
        rows = repr([session.execute(table.select()).all() for table in all_tables().sorted_tables])
    assert OTHER in rows
    assert pair_hash((SENTENCE, OTHER)) not in rows
    files = [file for file in context.workspace.folder.rglob("*") if file.is_file()]
    for contents in (rows.encode(), *(file.read_bytes() for file in files)):
        for trace in (IDENTIFIER, translated.sentence1, text_hash(SENTENCE)):
            assert trace.encode() not in contents


def test_nothing_is_erased_without_a_yes(context, cli, monkeypatch):
    add_pairs(context, "ward", [NewPair(SENTENCE, OTHER)])
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{IDENTIFIER}\n"))
    assert cli("erase").status == 2
    assert cli("datasets", "--json").json[0]["excluded"] == 0
