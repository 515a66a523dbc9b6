import csv

from playwright.sync_api import expect

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.datasets.managing import list_datasets
from tests.browser.harness import choose, click, download, fill, press, upload

AWKWARD = "<b>$5 *and* $6</b> ![x](x.png)"


def test_an_upload_is_corrected_in_its_preview_then_split_and_exported(
    context, serve, visit, tmp_path
):
    rows = [f"①髙血圧 {i}㎎;熱はない{i};{i % 7},5" for i in range(10)] + ["empty;;1"]
    file = tmp_path / "ward.csv"
    file.write_bytes("\r\n".join(["前;後;平均", *rows]).encode("cp932"))
    page = visit(serve(context.workspace), "datasets")
    upload(page, file)
    expect(page.get_by_text("Choose their columns")).to_be_visible()
    for label, column in (("First sentence", "前"), ("Second sentence", "後"), ("Score", "平均")):
        choose(page, label, column)
    expect(page.get_by_text("The score 6.5 is off the scale 0-5")).to_be_visible()
    fill(page, "Scale", "0-7", "Tab")
    expect(page.get_by_role("cell", name="①髙血圧 0㎎")).to_be_visible()
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    assert list_datasets(context) == []

    click(page, page.get_by_text("Skip the unusable rows"))
    press(page, "Import")
    expect(page.get_by_text("Pairs: 10 added, 0 unchanged, 1 skipped.")).to_be_visible()
    press(page, "Split the dataset")
    press(page, "Split the pairs")
    expect(page.get_by_text("7 training pairs and 3 test pairs.")).to_be_visible()

    press(page, "Export", "radio", exact=True)
    choose(page, "Format", "CSV")
    saved = download(page, page.get_by_role("button", name="Download", exact=True))
    exported = list(csv.DictReader(saved.decode("utf-8-sig").splitlines()))
    assert (exported[6]["sentence1"], exported[6]["score"]) == ("①髙血圧 6㎎", "6.5")


def test_a_pair_is_typed_in_and_found_and_its_dataset_renamed_and_deleted(context, serve, visit):
    add_pairs(context, "notes", [NewPair("No fever.", "Afebrile.", score=5)])
    page = visit(serve(context.workspace), "datasets")
    press(page, "Type in a pair", "tab")
    fill(page, "First sentence", AWKWARD, "Tab")
    press(page, "Add the pair")
    expect(page.get_by_text("The second sentence is empty")).to_be_visible()
    fill(page, "Second sentence", "A cough.", "Tab")
    press(page, "Add the pair")

    press(page, "Your datasets", "tab")
    press(page, "Pairs", "radio", exact=True)
    fill(page, "Search", "$5", "Tab")
    expect(page.get_by_role("cell", name=AWKWARD)).to_be_visible()
    expect(page.get_by_role("cell", name="No fever.")).to_have_count(0)

    press(page, "Rename or delete", "radio", exact=True)
    fill(page, "Name", AWKWARD, "Tab")
    press(page, "Rename")
    expect(page.get_by_text(f"The dataset is now called {AWKWARD}")).to_be_visible()
    press(page, "Delete the dataset")
    expect(page.get_by_role("dialog")).to_contain_text("with its 2 pairs")
    assert len(list_datasets(context)) == 1
    press(page, "Delete the dataset", within=page.get_by_role("dialog"))
    expect(page.get_by_text("There are no datasets yet")).to_be_visible()
    assert list_datasets(context) == []
