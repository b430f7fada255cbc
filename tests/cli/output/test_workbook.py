"""Results as an Excel workbook, read back by openpyxl and by our own reader."""

import tempfile
from argparse import Namespace
from pathlib import Path

import openpyxl
import pytest

import stringkernel as sk
from stringkernel.cli.output.destinations import open_results
from tests.cli.conftest import TEST
from tests.datasets.samples import sheet, write

TEXTS = ["=1+1", "'=x", "https://example.com", "007", "<r><t>a</t></r>", "a\x01\0b _x0041_\r😊"]


def sheets(path):
    return {each.title: list(each.values) for each in openpyxl.load_workbook(path)}


def test_text_stays_text_and_reads_back(run):
    sheet(Path("a.jsonl"), [("id", "text", "label"), *(("01", text, "-1") for text in TEXTS)])
    run("extract", "a.jsonl", "--keep-column=id", "-o", "x.xlsx")
    cells = [cell for row in openpyxl.load_workbook("x.xlsx").active for cell in row]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    found = sk.read_dataset("x.xlsx", keep_column="id", sheet="of another file")
    assert found == (TEXTS, ["-1"] * 6, {"id": ["01"] * 6})


def test_a_workbook_holds_what_csv_does_with_numbers_as_numbers(run, model):
    run("predict", model, "test.csv", "-o", "x.xlsx")
    ((header, *rows),) = sheets("x.xlsx").values()
    expected = run("predict", model, "test.csv", "--format=csv").rows
    assert list(header) == list(expected[0])
    assert [row[-1] for row in rows] == [text for text, _ in TEST]
    assert [row[2] for row in rows] == pytest.approx([float(row[header[2]]) for row in expected])


def test_what_passes_excels_limits_is_reported(run, monkeypatch):
    monkeypatch.setattr("stringkernel.cli.output.workbook.MAX_ROWS", 3)
    write(Path("a.txt"), "a\n" + "😊" * 20_000 + "\nc")
    err = run("extract", "a.txt", "-o", "x.xlsx").err
    assert "the rest go on 'stringkernel 2'" in err
    assert "cut 1 of the cells to what Excel can hold, the first in the row of a.txt:2" in err
    texts = [[row[-1] for row in rows] for rows in sheets("x.xlsx").values()]
    assert texts == [["text", "a", "😊" * 16_383 + "…"], ["text", "c"]]


def test_only_an_untouched_workbook_of_the_same_kind_is_replaced(run, model):
    for _ in range(2):
        run("extract", "test.csv", "-o", "x.xlsx")
    assert (
        "not a table of results" in run("predict", model, "test.csv", "-o", "x.xlsx", status=1).err
    )
    openpyxl.load_workbook("x.xlsx").save("x.xlsx")
    assert "or it was edited" in run("extract", "test.csv", "-o", "x.xlsx", status=1).err
    assert "name a file with -o" in run("extract", "test.csv", "--format=xlsx", status=1).err


def test_a_failure_leaves_no_file_anywhere(run, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = set(tmp_path.iterdir())
    run("extract", "test.csv", "missing.csv", "-o", "x.xlsx", status=1)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("name", ["next.csv", "next.jsonl"])
def test_suggestions_are_replaced_only_until_they_are_labelled(run, name):
    def suggest(label):
        args = Namespace(command="suggest", output=name, format=None)
        with open_results(args, ("source", "label", "guess", "note", "text")) as results:
            results.write([("a:1", label, "x", None, "đi biển")])

    suggest(None)
    suggest("du lịch")
    with pytest.raises(ValueError, match="holds labels; delete it"):
        suggest(None)
    run("extract", "test.csv", "-o", name, status=1)
    assert sk.read_dataset(name, encoding="utf-8" if "json" in name else "cp1258")[1] == ["du lịch"]
