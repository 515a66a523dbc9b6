"""Figures that are kept between visits, against the stored rows, after each kind of write."""

import re
from collections import Counter, defaultdict
from datetime import timedelta

import pytest
from sqlalchemy import select
from streamlit.testing.v1 import AppTest

from clinsts_core.config import APP_ROOT
from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.store.browsing import PairFilter
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, Dispute, Rating
from clinsts_core.workflows import erasure, lagging
from clinsts_core.workflows.agreement import measure_agreement, write_study_report
from clinsts_core.workflows.analysis import comparing, reporting
from clinsts_core.workflows.analysis.exploring import open_map
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import make_map
from clinsts_core.workflows.context import Context, Lag
from clinsts_core.workflows.datasets import browsing, managing
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.rating import adjudication, checks, studies
from clinsts_core.workflows.rating.checks import Tally
from clinsts_core.workflows.runs.catalog import get_run
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from tests.rating.team import STUDY, Player, add_numbered_pairs, number_of, start_study, stored_pair


def lagging_context(context):
    return Context(context.workspace, context.actor, Lag())


def open_page(context, name):
    page = AppTest.from_file(str(APP_ROOT / "pages" / f"{name}.py"), default_timeout=120)
    page.session_state["context"] = context
    return page.run()


@pytest.fixture
def every_dataset_is_large(monkeypatch):
    monkeypatch.setattr(lagging, "MOST_PAIRS_KEPT_CURRENT", 0)


def shown(context):
    summary = managing.describe_dataset(context, "notes")
    profile = browsing.profile_dataset(context, "notes")
    return {
        "counts": [getattr(summary, name) for name in ("pairs", "train", "test", "excluded")],
        "scored": [
            summary.scored,
            browsing.count_matching(context, "notes", PairFilter(kind="scored")),
        ],
        "scores": {(split, score): pairs for split, score, pairs in profile.scores},
        "measured": sum(pairs for _, _, pairs in profile.lengths),
        "conflicting": profile.conflicting,
        "ratings": managing.count_ratings(context, "notes"),
        "disputes": adjudication.count_disagreements(context, "notes"),
        "sources": measure_agreement(context, "notes").pair_counts,
    }


def counted_row_by_row(workspace):
    with workspace.read() as session:
        dataset_id = get_dataset(session, "notes").id
        pairs = pairs_of_dataset(session, dataset_id)
        ratings = session.execute(
            select(Rating.assignment_id, Rating.score, Pair.dataset_id)
            .join(Assignment, Assignment.id == Rating.assignment_id)
            .join(Pair, Pair.id == Assignment.pair_id)
        ).all()
        disputed = set(session.scalars(select(Dispute.pair_id)))
    included = [pair for pair in pairs if pair.excluded_reason is None]
    scored = [pair for pair in included if pair.score is not None]
    splits, copies = Counter(pair.split or "train" for pair in included), defaultdict(set)
    for pair in scored:
        copies[pair.hash].add(pair.score)
    return {
        "counts": [len(pairs), splits["train"], splits["test"], len(pairs) - len(included)],
        "scored": [len(scored)] * 2,
        "scores": Counter((pair.split or "train", pair.score) for pair in scored),
        "measured": len(included),
        "conflicting": sum(len(scores) > 1 for scores in copies.values()),
        "ratings": len(
            {key for key, score, of in ratings if score is not None and of == dataset_id}
        ),
        "disputes": sum(pair.id in disputed for pair in included),
        "sources": Counter(
            "excluded" if pair.excluded_reason else pair.score_source or "unscored"
            for pair in pairs
        ),
    }


