"""Several text columns, kept columns, groups, several labels and numbers, in every table format."""

import pytest

from stringkernel import DataWarning, read_dataset
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.read import read_rows
from tests.datasets.samples import LABELS, ROWS, TEXTS, sheet, write

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")


@pytest.fixture(params=["csv", "tsv", "xlsx", "jsonl", "parquet"])
def save(request, tmp_path):
    return lambda *rows: sheet(tmp_path / f"a.{request.param}", rows)


def labelled(cells):
    return [("text", "label"), *((f"bài {k}", cell) for k, cell in enumerate(cells))]


def test_text_columns_are_joined_in_the_order_given_without_blanks(save):
    path = save(("Title", "body", "y"), ("a ", "b", "p"), (None, "c", "q"), ("d", " ", "p"))
    assert read_dataset(path, text_column=["body", "title"]) == (["b\na", "c", "d"], [*"pqp"])
    assert read_dataset(path, text_column=[1, 2])[0] == ["a\nb", "c", "d"]
    with pytest.raises(ValueError, match=r"no column 'lead'.*--text-column"):
        read_dataset(path, text_column=["title", "lead"])


def test_kept_cells_are_unaltered_and_follow_the_rows_that_stay(save):
    rows = [("007", 123456789012345, "a", "p"), ("x", 1, None, "p"), (" 1.0 ", 10**17, "b", "q")]
    with pytest.warns(DataWarning, match="no text"):
        *_, kept = read_dataset(save(("code", "n", "text", "y"), *rows), keep_column=["n", "code"])
    assert kept == {"n": ["123456789012345", str(10**17)], "code": ["007", " 1.0 "]}


def test_a_kept_or_group_column_is_never_guessed(save):
    rows = [(text, text.upper(), label, "ab"[k % 2]) for k, (text, label) in enumerate(ROWS)]
    path = save(("content", "review", "class", "topic"), *rows)
    data = read_rows(path, ReadOptions(kept_columns=["review"], group_column="topic"))
    assert (data.texts, data.labels, data.groups) == (TEXTS, LABELS, [*"ababab"])


def test_a_row_without_a_group_is_a_group_of_its_own(save):
    path = save(("text", "site"), ("a", "x "), ("b", None), ("c", "x"), ("d", None))
    groups = read_rows(path, ReadOptions(group_column="site")).groups
    assert (groups[0], groups[2], len(set(groups))) == ("x", "x", 3)


@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.fa", "folder/a/b.txt"])
def test_a_file_without_columns_has_none_to_keep(tmp_path, name):
    write(tmp_path / name, ">a\nb")
    with pytest.raises(ValueError, match="is not a table, so it has no column 'id'"):
        read_dataset(tmp_path / name.split("/")[0], keep_column="id")


SEVERAL = ["a b#c", "a b, c", "a b;c;", "a b | c", "a b\nc", "#a b #c", "['a b','c']", "[a b, c]"]
SEVERAL += ['["a b", "c", "c"]', "['a b' 'c']", "('a b', 'c')", 'c("a b", "c")', "{'a b', 'c'}"]


def test_several_labels_in_a_cell(save):
    cells = dict.fromkeys(SEVERAL, ("a b", "c")) | {"c": ["c"], "[]": [], "-": [], "[1, 2.0]": "12"}
    cells |= {"C#, F#": ["C#", "F#"], "x (y, z), c": ["x (y, z)", "c"], '["p, q"]': ["p, q"]}
    found = read_dataset(save(*labelled(cells)), multi_label=True)[1]
    assert found == list(map(list, cells.values()))
    with pytest.raises(ValueError, match=r"several labels.*--multi-label"):
        read_dataset(save(*labelled(SEVERAL)))


def test_a_json_array_is_never_split_further(tmp_path):
    lists = [["food, drink"], ['a "b"', "c"], []]
    assert read_dataset(sheet(tmp_path / "a.jsonl", labelled(lists)), multi_label=True)[1] == lists


