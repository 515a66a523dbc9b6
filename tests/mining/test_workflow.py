from collections import Counter

import pytest

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.datasets.mining.documents import NoteOptions
from clinsts_core.datasets.tables import InputFile, write_table
from clinsts_core.errors import InputError
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.datasets.managing import delete_dataset
from clinsts_core.workflows.jobs import cancel_job, get_job
from clinsts_core.workflows.mining import uploads
from clinsts_core.workflows.mining.drawing import MiningRequest
from clinsts_core.workflows.mining.more_like import mine_more_like
from tests.mining.notes import sentences

TEXTS = sentences(400)
BY_PATIENT = ("--patient-column", "patient", "--date-column", "date")


def stored(context, name="d"):
    with context.workspace.read() as session:
        return pairs_of_dataset(session, get_dataset(session, name).id)


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text(" ".join(TEXTS) + "\nReferences\nOne A. A book about knees.")
    return path


def visits(tmp_path, dates):
    """Ten patients, each with a note of ten sentences for each date."""
    pool = iter(TEXTS)
    rows = [
        [f"00{patient}", date, " ".join(next(pool) for _ in range(10))]
        for date in dates
        for patient in range(10)
    ]
    write_table(tmp_path / "visits.csv", ["patient", "date", "note"], rows)
    return tmp_path / "visits.csv"


def test_mined_pairs_are_unrated_and_know_their_origin(cli, context, notes, tmp_path):
    listing = tmp_path / "dropped.csv"
    report = cli(
        "mine", notes, "--dataset", "d", "--pairs", 50, "--dropped", listing, "--json"
    ).json
    assert (report["sentences"], report["added"]) == (400, 50)
    edges = [(0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1)]
    assert report["bins"] == [{"low": low, "high": high, "pairs": 10} for low, high in edges]
    assert report["dropped"] == {"references": 2}
    assert "A book about knees" in listing.read_text(encoding="utf-8")
    for pair in stored(context):
        assert (pair.score, pair.details["document1"]) == (None, "notes.txt")
        assert pair.texts == tuple(TEXTS[int(pair.details[f"position{n}"]) - 1] for n in (1, 2))
    assert cli("split", "--dataset", "d", "--by", "sentence", "--json").json["test"] == 15


def test_mining_again_adds_new_pairs_and_spares_test_sentences(cli, context, notes):
    cli("mine", notes, "--dataset", "d", "--pairs", 150)
    cli("split", "--dataset", "d", "--by", "sentence")
    assert cli("mine", notes, "--dataset", "d", "--pairs", 100, "--json").json["added"] == 100
    pairs = stored(context)
    assert len({pair.hash for pair in pairs}) == 250
    held_out = {text for pair in pairs if pair.split == "test" for text in pair.texts}
    assert not held_out & {text for pair in pairs[150:] for text in pair.texts}
    assert max(Counter(text for pair in pairs for text in pair.texts).values()) <= 3


def test_a_shortfall_is_reported(cli, tmp_path):
    (tmp_path / "few.txt").write_text(" ".join(TEXTS[:3]))
    outcome = cli("mine", tmp_path / "few.txt", "--dataset", "d", "--pairs", 50, "--json")
    assert outcome.json["added"] == 3
    assert "Only 3 of the 50" in outcome.err
    assert "0.8-1.0 is thin" in outcome.err


