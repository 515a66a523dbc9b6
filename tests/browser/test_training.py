from playwright.sync_api import expect

from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.workflows import jobs
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.catalog import list_runs
from tests.browser.harness import choose, click, download, fill, press, upload
from tests.runs.material import graded_pairs

NAME = "*first* <b>run</b>"
TRAINING_MILLISECONDS = 180_000


def test_a_run_is_trained_exported_deleted_and_imported(context, serve, visit):
    add_pairs(context, "notes", graded_pairs(60))
    app = serve(context.workspace)
    page = visit(app, "train")
    fill(page, "Name of the run", NAME)
    press(page, "Start training")
    expect(page.get_by_text(f"Train {NAME}").first).to_be_visible()
    page.goto("about:blank")

    page = visit(app, "train")
    expect(page.get_by_text("finished in")).to_be_visible(timeout=TRAINING_MILLISECONDS)
    press(page, "Open its model card")
    expect(page.get_by_role("cell", name=NAME, exact=True)).to_be_visible()
    expect(page.get_by_role("cell", name="notes (48 pairs)")).to_be_visible()
    click(page, page.get_by_text("Evaluate against"))
    press(page, "Evaluate", exact=True)
    expect(page.get_by_text("12 pairs (test)")).to_be_visible()
    exported = download(page, page.get_by_role("button", name="Export"))

    press(page, "Delete")
    press(page, "Delete", within=page.get_by_role("dialog"))
    expect(page.get_by_text("There are no runs yet")).to_be_visible()
    click(page, page.get_by_text("Import a run from"))
    upload(page, {"name": "run.zip", "mimeType": "application/zip", "buffer": exported})
    press(page, "Import", exact=True)
    expect(page.get_by_role("cell", name=NAME, exact=True)).to_be_visible()
    assert [run.name for run in list_runs(context)] == [NAME]


def test_a_training_shows_its_loss_and_is_cancelled(context, serve, visit, tmp_path):
    add_pairs(context, "notes", graded_pairs(600))
    page = visit(serve(context.workspace), "train")
    choose(page, "Model", "cross-encoder")
    click(page, page.get_by_text("Advanced settings"))
    fill(page, "Encoder", str(build_tiny_encoder(tmp_path / "encoder")))
    fill(page, "Epochs", "1000")
    press(page, "Start training")

    curve = page.get_by_test_id("stPlotlyChart")
    expect(curve).to_contain_text("Training loss", timeout=TRAINING_MILLISECONDS)
    expect(curve).to_be_in_viewport()
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert [job.status for job in jobs.list_jobs(context)] == ["cancelled"]
    assert list_runs(context) == []
