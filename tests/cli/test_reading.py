"""What the commands say and remember about the files that they read."""

import json
from pathlib import Path

import pytest

import stringkernel as sk
from tests.cli.conftest import TRAIN
from tests.datasets.samples import table, write


def test_a_model_remembers_its_columns_where_a_file_has_them(run):
    rows = [(x, f"nội dung số {k} của bài", y, k % 2) for k, (x, y) in enumerate(TRAIN)]
    write(Path("a.csv"), table([("title", "content", "section", "label"), *rows]))
    options = ["--text-column", "title", "--label-column", "3", "--no-cv"]
    run("train", "a.csv", "-o", "m", *options)
    model = sk.load("m")
    assert (model.text_columns_, model.label_column_) == (["title"], "section")
    outcome = run("evaluate", "m", "a.csv", "--format", "csv")
    assert "texts from column 1 'title', labels from column 3 'section'" in outcome.err
    assert float(outcome.rows[-1]["f1"]) > 0.95
    assert run("predict", "m", "a.csv", "--format", "csv").rows[0]["text"] == TRAIN[0][0]
    assert "column 2 'content'" in run("predict", "m", "a.csv", "--text-column", "content").err
    assert "column 1 'text'" in run("predict", "m", "test.csv").err


def test_train_says_when_a_model_holds_texts(run):
    command = "train", write(Path("a.csv"), table(TRAIN)), "--no-cv", "-o"
    assert "training texts" not in run(*command, "default").err
    assert "training texts; share it only" in run(*command, "exact", "--length", "3").err


def test_a_model_from_a_table_without_names_remembers_none(run):
    run("train", write(Path("a.csv"), table(TRAIN)), "-o", "m", "--no-cv")
    assert (sk.load("m").text_columns_, sk.load("m").label_column_) == ([], None)


@pytest.mark.parametrize("command", ["extract", "explain MODEL", "gram -o g.npy"])
def test_every_command_says_which_columns_it_read(run, model, command):
    write(Path("a.csv"), table([("id", "text"), (1, TRAIN[0][0])]))
    outcome = run(*(model if word == "MODEL" else word for word in command.split()), "a.csv")
    assert "read a.csv: texts from column 2 'text'\n" in outcome.err


@pytest.mark.parametrize("option", ["--text-column", "--label-column"])
def test_a_repeated_column_option_is_an_error(run, option):
    outcome = run("extract", "train.csv", option, "text", option, "label", status=2)
    assert f"{option}: is given twice" in outcome.err


@pytest.mark.parametrize("spell", [lambda k: k % 17 / 4, lambda k: 1000 * (k // 2)])
def test_scores_are_not_taken_for_classes(run, spell):
    write(Path("a.csv"), table([("text", "y"), *((x, spell(k)) for k, (x, _) in enumerate(TRAIN))]))
    assert (
        "scores, not classes; fit stringkernel.SVR"
        in run("train", "a.csv", "-o", "m", status=1).err
    )


def test_predict_gives_no_label_to_what_may_be_a_header(run, model):
    write(Path("a.csv"), table([("Hôm nay bạn đã đọc được tin gì?", "Tin thuộc mục nào?"), *TRAIN]))
    assert "whether row 1 is a header" in run("predict", model, "a.csv", status=1).err
    assert len(run("predict", model, "a.csv", "--header-row=1", "--format=csv").rows) == len(TRAIN)


def test_extracted_csv_reads_back_the_same(run):
    rows = [("=1+1", "-"), ("nice hotel;=1+1;", "+"), ("'=quoted", "@a"), ("-5 độ\n- lạnh", "-1")]
    write(Path("a.jsonl"), "\n".join(json.dumps({"text": x, "label": y}) for x, y in rows))
    run("extract", "a.jsonl", "-o", "x.csv")
    assert list(zip(*sk.read_dataset("x.csv"), strict=True)) == rows
    assert sk.read_dataset(write(Path("b.csv"), "text\n'=1+1\n"))[0] == ["'=1+1"]
