"""What the commands write, and what they refuse to write over."""

import csv
import errno
import io
import os
import re
import sys
from pathlib import Path

import pytest
from sklearn.datasets import load_svmlight_file

from stringkernel.cli import main
from tests.cli.conftest import TEST, TRAIN
from tests.datasets.samples import table, write

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and descriptors")

EXTRACTED = "source,label,text\r\na.txt,,đi biển\r\n"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(run, model, command):
    """Return the one line of a command that must fail before it reads or changes anything."""
    before = contents()
    outcome = run(*(model if word == "MODEL" else word for word in command.split()), status=1)
    assert (contents(), outcome.out) == (before, "")
    (line,) = outcome.err.splitlines()
    return line


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train -o test.csv train.csv", "test.csv: this file is not a model"),
        ("predict MODEL -o test.csv train.csv", "test.csv: this file is not a table of results"),
        ("compare -o test.csv train.csv", "test.csv: this file is not a table of results"),
        ("extract -o notes.txt train.csv", "notes.txt: this file is not a file of extracted"),
        ("extract -o rows.jsonl train.csv", "rows.jsonl: this file is not a file of extracted"),
        ("extract train.csv -o copy.model", "copy.model: this file is not a file of extracted"),
        ("predict MODEL test.csv -o pages/deep/a.txt", "a.txt: this file is not a table"),
        ("gram -o notes.txt train.csv", "notes.txt: this file is not a Gram matrix"),
        ("gram train.csv --format npy -o copy.model", "copy.model: this file is not a Gram"),
        ("evaluate MODEL test.csv --report page.html", "page.html: this file is not a report"),
        ("evaluate MODEL test.csv --report new -o ./new", "both name"),
        ("predict MODEL pages -o pages/deep/a.txt", "a.txt is an input"),
        ("train train.csv -o -", "cannot write a model to standard output"),
    ],
)
def test_no_input_and_no_file_of_another_kind_is_replaced(run, model, command, message):
    write(Path("notes.txt"), "một dòng")
    write(Path("rows.jsonl"), '{"text": "a", "label": "b"}\n')
    write(Path("page.html"), "<!DOCTYPE html>\n<p>mine</p>")
    write(Path("pages/deep/a.txt"), EXTRACTED)
    Path("copy.model").write_bytes(model.read_bytes())
    assert message in refusal(run, model, command)


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"{start} --format {format} -o"
            for start in ("predict MODEL", "explain MODEL", "evaluate MODEL", "extract")
            for format in ("table", "csv", "jsonl")
        ),
        "compare --folds 2 -o",
        "train --no-cv -o",
        "gram -o",
        "gram --format npy -o",
        "evaluate MODEL --report",
    ],
)
def test_a_command_replaces_an_empty_file_and_its_own_output(run, model, command):
    write(Path("few.csv"), table([("text", "label"), *TRAIN[:4], *TRAIN[-4:]]))
    words = [model if word == "MODEL" else word for word in command.split()]
    Path("out").touch()
    for _ in range(2):
        run(*words, "out", "few.csv")
        assert Path("out").stat().st_size


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_through_a_link_in_its_folder(run, model, link):
    write(Path("pages/b.txt"), "đá bóng")
    link(write(Path("out.csv"), EXTRACTED).absolute(), "pages/a.txt")
    assert "out.csv is an input" in refusal(run, model, "predict MODEL pages -o out.csv")


def test_an_input_is_known_through_a_redirection(run, model, monkeypatch, capsys):
    path = write(Path("a.csv"), EXTRACTED)
    before = path.read_bytes()
    for name, mode, more in [("stdin", "r", ["-o", "a.csv"]), ("stdout", "a", ["a.csv"])]:
        with path.open(mode, encoding="utf-8") as stream, monkeypatch.context() as patch:
            patch.setattr(sys, name, stream)
            assert main(["predict", str(model), *more]) == 1
        assert "is an input" in capsys.readouterr().err
        assert path.read_bytes() == before


@posix
def test_a_descriptor_keeps_what_its_file_holds(run):
    with write(Path("log"), "earlier\n").open("a") as log:
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        run("extract", "test.csv", "--format", "csv", "-o", "link")
    assert Path("log").read_text("utf-8").startswith("earlier\nsource,label,text\n")


@pytest.mark.parametrize("command", ["train train.csv", "extract test.csv", "gram test.csv"])
def test_a_read_only_file_stays(run, model, command):
    Path("out").touch(0o444)
    assert refusal(run, model, f"{command} -o out") == "error: out: the file is read-only"


def test_a_folder_that_cannot_be_written_is_named_before_the_training(run, model, monkeypatch):
    def refuse(path, mode="r", *more, real=Path.open, **options):  # modes do not bind root
        if path.parent.name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, mode, *more, **options)

    Path("locked").mkdir()
    monkeypatch.setattr(Path, "open", refuse)
    line = refusal(run, model, "train train.csv -o locked/m")
    assert line == f"error: cannot write {Path('locked/m')}: its folder is read-only"


