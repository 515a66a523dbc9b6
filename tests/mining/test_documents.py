import io
import shutil
import subprocess
import zipfile

import pytest
from PIL import Image, ImageDraw, ImageFont

from clinsts_core.datasets.mining.corpus import build_corpus
from clinsts_core.datasets.mining.documents import DocumentReader, NoteOptions
from clinsts_core.datasets.tables import write_table
from clinsts_core.errors import InputError

FIRST, SECOND = "The wound is clean and dry.", "She walks with a cane."
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")


def read(*paths, **options):
    reader = DocumentReader(NoteOptions(**options))
    return build_corpus(reader.read(paths)), reader.warnings


def texts(*paths, **options):
    return [sentence.text for sentence in read(*paths, **options)[0].sentences]


def write_pdf(path, pages):
    """PDFium rebuilds the table of offsets, so none is written."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in pages:
        content = "BT /F 11 Tf 14 TL 60 740 Td " + " ".join(f"({x}) Tj T*" for x in lines) + " ET"
        objects.append(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, start=1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF")
    return path


def write_scan(path, lines, font=None):
    picture = Image.new("L", (1700, 500), 255)
    font = font or ImageFont.load_default(46)
    ImageDraw.Draw(picture).multiline_text((80, 80), "\n".join(lines), 0, font, spacing=30)
    picture.save(path, resolution=300)
    return path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_text_in_any_encoding(tmp_path, encoding):
    path = tmp_path / "note.txt"
    path.write_bytes("髙血圧で5㎎を内服している。\r\n頭痛はないと話す。".encode(encoding))
    assert texts(path) == ["髙血圧で5㎎を内服している。", "頭痛はないと話す。"]


def test_a_sentence_runs_over_a_page_break_and_its_header(tmp_path):
    pages = [
        [
            "Ward report 2024",
            FIRST,
            "Her blood pressure fell after the anti-",
            "hypertensive was",
            "1",
        ],
        ["Ward report 2024", "doubled last week.", SECOND, "Page 2 of 2"],
    ]
    corpus, _ = read(write_pdf(tmp_path / "report.pdf", pages))
    assert [sentence.text for sentence in corpus.sentences] == [
        FIRST,
        "Her blood pressure fell after the antihypertensive was doubled last week.",
        SECOND,
    ]
    assert corpus.dropped == {"page_edges": 4}


@needs_tesseract
def test_a_scan_is_read_and_said_to_be_one(tmp_path):
    corpus, warnings = read(write_scan(tmp_path / "scan.pdf", [FIRST, SECOND]))
    assert [sentence.text for sentence in corpus.sentences] == [FIRST, SECOND]
    assert "1 of 1 pages were scans" in warnings[0]


@needs_tesseract
def test_a_japanese_scan(tmp_path):
    listing = ["fc-list", "--format", "%{file}\n", ":lang=ja:style=Regular"]
    fonts = shutil.which("fc-list") and subprocess.check_output(listing, text=True).splitlines()
    if not fonts:
        pytest.skip("needs a Japanese font")
    lines = ["昨日から熱が続いている。", "食事は半分ほど食べられた。"]
    font = ImageFont.truetype(min(fonts), 46)
    assert texts(write_scan(tmp_path / "scan.pdf", lines, font)) == lines


def test_without_tesseract_a_scan_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"is a scan.*apt install tesseract-ocr"):
        read(write_scan(tmp_path / "scan.pdf", [FIRST]))


def test_word_with_a_heading_a_table_a_control_and_tracked_changes(tmp_path):
    body = f"""<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>How she is now</w:t></w:r>
        </w:p><w:p><w:r><w:t>The wound is </w:t></w:r><w:del><w:r><w:delText>wet</w:delText></w:r>
        </w:del><w:ins><w:r><w:t>clean and dry.</w:t></w:r></w:ins></w:p>
        <w:tbl><w:tr><w:tc><w:sdt><w:sdtContent><w:p><w:r><w:t>{SECOND}</w:t></w:r></w:p>
        </w:sdtContent></w:sdt></w:tc></w:tr></w:tbl>"""
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(tmp_path / "note.docx", "w") as archive:
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    assert texts(tmp_path / "note.docx") == [FIRST, SECOND]


def test_a_folder_is_read_in_depth_and_each_file_once(tmp_path):
    (tmp_path / "ward").mkdir()
    (tmp_path / "ward" / "a.txt").write_text(f"Stable.\n{FIRST}")
    (tmp_path / "b.TXT").write_text(SECOND)
    (tmp_path / "~$open.docx").write_text("lock")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    corpus, warnings = read(tmp_path, tmp_path / "b.TXT")
    assert [(s.document, s.position) for s in corpus.sentences] == [("b.TXT", 1), ("ward/a.txt", 2)]
    assert corpus.documents == 2
    assert "photo.png" in warnings[0]


def picture_bytes():
    Image.new("L", (9, 9)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", b"%PDF-1.4 cut short"),
        ("a.docx", b"PK\x03\x04 cut short"),
        ("a.doc", b"\xd0\xcf\x11\xe0 old Word"),
        ("a.txt", picture_bytes()),
        ("a.rtf", b"{\\rtf1 Some text is here.}"),
    ],
)
def test_a_bad_file_is_named_and_can_be_left_out(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "good.txt").write_text(FIRST)
    paths = tmp_path / name, tmp_path / "good.txt"
    with pytest.raises(InputError, match=rf"{name}.*--skip-unreadable"):
        read(*paths)
    corpus, warnings = read(*paths, skip_unreadable=True)
    assert len(corpus.sentences) == 1
    assert name in warnings[0]


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_column_of_notes_is_found(tmp_path, extension):
    path = tmp_path / f"notes.{extension}"
    talk = "A long talk that is not the note itself."
    write_table(
        path, ["id", "dialogue", "Note"], [["1", talk, f"{FIRST}\n{SECOND}"], ["2", talk, ""]]
    )
    assert texts(path) == [FIRST, SECOND]
    assert texts(path, text_column="2") == [talk]


def test_two_likely_columns_need_a_choice(tmp_path):
    write_table(tmp_path / "notes.csv", ["morning", "evening"], [[FIRST, FIRST]])
    with pytest.raises(InputError, match=r"morning, evening.*--text-column"):
        read(tmp_path / "notes.csv")


def test_a_category_named_like_a_note_is_no_header(tmp_path):
    rows = [["Progress note", FIRST], ["Progress note", f"{SECOND} {FIRST}"]]
    write_table(tmp_path / "notes.csv", ["kind", "story"], rows)
    assert texts(tmp_path / "notes.csv") == [FIRST, SECOND]


def test_a_table_saved_as_txt(tmp_path):
    (tmp_path / "notes.txt").write_text(f"id\tbody\n1\t{FIRST}\n2\t{SECOND}\n", encoding="utf-16")
    assert texts(tmp_path / "notes.txt", text_column="body") == [FIRST, SECOND]


def test_a_raised_reference_number_goes_and_other_numbers_stay(tmp_path):
    def raised(text):
        return f") Tj /F 7 Tf 4 Ts ({text}) Tj /F 11 Tf 0 Ts ("

    lines = [
        f"Cysts often recur.{raised('4,5')} The dose was 10 mg/m{raised('2')} each day.",
        "She was given tablets.",
        "2 tablets were left over.",
    ]
    found = texts(write_pdf(tmp_path / "paper.pdf", [lines]))
    assert found[0] == "Cysts often recur."
    assert found[1].replace(" ", "") == "Thedosewas10mg/m2eachday."
    assert found[2:] == lines[1:]
