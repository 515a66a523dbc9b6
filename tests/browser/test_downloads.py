import csv

from clinsts_core.workflows.accounts import people
from clinsts_core.workflows.context import Role
from tests.browser.harness import choose, press, wait_until

PASSWORD = "plum orchard 42"


def test_a_download_outlives_reruns_and_is_for_one_person(context, workspace, serve, visit):
    people.add_account(context, "lead", PASSWORD)
    people.add_account(context, "deputy", PASSWORD, Role.ADMIN)
    app = serve(workspace)
    lead = visit(app, "team", password=PASSWORD)
    press(lead, "Audit log", "tab")

    # The request is held back while the page reruns, and then draws no such button.
    lead.evaluate("""() => {
        const send = fetch, held = new Promise(done => window.release = done);
        window.fetch = (...request) => held.then(() => send(...request));
    }""")
    press(lead, "Download the log")
    choose(lead, "Action", "sign-in")
    press(lead, "Health", "tab")
    with lead.expect_download() as started, lead.expect_request("**/download/*") as request:
        lead.evaluate("release()")
    assert started.value.suggested_filename == "audit-log.csv"
    with started.value.path().open(encoding="utf-8-sig") as log:
        assert "sign-in" in [row["action"] for row in csv.DictReader(log)]
    wait_until(lambda: not any(workspace.scratch_folder.iterdir()))

    others = visit(app, name=None), visit(app, name="deputy", password=PASSWORD)
    statuses = [
        page.request.post(request.value.url, headers={"Origin": app.url}).status
        for page in (lead, *others)
    ]
    assert statuses == [200, 401, 404]
