import json

import pytest
from streamlit.testing.v1 import AppTest

from clinsts_core.config import APP_ROOT
from clinsts_core.datasets.incoming import NewPair
from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.ui.analysis.map_tab import TABS
from clinsts_core.workflows.analysis import maps
from clinsts_core.workflows.analysis.map_settings import MapSettings
from tests.analysis.topics import add_and_train, topic_pairs, train

QUICK = MapSettings("lexical", projection="pca", k=4)
COMPARE_TABS = ("Leaderboard", "Errors", "Disagreements", "Score pairs", "Training matrix")


@pytest.fixture
def open_page(context, monkeypatch):
    # A page that runs alone has no navigation to link to.
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)

    def run(name, tab, page=None):
        page = page or AppTest.from_file(APP_ROOT / "pages" / f"{name}.py", default_timeout=60)
        page.session_state["context"] = context
        page.session_state[f"{name}.tab"] = tab
        assert not page.run().exception
        return page

    return run


def text_of(page):
    notices = [one.value for one in (*page.info, *page.warning, *page.error, *page.caption)]
    return " ".join([*notices, *(one.proto.body for one in page.get("html"))]).replace("\\", "")


def figures_of(page):
    return [json.loads(chart.proto.spec) for chart in page.get("plotly_chart")]


def test_empty_pages_say_what_to_do(open_page):
    assert "Train a model" in text_of(open_page("errors", "Map"))
    assert "Train a model" in text_of(open_page("compare", "Leaderboard"))
    for tab in ("Training matrix", "Learning curve"):
        page = open_page("compare", tab)
        assert "Rate or import" in text_of(page) and not page.button


def test_the_runs_can_be_chosen_only_where_they_count(context, open_page):
    add_and_train(context, topic_pairs(15))
    page = open_page("compare", "Disagreements")
    assert "Add a second run" in text_of(page) and not page.multiselect("compare.runs").disabled
    runs = open_page("compare", "Learning curve", page).multiselect("compare.runs")
    assert runs.disabled and runs.value == ["lex"]


def test_every_colouring_and_the_heat_maps(context, open_page):
    add_and_train(context, topic_pairs(15))
    train(context, "again", seed=1)
    assert "once one of these runs has a map" in text_of(open_page("compare", "Errors"))
    maps.make_map(context, "lex", QUICK)

    page, drawn = open_page("errors", "Map"), []
    for colouring in ("error", "truth", "raters", "run again", "split"):
        next(box for box in page.selectbox if box.label == "Colour by").set_value(colouring)
        last = figures_of(open_page("errors", "Map", page))[0]["data"][-1]
        drawn.append(last.get("name") or last["marker"]["colorbar"]["title"]["text"])
    assert drawn == [
        "Predicted minus true",
        "True score",
        "Highest rating minus lowest",
        "Absolute error, minus that of again",
        "test (20)",
    ]
    by_cluster = figures_of(open_page("compare", "Errors"))[2]["layout"]["yaxis"]["ticktext"]
    assert by_cluster[0] == "All pairs (20, small)"
    assert [label.endswith("(5, small)") for label in by_cluster[1:]] == [True] * 4


def test_word_effects_come_with_a_warning_only_on_a_pair_that_the_run_learnt(context, open_page):
    add_and_train(context, topic_pairs(15))
    maps.make_map(context, "lex", QUICK)
    page = open_page("errors", "Map")
    for key, learnt in (("gut-13", True), ("gut-12", False)):
        page.text_input("errors.search").set_value(key)
        page.session_state["errors.pair_tab"] = "What drives the score"
        text = text_of(open_page("errors", "Map", page))
        assert "Effect on the score" in text and ("was trained on this pair" in text) == learnt


@pytest.mark.parametrize(
    ("tab", "column"), [("Training matrix", "Tested on"), ("Learning curve", "Training pairs")]
)
def test_an_experiment_is_queued_and_then_shown(context, open_page, run_jobs, tab, column):
    add_and_train(context, topic_pairs())
    page = open_page("compare", tab)
    next(button for button in page.button if button.label.startswith("Queue")).click()
    assert column not in text_of(open_page("compare", tab, page))
    run_jobs()
    finished = open_page("compare", tab)
    assert column in text_of(finished) and len(figures_of(finished)) == 1


@pytest.mark.parametrize(
    ("pairs", "on_the_map", "on_compare"),
    [
        (topic_pairs(1)[:3], "too few independent pairs", "Compared on 3 common test pairs"),
        ([NewPair("eye", "eye", score=5, split="test")] * 12, "too few", "Compared on 12"),
        (
            [NewPair(*pair.texts) for pair in topic_pairs(3)],
            "No pair has a score",
            "no scored test",
        ),
    ],
    ids=["three", "identical", "unlabelled"],
)
def test_odd_datasets_give_a_view_or_a_message(
    context, open_page, tmp_path, pairs, on_the_map, on_compare
):
    options = {"kind": "bi-encoder", "encoder": str(build_tiny_encoder(tmp_path / "encoder"))}
    add_and_train(context, pairs, "first", **options)
    train(context, "second", **options)
    maps.make_map(context, "first", MapSettings("lexical"))
    errors = {tab: text_of(open_page("errors", tab)) for tab in TABS}
    compare = {tab: text_of(open_page("compare", tab)) for tab in COMPARE_TABS}
    assert on_the_map in errors["Map"] and on_compare in compare["Leaderboard"]
    assert "no scored training pairs" in errors["Suspect labels"]
