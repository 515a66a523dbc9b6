import numpy as np
import pytest

from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.errors import InputError
from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.pairs import Scale
from clinsts_core.progress import Progress
from clinsts_core.workflows.analysis import exploring, following_up, inspecting, maps
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.suspects import find_suspects, rater_disagreement
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.datasets.managing import delete_dataset
from clinsts_core.workflows.erasure import erase_sentences
from clinsts_core.workflows.jobs import get_job
from clinsts_core.workflows.rating.adjudication import settle
from clinsts_core.workflows.runs.predictions import held_out_predictions
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from tests.analysis.topics import TOPICS, add_and_train, move_far, topic_pairs, train

QUICK = ("--embedding", "lexical", "--projection", "pca")
FOUR = MapSettings("lexical", projection="pca", k=4)


@pytest.fixture
def view(context):
    add_and_train(context, topic_pairs(15))
    return exploring.open_map(context, maps.make_map(context, "lex", FOUR))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(build_tiny_encoder(tmp_path_factory.mktemp("encoder"), TOPICS.values()))


def test_errors_planted_in_one_topic_make_its_cluster_rank_first(context, cli):
    pairs = topic_pairs()
    for pair in [pair for pair in pairs if pair.key.startswith("gut")][::2]:
        move_far(pair)
    add_and_train(context, pairs)
    document = cli("clusters", "lex", "--k", 4, *QUICK, "--json").json

    worst = document["clusters"][0]
    members = [point for point in document["points"] if point["cluster"] == worst["id"]]
    assert {point["id"] for point in members} == {f"gut-{number}" for number in range(30)}
    assert (worst["size"], worst["terms"][0]) == (30, "gut")
    assert worst["mean_abs_error"] == pytest.approx(np.mean([abs(p["error"]) for p in members]))
    expected = {row.pair.key: row.score - row.label for row in held_out_predictions(context, "lex")}
    assert {point["id"]: point["error"] for point in document["points"]} == pytest.approx(expected)
    assert set(members[0]) == {"id", "dataset", "x", "y", "cluster", "error", "split"}
    assert "gut" in cli("clusters", "lex", "--k", 4, *QUICK).out


def test_a_copy_of_a_pair_has_its_held_out_scores(context, cli):
    pairs = topic_pairs(15)
    tested = pairs[0]
    copy = NewPair(tested.sentence2, tested.sentence1, "copy", 2.5, split="train")
    add_and_train(context, [*pairs, copy])
    add_and_train(context, topic_pairs(15), "elsewhere", dataset="other", seed=1)
    own, other = (held_out_predictions(context, run, ["test"])[0] for run in ("lex", "elsewhere"))

    points = cli("clusters", "lex", *QUICK, "--json").json["points"]
    assert (points[-1]["id"], points[-1]["split"]) == ("copy", "train")
    assert points[-1]["error"] == pytest.approx(own.score - 2.5)
    scores = inspecting.inspect_pair(context, own.pair.id).held_out_scores
    assert scores == {"lex": own.score, "elsewhere": other.score}


def test_suspects_lists_the_moved_training_labels_first(context, cli):
    pairs = topic_pairs()
    moved = [pairs[place] for place in (1, 32, 64, 95)]
    for pair in [*moved, pairs[0]]:
        move_far(pair)
    add_and_train(context, pairs)
    listed = cli("suspects", "lex", "--top", 4, "--json").json["pairs"]
    assert {one["id"]: one["score"] for one in listed} == {pair.key: pair.score for pair in moved}
    assert all(abs(one["prediction"] - one["score"]) > 2 and one["reason"] for one in listed)
    assert moved[0].key in cli("suspects", "lex").out


def test_scores_and_ratings_on_another_scale_are_mapped_to_0_to_5(context):
    pairs = topic_pairs(15)
    for pair in pairs:
        pair.score *= 2
    pairs[1].ratings = [NewRating("rater-a", 0, "unsure"), NewRating("rater-b", 8)]
    add_pairs(context, Destination("topics", scale=Scale(0, 10)), pairs)
    train(context, "lex")
    view = exploring.open_map(context, maps.make_map(context, "lex", FOUR))
    assert view.points.truth.tolist() == [pair.score / 2 for pair in pairs]
    assert list(rater_disagreement(context, "lex").values()) == [4]
    first = find_suspects(context, "lex").pairs[0]
    assert first.pair.key == pairs[1].key and "raters are 4 points apart" in first.reason
    assert inspecting.inspect_pair(context, first.pair.id).opinions[0].comments == ("unsure",)


def test_bad_input_is_refused_with_its_cause(view, cli):
    for arguments, cause in [
        (("clusters", "nothing"), "no run named"),
        (("suspects", "nothing"), "no run named"),
        (("suspects", "lex", "--top", 0), "1 or more"),
        (("clusters", "lex", "--k", 0), "1 to 100"),
        (("clusters", "lex", "--seed", -1), "seed"),
        (("clusters", "lex", "--projection", "flat"), "flat"),
        (("clusters", "lex", "--embedding", "run"), "no fine-tuned encoder"),
        (("clusters", "lex", *QUICK, "--encoder", "x"), "takes no encoder"),
    ]:
        outcome = cli(*arguments)
        assert outcome.status == 2 and cause in outcome.err, arguments


def test_another_k_reuses_the_stored_map_and_names_are_kept(context, view, run_jobs, monkeypatch):
    exploring.rename_cluster(context, view.summary.id, 2, "<b>mine</b>")
    monkeypatch.setattr(maps, "project", None)
    monkeypatch.setattr(maps, "_embed", None)
    job = maps.queue_map(context, "lex", MapSettings("lexical", projection="pca", k=2))
    run_jobs()
    coarse = exploring.open_map(context, get_job(context, job).result["map"])
    assert len(coarse.clusters) == 2 and np.array_equal(coarse.points.x, view.points.x)
    again = exploring.open_map(context, maps.make_map(context, "lex", FOUR))
    assert "2: <b>mine</b>" in [cluster.title for cluster in again.clusters]


