import csv
import io
import sys
from importlib.resources import files
from typing import NamedTuple

import pytest

from stringkernel.cli import main
from tests.datasets.samples import table, write

CORPUS = files("stringkernel.cli").joinpath("demo_corpus.tsv").read_text("utf-8")
ROWS = [tuple(line.split("\t")) for line in CORPUS.splitlines()[1:]]
TRAIN, TEST = ROWS[::2], ROWS[1::2]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out, newline="")))


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    data = write(folder / "train.csv", table([("text", "label"), *TRAIN]))
    assert main(["train", str(data), "-o", str(folder / "topics.model")]) == 0
    return folder / "topics.model"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in a folder that holds train.csv and test.csv."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "train.csv", table([("text", "label"), *TRAIN]))
    write(tmp_path / "test.csv", table([("text", "label"), *TEST]))

    def run(*arguments, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as exit:
            code = exit.code
        outcome = Outcome(code, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run
