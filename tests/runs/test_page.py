"""The Train page's forms. The browser tests follow a training itself."""

from streamlit.testing.v1 import AppTest

from clinsts_core.config import APP_ROOT
from clinsts_core.ui.training import model_card, papers
from clinsts_core.workflows import jobs
from clinsts_core.workflows.runs.experiments import record_experiment
from clinsts_core.workflows.runs.training import train_run
from tests.runs.material import request


class Page:
    def __init__(self, context, tab, monkeypatch):
        # Links need the app's navigation.
        for module in (model_card, papers):
            monkeypatch.setattr(module, "page_link", lambda *_, **__: None)
        self.app = AppTest.from_file(APP_ROOT / "pages" / "train.py", default_timeout=120)
        self.app.session_state["context"] = context
        self.tab = tab
        self.run()

    def run(self):
        self.app.session_state["train.tab"] = self.tab
        assert not self.app.run().exception

    def find(self, kind, label):
        return next(widget for widget in self.app.get(kind) if widget.label == label)

    def press(self, label):
        self.find("button", label).click()
        self.run()


def test_the_graph_is_added_to_a_finished_run(context, lex, run_jobs, monkeypatch):
    page = Page(context, "New run", monkeypatch)
    page.find("checkbox", "Add the medication graph").check()
    page.run()
    page.find("selectbox", "Build on a finished run").select("lex")
    page.press("Start training")
    run_jobs()
    (job,) = jobs.list_jobs(context)
    assert (job.status, job.result["name"]) == ("done", "notes-lexical-graph")
    assert job.parameters["request"]["base"] == "lex"


def test_a_taken_name_is_refused_on_the_page(context, notes, monkeypatch):
    train_run(context, request("taken"))
    page = Page(context, "New run", monkeypatch)
    page.find("text_input", "Name of the run").input("taken")
    page.press("Start training")
    assert "already a run" in page.app.error[0].value
    assert jobs.list_jobs(context) == []


def test_a_failed_translation_says_why_and_can_be_resumed(context, notes, run_jobs, monkeypatch):
    page = Page(context, "Translate", monkeypatch)
    page.find("text_input", "Name of the new dataset").input("ja")
    page.find("text_input", "Translation model").input("./no such folder")
    page.press("Translate")
    run_jobs()
    page.run()
    assert "neither a folder" in page.app.error[0].value
    page.press("Resume")
    assert [job.status for job in jobs.list_jobs(context)] == ["queued", "failed"]


def test_kades_table_is_queued_and_shown(context, notes, monkeypatch):
    r = {"value": 0.5, "low": 0.4, "high": 0.6}
    row = {"approach": "ClinicalBERT", "out_of_fold": r, "test": r}
    row["published"] = {"out_of_fold": 0.85, "test": 0.859}
    result = {"rows": [row], "deviations": ["Fewer folds"]}
    record_experiment(context, "kades", {"dataset": "notes"}, result, False)
    page = Page(context, "Reproduce a paper", monkeypatch)
    cell = '0.500 <span class="cs-whole">(0.400 to 0.600)</span>'
    assert any(cell in html.proto.body for html in page.app.get("html"))
    page.press("Reproduce the table")
    assert "150 folds need" in page.app.error[0].value
    page.find("number_input", "Folds").set_value(3)
    page.press("Reproduce the table")
    (job,) = jobs.list_jobs(context)
    assert job.parameters == {"dataset": "notes", "options": {"folds": 3}}
