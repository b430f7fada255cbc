"""Encodings, and the repair of texts that an export has damaged."""

import html
import json
import tracemalloc
import warnings

import pytest

from stringkernel import DataWarning, read_dataset
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.read import stream_rows
from tests.datasets.samples import LABELS, ROWS, TEXTS, page, table, write
from tests.datasets.test_read import PAGE, PARAGRAPHS
from tests.datasets.test_tables import CLEAN, HEADED

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_utf8_with_a_stray_byte_is_refused_and_then_read_under_its_name(tmp_path, mark):
    path = write(tmp_path / "a.csv", (mark + CLEAN).encode().replace(b"2-0", b"2\xe10"))
    with pytest.raises(ValueError, match="damaged bytes; give --encoding utf-8"):
        read_dataset(path)
    with pytest.warns(DataWarning, match=r"damaged characters.* in \S*a\.csv:3$"):
        texts, labels = read_dataset(path, encoding="utf-8")
    assert (texts, labels) == ([text.replace("2-0", "2\ufffd0") for text in TEXTS], LABELS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text\nT«i ®i häc vµ vÒ nhµ sím\n".encode("latin-1"), "TCVN3 or VNI"),
        ("text\nToâi ñi hoïc vaø veà nhaø sôùm\n".encode("latin-1"), "TCVN3 or VNI"),
        (CLEAN.encode("utf-16")[:-1], "utf-16.* damaged"),
        ("text\nplain words\nand some more\n".encode("utf-16-le"), "UTF-16 and needs --encoding"),
    ],
    ids=["tcvn3", "vni", "cut", "unmarked"],
)
def test_a_guess_that_gives_nonsense_is_refused(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(write(tmp_path / "a.csv", content))


@pytest.mark.parametrize("prefix", ["", "a"])
def test_utf16_is_not_cut_inside_a_pair(tmp_path, prefix):
    text = prefix + "😊" * 300_000
    path = write(tmp_path / "a.txt", f"\ufeff{text}".encode("utf-16-be"))
    with pytest.warns(DataWarning, match="read as utf-16"):
        (batch,) = stream_rows(path, ReadOptions())
    assert [each == text for each in batch.texts] == [True]


def test_a_large_file_is_streamed_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("stringkernel.datasets.decoding.MAX_WHOLE_BYTES", 1000)
    content = (TEXTS[0] * 10 + "\n") * 10_000
    path = write(tmp_path / "a.txt", content)
    tracemalloc.start()
    n_rows = sum(map(len, stream_rows(path, ReadOptions(), batch_rows=100)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_rows == 10_000
    assert peak < path.stat().st_size / 3
    write(path, content.encode("utf-16"))
    with pytest.raises(ValueError, match=r"piece by piece.*--encoding"):
        next(stream_rows(path, ReadOptions()))
    assert next(stream_rows(path, ReadOptions(encoding="utf-16"))).texts[0] == TEXTS[0] * 10


def test_latin1_in_a_page_is_windows_1252(tmp_path):
    sentence = "It’s “only” €5 – a fair price for a café by the sea, the owner told us…"
    content = (
        f'<html><meta charset="latin1"><body><article><p>{sentence}</p></article></body></html>'
    )
    with pytest.warns(DataWarning, match="read as cp1252"):
        assert read_dataset(write(tmp_path / "a.html", content.encode("cp1252")))[0] == [sentence]


def test_a_page_saved_as_utf8_outlives_its_old_declaration(tmp_path):
    stale = write(tmp_path / "a.html", PAGE.replace("utf-8", "gb2312"))
    assert read_dataset(stale) == read_dataset(write(tmp_path / "b.html", PAGE))


def as_entities(text):
    return html.escape(text).encode("ascii", "xmlcharrefreplace").decode()


DAMAGE = {
    "latin-1": lambda text: text.encode().decode("latin-1"),
    "mac": lambda text: text.encode().decode("mac-roman"),
    "twice": lambda text: text.encode().decode("latin-1").encode().decode("latin-1"),
    "entities": as_entities,
    "entities twice": lambda text: html.escape(as_entities(text)),
    "markup": lambda text: f'<div class="post"><p><b>{text[:3]}</b>{text[3:]}<br /></p></div>',
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_texts_are_repaired_and_named(tmp_path, damage):
    content = json.dumps([{"text": damage(x), "label": y} for x, y in ROWS])
    with pytest.warns(DataWarning, match=r"into plain text in \S*a\.json:1, "):
        assert read_dataset(write(tmp_path / "a.json", content)) == (TEXTS, LABELS)


def test_clean_texts_are_never_altered(tmp_path):
    texts = [
        "Anh ấy nói “ĐÃ” rồi đi… “đẹp quá…”",
        "MÃ\xa0ABC ĐÃ XONG, HÒA NHÃ…",
        "ﬁne ‘quotes’, ＷＩＤＥ, 25 °C, «déjà» café®",
        "R&D; a < b and c > d, <3, &lt;p&gt;, x.php?a=1&copy=2",
    ]
    assert read_dataset(write(tmp_path / "a.txt", "\n".join(texts)))[0] == texts


def test_a_page_in_a_cell_gives_its_main_text(tmp_path):
    cell = page("Một tiêu đề", "Lời dẫn.", PARAGRAPHS)
    path = write(tmp_path / "a.csv", table([*HEADED, (cell, "du lịch")]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        texts, _ = read_dataset(path)
    assert texts == [*TEXTS, "\n".join(["Một tiêu đề", "Lời dẫn.", *PARAGRAPHS])]


@pytest.mark.parametrize("encoding", ["cp1252", "cp1258"])
def test_a_file_whose_letters_became_question_marks_is_refused(tmp_path, encoding):
    path = write(tmp_path / "a.csv", CLEAN.encode(encoding, "replace"))
    with pytest.raises(ValueError, match="lacks many of its letters"):
        read_dataset(path)
    assert read_dataset(path, encoding=encoding)[0][0] == TEXTS[0].encode(
        encoding, "replace"
    ).decode(encoding)


def test_question_marks_in_links_are_no_lost_letters(tmp_path):
    lines = [f"Le café est déjà prêt, voyez x.fr/p?id={k}" for k in range(20)]
    with pytest.warns(DataWarning, match="not UTF-8"):
        texts, _ = read_dataset(write(tmp_path / "a.txt", "\n".join(lines).encode("cp1252")))
    assert texts[0].endswith("p?id=0")
