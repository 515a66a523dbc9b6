from playwright.sync_api import expect

from clinsts_core.workflows.accounts import people
from clinsts_core.workflows.context import Role
from tests.browser.harness import choose, press, settle, sign_in

PASSWORD = "plum orchard 42"
NEW_PASSWORD = "another one 77"


def expect_sign_in_page(page):
    expect(page.locator("main #password")).to_be_visible()
    # A tab tries to reconnect once or twice before it learns that its session is over.
    page.problems[:] = [problem for problem in page.problems if "WebSocket" not in problem]


def test_from_a_cold_deep_link_to_signing_out(context, serve, visit):
    people.add_account(context, "lead", PASSWORD)
    people.add_account(context, "rater-a", PASSWORD)
    app = serve(context.workspace)

    lead = visit(app, "team", name=None)
    expect_sign_in_page(lead)
    assert "rater-a" not in lead.content()
    sign_in(lead, "lead", PASSWORD)
    expect(lead.get_by_role("cell", name="rater-a")).to_be_visible()
    lead.reload()
    expect(lead.get_by_role("cell", name="rater-a")).to_be_visible()
    assert "clinsts_visit" not in lead.evaluate("document.cookie")

    settle(lead)
    lead.get_by_role("button", name="Sign out").click()
    expect_sign_in_page(lead)
    lead.goto(f"{app.url}/team")
    expect_sign_in_page(lead)


def test_a_team_is_set_up_in_the_browser(context, serve, visit):
    app = serve(context.workspace)
    lead = visit(app, "team")
    lead.get_by_label("Password", exact=True).fill(PASSWORD)
    lead.get_by_label("Repeat the password", exact=True).fill(PASSWORD)
    lead.get_by_role("button", name="Make my admin account").click()
    expect_sign_in_page(lead)
    sign_in(lead, "lead", PASSWORD)
    settle(lead)
    lead.get_by_role("textbox", name="Name").fill("rater-a")
    lead.get_by_label("First password", exact=True).fill(PASSWORD)
    lead.get_by_role("button", name="Add account").click()
    expect(lead.get_by_role("cell", name="rater-a")).to_be_visible()

    # At a tablet's width the menu is folded away, and must still notice the end of a session.
    tablet = {"width": 700, "height": 1000}
    rater = visit(app, "team", "rater-a", PASSWORD, locale="ja-JP", viewport=tablet)
    expect(rater).to_have_title("評価 · ClinSTS")
    expect(rater.get_by_test_id("stSidebarNavLink")).to_have_count(0)
    choose(lead, "Account", "rater-a")
    press(lead, "Disable account")
    press(lead, "Disable account", within=lead.get_by_role("dialog"))
    expect_sign_in_page(rater)

    people.set_disabled(context, "rater-a", False)
    rater.set_viewport_size({"width": 1400, "height": 1000})
    sign_in(rater, "rater-a", PASSWORD)
    settle(rater)
    press(rater, "English", "radio")
    press(rater, "Change password")
    rater.get_by_label("Current password", exact=True).fill(PASSWORD)
    rater.get_by_label("New password", exact=True).fill(NEW_PASSWORD)
    rater.get_by_label("Repeat the new password", exact=True).fill(NEW_PASSWORD)
    rater.get_by_role("dialog").get_by_role("button", name="Change password").click()
    expect_sign_in_page(rater)
    sign_in(rater, "rater-a", NEW_PASSWORD)
    expect(rater).to_have_title("Annotate · ClinSTS")

    people.set_role(context, "rater-a", Role.RESEARCHER)
    expect(rater.get_by_test_id("stSidebarNav")).to_contain_text("Agreement")
    expect(rater.get_by_test_id("stSidebarNav")).not_to_contain_text("Team")
