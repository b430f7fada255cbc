import csv
import io
import itertools

import pytest

from stringkernel.cli.output.results import ResultWriter
from stringkernel.datasets.formulas import escape_cell, unescape_cell

CELLS = ["".join(c) for n in range(5) for c in itertools.product("a1=-'\" ;\t\n", repeat=n)]


def test_the_escape_is_undone_exactly():
    assert [unescape_cell(escape_cell(cell)) for cell in CELLS] == CELLS


@pytest.mark.parametrize("cell", ["-1", "+2.5", "it's a-b; c = d", "'quoted'", "a,=b"])
def test_harmless_cells_are_left_alone(cell):
    assert escape_cell(cell) == unescape_cell(cell) == cell


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_formula_appears_whatever_a_spreadsheet_splits_on(delimiter):
    for text in [*CELLS, "good soup;=2*3;", "x\r@SUM(A1)", "x;＝1"]:
        stream = io.StringIO(newline="")
        ResultWriter(stream, "csv", ("source", "text"), 80).write([("here", text + "x")])
        stream.seek(0)
        cells = itertools.chain(*csv.reader(stream, delimiter=delimiter))
        assert not any(cell.lstrip().startswith(tuple("=-@＝")) for cell in cells), text
