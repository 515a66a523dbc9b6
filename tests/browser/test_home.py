from playwright.sync_api import expect

from clinsts_core.workflows.accounts.people import list_people
from clinsts_core.workflows.overview import workspace_overview
from tests.browser.harness import open_from_menu, press


def test_the_demo_is_loaded_and_removed_with_a_click_each(context, serve, visit, guard):
    page = visit(serve(context.workspace, environment=guard.environment))
    expect(page.get_by_text("Bring in your first sentence pairs")).to_be_visible()
    page.get_by_role("button", name="Load the demo").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    # The job must not depend on the tab.
    page.reload()
    expect(page.get_by_text("The demo is loaded")).to_be_visible(timeout=400_000)
    expect(page.get_by_role("cell", name="demo-en (synthetic, model-labelled)")).to_be_visible()

    # On a tablet the menu leaves room for tables. A typed pair must not vanish with the demo.
    page.set_viewport_size({"width": 820, "height": 1100})
    expect(page.get_by_test_id("stSidebar")).to_have_css("width", "188px")
    open_from_menu(page, "Datasets")
    press(page, "Type in a pair", "tab")
    expect(page.get_by_role("combobox", name="Add it to")).to_have_value("")
    open_from_menu(page, "Home")

    press(page, "Remove the demo")
    expect(page.get_by_text("Bring in your first sentence pairs")).to_be_visible()
    overview = workspace_overview(context)
    assert (overview.datasets, overview.runs) == ([], [])
    assert [person.name for person in list_people(context)] == ["lead"]
    assert guard.lines("blocked") == []
