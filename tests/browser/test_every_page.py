"""Nothing leaves and nothing leaks: every page, with markup and SQL in all of the users' text."""

import random
import re

from playwright.sync_api import expect

from clinsts_core.config import APP_ROOT
from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.ui.navigation import DESTINATIONS
from clinsts_core.workflows.accounts import people
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import queue_map
from clinsts_core.workflows.context import Actor, Context, Role
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.jobs import get_job
from clinsts_core.workflows.rating import desk, inbox
from clinsts_core.workflows.rating.answers import Answer, save_answer
from clinsts_core.workflows.rating.studies import create_study
from clinsts_core.workflows.runs.training import TrainRequest, queue_training
from tests.browser.harness import UNEXPECTED_ERROR, open_from_menu, press, settle, wait_until

# Wherever START shows, the rest must follow it unchanged. Were the markup obeyed, the images
# would be asked of the app itself.
START = "ZQ"
AWKWARD = START + "<b>b</b> <img src=/obeyed> ![i](/obeyed) $a$ *e* `c` :smile: &lt; %{x} \"');--"
SECRET = "Xanthippe"
PASSWORD = "plum orchard 42"
DATASET, STUDY, LEAD, RATER = (f"{AWKWARD} {name}" for name in ("../d", "s", "lead", "a"))
DRUGS = ("aspirin", "ibuprofen", "metformin", "prednisone", "calcium", "warfarin")

OUTSIDE_LINKS = "links => links.filter(a => a.origin !== location.origin).map(a => a.href)"
NAMES_AND_STATES = (
    "all => all.map(e => [e.textContent, (e.ariaSelected ?? e.ariaChecked) === 'true'])"
)
ALL_TEXT = """root => {
    const read = node =>
        node.nodeType === Node.TEXT_NODE ? node.data
        : ['STYLE', 'SCRIPT'].includes(node.nodeName) ? ''
        : node.nodeName === 'INPUT' ? node.value
        : [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes].map(read).join('');
    return read(root);
}"""


def awkward_pairs():
    rng = random.Random(0)

    def sentence(drug):
        dose = f"{drug} {rng.randint(1, 90) * 5} mg by mouth {rng.choice(('daily', 'twice daily'))}"
        return f"{AWKWARD} {SECRET} takes {dose}."

    for number in range(70):
        first, second = rng.choices(DRUGS, k=2)
        score = rng.randint(3, 5) if first == second else rng.randint(0, 3)
        ratings = [
            NewRating(RATER, score, comment=AWKWARD),
            NewRating(f"{AWKWARD} b", 5 - score if number % 9 == 0 else score, comment=AWKWARD),
        ]
        yield NewPair(
            sentence(first),
            sentence(second),
            key=f"{AWKWARD} {number}",
            split="test" if number % 4 == 0 else "train",
            details={f"{AWKWARD} column": AWKWARD},
            ratings=ratings,
        )


def set_up_a_study(context):
    people.add_account(context, LEAD, PASSWORD)
    people.add_account(context, RATER, PASSWORD)
    people.add_account(context, f"{AWKWARD} c", PASSWORD)
    add_pairs(context, DATASET, list(awkward_pairs()))
    create_study(context, STUDY, DATASET, [LEAD, f"{AWKWARD} c"])
    rater = Context(context.workspace, Actor(f"{AWKWARD} c", Role.RATER))
    for task in desk.next_pairs(rater, STUDY):
        save_answer(rater, STUDY, Answer(task.token, 3, comment=AWKWARD))
    inbox.reply(context, inbox.list_inbox(context, STUDY)[0].id, AWKWARD)


def wait_for(context, job_id):
    wait_until(lambda: not get_job(context, job_id).is_active, seconds=400)
    job = get_job(context, job_id)
    assert job.status == "done", job.error


def train_in_the_worker(context, encoder):
    lexical = TrainRequest(f"{AWKWARD} r1", [DATASET], kind="lexical", options={"graph": True})
    options = {"encoder": str(encoder), "epochs": 1}
    neural = TrainRequest(f"{AWKWARD} r2", [DATASET], kind="cross-encoder", options=options)
    for request in (lexical, neural):
        wait_for(context, queue_training(context, request))
    settings = MapSettings(embedding="lexical", projection="tsne", k=3)
    wait_for(context, queue_map(context, lexical.name, settings))


def altered_text(text):
    """Long text may be wrapped or cut short with an ellipsis, and START may show as a lone word."""
    text, expected = "".join(text.split()), "".join(AWKWARD.split())
    shown = (
        text[found.start() :][: len(expected)] for found in re.finditer(f"{START}[<b&\\\\]", text)
    )
    return {piece for piece in shown if not expected.startswith(piece.partition("…")[0])}


