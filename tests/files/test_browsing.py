import pytest

from clinsts_core.analysis.figures.datasets import length_histogram, score_histogram
from clinsts_core.pairs import Scale
from clinsts_core.store.browsing import PairFilter
from clinsts_core.workflows.datasets import browsing
from clinsts_core.workflows.datasets.managing import describe_dataset


@pytest.fixture(autouse=True)
def dataset(load):
    load(
        "id,sentence1,sentence2,score,split\n"
        "1,Fever,100% well,1,train\n"
        "2,cough,rash,2.5,\n"
        "3,100% well,Fever,4,test\n"
        "4,発熱,rash,,test\n"
        "5,1000 well,itch,0,test\n"
    )


@pytest.mark.parametrize(
    ("wanted", "keys"),
    [
        (PairFilter(text="fever"), "13"),
        (PairFilter(text="100%"), "13"),
        (PairFilter(text="熱"), "4"),
        (PairFilter(text="2"), "2"),
        (PairFilter(split="train"), "12"),
        (PairFilter(scores=(2, 4)), "23"),
        (PairFilter(kind="unscored"), "4"),
        (PairFilter(kind="conflicting"), "13"),
        (PairFilter(kind="shared"), "34"),
    ],
)
def test_pairs_are_found(context, wanted, keys):
    assert [pair.key for pair in browsing.find_pairs(context, "d", wanted)] == list(keys)
    assert browsing.count_matching(context, "d", wanted) == len(keys)


def test_the_profile_follows_an_exclusion(context):
    def findings():
        profile = browsing.profile_dataset(context, "d")
        train = describe_dataset(context, "d").train
        return profile.conflicting, profile.test_sharing_a_sentence, train

    assert findings() == (1, 2, 2)
    browsing.set_exclusion(context, "d", "1", "a name")
    assert findings() == (0, 1, 1)
    browsing.set_exclusion(context, "d", "1", None)
    assert findings() == (1, 2, 2)


def test_histograms_show_each_split_as_shares(context):
    profile = browsing.profile_dataset(context, "d")
    train, test = score_histogram(profile.scores, Scale()).data
    assert (train.y, test.y) == ((0, 0.5, 0, 0.5, 0, 0), (0.5, 0, 0, 0, 0.5, 0))
    # Mean lengths: 7 and 4.5 in training; 7, 3 and 6.5 in test.
    train, test = length_histogram(profile.lengths).data
    assert train.customdata == (0, 0, 0, 0, 1, 0, 0, 1)
    assert test.customdata == (0, 0, 0, 1, 0, 0, 1, 1)