def test_kept_counts_follow_every_kind_of_write(context, workspace, every_dataset_is_large):
    def check():
        assert shown(context) == counted_row_by_row(workspace)
        return shown(context)

    first, second = start_study(context, 6, overlap_share=1)
    check()
    task = first.tasks()[0]
    first.answer(task, None)
    assert check()["ratings"] == 0
    for score in (2, 4, None, 1):
        first.answer(task, score, change=True)
        assert check()["ratings"] == 1

    number = number_of(task)
    copy = NewPair(*task.sentences, key="copy", score=1, split="test", ratings=[NewRating("c", 1)])
    add_pairs(context, "notes", [copy])
    assert check()["conflicting"] == 0
    first.answer(task, 5, change=True)
    assert check()["conflicting"] == 1
    first.rate(score=5)
    second.rate(score=0)
    assert check()["disputes"] > 1
    for reason in ("A copy.", None):
        browsing.set_exclusion(context, "notes", str(number), reason)
        check()
    adjudication.settle(context, stored_pair(workspace, number).id, 1, "")
    assert check()["sources"]["adjudicated"] == 1

    add_numbered_pairs(context, range(10, 13), dataset="other")
    studies.create_study(context, "other", "other", ["rater-c"])
    checks.draw_known_pairs(context, "other", "practice", "notes", 2)
    before = check()["ratings"]
    Player(workspace, "rater-c", "other").rate()
    assert check()["ratings"] == before + 2
    managing.delete_dataset(context, "other")
    assert check()["ratings"] == before

    erasure.erase_sentences(context, erasure.find_sentences(context, f"Finding {number} is pre"))
    assert check()["counts"][-1] == 2


def test_a_raters_record_follows_changes_to_a_repeat_and_to_its_first_score(context):
    def record():
        [one] = checks.rater_records(context, STUDY)
        return one.rated, one.repeats

    [rater] = start_study(context, 60, raters="a", overlap_share=0, repeat_share=0.25)
    assert record() == (0, Tally(0, 0, 0))
    firsts = {}
    while number_of(task := rater.tasks()[0]) not in firsts:
        firsts[number_of(task)] = task
        rater.answer(task, 3)
    first, rated = firsts[number_of(task)], len(firsts)
    rater.answer(task, 3)
    assert record() == (rated, Tally(1, 1, 1))
    rater.answer(first, 4, change=True)
    assert record() == (rated, Tally(1, 0, 1))
    rater.answer(task, 0, change=True)
    assert record() == (rated, Tally(1, 0, 0))
    rater.answer(task, None, change=True)
    assert record() == (rated, Tally(0, 0, 0))


def test_small_studies_never_lag(context):
    first, _ = start_study(context, 4)
    page = lagging_context(context)
    for rated in (1, 2):
        first.rate(1)
        assert measure_agreement(page, "notes").team.rated_pairs == rated
    assert page.lag.answers == 0


def test_a_large_study_lags_only_behind_answers_and_says_how_far(
    context, every_dataset_is_large, monkeypatch, tmp_path
):
    def visit():
        page = lagging_context(context)
        return measure_agreement(page, "notes").team.rated_pairs, page.lag.answers

    first, _ = start_study(context, 12)
    first.rate(1)
    assert visit() == (1, 0)
    first.rate(2)
    assert visit() == (1, 2)
    assert measure_agreement(context, "notes").team.rated_pairs == 3
    assert visit() == (3, 0)

    add_numbered_pairs(context, [20], dataset="other", ratings=lambda _: [NewRating("c", 1)])
    assert visit() == (3, 0)
    [number] = first.rate(1)
    assert visit() == (3, 1)
    browsing.set_exclusion(context, "notes", str(number), "Unreadable.")
    first.rate(1)
    assert visit() == (4, 0)

    [number] = first.rate(1)
    erasure.erase_sentences(context, erasure.find_sentences(context, f"Finding {number} is pre"))
    assert visit() == (4, 0)

    first.rate(1)
    write_study_report(lagging_context(context), "notes", tmp_path / "report.html")
    assert visit() == (5, 0)
    first.rate(1)
    monkeypatch.setattr(lagging, "LONGEST_LAG", timedelta())
    assert visit() == (6, 0)


