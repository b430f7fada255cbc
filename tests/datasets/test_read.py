"""Folders, pages, sequences, streams and limits."""

import gzip
import os
import random
import sys
import warnings
import zipfile

import pytest

from stringkernel import read_dataset
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.read import read_rows, stream_rows
from stringkernel.datasets.streams import DataWarning
from tests.datasets.samples import LABELS, ROWS, TEXTS, page, table, workbook, write
from tests.datasets.test_tables import HEADED, SAME

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")

PARAGRAPHS = [
    f"{text}, và đoạn này còn kể thêm nhiều chi tiết khác về chuyện đó." for text in TEXTS
]
PAGE = page("Một tiêu đề", "Lời dẫn của bài viết.", PARAGRAPHS)


def test_a_page_gives_its_title_lead_and_body_once(tmp_path):
    expected = "\n".join(["Một tiêu đề", "Lời dẫn của bài viết.", *PARAGRAPHS])
    assert read_dataset(write(tmp_path / "a.html", PAGE)) == ([expected], None)


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_a_stray_byte_in_a_page_spoils_one_character_and_is_reported(tmp_path, encoding):
    path = write(tmp_path / "a.html", PAGE.encode().replace(b"2-0", b"2\xe10"))
    expected = "\n".join(["Một tiêu đề", "Lời dẫn của bài viết.", *PARAGRAPHS])
    with pytest.warns(DataWarning, match=r"damaged characters.* in .*a\.html$") as caught:
        texts, _ = read_dataset(path, encoding=encoding)
    assert (texts, len(caught)) == ([expected.replace("2-0", "2\ufffd0")], 1)


def test_a_page_without_main_text_is_named_and_the_others_are_read(tmp_path):
    write(tmp_path / "a.html", "<html><body><script>load()</script></body></html>")
    write(tmp_path / "b.html", PAGE)
    write(tmp_path / "c.html", "")
    with pytest.warns(DataWarning, match=r"no text in .*a\.html, .*c\.html"):
        texts, labels = read_dataset(tmp_path)
    assert (len(texts), labels) == (1, None)


def test_subfolders_are_classes_and_clutter_is_ignored(tmp_path):
    write(tmp_path / "du lịch/2024/a (1).TXT", "hai\r\ndòng")
    write(tmp_path / "thể thao/b.htm", PAGE)
    for clutter in [
        "thể thao/b_files/ad.html",
        ".git/HEAD",
        "du lịch/._a.txt",
        "du lịch/Thumbs.db",
    ]:
        write(tmp_path / clutter, "clutter")
    texts, labels = read_dataset(tmp_path)
    assert (texts[0], labels) == ("hai\ndòng", ["du lịch", "thể thao"])
    assert read_dataset([tmp_path / "thể thao", tmp_path / "thể thao"])[1] == ["thể thao"] * 2
    write(tmp_path / "du lịch/photo.jpg", "")
    with pytest.warns(DataWarning, match=r"skipped 1 .*photo\.jpg"):
        assert read_dataset(tmp_path) == (texts, labels)


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_back_up_is_not_followed(tmp_path):
    write(tmp_path / "a/one.txt", "one")
    (tmp_path / "a/up").symlink_to(tmp_path)
    assert read_dataset(tmp_path) == (["one"], ["a"])


def test_a_folder_in_another_encoding_is_reported_once_not_file_by_file(tmp_path):
    for k, text in enumerate(TEXTS):
        write(tmp_path / f"{k}.txt", text.encode("utf-16"))
    with pytest.warns(DataWarning) as caught:
        assert read_dataset(tmp_path) == (TEXTS, None)
    assert [str(warning.message)[:14] for warning in caught[1:]] == ["6 files in all"]


def test_splits_are_not_taken_for_classes(tmp_path):
    for name in ["train/pos", "train/neg", "test/pos"]:
        write(tmp_path / name / "1.txt", "text")
    with pytest.raises(ValueError, match=r"splits, not classes; name one, as .*train"):
        read_dataset(tmp_path)


def test_several_paths_are_read_in_order(tmp_path):
    first = write(tmp_path / "z.csv", table(HEADED[:4]))
    second = workbook(tmp_path / "a.xlsx", data=[HEADED[0], *ROWS[3:]])
    assert read_dataset([first, second]) == (TEXTS, LABELS)


