import re

from playwright.sync_api import expect

from clinsts_core.workflows.analysis import exploring, maps, reporting
from clinsts_core.workflows.analysis.comparing import match_runs
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.runs.predictions import held_out_predictions
from tests.analysis.topics import add_and_train, move_far, topic_pairs, train
from tests.browser.harness import (
    choose,
    click_on_plot,
    download,
    fill,
    open_from_menu,
    press,
    settle,
    upload,
)

CENTRES_OF_A_CLUSTER = """term => {
    const trace = [...document.querySelectorAll('.scatterlayer .trace')]
        .find(node => node.__data__[0].trace.legendgroup?.includes(term));
    return [...trace.querySelectorAll('.point')].map(point => {
        const box = point.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2];
    });
}"""


def places_of(page, term):
    expect(page.locator(".scatterlayer .point").first).to_be_visible()
    settle(page)
    page.locator(".nsewdrag").scroll_into_view_if_needed()
    settle(page)
    return page.evaluate(CENTRES_OF_A_CLUSTER, term)


def lasso(page, places, margin=8):
    across, down = zip(*places, strict=True)
    left, right = min(across) - margin, max(across) + margin
    top, bottom = min(down) - margin, max(down) + margin
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top)):
        page.mouse.move(*corner, steps=4)
    page.mouse.up()


def selected_count(page):
    return page.locator(".cs-tile strong").first


def test_from_a_lasso_to_a_run_on_the_corrected_score(context, serve, visit):
    pairs = topic_pairs()
    wrong = next(p for p in pairs if (p.key[:4], p.split, p.score) == ("skin", "train", 5))
    move_far(wrong)
    add_and_train(context, pairs)
    map_id = maps.make_map(context, "lex", MapSettings("lexical", projection="tsne", k=4))
    (pair_id,) = exploring.search_map(context, map_id, wrong.key)
    app = serve(context.workspace)
    rater = visit(app, "annotate", name="rater-a")
    lead = visit(app, "errors")

    lasso(lead, places_of(lead, "skin"))
    expect(selected_count(lead)).to_have_text("30")
    opened = lead.locator(".st-key-open_pair")
    expect(opened).to_contain_text(f"Pair {wrong.key}")
    expect(opened).to_contain_text(wrong.sentence1)

    press(lead, "Send 30 to be rated")
    expect(lead.get_by_role("dialog")).to_contain_text("10 of these are test or dev pairs")
    press(lead, "Close")
    press(lead, "Raters")
    choose(lead, "Who is asked", "rater-a")
    for _ in ("the list", "the popover"):
        lead.keyboard.press("Escape")
        settle(lead)
    press(lead, "Send this pair to be rated")
    expect(lead.get_by_role("dialog")).to_contain_text("Sent to be rated")

    rater.reload()
    expect(rater.locator("#card[data-ready=true]")).to_contain_text(wrong.sentence1)
    rater.keyboard.press("5")
    expect(rater.locator("#status.saved")).to_be_attached()

    press(lead, re.compile("^Follow"), "link")
    press(lead, "Adjudication", "tab")
    choices = lead.locator(f".st-key-settle-open-{pair_id}")
    press(lead, "5", within=choices, exact=True)
    expect(choices).to_have_count(0)

    train(context, "next")
    for run, label in (("lex", 0), ("next", 5)):
        trained = {row.pair.key: row.trained_label for row in held_out_predictions(context, run)}
        assert trained[wrong.key] == label
    open_from_menu(lead, "Compare")
    expect(lead.get_by_role("cell", name="lex (older than its labels)").first).to_be_visible()


def test_making_a_map_and_exploring_it(context, serve, visit):
    add_and_train(context, topic_pairs())
    page = visit(serve(context.workspace), "errors")
    expect(page.get_by_text("This run has no map yet")).to_be_visible()
    for label, option in (("Compare pairs by", "Shared words"), ("Drawn by", "t-SNE")):
        choose(page, label, option)
    fill(page, "Clusters, for k-means", "4", "Tab")
    press(page, "Make the map")

    lasso(page, places_of(page, "eye"))
    expect(selected_count(page)).to_have_text("30")
    press(page, "Click", "radio")
    expect(selected_count(page)).to_have_text("30")
    just_one = selected_count(page).filter(has_text=re.compile("^1$"))
    click_on_plot(page, lambda: places_of(page, "eye")[0], "eye", just_one)
    press(page, "Clear the selection")
    expect(selected_count(page)).to_have_text("120")

    fill(page, "Search", "gut")
    expect(selected_count(page)).to_have_text("30")
    opened = page.locator(".st-key-open_pair")
    first_opened = opened.locator("strong").first.inner_text()
    page.get_by_test_id("stDataFrame").click(position={"x": 200, "y": 140}, delay=100)
    expect(opened.locator("strong").first).not_to_have_text(first_opened)
    press(page, "What drives the score", "tab")
    expect(opened.get_by_role("columnheader", name="Effect on the score")).to_be_visible()
    press(page, "Edit and score", "tab")
    fill(page, "Sentence 2", opened.get_by_label("Sentence 1").input_value(), "Tab")
    press(page, "Score again")
    expect(opened.locator(".cs-tile", has_text="As edited")).to_contain_text("5.00")

    press(page, "Save as a slice")
    fill(page, "The slice's name", "*digestion*", "Tab")
    press(page, "Save the slice")
    press(page, "Slices", "tab")
    expect(page.get_by_role("row", name="*digestion*")).to_contain_text("30")
    press(page, "Clusters", "tab")
    press(page, "Rename")
    page.get_by_role("textbox", name="A name for cluster").fill("<b>worst</b>")
    press(page, "Save the name")
    page.keyboard.press("Escape")
    press(page, "Show its pairs")
    expect(page.locator(".legendtext", has_text="<b>worst</b>")).to_be_visible()
    expect(selected_count(page)).to_have_text("30")


def test_comparing_scoring_and_exporting(context, serve, visit, tmp_path):
    add_and_train(context, topic_pairs())
    train(context, "again", seed=1)
    page = visit(serve(context.workspace), "compare")

    expect(page.get_by_text("Compared on 40 common test pairs")).to_be_visible()
    expect(page.get_by_role("row", name="again minus lex")).to_be_visible()
    for image_format, start in (("PNG", b"\x89PNG"), ("SVG", b"<svg")):
        press(page, image_format, "radio")
        page.get_by_test_id("stPlotlyChart").hover()
        assert download(page, page.locator(".modebar-btn[data-title^=Download]")).startswith(start)
    press(page, "Export")
    assert b"\\toprule" in download(page, page.get_by_role("button", name="LaTeX"))
    page.keyboard.press("Escape")

    press(page, "Score pairs", "tab")
    for number in (1, 2):
        fill(page, f"Sentence {number}", "eye lid", "Tab")
    press(page, "Score the pair")
    expect(page.get_by_role("cell", name="5.00")).to_have_count(2)
    file = {"name": "new.csv", "mimeType": "text/csv", "buffer": b"sentence1,sentence2\neye,eye\n"}
    upload(page, file)
    press(page, "Score the file")
    assert b"prediction" in download(page, page.get_by_role("button", name="scored rows"))

    report = tmp_path / "report.html"
    reporting.write_comparison_report(context, match_runs(context, ["lex", "again"]), report)
    offline = page.context.new_page()
    offline.set_content(report.read_text(encoding="utf-8"))
    expect(offline.locator(".js-plotly-plot .plot-container")).to_have_count(6)
