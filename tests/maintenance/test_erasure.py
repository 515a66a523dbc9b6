import io
from types import SimpleNamespace

import pytest

from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.errors import CancelledError, InputError
from clinsts_core.pairs import pair_hash, text_hash
from clinsts_core.progress import Progress
from clinsts_core.store import health
from clinsts_core.store.tables import all_tables
from clinsts_core.store.vectors import VectorCache
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import make_map
from clinsts_core.workflows.backup import back_up
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.datasets.managing import delete_dataset
from clinsts_core.workflows.erasure import erase_sentences, find_sentences
from clinsts_core.workflows.mining.identifiers import review_identifiers
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from clinsts_core.workflows.translation import TranslationRequest, translate_dataset
from tests.runs.material import stray_files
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
    assert result["elsewhere"] == []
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


def erase(context):
    return erase_sentences(context, find_sentences(context, IDENTIFIER), IDENTIFIER)


def test_copies_that_are_kept_are_named(context, cli, tmp_path):
    quoting = NewPair("One.", "Two.", details={"source": IDENTIFIER.upper()})
    quoting.ratings = [NewRating("rater-a", 1, comment=f"Like '{SENTENCE}'")]
    add_pairs(context, "ward", [NewPair(SENTENCE, OTHER), quoting])
    back_up(context, tmp_path / "origin.zip")
    cli("restore", tmp_path / "origin.zip", "--overwrite")
    result = erase(context)
    assert result.elsewhere == ["other pairs' metadata", "comments and notes on other pairs"]
    assert str(tmp_path / "origin.zip") in result.backups


@pytest.mark.parametrize("erased", ["during the training", "after its interruption"])
def test_an_unfinished_training_keeps_nothing_that_it_learnt(context, erased):
    add_pairs(context, "ward", [NewPair(SENTENCE, OTHER, score=3), *rated_pairs(40)])

    def at_the_end(fraction, message, loss):
        if fraction == 1 and erased == "during the training":
            erase(context)
        elif fraction == 1:
            raise CancelledError

    with pytest.raises((InputError, CancelledError)):
        train_run(
            context, TrainRequest("lex", ["ward"], options={"folds": 2}), Progress(at_the_end)
        )
    if erased == "after its interruption":
        erase(context)
    assert stray_files(context.workspace) == []


def test_a_translation_under_way_does_not_bring_the_sentence_back(context, monkeypatch):
    add_pairs(context, "ward", [NewPair(SENTENCE, OTHER), *rated_pairs(2)])

    def translate(sentences, progress):
        erase(context)
        return SimpleNamespace(texts=[text.upper() for text in sentences], cut=0)

    translator = SimpleNamespace(translate=translate, target="ja")
    monkeypatch.setattr("clinsts_core.models.translator.Translator", lambda *_: translator)
    assert translate_dataset(context, TranslationRequest("ward", "loud", "capitals")).added == 2
    assert find_sentences(context, IDENTIFIER) == {}


# Masking takes the phone number, and misses the name.
NAMING = "Quillfeather is on 202-555-0143."


def translate_naming(context, into):
    translated = NewPair(f"Federkiel ({into}).", f"Akte ({into}).", key="p1")
    add_pairs(context, Destination(into, translation_of="ward"), [translated])


@pytest.mark.parametrize("score", [None, 3])
def test_translations_from_before_and_after_masking_are_erased_too(context, score):
    add_pairs(context, "ward", [NewPair(NAMING, OTHER, key="p1", score=score)])
    add_pairs(context, "unrelated", [NewPair("Akte eins.", "Akte zwei.", key="p1")])
    translate_naming(context, "before")
    review_identifiers(context, "ward", "mask")
    translate_naming(context, "after")
    erase_sentences(context, find_sentences(context, "Quillfeather"))
    assert find_sentences(context, "Federkiel") == {}
    assert len(find_sentences(context, "Akte")) == 4


def test_translations_of_a_deleted_dataset_are_erased_together(context):
    add_pairs(context, "ward", [NewPair(NAMING, OTHER, key="p1")])
    translate_naming(context, "one")
    translate_naming(context, "two")
    delete_dataset(context, "ward")
    erase_sentences(context, find_sentences(context, "Federkiel (one)"))
    assert find_sentences(context, "Federkiel") == {}


def test_masking_leaves_no_map_or_vector_and_hides_no_run_from_an_erasure(context):
    add_pairs(context, "ward", [NewPair(NAMING, OTHER, score=3), *rated_pairs(40)])
    train_run(context, TrainRequest("lex", ["ward"], options={"folds": 2}))
    folder = context.workspace.cache_folder
    VectorCache(folder).put({b"key": b"vector"})

    def mask_meanwhile(fraction, message, loss):
        if message == "Saving the map":
            review_identifiers(context, "ward", "mask")

    settings = MapSettings(embedding="lexical", projection="pca")
    with pytest.raises(InputError, match="while the map was being made"):
        make_map(context, "lex", settings, Progress(mask_meanwhile))
    assert VectorCache(folder).get([b"key"]) == {}
    assert erase_sentences(context, find_sentences(context, "Quillfeather")).runs == ["lex"]