def test_fasta_headers_are_labels(tmp_path):
    path = write(tmp_path / "a.fa", "; a comment\n>1\nACGT\nac gt\n\n>0\nTTTT\n>1\nGG")
    assert read_dataset(path) == (["ACGTacgt", "TTTT", "GG"], ["1", "0", "1"])
    with pytest.raises(ValueError, match="row 1 comes before any FASTA header"):
        read_dataset(write(path, "ACGT\n>1\nA"))


def test_plain_lines_end_only_at_line_ends(tmp_path):
    path = write(tmp_path / "a.txt", 'one, "two\n\nthree\u2028four\x0cfive\0\n \n')
    texts = read_rows(path, ReadOptions()).texts
    assert texts == ['one, "two', "", "three\u2028four\x0cfive\0"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_streaming_gives_every_row_in_bounded_batches(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr("stringkernel.datasets.read.BATCH_CHARACTERS", 100)
    texts = ["😊 ế" * 4 + str(k) for k in range(10)] + ["x" * 200, "last"]
    path = write(tmp_path / "a.txt", "\n".join(texts).encode(encoding))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*not UTF-8")
        batches = list(stream_rows(path, ReadOptions(), batch_rows=4))
    assert [batch.texts for batch in batches] == [texts[:4], texts[4:8], texts[8:11], texts[11:]]
    assert batches[-1].sources == [f"{path}:12"]


def test_decompression_bombs_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("stringkernel.runtime.files.UNPACKED_BYTES", 1 << 20)
    packed = write(tmp_path / "a.txt.gz", gzip.compress(b"a\n" * (1 << 20)))
    book = workbook(tmp_path / "a.xlsx", data=HEADED)
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * (2 << 20))
    for path in packed, book:
        with pytest.raises(ValueError, match="unpacks to more than 1 MB"):
            read_dataset(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv.gz", gzip.compress(b"text\nabc\n")[:-6], "damaged or is not gzip"),
        ("a.xlsx", "text,label\n", "cannot be read as a workbook"),
        ("a.dat", "text", "unknown extension"),
        ("a.txt", "x" * 10_000_001, r"a\.txt:1 .* the limit is 10,000,000"),
    ],
    ids=["gzip", "workbook", "extension", "long"],
)
def test_unreadable_files_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(write(tmp_path / name, content))


def test_a_missing_extra_names_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bs4", None)
    with pytest.raises(ImportError, match=r"pip install.*\[io\]"):
        read_dataset(write(tmp_path / "a.txt", "text"))


def damage(data, rng):
    """Return ``data`` with a few pieces dropped, repeated, overwritten or put in."""
    data = bytearray(data)
    pieces = [*(bytes([c]) for c in b'",;\t\n\r\0{}[]>\\ \xff'), b"text", b"label", b'""', b"1"]
    for _ in range(rng.randint(1, 4)):
        at, size = rng.randint(0, len(data)), rng.choice([0, 1, 1, 8, 100])
        part = data[at : at + size]
        data[at : at + size] = rng.choice([b"", part * 2, rng.randbytes(size), rng.choice(pieces)])
    return bytes(data)


def test_damaged_files_are_read_or_refused_by_name(tmp_path):
    """STRINGKERNEL_FUZZ multiplies the rounds."""
    rng = random.Random(0)
    seeds = {name: text.encode() if isinstance(text, str) else text for name, text in SAME.items()}
    seeds |= {"a.fa": b">1\nACGT\n>0\nTT\n", "a.html": PAGE.encode()}
    seeds["a.xlsx"] = workbook(tmp_path / "a.xlsx", data=HEADED, notes=[["x"]]).read_bytes()
    outcomes = set()
    for name in list(seeds) * 6 * int(os.environ.get("STRINGKERNEL_FUZZ", 1)):
        path = write(tmp_path / name, damage(seeds[name], rng))
        options = rng.choice([{}, {}, {"text_column": 2}, {"label_column": 3}, {"header_row": 2}])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                texts, labels = read_dataset(path, **options)
                outcome = all(texts) and len(labels or texts) == len(texts) and "read"
            except ValueError as error:
                outcome = name in str(error) and "refused"
        assert outcome, path.read_bytes()
        outcomes.add(outcome)
    assert outcomes == {"read", "refused"}


def test_the_title_comes_first_although_the_body_repeats_it(tmp_path):
    html = page("Một tiêu đề", "Lời dẫn của bài viết.", [*PARAGRAPHS, "Xem lại: Một tiêu đề."])
    html = html.replace("<h1>Một tiêu đề</h1>", "")
    assert read_dataset(write(tmp_path / "a.html", html))[0][0].startswith("Một tiêu đề\n")
