import pytest
from streamlit.testing.v1 import AppTest

from clinsts_core.config import APP_ROOT
from clinsts_core.datasets.incoming import NewRating
from clinsts_core.errors import InputError
from clinsts_core.ui.studies.guideline import Draft
from clinsts_core.ui.studies.kept_table import with_edits
from clinsts_core.workflows.rating import checks, studies
from tests.rating.team import STUDY, add_numbered_pairs, start_study


def open_tab(context, name):
    page = AppTest.from_file(APP_ROOT / "pages" / "studies.py", default_timeout=60)
    page.session_state["context"] = context
    page.session_state["studies.tab.6"] = name
    return page.run()


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def test_settings_change_the_raters_the_plan_and_the_order(context):
    start_study(context, 20)
    page = open_tab(context, "Settings")
    labelled(page.multiselect, "Raters").unselect("rater-b")
    labelled(page.number_input, "Pairs rated more than once (%)").set_value(35.0)
    labelled(page.number_input, "Unannounced repeats (%)").set_value(4.0)
    labelled(page.button, "Save").click().run()
    page = open_tab(context, "Settings")
    page.radio[0].set_value("spread")
    labelled(page.button, "Use this order").click().run()
    [study] = studies.list_studies(context)
    assert (study.raters, study.order) == (("rater-a",), "spread")
    assert study.plan == studies.StudyPlan(overlap_share=0.35, repeat_share=0.04)
    assert studies.study_progress(context, STUDY).overlap_pairs == 7


def test_practice_pairs_are_drawn_from_a_scored_dataset(context):
    start_study(context, 5)
    add_numbered_pairs(context, range(10, 30), "known", score=lambda number: number % 6)
    page = open_tab(context, "Practice and gold")
    labelled(page.button, "Draw pairs").click().run()
    assert not page.exception
    known = checks.list_known_pairs(context, STUDY)
    assert sorted((row.purpose, row.score) for row in known) == [("practice", n) for n in range(6)]


def test_a_dataset_with_disagreements_and_no_study_opens_on_them(context):
    add_numbered_pairs(context, [1], ratings=lambda _: [NewRating("x", 0), NewRating("y", 5)])
    page = open_tab(context, None)
    assert any(caption.value.startswith("1 to settle") for caption in page.caption)


def test_an_example_without_a_score_is_refused_and_not_dropped():
    levels = [{"score": 0, "label": "Unrelated", "definition": None}]
    empty = {"score": None, "first": None, "second": float("nan"), "why": ""}
    example = {**empty, "first": "No fever."}
    [level] = Draft("", levels, [empty, {**example, "score": 0.0}], "").wording().levels
    assert [(kept.first, kept.second) for kept in level.examples] == [("No fever.", "")]
    with pytest.raises(InputError, match="no score"):
        Draft("", levels, [example], "").wording()


def test_a_kept_table_applies_edits_by_the_places_that_rows_began_in():
    rows = [{"score": number, "why": "old"} for number in range(3)]
    edits = {"edited_rows": {2: {"why": "new"}}, "deleted_rows": [0], "added_rows": [{"score": 5}]}
    assert with_edits(rows, edits) == [
        {"score": 1, "why": "old"},
        {"score": 2, "why": "new"},
        {"score": 5, "why": None},
    ]


def test_a_link_to_rate_a_dataset_offers_it_to_someone_who_is_rating_another(context):
    for name in ("first", "second", "third"):
        add_numbered_pairs(context, range(3), name)
    studies.start_rating(context, "first")
    page = AppTest.from_file(APP_ROOT / "pages" / "annotate.py", default_timeout=60)
    page.session_state["context"] = context
    page.query_params["dataset"] = "third"
    assert labelled(page.run().selectbox, "Pairs to rate").value == ("dataset", "third")
