import json
from itertools import combinations

import pytest
from playwright.sync_api import expect

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.medication.explanation import explain_drugs
from clinsts_core.medication.rules import RULE_SETS
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.demo import load_demo
from clinsts_core.workflows.medication import graphs
from tests.browser.harness import fill, press, settle

MARKUP = "<img src=x onerror=alert(1)> $5 *"
# The consistent rules go through clopidogrel, and the paper's through lisinopril.
EDGES = [
    ("aspirin", "clopidogrel", 4),
    ("clopidogrel", "warfarin", 3),
    ("aspirin", "lisinopril", 1),
    ("lisinopril", "warfarin", 1),
    ("senna", "lactulose", 3),
]
PLACE = """agents => {
    const network = document.querySelector('.mg').canvas.network;
    const places = agents.map(agent => network.canvasToDOM(network.getPosition(agent)));
    const mean = axis => places.reduce((sum, place) => sum + place[axis], 0) / places.length;
    return {x: mean('x'), y: mean('y')};
}"""
SHOWN = "() => document.querySelector('.mg').canvas.nodes.getIds({filter: node => !node.hidden})"


def click(page, *agents):
    """Clicks a node, or halfway between two."""
    page.wait_for_selector(".mg[data-path]")
    page.locator(".mg-canvas").click(position=page.evaluate(PLACE, list(agents)))


def expect_path(page, *agents):
    path = json.dumps(agents, separators=(",", ":"))
    expect(page.locator(".mg")).to_have_attribute("data-path", path)


@pytest.fixture
def small_graph(context):
    pairs = [NewPair(f"{a} 5 mg daily {MARKUP}", f"{b} 5 mg daily", score=s) for a, b, s in EDGES]
    add_pairs(context, "d", pairs)


def test_clicking_two_drugs_gives_their_path_and_number(context, small_graph, serve, visit):
    add_pairs(context, "d", [NewPair("zorbamex 3 mg daily", "zorbamex 5 mg daily", score=4)])
    page = visit(serve(context.workspace), "medication_graph")
    expect_path(page, "aspirin", "clopidogrel", "warfarin")
    expect(page.get_by_text("drawn as written: zorbamex.")).to_be_visible()
    settle(page)
    click(page, "clopidogrel")
    click(page, "warfarin")
    expect_path(page, "clopidogrel", "warfarin")
    settle(page)
    click(page, "aspirin")
    click(page, "warfarin")
    expect_path(page, "aspirin", "clopidogrel", "warfarin")
    expect(page.locator(".mw")).to_contain_text("1/w* = 1/4.00 + 1/3.00 = 0.583, so w* = 1.71")

    press(page, "Paper", "radio")
    expect_path(page, "aspirin", "lisinopril", "warfarin")
    expect(page.locator(".mw-scores strong")).to_have_text("0.50")
    settle(page)

    click(page, "senna")
    click(page, "aspirin")
    expect(page.locator(".mw")).to_contain_text("No chain of rated pairs links senna to aspirin")
    settle(page)

    click(page, "senna", "lactulose")
    expect(page.get_by_role("dialog")).to_contain_text(f"senna 5 mg daily {MARKUP}")
    settle(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    page.get_by_label("Neighbourhood").select_option("1")
    assert set(page.evaluate(SHOWN)) == {
        "senna",
        "lactulose",
        "aspirin",
        "clopidogrel",
        "lisinopril",
    }
    page.get_by_label("Least weight").fill("2")
    assert set(page.evaluate(SHOWN)) == {"senna", "lactulose", "aspirin", "clopidogrel"}


def test_the_demo_opens_on_two_routes_and_agrees_with_the_run(context, cli, serve, visit):
    load_demo(context)
    page = visit(serve(context.workspace), "medication_graph")
    expect_path(page, "calcium", "cholecalciferol", "prednisone")
    expect(page.get_by_text("not prescribing advice")).to_be_visible()
    texts = [
        page.get_by_label(f"{side} prescription").input_value() for side in ("First", "Second")
    ]
    final = cli("score", "demo-en-graph", "--pair", *texts, "--json").json["prediction"]
    expect(page.locator(".mw-scores strong").last).to_have_text(f"{final:.2f}")
    press(page, "Paper", "radio")
    expect_path(page, "calcium", "ondansetron", "prednisone")

    fill(page, "Second prescription", f"zorbamex 5 mg daily {MARKUP}")
    expect(page.locator(".mw")).to_contain_text(
        "'zorbamex' is in neither the lexicon nor the graph"
    )
    expect(page.locator(".mw .cs-pair")).to_contain_text(MARKUP)

    press(page, "Before and after", "tab")
    expect(page.get_by_text("MSE after the graph")).to_be_visible()
    press(page, "Parser and lexicon", "tab")
    expect(page.locator(".cs-table")).to_contain_text("codeine + acetaminophen")


def test_the_offline_file_routes_as_python_does(context, small_graph, browser, tmp_path):
    ties = [("senna", middle, 2) for middle in ("docusate", "bisacodyl")]
    ties += [(middle, "psyllium", 2) for middle in ("docusate", "bisacodyl")]
    ties += [("psyllium", "aspirin", 0), ("aspirin", "aspirin", 5)]
    add_pairs(context, "d", [NewPair(f"{a} daily", f"{b} daily", score=s) for a, b, s in ties])
    graph = graphs.open_dataset_graph(context, "d")
    path = tmp_path / "graph.html"
    graphs.export_graph(context, graph, "consistent", path)
    assert "5 mg daily" not in path.read_text(encoding="utf-8")

    page = browser.new_page()
    problems = []
    page.on("request", lambda request: problems.append(request.url))
    page.on("pageerror", problems.append)
    page.goto(path.as_uri())
    click(page, "aspirin")
    click(page, "warfarin")
    expect(page.locator("#answer")).to_contain_text("1.71 of 5")
    ask = """([first, second]) => {
        const root = document.querySelector('.mg');
        root.canvas.listeners.onPair(first, second);
        return [JSON.parse(root.dataset.path), document.querySelector('.figure').textContent];
    }"""
    agents = sorted(graph.own.graph.network, reverse=True)
    for rules in RULE_SETS:
        page.locator("#rules").select_option(rules)
        for ends in [*combinations(agents, 2), ("aspirin", "aspirin"), ("senna", "senna")]:
            route = explain_drugs(graph.under(rules), graph.lexicon, ends).route
            found, figure = page.evaluate(ask, list(ends))
            assert tuple(found) == route.path
            assert float(figure.split()[-3]) == pytest.approx(route.similarity, abs=0.0051)
    page.close()
    assert problems == [path.as_uri()]
