import pytest

from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.datasets.mining.identifiers import find_identifiers, mask_identifiers
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.erasure import sentences_containing
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.mining.identifiers import (
    count_flagged,
    flagged_sentences,
    review_identifiers,
)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Call (202) 555-0143 or 202.555.0144.", "Call [phone] or [phone]."),
        ("Ring +44 20 7946 0958 or 020 7946 0958.", "Ring [phone] or [phone]."),
        ("Phone: 555-0143 after six.", "Phone: [phone] after six."),
        ("連絡先は０３－００００－１２３４、09000001234です。", "連絡先は[phone]、[phone]です。"),
        ("Write to a.b+c@example.org.", "Write to [e-mail]."),
        ("宛先はx@example.jpです。", "宛先は[e-mail]です。"),
        ("See https://example.org/p/7.", "See [web address]."),
        ("MRN: A-004521, SSN 000-12-3456.", "MRN: [record number], SSN [record number]."),
        ("カルテ番号：４５２１９の患者。", "カルテ番号：[record number]の患者。"),
        ("Specimen 48213977 was lost.", "Specimen [long number] was lost."),
        ("Seen 03/04/2021, 2021-03-09 and 3/14/21.", "Seen [date], [date] and [date]."),
        ("Born 4 March 1950, seen Sept. 2nd, 2020.", "Born [date], seen [date]."),
        ("2021年3月4日と令和元年5月1日に受診。", "[date]と[date]に受診。"),
        ("Mrs. Example saw Dr. A. O'Sample today.", "Mrs. [name] saw Dr. [name] today."),
        ("Test Person is a 53 y.o. man.", "[name] is a 53 y.o. man."),
        ("Test Person is a pleasant 45-year-old.", "[name] is a pleasant 45-year-old."),
        ("例示さんは12 Sample Street在住。", "[name]さんは[address]在住。"),
    ],
)
def test_what_is_masked(text, masked):
    assert mask_identifiers(text) == masked
    assert find_identifiers(masked) == []


@pytest.mark.parametrize(
    "text",
    [
        "BP 120/80, pain 3/10, strength 5/5, murmur 2/6.",
        "Take 1-2 tablets of 5/325 mg; may 2 be taken?",
        "Taper 10/10/20 mg, then 500-1000 mg.",
        "Platelets 250000, and penicillin 2400000 units.",
        "Diagnosed in 2019, and again in March 2020 or 12/2020.",
        "The patient is a 45-year-old man. She is a 30-year-old nurse.",
        "Ratio 0.000012345 at L4-5.",
        "患者さんと娘さんに3か月後の再診を説明し、同様に1日3回とした。",
    ],
)
def test_clinical_numbers_are_left_alone(text):
    assert find_identifiers(text) == []


PHONE, DATED, PLAIN = "Call 202-555-0143 now.", "Seen on 03/04/2021 here.", "No fever today."


@pytest.fixture
def ward(context):
    pairs = [
        NewPair(PHONE, PLAIN, key="a", ratings=[NewRating("rater-a", 1)]),
        NewPair(DATED, PHONE, key="b"),
        NewPair(PLAIN, "No cough today.", key="c"),
    ]
    add_pairs(context, "ward", pairs)


def stored(context):
    with context.workspace.read() as session:
        return {p.key: p for p in pairs_of_dataset(session, get_dataset(session, "ward").id)}


def test_masking_keeps_the_rating_and_deletes_the_old_text(context, ward):
    before = stored(context)["a"]
    assert count_flagged(context, "ward") == 2
    phone = next(one.id for one in flagged_sentences(context, "ward") if one.text == PHONE)
    assert review_identifiers(context, "ward", "mask", [phone]).pairs == 2
    pairs = stored(context)
    assert pairs["a"].texts == ("Call [phone] now.", PLAIN)
    assert pairs["b"].texts == (DATED, "Call [phone] now.")
    assert (pairs["a"].score, pairs["a"].source_hash) == (1, before.hash)
    assert count_flagged(context, "ward") == 1
    with context.workspace.read() as session:
        assert sentences_containing(session, "555-0143", 1) == {}


def test_masking_says_when_another_dataset_still_has_the_text(context, ward):
    add_pairs(context, "other", [NewPair(PHONE, PLAIN)])
    assert "Other datasets still hold 1" in review_identifiers(context, "ward", "mask").warnings[0]


def test_a_pair_that_differed_only_in_its_identifier_is_excluded(context):
    add_pairs(context, "ward", [NewPair(DATED, "Seen on 05/06/2022 here.", key="a")])
    review_identifiers(context, "ward", "mask")
    assert stored(context)["a"].excluded_reason is not None


def test_pairs_added_later_are_searched_too(context, ward):
    review_identifiers(context, "ward", "keep")
    assert count_flagged(context, "ward") == 0
    assert stored(context)["b"].texts == (DATED, PHONE)
    add_pairs(context, "ward", [NewPair("Mail x@example.org today.", PLAIN)])
    assert count_flagged(context, "ward") == 1


def test_the_command_lists_and_excludes(context, cli, ward):
    listing = cli("identifiers", "--dataset", "ward", "--json")
    assert "not de-identification" in listing.err
    phone, dated = listing.json["flagged"]
    assert phone["identifiers"] == [{"start": 5, "end": 17, "kind": "phone"}]
    assert phone["pairs"] == ["a", "b"]
    assert cli("identifiers", "--dataset", "ward", "--mask", "--sentence", 999).status == 2
    cli("identifiers", "--dataset", "ward", "--exclude", "--sentence", dated["sentence"])
    assert [key for key, pair in stored(context).items() if pair.excluded_reason] == ["b"]