def test_each_note_is_paired_with_its_patients_next(cli, context, tmp_path):
    # Rows 2-11 are the latest notes, rows 12-21 the earliest, and rows 22-31 lie between.
    path = visits(tmp_path, ["01/03/2024", "20/01/2024", "02/02/2024"])
    assert (
        cli("mine", path, "--dataset", "d", "--pairs", 80, *BY_PATIENT, "--json").json["added"]
        == 80
    )
    for pair in stored(context):
        first, second = (int(pair.details[f"document{n}"].split()[-1]) - 2 for n in (1, 2))
        assert pair.details["patient"] == f"00{first % 10}" == f"00{second % 10}"
        assert (first // 10, second // 10) in [(1, 2), (2, 0)]
    assert cli("split", "--dataset", "d", "--by", "patient").status == 0


def test_unclear_dates_are_asked_about(cli, context, tmp_path):
    command = (
        "mine",
        visits(tmp_path, ["01/03/2024", "02/01/2024"]),
        "--dataset",
        "d",
        *BY_PATIENT,
    )
    refusal = cli(*command, "--pairs", 5)
    assert (refusal.status, "--date-order" in refusal.err) == (2, True)
    cli(*command, "--pairs", 5, "--date-order", "dmy")
    assert all(int(pair.details["document1"].split()[-1]) > 11 for pair in stored(context))


def test_a_bad_date_is_named_by_its_row(cli, tmp_path):
    path = visits(tmp_path, ["2024-01-01", "soon", "2024-02-01"])
    command = ("mine", path, "--dataset", "d", "--pairs", 5, *BY_PATIENT)
    assert "Row 12 of visits.csv: 'soon' is not a date" in cli(*command).err
    assert cli(*command, "--skip-unreadable", "--json").json["documents"] == 20


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--pairs", 0), "from 1 to"),
        (("--pairs", 5, "--seed", -1), "negative"),
        (("--pairs", 5, "--text-column", "body"), "no column 'body'"),
        (("--pairs", 5, "--text-column", "date"), "Fewer than two usable sentences"),
        (("--pairs", 5, "--patient-column", "patient"), "--date-column together"),
        (("--pairs", 5, *BY_PATIENT), "No patient has two notes"),
        (("--pairs", 5, "--dropped", "dropped.exe"), "csv"),
        (("--pairs", 5, "missing.txt"), "does not exist"),
    ],
)
def test_bad_input_changes_nothing(cli, tmp_path, flags, message):
    outcome = cli("mine", visits(tmp_path, ["2024-01-01"]), "--dataset", "d", *flags)
    assert outcome.status == 2
    assert message in outcome.err
    assert cli("datasets", "--json").json == []


def test_an_encoder_adds_pairs_by_meaning(cli, context, notes, tmp_path):
    from clinsts_core.models.tiny import build_tiny_encoder

    encoder = build_tiny_encoder(tmp_path / "encoder", TEXTS)
    flags = ("--pairs", 10, "--meaning-pairs", 4, "--encoder", encoder, "--json")
    report = cli("mine", notes, "--dataset", "d", *flags).json
    assert (report["added"], report["meaning_pairs"]) == (14, 4)
    by_meaning = [p.details for p in stored(context) if p.details["mined_by"] == "meaning"]
    assert [float(details["ngram_cosine"]) < 0.4 for details in by_meaning] == [True] * 4


def left_behind(context):
    folders = (context.workspace.scratch_folder, context.workspace.cache_folder)
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def test_a_job_mines_uploads_and_leaves_no_text_behind(context, notes, run_jobs):
    job_id = uploads.queue_mining(context, [InputFile.at(notes)], MiningRequest("d", 20))
    uploads.tidy_up(context)
    run_jobs()
    job = get_job(context, job_id)
    assert (job.status, job.result["added"]) == ("done", 20)
    assert "knees" not in str(job)
    dropped = uploads.dropped_examples(context, job)
    assert ("notes.txt", "references", "One A. A book about knees.") in dropped
    delete_dataset(context, "d")
    uploads.tidy_up(context)
    assert left_behind(context) == []


def test_a_cancelled_or_refused_job_leaves_no_upload(context, notes, tmp_path):
    cancel_job(
        context, uploads.queue_mining(context, [InputFile.at(notes)], MiningRequest("d", 20))
    )
    unclear = InputFile.at(visits(tmp_path, ["01/03/2024", "02/01/2024"]))
    request = MiningRequest("d", 5, notes=NoteOptions("note", "patient", "date"))
    with pytest.raises(InputError, match="Day and month"):
        uploads.queue_mining(context, [unclear], request)
    uploads.tidy_up(context)
    assert left_behind(context) == []


def test_more_like_a_selection_stays_on_topic_and_off_the_test_split(context):
    doses = [
        f"Take {n} mg of {drug} daily." for n in range(1, 9) for drug in ("aspirin", "codeine")
    ]
    texts = doses + TEXTS[:60]
    pairs = [NewPair(*texts[n : n + 2], split="train" if n else "test") for n in range(0, 76, 2)]
    add_pairs(context, "d", pairs)
    assert mine_more_like(context, "d", [stored(context)[0].id], count=6).added == 6
    everything = stored(context)
    assert len({pair.hash for pair in everything}) == 44
    for pair in everything[38:]:
        assert set(pair.texts) <= set(doses[2:])
        assert pair.score is None


def test_more_like_says_when_there_is_none(context):
    add_pairs(context, "d", [NewPair(*TEXTS[:2])])
    with pytest.raises(InputError, match="no new pair like these"):
        mine_more_like(context, "d", [stored(context)[0].id])
