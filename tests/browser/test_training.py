from playwright.sync_api import expect

from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.workflows import jobs
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.catalog import list_runs
from tests.browser.harness import settle
from tests.runs.material import graded_pairs

NAME = "*first* <b>run</b>"
TRAINING_MILLISECONDS = 180_000


def fill(page, label, value):
    field = page.get_by_label(label, exact=True)
    field.fill(value)
    field.press("Enter")
    settle(page)


def test_a_run_is_trained_exported_deleted_and_imported(context, serve, visit):
    add_pairs(context, "notes", graded_pairs(60))
    app = serve(context.workspace)
    page = visit(app, "train")
    fill(page, "Name of the run", NAME)
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_text(f"Train {NAME}").first).to_be_visible()
    page.goto("about:blank")

    page = visit(app, "train")
    page.get_by_role("button", name="Open its model card").click(timeout=TRAINING_MILLISECONDS)
    expect(page.get_by_role("cell", name=NAME, exact=True)).to_be_visible()
    expect(page.get_by_role("cell", name="notes (48 pairs)")).to_be_visible()
    page.get_by_text("Evaluate against").click()
    page.get_by_role("button", name="Evaluate", exact=True).click()
    expect(page.get_by_text("12 pairs (test)")).to_be_visible()
    settle(page)
    with page.expect_download() as started:
        page.get_by_role("button", name="Export").click()
    exported = started.value.path().read_bytes()

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("There are no runs yet")).to_be_visible()
    settle(page)
    page.get_by_text("Import a run from").click()
    upload = {"name": "run.zip", "mimeType": "application/zip", "buffer": exported}
    with page.expect_response(lambda response: "upload_file" in response.url):
        page.locator("input[type=file]").set_input_files(upload)
    settle(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("cell", name=NAME, exact=True)).to_be_visible()
    assert [run.name for run in list_runs(context)] == [NAME]


def test_a_training_shows_its_loss_and_is_cancelled(context, serve, visit, tmp_path):
    add_pairs(context, "notes", graded_pairs(600))
    page = visit(serve(context.workspace), "train")
    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="cross-encoder").click()
    settle(page)
    page.get_by_text("Advanced settings").click()
    settle(page)
    fill(page, "Encoder", str(build_tiny_encoder(tmp_path / "encoder")))
    fill(page, "Epochs", "1000")
    page.get_by_role("button", name="Start training").click()

    curve = page.get_by_test_id("stPlotlyChart")
    expect(curve).to_contain_text("Training loss", timeout=TRAINING_MILLISECONDS)
    expect(curve).to_be_in_viewport()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert [job.status for job in jobs.list_jobs(context)] == ["cancelled"]
    assert list_runs(context) == []
