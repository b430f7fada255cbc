"""Files that are not what their names say, and the faults of sequences, folders and workbooks."""

import gzip
import io
import random
import zipfile
from email.message import EmailMessage

import openpyxl
import pytest

from stringkernel import DataWarning, extract_text, read_dataset
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.read import read_rows
from tests.datasets.samples import LABELS, TEXTS, workbook, write
from tests.datasets.test_read import PAGE
from tests.datasets.test_tables import CLEAN, HEADED

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")


def archive(member):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        file.writestr(member, "text")
    return data.getvalue()


OTHER_KINDS = {
    "paper.pdf": (b"%PDF-1.7\n1 0 obj", "is a PDF file; save"),
    "letter.docx": (archive("word/document.xml"), "word processor's file; save"),
    "classes.zip": (archive("a/1.txt"), "zip archive; unpack"),
    "book.csv": (archive("xl/workbook.xml"), "is a workbook; name it .xlsx"),
    "rows.parquet": (b"PAR1\x15\x04", "cannot be read as Parquet"),
    "page.mht": ("MIME-Version: 1.0\nContent-Type: multipart/related;\n", "holds no page"),
    "weka.arff": ("% note\n@RELATION news\n@ATTRIBUTE text string\n", "ARFF"),
    "genes.txt": (">a\nACGTTGCA\n>b\nTTGACA\n", "FASTA format; .*--input-format fasta"),
    "rows.txt": ('{"text": "one"}\n', "JSON; .*--input-format jsonl"),
    "login.csv": (PAGE, "is a web page"),
    "noise.txt": (random.Random(0).randbytes(5000), "not text|nonsense"),
    "table.xls": ("<html><table><tr><td>a</td></tr></table></html>", "HTML .* save it as .xlsx"),
    "text.xls": (CLEAN, "--input-format csv"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
}


@pytest.mark.parametrize("name", OTHER_KINDS)
def test_a_file_of_another_kind_is_named_for_what_it_is(tmp_path, name):
    content, message = OTHER_KINDS[name]
    with pytest.raises(ValueError, match=f"{name} .*({message})"):
        read_dataset(write(tmp_path / name, content))


def test_naming_a_format_reads_any_text_but_no_pdf(tmp_path):
    path = write(tmp_path / "a.txt", "__label__a one")
    assert read_dataset(path, format="lines")[0] == ["__label__a one"]
    assert read_dataset(write(path, PAGE), format="document")[0] == [PAGE]
    with pytest.raises(ValueError, match="is a PDF file"):
        read_dataset(write(path, "%PDF-1.7\n"), format="document")


@pytest.mark.parametrize("name", ["article", "a.aspx", "a.shtml", "index.php@id=3", "a.txt"])
def test_a_page_under_any_name_gives_its_main_text(tmp_path, name):
    expected = read_dataset(write(tmp_path / "a.html", PAGE))
    path = write(tmp_path / "pages" / name, "\n<!-- saved from a site -->\n" + PAGE)
    assert read_dataset(path) == read_dataset(path.parent) == expected


@pytest.mark.parametrize("name", ["a.txt", "news.train", "a.tsv"])
@pytest.mark.parametrize("line", ["__label__{1} {0}", "__label__{1}\t{0}", "{0} __label__{1}"])
def test_fasttext_lines_are_known_under_any_name(tmp_path, name, line):
    rows = [("đi biển, leo núi", "du_lịch"), ("đá bóng", "1")]
    path = write(tmp_path / name, "\r\n".join(line.format(*row) for row in rows))
    assert list(zip(*read_dataset(path), strict=True)) == rows


def test_a_fasttext_line_may_have_several_labels(tmp_path):
    path = write(tmp_path / "a.txt", "__label__a __label__b,c one\n__label__b,c two\n")
    assert read_dataset(path, multi_label=True) == (["one", "two"], [["a", "b,c"], ["b,c"]])
    with pytest.raises(ValueError, match=r"a\.txt:1 has several labels.*--multi-label"):
        read_dataset(path)


@pytest.mark.parametrize("name", ["a.mhtml", "pages/a.MHT", "saved"])
@pytest.mark.parametrize(("charset", "cte"), [("utf-8", "quoted-printable"), ("utf-16", "base64")])
def test_mhtml_gives_the_text_of_its_page(tmp_path, name, charset, cte):
    message = EmailMessage()
    message["From"] = "<Saved by Blink>"
    message.set_content(PAGE, subtype="html", charset=charset, cte=cte)
    message.add_related("<html><body><p>Khung quảng cáo</p></body></html>", subtype="html")
    write(tmp_path / name, bytes(message))
    assert read_dataset(tmp_path / name.split("/")[0]) == ([extract_text(PAGE)], None)


def test_fasta_comments_and_positions_stay_out_of_the_sequences(tmp_path):
    content = "# a note\n>a\n  1 acgt ac\n  7 gg 8\n# another\n>b\nTT ; tail\n>a\n1662\n"
    assert read_dataset(write(tmp_path / "a.ffn", content)) == (
        ["acgtacgg", "TT", "1662"],
        [*"aba"],
    )


def test_fasta_identifiers_are_not_classes(tmp_path):
    path = write(tmp_path / "a.fa", "".join(f">gene{k}|{k % 2}\nACGT\n" for k in range(6)))
    with pytest.warns(DataWarning, match="occur only once"):
        assert read_dataset(path) == (["ACGT"] * 6, None)


@pytest.mark.parametrize(
    ("headers", "labels"),
    [
        ("aabbccddee", ["pos"] * 10),
        ("abcdee", ["pos"] * 6),
        ("ab", ["pos"] * 2),
        (["chr1 a peak"], ["pos"]),
        (["neg"], ["neg"]),
        ("abcde" * 3, [*"abcde"] * 3),
    ],
)
def test_a_fasta_file_is_a_class_though_it_is_small_or_repeats_an_id(tmp_path, headers, labels):
    pos = write(tmp_path / "pos.fa", "".join(f">{header}\nACGT\n" for header in headers))
    neg = write(tmp_path / "neg.fa", ">x\nAA\n>y\nCC\n>z\nGG\n")
    assert read_dataset([pos, neg])[1] == labels + ["neg"] * 3


def test_fasta_files_of_identifiers_are_named_by_their_stems(tmp_path):
    content = "".join(f">seq{min(k, 28)} note\nACGT\n" for k in range(30))  # one is there twice
    paths = [
        write(tmp_path / "ctcf.pos.FA.gz", gzip.compress(content.encode())),
        write(tmp_path / "neg.fa", content),
        write(tmp_path / "more.fa", ">neg\nAA\n>other\nCC\n>neg\nGG\n"),
    ]
    data = read_rows(paths, ReadOptions())
    assert data.labels == ["ctcf.pos"] * 30 + ["neg"] * 31 + ["other", "neg"]
    assert (data.sources[0], data.sources[-1], data.ids[-1]) == ("seq0", f"{paths[2]}:5", "neg")


def test_a_folder_around_the_classes_is_not_a_class(tmp_path):
    for label in "ab":
        write(tmp_path / "unpacked" / label / "1.txt", "text")
    with pytest.raises(ValueError, match=r"just one subfolder.* name \S*unpacked$"):
        read_dataset(tmp_path)


def test_a_formula_without_a_result_matters_only_where_it_is_read(tmp_path):
    rows = [("text", "label", "size"), *((*row, "=LEN(A2)") for row in HEADED[1:])]
    path = workbook(tmp_path / "a.xlsx", data=rows)
    assert read_dataset(path) == (TEXTS, LABELS)
    with pytest.raises(ValueError, match="row 2 has a formula whose result was never saved"):
        read_dataset(path, label_column="size")


@pytest.mark.parametrize("cell", ["BZ1000000", "Z1000000"])
def test_a_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path, monkeypatch, cell):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", good=HEADED, bad=HEADED))
    book["good"][cell].number_format = "0.0"  # a style alone takes no room
    book["bad"][cell] = "stray"
    book.save(path)
    assert read_dataset(path, sheet="good") == (TEXTS, LABELS)
    monkeypatch.setattr(
        "stringkernel.datasets.formats.workbooks._cells", lambda *_: pytest.fail("loaded")
    )
    with pytest.raises(ValueError, match="'bad' spans 1,000,000 rows"):
        read_dataset(path, sheet="bad")


def test_merged_cells_are_asked_for(tmp_path, monkeypatch):
    calamine = pytest.importorskip("python_calamine")
    get_sheet = calamine.CalamineWorkbook.get_sheet_by_name
    if not hasattr(calamine, "MergedCellsNotLoaded"):
        pytest.skip("this release of python-calamine always loads merged cells")

    def with_the_announced_default(book, name, load_merged_cells=False):
        return get_sheet(book, name, load_merged_cells=load_merged_cells)

    monkeypatch.setattr(calamine.CalamineWorkbook, "get_sheet_by_name", with_the_announced_default)
    rows = [("label", "text"), ("a", "one"), (None, "two")]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", data=rows))
    book["data"].merge_cells("A2:A3")
    book.save(path)
    assert read_dataset(path) == (["one", "two"], ["a", "a"])
