"""Sheets whose rows have groups, several labels or numbers."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import stringkernel as sk
from tests.datasets.samples import table, write
from tests.topics import tagged_texts, topic_texts

TEXTS, Y = tagged_texts(100)
NAMES = np.array(["<b>", "beach", "food, drink", "sport"])
CSV = "--format", "csv"


def by_name(outcome, column):
    return {next(iter(row.values())): float(row[column]) for row in outcome.rows}


def write_rows(name, *columns, header=("text", "label")):
    write(Path(name), table([header, *zip(*columns, strict=True)]))


@pytest.mark.parametrize("options", [(), ("--length", "3", "--tune", "--balanced")], ids=str)
def test_several_labels_from_train_to_the_report(run, options):
    write_rows("tags.csv", TEXTS, [json.dumps(NAMES[row].tolist()) for row in Y])
    trained = run("train", "tags.csv", "--multi-label", "-o", "m", *options, *CSV)
    assert min(by_name(trained, c)["(micro average)"] for c in ("f1", "baseline_f1")) > 0.7

    queries, truth = tagged_texts(60, seed=1)
    write_rows("new.csv", queries, [json.dumps(NAMES[row].tolist()) for row in truth])
    found = sk.load("m").accepts(queries)
    lines = run("predict", "m", "new.csv", "--format", "jsonl").out.splitlines()
    assert [json.loads(line)["label"] for line in lines] == [NAMES[row].tolist() for row in found]
    assert len(run("predict", "m", "new.csv", "--only", "beach", *CSV).rows) == found[:, 1].sum()

    f1 = by_name(run("evaluate", "m", "new.csv", "--report", "r.html", *CSV), "f1")
    wanted = [metrics.f1_score(truth, found, average=a) for a in (None, "macro", "micro")]
    assert list(f1.values()) == pytest.approx(
        np.r_[(*wanted, metrics.accuracy_score(truth, found))]
    )
    assert "<summary>&lt;b&gt;</summary>" in Path("r.html").read_text("utf-8")
    assert run("explain", "m", "--text", queries[0], "--label", "sport", *CSV).rows


def test_predicted_labels_read_back_as_they_were(run):
    write_rows("tags.csv", TEXTS, [json.dumps(NAMES[row].tolist()) for row in Y])
    run("train", "tags.csv", "--multi-label", "-o", "m")
    run("predict", "m", "tags.csv", "-o", "found.csv")
    assert by_name(run("evaluate", "m", "found.csv", *CSV), "f1")["(accuracy)"] == 1


def test_rows_that_each_have_one_label_still_train_a_multi_label_model(run):
    run("train", "train.csv", "--multi-label", "-o", "m")
    assert sk.load("m").multilabel_


def test_numbers_from_train_to_the_report(run):
    prices = Y @ [100, 250, -80, 0.5]
    write_rows("prices.csv", TEXTS, prices)
    trained = run("train", "prices.csv", "--regression", "-o", "m", *CSV)
    assert min(by_name(trained, column)["R²"] for column in ("value", "baseline")) > 0.5

    found = sk.load("m").predict(TEXTS)
    rows = run("predict", "m", "prices.csv", "--sort", *CSV).rows
    assert [float(row["label"]) for row in rows] == pytest.approx(sorted(found, reverse=True))
    scores = by_name(run("evaluate", "m", "prices.csv", "--report", "r.html", *CSV), "value")
    assert scores["mean absolute error"] == pytest.approx(np.abs(found - prices).mean())
    assert Path("r.html").read_text("utf-8").count("<circle") == len(TEXTS)

    assert "no classes" in run("predict", "m", "prices.csv", "--top", "2", status=1).err
    assert "needs a classifier" in run("suggest", "m", "prices.csv", status=1).err
    refused = run("train", "prices.csv", "--regression", "--balanced", "-o", "m", status=1)
    assert "--balanced is for classes" in refused.err


def test_a_group_column_keeps_both_models_scores_honest(run):
    texts, authors = topic_texts(range(40), 6)
    coins = np.repeat(np.random.default_rng(0).permutation(40) % 2, 6)
    write_rows("posts.csv", texts, coins, authors, header=("text", "label", "author"))
    plain = run("train", "posts.csv", "-o", "m", *CSV)
    grouped = run("train", "posts.csv", "-o", "m", "--group-column", "author", *CSV)
    for column in ("f1", "baseline_f1"):
        assert by_name(plain, column)["(accuracy)"] > 0.9
        assert by_name(grouped, column)["(accuracy)"] < 0.65
    write_rows("posts.csv", texts, coins, coins, header=("text", "label", "author"))
    assert "in one group" in run("train", "posts.csv", "-o", "m", "--group-column", "author").err
