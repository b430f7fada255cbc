"""Tables as people save and type them."""

import csv
import gzip
import json
import unicodedata
import warnings

import openpyxl
import pytest

from stringkernel import read_dataset
from stringkernel.datasets.streams import DataWarning
from tests.datasets.samples import LABELS, ROWS, TEXTS, table, workbook, write

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")

HEADED = [("text", "label"), *ROWS]
CLEAN = table(HEADED)
NUMBERED = [(k + 1, f"2024-03-1{k % 2}", *row) for k, row in enumerate(ROWS)]
JSON_LINES = "".join(json.dumps({"id": 7, "Label": y, "text": x}) + "\n" for x, y in ROWS)

SAME = {
    "plain.csv": CLEAN,
    "capitals.CSV": table([("TEXT ", " Label"), *ROWS]),
    "semicolons.csv": table(HEADED, delimiter=";"),
    "pipes.csv": table(HEADED, delimiter="|"),
    "quoted.tsv": table(HEADED, delimiter="\t"),
    "unquoted.tsv": "".join(f"{y}\t{x}\n" for x, y in ROWS),
    "tabs.txt": table(HEADED, delimiter="\t"),
    "no_extension": "".join(f"{y}\t{x}\n" for x, y in ROWS),
    "all_quoted.csv": table(HEADED, quoting=csv.QUOTE_ALL),
    "spaced.csv": "label, text\n" + "".join(f"{y}, {table([[x]], quoting=1)}" for x, y in ROWS),
    "windows.csv": "\ufeff" + table(HEADED, lineterminator="\r\n"),
    "old_mac.csv": CLEAN.replace("\n", "\r"),
    "sep_line.csv": "sep=;\n" + table(HEADED, delimiter=";"),
    "empty_rows.csv": "\n" + CLEAN.replace("\n", "\n,\n  \n"),
    "joined.csv": table(HEADED[:4] + HEADED[:1] + HEADED[4:]),
    "decomposed.csv": table(HEADED[:4]) + unicodedata.normalize("NFD", table(HEADED[4:])),
    "vietnamese.csv": table([("STT", "Ngày", "Nội dung", "Chủ đề"), *NUMBERED]),
    "no_header.csv": table(ROWS),
    "no_header_with_ids.csv": table(NUMBERED),
    "unusual_names.csv": table([("v1", "v2", "", ""), *((y, x, "", "") for x, y in ROWS)]),
    "pandas.csv": table([("", "0", "1"), *((k, *row) for k, row in enumerate(ROWS))]),
    "unquoted_last_column.csv": "label,text\n" + "".join(f"{y},{x}\n" for x, y in ROWS),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "objects.jsonl": "\n" + JSON_LINES + " \n",
    "array.json": json.dumps([{"câu": x, "nhãn": y} for x, y in ROWS], indent=1),
}


@pytest.mark.parametrize("name", SAME)
def test_ordinary_files_give_the_same_rows(tmp_path, name):
    assert read_dataset(write(tmp_path / name, SAME[name])) == (TEXTS, LABELS)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_long_articles_do_not_hide_the_delimiter(tmp_path, delimiter):
    texts = [f'Bài {k}: "mở đầu"\n' + "một, hai, ba, bốn\n" * 1500 + "hết" for k in range(12)]
    content = table([("text", "label"), *zip(texts, LABELS * 2, strict=True)], delimiter=delimiter)
    assert read_dataset(write(tmp_path / "a.csv", content)) == (texts, LABELS * 2)


@pytest.mark.parametrize(
    "above", ["Danh sách bài viết\n\n", "Category,news\nExported by,admin\n\n", "Bài,Phân nhóm\n"]
)
def test_rows_above_the_header_are_skipped_and_named(tmp_path, above):
    with pytest.warns(DataWarning, match="skipped rows? 1"):
        assert read_dataset(write(tmp_path / "a.csv", above + CLEAN)) == (TEXTS, LABELS)


@pytest.mark.parametrize("header", ["text\n", "Nội dung\n", ""])
def test_a_single_column_keeps_its_commas_and_has_no_labels(tmp_path, header):
    path = write(tmp_path / "a.csv", header + "\n".join(TEXTS))
    assert read_dataset(path) == (TEXTS, None)


def test_a_quoted_single_column_keeps_the_separators_in_its_texts(tmp_path):
    texts = ["&lt;#&gt; mins", 'he said; "no", twice', "fine; thanks", "bye"]
    path = write(tmp_path / "a.csv", table([text] for text in ["text", *texts]))
    assert read_dataset(path) == (texts, None)


