from playwright.sync_api import expect

from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.workflows.agreement import kappa_target
from clinsts_core.workflows.datasets.adding import add_pairs
from tests.browser.harness import click_on_plot, download, fill, press


def last_cell(page):
    box = page.locator(".scatterlayer .point").last.bounding_box()
    return box and (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_a_lead_sets_a_target_opens_a_cell_and_downloads_the_report(context, serve, visit):
    scores = zip([0, 0, 1, 1, 5, 5], [0, 1, 0, 1, 5, 5], strict=True)
    pairs = [
        NewPair(f"Sentence {n}.", "Another.", ratings=[NewRating("a", one), NewRating("b", other)])
        for n, (one, other) in enumerate(scores)
    ]
    add_pairs(context, "ward", pairs)
    page = visit(serve(context.workspace), "agreement")
    expect(page.locator(".cs-tile strong").nth(0)).to_have_text("0.96")
    expect(page.locator(".cs-tile strong").nth(1)).to_have_text("0.85")

    fill(page, "Target for quadratic kappa", "0.8")
    expect(page.get_by_text("Target 0.80")).to_be_visible()
    assert kappa_target(context, "ward", "quadratic") == 0.8

    press(page, "Disagreements", "tab")
    expect(page.get_by_role("cell", name="Sentence 1.")).to_be_visible()
    in_that_cell = page.get_by_role("cell", name="Sentence 5.")
    click_on_plot(page, lambda: last_cell(page), "2 pairs", in_that_cell)

    press(page, "Report", "tab")
    assert b"kappa was 0.96" in download(page, page.get_by_role("button", name="study report"))