def test_spellings_merge_and_a_blank_cell_is_not_labelled_yet(save):
    path = save(*labelled(["sport, Travel", None, "travel;TRAVEL", "travel"]))
    with pytest.warns(DataWarning) as caught:
        found = read_dataset(path, multi_label=True)[1]
    assert found == [["sport", "travel"], ["travel"], ["travel"]]
    assert "left out (write - if none applies)" in str(caught[-1].message)


@pytest.mark.parametrize(
    "cells",
    [
        [("p", "q"), (None, "q"), ("-", None)],
        [(1, 1), (0, 1), (0, 0)],
        [("1,00", "1.0"), ("0,00", "1E+00"), ("0", "0.0")],
        [("x", "X"), (None, "x"), (0, None)],
        [(True, True), (False, True), (False, False)],
    ],
)
def test_several_label_columns_hold_labels_or_ticks(save, cells):
    path = save(("text", "p", "q"), *((TEXTS[k], *row) for k, row in enumerate(cells)))
    found = read_dataset(path, label_column=["p", "q"], multi_label=True)[1]
    assert found == [["p", "q"], ["q"], []]
    path = save(("text", "p", "q"), *((TEXTS[k], *row) for k, row in enumerate(cells[:2])))
    with pytest.raises(ValueError, match="--multi-label"):
        read_dataset(path, label_column=["p", "q"])


def test_tags_are_the_usual_name_of_several_labels(save):
    path = save(("text", "category", "Tags"), ("a", "x", "p, q"), ("b", "x", "r"))
    assert read_dataset(path, multi_label=True)[1] == [["p", "q"], ["r"]]
    assert read_dataset(path)[1] == ["x", "x"]


def test_suggestions_are_known_after_their_columns_were_moved(save):
    path = save(("Text", "Guess", "mine", "Label ", "source"), ("a", "x", "?", "y", "b:1"))
    assert read_dataset(path, text_column="body", label_column="topic") == (["a"], ["y"])


def test_a_stray_value_among_ticks_is_named(tmp_path):
    path = sheet(tmp_path / "a.csv", [("text", "p", "q"), *[("a", 1, 0)] * 9, ("b", 1, "?")])
    with pytest.raises(ValueError, match=r"row 11 has '\?'"):
        read_dataset(path, label_column=["p", "q"], multi_label=True)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "-2", "−0,25", "1.250", "25.000"], [1.5, -2, -0.25, 1250, 25000]),
        (["1.5", "1,250", "1.250", "+.5", "1e-3"], [1.5, 1250, 1.25, 0.5, 0.001]),
        (["1.234.567", "1 234,5", "2.000"], [1234567, 1234.5, 2000]),
        (["12,5%", "-50 %", "0"], [0.125, -0.5, 0]),
        (["1,5", "2.5"], [1.5, 2.5]),
    ],
)
def test_numbers_as_people_write_them(save, cells, numbers):
    assert read_dataset(save(*labelled(cells)), regression=True)[1] == numbers


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["3", "1,250"], "'1,250', which may be 1.25 or 1250"),
        (["500", "25.000"], "'25.000', which may be 25 or 25000"),
        (["1,5", "2.5", "1.125"], "'1.125', which may be"),
        (["3", "tốt"], "'tốt', which is not a number"),
        (["3", "1e999"], "is not a number"),
        (["3", "1,2,3"], "is not a number"),
        (["30%", "45"], "'45', which stands among percentages"),
    ],
)
def test_a_doubtful_number_is_named(save, cells, message):
    with pytest.raises(ValueError, match=rf"a\.\w+:\d has .*{message}"):
        read_dataset(save(*labelled(cells)), regression=True)


@pytest.mark.parametrize("name", ["a.xlsx", "a.jsonl", "a.parquet"])
def test_typed_numbers_are_beyond_doubt_and_need_no_usual_name(tmp_path, name):
    rows = [(k, TEXTS[k], number, "a") for k, number in enumerate([1.125, 2.375, 3])]
    path = sheet(tmp_path / name, [("id", "text", "stars", "shop"), *rows])
    assert read_dataset(path, regression=True)[1] == [1.125, 2.375, 3]