@posix
@pytest.mark.parametrize(
    "command", ["train train.csv -o big", "extract train.csv -o big", "gram train.csv -o big.npy"]
)
def test_a_limit_on_file_size_names_the_file(run, model, command):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    before = contents()
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        error = run(*command.split(), status=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert re.search(r"^error: .*big.*(too large|too low)\n\Z", error, re.MULTILINE)
    assert "texts in" not in error
    assert contents() == before


@pytest.mark.parametrize(
    ("stream", "command", "message"),
    [
        ("stdin", "predict MODEL", "standard input is closed"),
        ("stdin", "train - -o m", "standard input is closed"),
        ("stdout", "train train.csv -o m", "standard output is closed"),
        ("stdout", "demo", "standard output is closed"),
        ("stdout", "extract test.csv -o out.csv", None),
    ],
)
def test_a_closed_stream_matters_only_if_it_is_needed(
    run, model, monkeypatch, capsys, stream, command, message
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        status = main([str(model) if word == "MODEL" else word for word in command.split()])
    assert status == bool(message)
    assert not message or re.fullmatch(f"error: {message}.*\n", capsys.readouterr().err)


def test_a_closed_pipe_as_windows_reports_it_is_quiet(run, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            if text:
                raise OSError(errno.EINVAL, "Invalid argument")

    run("extract", "test.csv")  # so that nothing is imported under the false platform
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "stdout", Closed())
        run("extract", "test.csv", status=141)


def test_results_fit_excels_cells_but_extracted_texts_stay_whole(run, model):
    text = "đi biển 🌊 " * 3200 + "hết"
    write(Path("pages/long.txt"), text)
    run("predict", model, "pages", "-o", "answers.csv")
    assert "Excel will split" in run("extract", "pages", "-o", "texts.csv").err
    cut, whole = (
        next(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))["text"]
        for name in ("answers.csv", "texts.csv")
    )
    assert (whole, cut) == (text, text[: len(cut) - 1] + "…")
    assert len(cut.encode("utf-16-le")) // 2 in (32_766, 32_767)


@pytest.mark.parametrize("text", [TEST[0][0], TEST[-1][0], "ψψψ"])
def test_what_explain_shows_adds_up_to_the_score(run, model, text):
    arguments = ("explain", model, "--text", text, "--top", "2")
    heading, *lines = run(*arguments).out.strip().splitlines()
    score = float(re.search(r"score (\S+)", heading)[1])
    assert sum(float(line.split()[0]) for line in lines) == pytest.approx(score, abs=1e-9)
    rows = run(*arguments, "--format", "csv").rows
    others = [float(rows[0]["rest"]), float(rows[0]["intercept"])]
    assert [float(line.split()[0]) for line in lines[-2:]] == pytest.approx(others, abs=0.003)
    total = sum(float(row["contribution"]) for row in rows) + sum(others)
    assert total == pytest.approx(float(rows[0]["score"]), abs=1e-4)


def test_evaluate_counts_the_texts_without_evidence(run, model):
    strange = [("ψψψ", TEST[0][1]), ("ЖЖЖ", TEST[-1][1])]
    write(Path("a.csv"), table([("text", "label"), *TRAIN[::15], *strange]))
    error = run("evaluate", model, "a.csv", "--report", "r.html").err
    assert "no evidence for 2 of 10 texts" in error
    assert "No evidence for 2 of 10 texts" in Path("r.html").read_text("utf-8")
    assert "no evidence" not in run("evaluate", model, "train.csv").err


@pytest.mark.parametrize(
    ("training", "test", "expected"),
    [
        ("0 1 0 1", "1,?,0", "0 1 0 1 1 2 0"),
        ("0 1 0 1", "1,,7", "0 1 0 1 1 2 7"),
        ("-1 1 -1 1", "1,,x", "-1 1 -1 1 1 0 2"),
        ("1.1 1.2 1.1 1.2", "1.2,1.1,1", "1 2 1 2 2 1 3"),
        ("b 5 b 5", "5,5,a", "2 1 2 1 1 1 3"),
        ("0.25 0.5 1.75 2e-3", "0.3,4,1.5", "0.25 0.5 1.75 0.002 0.3 4 1.5"),
    ],
)
def test_the_training_labels_alone_decide_libsvms_numbers(run, training, test, expected):
    for name, labels in [("a.csv", training.split()), ("b.csv", test.split(","))]:
        rows = [(text, label) for (text, _), label in zip(TRAIN, labels, strict=False)]
        write(Path(name), table([("text", "label"), *rows]))
    run("gram", "a.csv", "-o", "a.libsvm")
    run("gram", "b.csv", "--against", "a.csv", "-o", "b.libsvm")
    targets = [t for name in ("a.libsvm", "b.libsvm") for t in load_svmlight_file(name)[1]]
    assert targets == list(map(float, expected.split()))
