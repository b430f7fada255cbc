"""What the commands say and remember about the files that they read."""

import json
from pathlib import Path

import pytest

import stringkernel as sk
from stringkernel.cli.inputs import read_labelled
from stringkernel.cli.parser import build_parser
from tests.cli.conftest import TRAIN
from tests.datasets.samples import table, workbook, write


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


def test_a_model_remembers_several_text_columns_and_misses_none_silently(run):
    rows = [(f"{k:03}", x[:20], x[20:], y) for k, (x, y) in enumerate(TRAIN)]
    write(Path("a.csv"), table([("id", "title", "body", "label"), *rows]))
    run("train", "a.csv", "-o", "m", "--text-column=body", "--text-column=title", "--no-cv")
    assert sk.load("m").text_columns_ == ["body", "title"]
    first = run("predict", "m", "a.csv", "--keep-column=id", "--format=csv").rows[0]
    assert (first["id"], first["text"]) == ("000", f"{rows[0][2].strip()}\n{rows[0][1].strip()}")
    write(Path("b.csv"), table([("id", "body"), (1, "đi biển")]))
    assert "but 'title' is missing" in run("predict", "m", "b.csv", status=1).err
    assert "đi biển" in run("predict", "m", "b.csv", "--text-column=body").out
    assert "column 1 'text'" in run("evaluate", "m", "test.csv").err


def test_kept_columns_never_take_the_name_of_a_result(run, model):
    options = "--keep-column=label", "--keep-column=2", "--format=jsonl"
    row = json.loads(run("predict", model, "train.csv", *options).out.splitlines()[0])
    assert row["input_label"] == row["column_2"] == TRAIN[0][1]
    assert "no columns" in run("predict", model, "--text=a", *options, status=1).err


@pytest.mark.parametrize("name", ["next.csv", "next.xlsx", "next.jsonl"])
@pytest.mark.parametrize("options", ["tựa thân mục", "2 3 4"])
def test_suggestions_are_read_beside_the_users_own_table(run, name, options):
    own = [(k // 2, x[:20], x[20:], y) for k, (x, y) in enumerate(TRAIN)]
    write(Path("a.csv"), table([("Báo cáo",), ("bài", "tựa", "thân", "mục"), *own], delimiter=";"))
    header = "source", "label", "bài", "tựa", "guess", "note", "text"
    rows = [("b:1", None, 99, "t", "x", None, "một"), ("b:2", "mới", 98, "t", "x", None, "hai")]
    if name.endswith("xlsx"):
        workbook(Path(name), results=[header, *rows])
    elif name.endswith("csv"):
        write(Path(name), table([header, *rows]))
    else:
        write(Path(name), "\n".join(json.dumps(dict(zip(header, r, strict=True))) for r in rows))
    options = "--text-column {} --text-column {} --label-column {}".format(*options.split())
    options += " --header-row 2 --delimiter ; --group-column bài -o m"
    args = build_parser().parse_args(["train", name, "a.csv", *options.split()])
    with pytest.warns(sk.DataWarning):
        data = read_labelled(args, args.data)
    assert (data.texts[0], data.labels[0], data.groups[:4]) == ("hai", "mới", ["98", "0", "0", "1"])
    assert len(data) == len(TRAIN) + 1
    assert (data.text_columns, data.label_columns) == (["tựa", "thân"], ["mục"])


def test_fasta_files_are_classes_and_results_name_a_sequence_by_its_id(run):
    for name, motif in [("pos", "GATTACA"), ("neg", "CCGCGGC")]:
        write(
            Path(f"{name}.fa"), "".join(f">{name}{k} a note\n{'AT' * k}{motif}\n" for k in range(6))
        )
    run("train", "pos.fa", "neg.fa", "-o", "m", "--no-cv")
    rows = run("predict", "m", "pos.fa", "--format=csv").rows
    assert [(row["source"], row["label"]) for row in rows] == [(f"pos{k}", "pos") for k in range(6)]
    assert run("evaluate", "m", "neg.fa", "pos.fa", "--format=csv").rows[0]["class"] == "neg"


@pytest.mark.parametrize("spell", [lambda k: k % 17 / 4, lambda k: 1000 * (k // 2)])
def test_scores_are_not_taken_for_classes(run, spell):
    write(Path("a.csv"), table([("text", "y"), *((x, spell(k)) for k, (x, _) in enumerate(TRAIN))]))
    assert (
        "scores, not classes; train with --regression"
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