def each_view(page):
    """Opens every tab and segment, those inside others first, and unfolds what is folded."""
    main = page.get_by_test_id("stMain")
    choices = main.locator("[role=tab]:visible, [data-testid=stButtonGroup] button:enabled:visible")
    seen = set()
    while True:
        folded = main.locator("details:not([open]) > summary:visible")
        for _ in range(folded.count()):
            folded.first.dispatch_event("click")
            settle(page)
        chosen = dict(choices.evaluate_all(NAMES_AND_STATES))
        current = [name for name in chosen if chosen[name]]
        yield " / ".join(current)
        seen.update(current)
        unseen = [name for name in chosen if name not in seen]
        if not unseen:
            return
        seen.add(unseen[-1])
        choices.nth(choices.all_text_contents().index(unseen[-1])).click()
        settle(page)


def check_page(page, title, awkward=True):
    texts = []
    for view in each_view(page):
        texts.append(page.get_by_test_id("stMain").evaluate(ALL_TEXT))
        faults = altered_text(page.locator("body").evaluate(ALL_TEXT))
        if UNEXPECTED_ERROR in texts[-1]:
            faults.add(UNEXPECTED_ERROR)
        faults.update(page.locator("a[href^=http], a[href^=mailto]").evaluate_all(OUTSIDE_LINKS))
        page.problems += [f"{title} / {view}: {fault}" for fault in faults]
    if awkward and START not in "".join(texts):
        page.problems.append(f"{title} shows none of the users' text")


def test_the_check_notices_altered_text():
    assert altered_text(f"x {AWKWARD} y {AWKWARD[:9]}… z") == set()
    assert altered_text(AWKWARD.replace("*", ""))
    assert altered_text(AWKWARD.replace("<b>b</b>", "b"))
    assert altered_text(AWKWARD.replace("<", "\\<"))
    assert altered_text(AWKWARD.replace("<", "&lt;"))


def test_every_page_empty_and_then_with_awkward_text(context, serve, visit, guard, tmp_path):
    app = serve(context.workspace, environment=guard.environment)
    page = visit(app, name=LEAD)
    for destination in DESTINATIONS:
        open_from_menu(page, destination.title)
        check_page(page, f"Empty {destination.title}", awkward=False)
    page.goto("about:blank")

    set_up_a_study(context)
    train_in_the_worker(context, build_tiny_encoder(tmp_path / "encoder"))
    lead = visit(app, name=LEAD, password=PASSWORD)
    requests = []
    lead.on("request", lambda request: requests.append(request.url))
    for destination in DESTINATIONS:
        open_from_menu(lead, destination.title)
        check_page(lead, destination.title)
    check_page(visit(app, name=f"{AWKWARD} c", password=PASSWORD), "A rater's page")

    assert [url for url in requests if "obeyed" in url] == []
    assert SECRET not in app.log
    # The command, the server, the worker and a process for each of three jobs.
    assert len(guard.lines("guarding")) >= 6
    assert guard.lines("blocked") == []


def test_failures_are_explained_and_quote_no_sentence(workspace, serve, visit, tmp_path):
    launcher = tmp_path / "with_a_fault.py"
    launcher.write_text(
        "import errno, os\n"
        "from streamlit.web.cli import main\n"
        "from clinsts_core.workflows import audit, overview\n"
        "overview.workspace_overview = lambda context: float(os.environ['SENTENCE'])\n"
        "def full(context, path): raise OSError(errno.ENOSPC, os.environ['SENTENCE'])\n"
        "audit.export_log = full\n"
        "main()\n"
    )
    command = [str(launcher), "run", str(APP_ROOT / "app.py"), "--server.port={port}"]
    app = serve(workspace, command=command, environment={"SENTENCE": f"{SECRET} has a fever."})
    page = visit(app)
    expect(page.get_by_text(f"{UNEXPECTED_ERROR} (ValueError)")).to_be_visible()
    assert "home.py" in app.log
    assert SECRET not in page.content()

    open_from_menu(page, "Team")
    press(page, "Audit log", "tab")
    press(page, "Download the log")
    expect(page.get_by_text("The disk is full.")).to_be_visible()
    assert SECRET not in app.log + page.locator("body").evaluate(ALL_TEXT)
    assert list(workspace.scratch_folder.iterdir()) == []
    page.problems[:] = [problem for problem in page.problems if "/download/" not in problem]
