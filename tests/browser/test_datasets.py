import csv

from playwright.sync_api import expect

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.datasets.managing import list_datasets
from tests.browser.harness import settle

AWKWARD = "<b>$5 *and* $6</b> ![x](x.png)"


def choose(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def fill(page, label, text):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.press("Tab")
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).last.click()
    settle(page)


def open_section(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    settle(page)


def test_an_upload_is_corrected_in_its_preview_then_split_and_exported(
    context, serve, visit, tmp_path
):
    rows = [f"①髙血圧 {i}㎎;熱はない{i};{i % 7},5" for i in range(10)] + ["empty;;1"]
    file = tmp_path / "ward.csv"
    file.write_bytes("\r\n".join(["前;後;平均", *rows]).encode("cp932"))
    page = visit(serve(context.workspace), "datasets")
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text("Choose their columns")).to_be_visible()
    for label, column in (("First sentence", "前"), ("Second sentence", "後"), ("Score", "平均")):
        choose(page, label, column)
    expect(page.get_by_text("The score 6.5 is off the scale 0-5")).to_be_visible()
    fill(page, "Scale", "0-7")
    expect(page.get_by_role("cell", name="①髙血圧 0㎎")).to_be_visible()
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    assert list_datasets(context) == []

    page.get_by_text("Skip the unusable rows").click()
    settle(page)
    press(page, "Import")
    expect(page.get_by_text("Pairs: 10 added, 0 unchanged, 1 skipped.")).to_be_visible()
    press(page, "Split the dataset")
    press(page, "Split the pairs")
    expect(page.get_by_text("7 training pairs and 3 test pairs.")).to_be_visible()

    open_section(page, "Export")
    choose(page, "Format", "CSV")
    with page.expect_download() as download:
        press(page, "Download")
    with download.value.path().open(encoding="utf-8-sig", newline="") as stream:
        exported = list(csv.DictReader(stream))
    assert (exported[6]["sentence1"], exported[6]["score"]) == ("①髙血圧 6㎎", "6.5")


def test_a_pair_is_typed_in_and_found_and_its_dataset_renamed_and_deleted(context, serve, visit):
    add_pairs(context, "notes", [NewPair("No fever.", "Afebrile.", score=5)])
    page = visit(serve(context.workspace), "datasets")
    page.get_by_role("tab", name="Type in a pair").click()
    fill(page, "First sentence", AWKWARD)
    press(page, "Add the pair")
    expect(page.get_by_text("The second sentence is empty")).to_be_visible()
    fill(page, "Second sentence", "A cough.")
    press(page, "Add the pair")

    page.get_by_role("tab", name="Your datasets").click()
    open_section(page, "Pairs")
    fill(page, "Search", "$5")
    expect(page.get_by_role("cell", name=AWKWARD)).to_be_visible()
    expect(page.get_by_role("cell", name="No fever.")).to_have_count(0)

    open_section(page, "Rename or delete")
    fill(page, "Name", AWKWARD)
    press(page, "Rename")
    expect(page.get_by_text(f"The dataset is now called {AWKWARD}")).to_be_visible()
    press(page, "Delete the dataset")
    expect(page.get_by_role("dialog")).to_contain_text("with its 2 pairs")
    assert len(list_datasets(context)) == 1
    press(page, "Delete the dataset")
    expect(page.get_by_text("There are no datasets yet")).to_be_visible()
    assert list_datasets(context) == []
