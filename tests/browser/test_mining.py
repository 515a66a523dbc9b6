from playwright.sync_api import expect

from clinsts_core.workflows.datasets.managing import describe_dataset
from clinsts_core.workflows.mining.identifiers import count_flagged
from tests.browser.harness import choose, click, press, upload

NOTES = """patient,date,note
7,03/04/2024,Call 202-555-0143 if the fever returns. The wound is clean.
7,05/04/2024,PLAN: Stable. The wound is clean and dry. No fever since Monday.
"""


def test_a_lead_mines_notes_answers_about_dates_and_masks_a_number(context, serve, visit):
    page = visit(serve(context.workspace), "datasets")
    press(page, "Mine from notes", "tab")
    file = {"name": "ward.csv", "mimeType": "text/csv", "buffer": NOTES.encode()}
    upload(page, file, "[role=tabpanel]:visible input[type=file][multiple]")
    click(page, page.get_by_text("Pair each note with the same patient's next note"))
    expect(page.get_by_text("Order of dates")).to_be_visible()
    press(page, "Mine pairs")
    expect(page.get_by_text("Day and month cannot be told apart")).to_be_visible()

    choose(page, "Order of dates", "Day first")
    press(page, "Mine pairs")
    expect(page.get_by_text("Mined into ward")).to_be_visible(timeout=120_000)
    expect(page.get_by_role("cell", name="Stable.")).to_be_visible()
    assert describe_dataset(context, "ward").pairs == 4

    expect(page.locator("mark")).to_have_text("202-555-0143")
    press(page, "Mask", exact=True)
    expect(page.get_by_text("No likely identifier is waiting")).to_be_visible()
    assert count_flagged(context, "ward") == 0