def test_a_label_that_is_a_usual_name_is_not_a_header(tmp_path):
    labels = ["review", "comment"] * 3
    path = write(tmp_path / "a.csv", table(zip(TEXTS, labels, strict=True)))
    assert read_dataset(path) == (TEXTS, labels)


def test_ids_and_dates_are_not_labels(tmp_path):
    assert read_dataset(write(tmp_path / "a.csv", table(r[:3] for r in NUMBERED))) == (TEXTS, None)


def test_quotes_that_start_after_the_sample_are_honoured(tmp_path):
    rows = [("text", "label"), *[("plain words", "a")] * 30_000, ('one, "two"\nthree', "b")]
    texts, labels = read_dataset(write(tmp_path / "a.csv", table(rows)))
    assert (texts[-1], labels[-1], len(texts)) == (*rows[-1], 30_001)


def test_stray_quotes_in_an_unquoted_tsv_swallow_nothing(tmp_path):
    texts = ['"Hi" she said', '"never closed', "third line", 'a 5"', "fifth line", "sixth line"]
    content = "".join(f"{y}\t{x}\n" for x, y in zip(texts, "ababab", strict=True))
    assert read_dataset(write(tmp_path / "a.tsv", "label\ttext\n" + content))[0] == texts


def test_a_huge_cell_is_read_whole(tmp_path):
    path = write(tmp_path / "a.csv", table([*HEADED, ("x, " * 100_000 + "y", "z")]))
    assert len(read_dataset(path)[0][-1]) == 300_001


def test_spilled_cells_keep_their_row_and_get_one_warning(tmp_path):
    rows = [("v1", "v2", "", ""), *((y, x, "", "") for x, y in ROWS)]
    rows[2] = (*rows[2][:2], "spilt", "over")
    rows[5] = (*rows[5][:2], "", "again")
    with pytest.warns(DataWarning, match="not used in rows 3, 6") as caught:
        assert read_dataset(write(tmp_path / "a.csv", table(rows))) == (TEXTS, LABELS)
    assert len(caught) == 1


def test_blank_texts_and_labels_are_left_out_and_named(tmp_path):
    path = write(tmp_path / "a.csv", CLEAN + " ,du lịch\nchưa có nhãn,\nlỗi,#N/A\n")
    with pytest.warns(DataWarning) as caught:
        assert read_dataset(path) == (TEXTS, LABELS)
    assert [str(warning.message) for warning in caught] == [
        f"no text in {path}:8; left out",
        f"no label in {path}:9, {path}:10; left out",
    ]


def test_spellings_of_a_label_are_one_class(tmp_path):
    labels = ["tốt", unicodedata.normalize("NFD", "tốt"), " Tốt", "1.0", "B", "b"]
    path = write(tmp_path / "a.csv", table([HEADED[0], *zip(TEXTS, labels, strict=True)]))
    with pytest.warns(DataWarning, match="'Tốt' as 'tốt'"):
        assert read_dataset(path)[1] == ["tốt", "tốt", "tốt", "1", "B", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + '"never closed,a\nnext,b\n', "row 8 .*close its quotes"),
        (CLEAN + "one, two,du lịch\n", "row 8 has 3 cells, not 2; put .* in double quotes"),
        (
            table([("a", "b", "label"), *((x, x[::-1], y) for x, y in ROWS)]),
            "1 'a', 2 'b'.*--text-c",
        ),
        (table([("text", "topic", "sentiment"), *((*r, "x") for r in ROWS)]), "--label-column"),
        ("text,label\n", "holds no rows"),
        ("", "holds no rows"),
    ],
)
def test_unclear_tables_name_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=rf"a\.csv.*{message}"):
        read_dataset(write(tmp_path / "a.csv", content))


