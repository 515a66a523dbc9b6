import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from clinsts_core.errors import InputError
from clinsts_core.models.embeddings import SentenceEncoder, embed_sentences
from clinsts_core.progress import Progress
from clinsts_core.store import vectors
from clinsts_core.store.vectors import VectorCache
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import make_map
from clinsts_core.workflows.datasets.managing import delete_dataset
from clinsts_core.workflows.embedding import embed_cached
from clinsts_core.workflows.erasure import erase_sentences, find_sentences
from clinsts_core.workflows.mining.drawing import MiningRequest, mine_pairs
from clinsts_core.workflows.runs.scoring import score_file
from clinsts_core.workflows.runs.training import train_run
from tests.runs.material import graded_pairs, read_csv, request, write_csv

TEXTS = [text for pair in graded_pairs(12) for text in pair.texts]


@pytest.fixture
def computed(monkeypatch):
    """The texts that went through an encoder."""
    texts = []

    def compute(self, some, progress, original=SentenceEncoder.compute):
        texts.extend(dict.fromkeys(some))
        return original(self, some, progress)

    monkeypatch.setattr(SentenceEncoder, "compute", compute)
    return texts


def cache_files(context):
    return list(context.workspace.cache_folder.glob("vectors-*"))


def test_only_new_texts_are_embedded(encoder, tmp_path, computed):
    expected = embed_sentences(encoder, TEXTS)
    computed.clear()
    embed_cached(VectorCache(tmp_path), encoder, TEXTS[:10])
    found = embed_cached(VectorCache(tmp_path), encoder, TEXTS + TEXTS[:2])
    assert sorted(computed) == sorted(TEXTS)
    assert found == pytest.approx(np.vstack([expected, expected[:2]]), abs=1e-6)
    assert not any(
        text.encode() in file.read_bytes() for file in tmp_path.iterdir() for text in TEXTS
    )


@pytest.mark.parametrize("changed", ["model.safetensors", "vocab.txt", None])
def test_an_encoder_is_known_by_its_content(encoder, tmp_path, computed, changed):
    embed_cached(VectorCache(tmp_path), encoder, TEXTS)
    computed.clear()
    copy = Path(shutil.copytree(encoder, tmp_path / "copy"))
    if changed:
        content = (copy / changed).read_bytes()
        (copy / changed).write_bytes(content[:-4] + b"zzz" + content[-1:])
    embed_cached(VectorCache(tmp_path), str(copy), TEXTS)
    assert len(computed) == (len(TEXTS) if changed else 0)


def entries(numbers):
    return {b"key %d" % number: (b"%07d " % number) * 250 for number in numbers}


def test_the_oldest_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "MOST_BYTES", 1_000_000)
    cache = VectorCache(tmp_path)
    for start in range(0, 3000, 100):
        cache.put(entries(range(start, start + 100)))
    [file] = tmp_path.iterdir()
    assert file.stat().st_size < 1_400_000
    kept = cache.get(list(entries(range(3000))))
    assert len(kept) > 300
    assert kept == entries(range(3000 - len(kept), 3000))


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"no database" * 999,
        lambda data: data.replace(b"0000007 ", b"0000008 ", 1),
        lambda data: data.replace(b"CREATE TABLE", b"CREATE \xff\xfe\xfd\xfc\xfb"),
        lambda data: data[:32768] + b"\xff" * (len(data) - 32768),
    ],
)
def test_damage_is_a_miss_and_heals(tmp_path, harm):
    stored = entries(range(100))
    VectorCache(tmp_path).put(stored)
    [file] = tmp_path.iterdir()
    file.write_bytes(harm(file.read_bytes()))
    assert VectorCache(tmp_path).get(list(stored)).items() < stored.items()
    VectorCache(tmp_path).put(stored)
    assert VectorCache(tmp_path).get(list(stored)) == stored


def test_processes_share_it(tmp_path):
    script = """
import pathlib, sys
from clinsts_core.store import vectors
vectors._SECONDS_TO_WAIT = 300
cache = vectors.VectorCache(pathlib.Path(sys.argv[1]))
sys.stdin.read()
for number in range(int(sys.argv[2]), 300, 3):
    entry = {b"key %d" % number: (b"%07d " % number) * 250}
    cache.put(entry)
    assert cache.get(list(entry)) == entry
"""
    cache = VectorCache(tmp_path)
    processes = [
        subprocess.Popen([sys.executable, "-c", script, tmp_path, first], stdin=subprocess.PIPE)
        for first in "012"
    ]
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert cache.get(list(entries(range(300)))) == entries(range(300))


def test_maps_and_mining_share_vectors_until_text_is_deleted(
    context, notes, lex, encoder, computed, tmp_path
):
    def mapped(seed):
        computed.clear()
        make_map(context, "lex", MapSettings("encoder", encoder, projection="pca", seed=seed))
        return len(computed)

    def mined(name):
        computed.clear()
        mine_pairs(context, [file], MiningRequest(name, 5, meaning_pairs=2, encoder=encoder))
        return len(computed)

    assert (mapped(0), mapped(1)) == (120, 0)
    erase_sentences(context, find_sentences(context, notes[0].texts[0]))
    assert cache_files(context) == []
    assert mapped(2) == 118

    file = tmp_path / "notes.txt"
    file.write_text("\n".join(f"The patient reports {text}" for text in TEXTS))
    assert mined("one") > mined("two") == 0
    delete_dataset(context, "one")
    assert cache_files(context) == []


def test_work_under_way_does_not_bring_an_erased_vector_back(context, notes, lex, encoder):
    def erase(*_):
        if found := find_sentences(context, notes[0].texts[0]):
            erase_sentences(context, found)
            # Other work starts a new cache meanwhile.
            VectorCache(context.workspace.cache_folder)

    with pytest.raises(InputError, match="removed while"):
        make_map(context, "lex", MapSettings("encoder", encoder, projection="pca"), Progress(erase))
    assert [file.stat().st_size for file in cache_files(context)] == [0]


def test_the_fast_path_has_vectors_of_its_own_and_exact_scores_use_none(
    context, notes, encoder, computed, tmp_path
):
    train_run(context, request("bi", kind="bi-encoder", encoder=encoder))
    pairs = [pair.texts for pair in graded_pairs(12)]
    source = write_csv(tmp_path / "in.csv", [("sentence1", "sentence2"), *pairs])

    def scored(exact):
        computed.clear()
        assert score_file(context, "bi", source, tmp_path / "out.csv", exact).exact == exact
        return read_csv(tmp_path / "out.csv"), len(computed)

    exact = scored(True)
    fast, _ = scored(False)
    assert scored(False) == (fast, 0)
    assert scored(True) == exact == (exact[0], len(TEXTS))
    computed.clear()
    embed_cached(VectorCache(context.workspace.cache_folder), encoder, TEXTS)
    assert len(computed) == len(TEXTS)