def test_a_corrected_label_and_a_new_pair_show_on_a_stored_map(context, view):
    label = 5 if view.points.truth[0] < 3 else 0
    settle(context, int(view.points.pair_ids[0]), label)
    add_pairs(context, "topics", [NewPair("eye lid", "eye lens")])
    later = exploring.open_map(context, view.summary.id)
    assert later.points.errors[0] == view.points.predictions[0] - label
    assert not view.notes and "Pairs were added" in later.notes[0]


def test_search_neighbours_and_saved_slices(context, view):
    found = exploring.search_map(context, view.summary.id, " SKIN ")
    assert [pair.key[:4] for pair in exploring.read_pairs(context, found)] == ["skin"] * 15
    assert exploring.search_map(context, view.summary.id, "%") == []
    assert exploring.search_map(context, view.summary.id, "skin-1") == [found[1]]

    neighbours = inspecting.nearest_training_pairs(context, view, found[1])
    assert len(neighbours) == 5 and found[1] not in [pair.id for pair, _ in neighbours]
    assert all((p.key[:4], p.split, p.score) == ("skin", "train", label) for p, label in neighbours)
    assert len(following_up.training_pairs_among(context, found)) == 10

    exploring.save_slice(context, "skin", found)
    with pytest.raises(InputError, match="already a slice"):
        exploring.save_slice(context, "skin", found)
    (saved,) = [one for one in exploring.open_map(context, view.summary.id).slices if one.saved]
    assert saved.summary.small
    assert saved.summary.bias.value == pytest.approx(view.points.errors[15:30].mean())
    exploring.delete_slice(context, "skin")
    assert not any(one.saved for one in exploring.open_map(context, view.summary.id).slices)


def test_mining_adds_unrated_pairs_of_the_selections_topic(context, view):
    added = following_up.mine_like_selection(
        context, exploring.search_map(context, view.summary.id, "eye")
    )
    points = exploring.open_map(context, maps.make_map(context, "lex", FOUR)).points
    new = exploring.read_pairs(context, points.pair_ids[np.isnan(points.truth)].tolist())
    assert len(new) == added > 0 and all("eye" in " ".join(pair.texts) for pair in new)


def test_no_map_outlives_a_sentence_or_a_dataset(context, view):
    first, second = exploring.read_pairs(context, view.points.pair_ids[:2].tolist())
    erase_sentences(context, [first.sentence1_id])
    assert maps.list_maps(context, "lex") == []

    def erase_meanwhile(_fraction, message, _loss):
        if message == "Saving the map":
            erase_sentences(context, [second.sentence1_id])

    with pytest.raises(InputError, match="removed while"):
        maps.make_map(context, "lex", FOUR, Progress(erase_meanwhile))
    maps.make_map(context, "lex", FOUR)
    delete_dataset(context, "topics")
    assert maps.list_maps(context, "lex") == []
    with pytest.raises(InputError, match="None of the pairs"):
        maps.make_map(context, "lex", FOUR)


def test_an_encoder_that_trained_once_is_mapped_by_its_own_states(context, cli, encoder):
    pairs = [*topic_pairs(15), NewPair("eye " * 40, "eye", "long", 1, split="test")]
    add_and_train(
        context, pairs, "ce", kind="cross-encoder", encoder=encoder, epochs=1, max_tokens=32
    )
    outcome = cli("clusters", "ce", "--embedding", "run", "--projection", "pca", "--json")
    points = outcome.json["points"]
    assert len(points) == 61 and "--folds" in outcome.err
    assert {point["split"] for point in points if point["error"] is None} == {"train"}
    assert {one["name"]: one["size"] for one in outcome.json["slices"]}[
        "Cut at the token limit"
    ] == 1
    assert "--folds" in cli("suspects", "ce").err


@pytest.mark.parametrize("identical", [False, True])
def test_three_pairs_with_no_labels_give_a_map_and_clear_messages(context, cli, encoder, identical):
    texts = [("eye lid", "eye lens")] * 3 if identical else [p.texts for p in topic_pairs(1)[:3]]
    add_and_train(
        context, [NewPair(*pair) for pair in texts], "bi", kind="bi-encoder", encoder=encoder
    )
    outcome = cli("clusters", "bi", "--encoder", encoder, "--json")
    assert (outcome.json["embedding"], outcome.json["projection"]) == ("encoder", "pca")
    assert [one["size"] for one in outcome.json["clusters"]] == ([3] if identical else [1, 1, 1])
    assert {one["mean_abs_error"] for one in outcome.json["clusters"]} == {None}
    assert "No pair has a score" in outcome.err
    for command, cause in (
        (("suspects", "bi"), "no scored training"),
        (("compare", "bi", "bi"), "no scored test"),
    ):
        refused = cli(*command)
        assert refused.status == 2 and cause in refused.err


def test_a_pair_and_its_translation_count_as_one_group(context):
    pairs = topic_pairs(8)
    add_pairs(context, "topics", pairs)
    loud = [NewPair(pair.sentence1.upper(), pair.sentence2.upper(), pair.key) for pair in pairs]
    add_pairs(context, Destination("loud", translation_of="topics"), loud)
    train_run(context, TrainRequest("both", ["topics", "loud"], options={"folds": 2}))
    made = maps.make_map(context, "both", MapSettings(embedding="lexical", projection="pca"))
    groups = exploring.open_map(context, made).points.groups.tolist()
    assert groups == [*range(len(pairs))] * 2