def test_options_settle_what_is_unclear(tmp_path):
    rows = [("Một", "Hai", "Ba"), *((x[::-1], x, y) for x, y in ROWS)]
    path = write(tmp_path / "a.dat", table(rows, delimiter="~"))
    options = {"format": "csv", "delimiter": "~"}
    assert read_dataset(path, text_column="hai", label_column=3, **options) == (TEXTS, LABELS)
    assert read_dataset(path, text_column=2, header_row=0, **options)[0] == ["Hai", *TEXTS]
    with pytest.raises(ValueError, match="no column 'Bốn'; its columns are 1 'Một'"):
        read_dataset(path, text_column="Bốn", **options)
    path = write(tmp_path / "b.csv", 'text,label\n"open,a\nshut,b\n')
    assert read_dataset(path, quotes=False)[0] == ['"open', "shut"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a",}', "row 7 is not JSON"),
        ("12", "row 7 must be an object"),
        ('{"text": "a", "Label": ["x", "y"]}', ":7 has several labels"),
        ('{"text":' * 100_000, "row 7 is not JSON"),
    ],
    ids=["comma", "number", "list", "deep"],
)
def test_bad_json_names_its_row(tmp_path, line, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(write(tmp_path / "a.jsonl", JSON_LINES + line))


def test_workbook_numbers_read_as_they_are_shown(tmp_path):
    rows = [[], [None, "Text", "Label"], *([None, x, y] for x, y in [("a", 1), (2024, 2.5)])]
    assert read_dataset(workbook(tmp_path / "a.xlsx", data=rows)) == (["a", "2024"], ["1", "2.5"])


def test_a_label_merged_over_rows_belongs_to_each(tmp_path):
    rows = [("Nhãn", "Câu"), (), ("a", "one"), (None, "two"), ("b", "three"), (None, "four")]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", data=rows))
    for cells in ("A1:A2", "B1:B2", "A3:A4", "A5:A9"):
        book["data"].merge_cells(cells)
    book.save(path)
    assert read_dataset(path) == (["one", "two", "three", "four"], list("aabb"))


def test_the_sheet_with_the_table_is_found(tmp_path):
    path = workbook(tmp_path / "a.xlsx", notes=[["Ghi chú"], ["Xem trang sau"]], data=HEADED, x=[])
    with pytest.warns(DataWarning, match="only the sheet 'data'"):
        assert read_dataset(path) == (TEXTS, LABELS)


def test_two_tables_in_a_workbook_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", train=HEADED, test=HEADED[:3])
    with pytest.raises(ValueError, match=r"\['train', 'test'\]; choose one with --sheet"):
        read_dataset(path)
    with pytest.raises(ValueError, match="no sheet 'dev'"):
        read_dataset(path, sheet="dev")
    assert read_dataset(path, sheet="test") == (TEXTS[:2], LABELS[:2])


def windows_1258(text):
    """Encode as Windows does: a letter with its shape, then a separate tone mark."""
    parts = []
    for letter in text:
        marks = unicodedata.normalize("NFD", letter)
        tones = [mark for mark in marks if mark in "\u0300\u0301\u0303\u0309\u0323"]
        parts += [unicodedata.normalize("NFC", "".join(m for m in marks if m not in tones)), *tones]
    return "".join(parts).encode("cp1258")


@pytest.mark.parametrize("content", [CLEAN.encode("utf-16"), windows_1258(CLEAN)], ids=["16", "vn"])
def test_other_encodings_are_read_and_reported(tmp_path, content):
    with pytest.warns(DataWarning, match="not UTF-8"):
        assert read_dataset(write(tmp_path / "a.csv", content)) == (TEXTS, LABELS)


def test_windows_1252_keeps_its_punctuation(tmp_path):
    texts = ["It’s only £5 – call now", "See you at the café…", "“Free” entry for €2"]
    path = write(tmp_path / "a.txt", "\n".join(texts).encode("cp1252"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert read_dataset(path)[0] == texts
    assert read_dataset(path, encoding="cp1252")[0] == texts


def test_commas_in_long_unquoted_texts_do_not_split_a_tsv(tmp_path):
    texts = [f"bài {n}: " + "một, hai, " * 400 + "hết" for n in range(4)]
    path = write(tmp_path / "a.tsv", "".join(f"{t}\t{'ab'[n % 2]}\n" for n, t in enumerate(texts)))
    assert read_dataset(path) == (texts, list("abab"))


def test_stray_quotes_that_pair_up_across_rows_are_refused(tmp_path):
    path = write(tmp_path / "a.tsv", 'text\tlabel\n"tắm biển\ta\nleo núi\ta\nmàn hình 27"\tb\n')
    with pytest.raises(ValueError, match="quotes join rows 2 to 4"):
        read_dataset(path)
    assert read_dataset(path, quotes=False)[1] == ["a", "a", "b"]
    assert read_dataset(path, quotes=True)[1] == ["b"]


def test_row_numbers_without_a_column_name(tmp_path):
    path = write(tmp_path / "a.tsv", '"text"\t"label"\n"1"\t"đi biển"\t"a"\n"2"\t"ăn phở"\t"b"\n')
    assert read_dataset(path) == (["đi biển", "ăn phở"], ["a", "b"])


def test_a_one_word_text_that_is_taken_for_a_header_is_reported(tmp_path):
    path = write(tmp_path / "a.csv", "Ok,khác\n" + "đi biển chơi,a\năn phở bò,b\n" * 3)
    with pytest.warns(UserWarning, match="took row 1 for column names"):
        assert len(read_dataset(path)[0]) == 6
