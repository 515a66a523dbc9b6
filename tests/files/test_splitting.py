import random
from collections import Counter

import pytest

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.datasets.splitting import divide
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.workflows.datasets.adding import add_pairs

SCORES = [0] * 100 + [2] * 10 + [4.6] * 50 + [None] * 40


def split(pairs, details=(), scores=SCORES, **options):
    return divide(pairs, scores, details, Scale(), **options)


def sides(keys, is_test):
    return [
        {k for ks, t in zip(keys, is_test, strict=True) if t == side for k in ks} for side in (0, 1)
    ]


def test_each_score_gets_its_share_and_the_seed_decides():
    pairs = [(f"a{i}", f"b{i}") for i in range(200)]
    is_test = split(pairs).is_test
    drawn = Counter(score for score, test in zip(SCORES, is_test, strict=True) if test)
    assert drawn == {0: 30, 2: 3, 4.6: 15, None: 12}
    assert split(pairs).is_test == is_test != split(pairs, seed=1).is_test


def test_copies_of_a_pair_stay_together():
    pairs = [(f"a{i}", f"b{i}") for i in range(100)] + [(f"b{i}", f"a{i}") for i in range(100)]
    is_test = split(pairs).is_test
    assert is_test[:100] == is_test[100:]
    assert abs(sum(is_test) - 60) <= 4


@pytest.mark.parametrize("seed", range(5))
def test_no_sentence_is_on_both_sides(seed):
    generator = random.Random(seed)
    pairs = [(str(generator.randrange(600)), str(generator.randrange(600))) for _ in SCORES]
    is_test = split(pairs, by="sentence", seed=seed).is_test
    train, test = sides(pairs, is_test)
    assert train.isdisjoint(test)
    assert abs(sum(is_test) - 60) <= 4


@pytest.mark.parametrize(
    ("by", "names"), [("document", ["document1", "document2"]), ("patient", ["Patient ID"])]
)
def test_no_document_or_patient_is_on_both_sides(by, names):
    pairs = [(f"a{i}", f"b{i}") for i in range(200)]
    keys = [[f"{i % 20}-{(i // 20 + side) % len(names)}" for side in (0, 1)] for i in range(200)]
    details = [dict(zip(names, key, strict=False)) for key in keys]
    is_test = split(pairs, details, by=by).is_test
    train, test = sides(keys, is_test)
    assert train.isdisjoint(test)
    assert sum(is_test) == 60


def test_a_split_that_cannot_be_made_says_why():
    chain = [(str(i), str(i + 1)) for i in range(200)]
    with pytest.raises(InputError, match="largest holds 200 of the 200"):
        split(chain, by="sentence")
    with pytest.raises(InputError, match="200 of the 200 pairs do not say which patient"):
        split(chain, [{}] * 200, by="patient")


def test_a_share_that_is_only_approached_is_reported():
    details = [{"patient": i % 4} for i in range(200)]
    division = split([(f"a{i}", f"b{i}") for i in range(200)], details, by="patient")
    assert sum(division.is_test) == 50
    assert "25%, not 30%" in division.warnings[0]


def test_the_command_stores_the_split_and_leaves_out_excluded_pairs(context, cli, exported):
    pairs = [NewPair(f"a{i}", f"b{i}", score=i % 2) for i in range(20)]
    add_pairs(context, "d", [*pairs, NewPair("x", "y", excluded_reason="a name")])
    for flags in (["--test", 1], ["--test", "nan"], ["--by", "ward"]):
        assert cli("split", "--dataset", "d", *flags).status == 2
    assert cli("split", "--dataset", "d", "--json").json == {"train": 14, "test": 6, "warnings": []}
    assert Counter(row["split"] for row in exported()) == {"train": 14, "test": 6, None: 1}


def test_a_mined_dataset_is_told_what_to_split_by():
    pairs = [(f"a{i}", f"b{i}") for i in range(20)]
    details = [{"document1": i, "document2": i + 1, "mined_by": "ngrams"} for i in range(20)]
    with pytest.raises(InputError, match=r"different documents.*--by sentence"):
        split(pairs, details, by="document")
    with pytest.raises(InputError, match="patient and date columns"):
        split(pairs, details, by="patient")
