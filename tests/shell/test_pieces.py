import logging
import re
import string
import tomllib

import pytest
from streamlit.testing.v1 import AppTest

from clinsts_core.config import asset_path
from clinsts_core.logs import hide_exception_text
from clinsts_core.palette import plot_text
from clinsts_core.progress import duration
from clinsts_core.ui.downloads import safe_file_name
from clinsts_core.ui.text import Mark, marked_html, text_table
from clinsts_core.workflows import jobs


@pytest.mark.parametrize("path", sorted(asset_path("text").glob("*.toml")), ids=lambda p: p.stem)
def test_both_languages_have_the_same_texts_and_fields(path):
    def fields(table):
        parse = string.Formatter().parse
        return {key: {part[1] for part in parse(text)} - {None} for key, text in table.items()}

    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    assert fields(tables["en"]) == fields(tables["ja"])


def test_overlapping_marks_neither_repeat_nor_drop_text():
    html = marked_html("a<b>cdef", [Mark(3, 6), Mark(1, 4, title='"'), Mark(2, 3)])
    assert html.startswith("a<mark")
    assert 'title="&quot;">&lt;b&gt;</mark>' in html
    assert html.endswith(">cd</mark>ef")


@pytest.mark.parametrize(
    ("text", "whole", "room"),
    [
        ("en-001", ["en-001"], ""),
        ("2026-01-05 09:30", ["2026-01-05"], ""),
        ("+0.04 (-0.11 to +0.18)", ["(-0.11 to +0.18)"], ""),
        ("a-<b>", ["a-&lt;b&gt;"], ""),
        ("2: 上顎, 前歯, 下顎", [], "cs-phrase"),
        ("a-name-that-is-too-long-for-one-line", [], "cs-long"),
    ],
)
def test_a_cell_keeps_short_units_on_one_line(monkeypatch, text, whole, room):
    drawn = []
    monkeypatch.setattr("streamlit.html", drawn.append)
    text_table([{"Column": text}])
    assert re.findall('"cs-whole">(.*?)</span>', drawn[0]) == whole
    assert "".join(re.findall("cs-phrase|cs-long", drawn[0])) == room


def test_plot_text_holds_no_html_tex_or_template_field():
    assert plot_text("<b>$x$ %{y} &") == "&lt;b&gt;&#36;x&#36; &#37;{y} &amp;"


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("症例 (2).xlsx", "症例 (2).xlsx"),
        ("../../pairs.csv", "_.._pairs.csv"),
        ("C:\\notes\\a.txt", "C_notes_a.txt"),
        ("..", "file"),
        ("あ" * 300 + ".tsv", "あ" * 60 + ".tsv"),
    ],
)
def test_file_names_are_one_short_component(name, safe):
    assert safe_file_name(name) == safe


def test_durations():
    assert list(map(duration, (0.2, 45, 150, 3599, 5400, 260_000))) == [
        "1 s",
        "45 s",
        "2 min",
        "1 h 0 min",
        "1 h 30 min",
        "3 days",
    ]


def test_logged_exceptions_keep_their_place_and_lose_their_message(caplog):
    sentence = "The patient denies chest pain."
    original = logging.getLogRecordFactory()
    hide_exception_text()
    try:
        float(sentence)
    except ValueError as error:
        logging.getLogger("library").exception("Failed: %s", error)
        logging.getLogger("library").error(error)
    finally:
        logging.setLogRecordFactory(original)
    assert "float(sentence)" in caplog.text
    assert "Failed: ValueError" in caplog.text
    assert "chest pain" not in caplog.text


def picker_page():
    import streamlit as st

    from clinsts_core.ui.pickers import pick_name, pick_page

    st.text(pick_name("Dataset", st.session_state["names"], "dataset"))
    st.text(pick_page(st.session_state["rows"], "page"))


def test_pickers_follow_the_address_the_choice_and_what_still_exists():
    page = AppTest.from_function(picker_page, default_timeout=30)
    page.session_state["names"], page.session_state["rows"] = ["a", "b", "c"], 120
    page.query_params["dataset"] = "b"
    assert [text.value for text in page.run().text] == ["b", "0"]
    page.selectbox[0].select("c")
    page.number_input[0].set_value(3)
    assert [text.value for text in page.run().text] == ["c", "100"]
    page.session_state["names"], page.session_state["rows"] = ["a", "b"], 60
    assert [text.value for text in page.run().text] == ["a", "50"]


def job_page():
    import streamlit as st

    from clinsts_core.ui.jobs import job_panel

    job_panel(st.session_state["context"], st.session_state["job"])


def test_job_panel_cancels_its_job(context):
    page = AppTest.from_function(job_page, default_timeout=30)
    page.session_state["context"] = context
    page.session_state["job"] = job = jobs.queue_job(context, "train", "Train lex", {})
    page.run().button[0].click().run()
    assert jobs.get_job(context, job).status == "cancelled"
    assert "cancelled" in page.info[0].value