def test_a_page_that_lags_says_so_until_it_is_updated(context, every_dataset_is_large):
    def seen():
        assert not page.exception
        tiles = "".join(element.proto.body for element in page.get("html"))
        notes = [note.value for note in page.info if "leave out" in note.value]
        return int(re.search(r"(\d+) pairs<", tiles)[1]), notes

    first, second = start_study(context, 6, overlap_share=1)
    first.rate()
    second.rate(3, score=lambda number: number % 6)
    page = open_page(context, "agreement")
    assert seen() == (3, [])
    second.rate(2)
    page.run()
    assert seen() == (3, [Lag(2).note])
    page.button("lag.update").click().run()
    assert seen() == (5, [])


@pytest.fixture
def rated_and_trained(context):
    """A rater, and the tasks that they answered with 1 and with 3 before the training."""
    add_numbered_pairs(context, range(40), score=lambda n: n % 6)
    add_numbered_pairs(context, range(40, 44), score=lambda n: n % 6, split=lambda _: "test")
    add_numbered_pairs(context, range(44, 48), split=lambda _: "test")
    studies.create_study(context, STUDY, "notes", ["rater-a"], unscored_only=True)
    rater, tasks = Player(context.workspace, "rater-a"), []
    for score in (1, 3):
        tasks.append(rater.tasks()[0])
        rater.answer(tasks[-1], score)
    train_run(context, TrainRequest("run", ["notes"], "lexical"))
    return rater, *tasks


def test_a_run_is_out_of_date_exactly_while_its_labels_differ(context, rated_and_trained):
    rater, one, three = rated_and_trained
    seen = []
    # After the second change, the labels have the same sum as at the training.
    for task, score in ((one, 3), (three, 1), (one, 1), (three, 3)):
        rater.answer(task, score, change=True)
        seen.append(get_run(context, "run").out_of_date is not None)
    assert seen == [True, True, True, False]


def test_every_page_of_slow_statistics_lags(
    context, rated_and_trained, every_dataset_is_large, monkeypatch
):
    # A page that runs alone has no others to link to.
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    rater, one, _ = rated_and_trained
    make_map(context, "run", MapSettings("lexical", projection="pca", k=2))
    names = ("agreement", "compare", "errors", "medication_graph")
    pages = {name: open_page(context, name) for name in names}
    rater.answer(one, 5, change=True)
    for name, page in pages.items():
        assert Lag(1).note in [note.value for note in page.run().info], name
        assert not page.exception


def test_maps_and_comparisons_lag_and_a_queued_comparison_is_the_one_shown(
    context, rated_and_trained, every_dataset_is_large, monkeypatch, run_jobs, tmp_path
):
    rater, one, _ = rated_and_trained
    monkeypatch.setattr(comparing, "MOST_PREDICTIONS_AT_ONCE", 0)
    map_id = make_map(context, "run", MapSettings("lexical", projection="pca", k=2))
    before = open_map(context, map_id).overall
    comparison = comparing.match_runs(context, ["run"])
    comparing.queue_comparison(context, comparison)
    rater.answer(one, 5, change=True)
    run_jobs()

    page = lagging_context(context)
    assert open_map(page, map_id).overall == before
    assert comparing.match_runs(page, ["run"]) is comparison
    assert page.lag.answers == 1
    errors = comparison.entrants[0].scored.scores - comparison.entrants[0].scored.truth
    [figures] = comparing.ready_statistics(page, comparison).figures
    assert figures.to_json()["mse"]["value"] == pytest.approx((errors**2).mean())
    reporting.write_comparison_report(page, comparison, tmp_path / "report.html")
    assert page.lag.note in (tmp_path / "report.html").read_text(encoding="utf-8")

    assert open_map(context, map_id).overall != before
    assert comparing.match_runs(context, ["run"]).digest != comparison.digest
