"""Finding one topic among many: ``predict``'s own decisions, ``suggest`` and thresholds."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

import stringkernel as sk
from tests.datasets.samples import table, write
from tests.topics import topic_texts

CRAWL, TOPICS = topic_texts(range(8), 10, seed=1)
CSV = "--format", "csv"


@pytest.fixture
def topics(run):
    """Train m on three topics, beside a crawl of eight, and return the model."""
    write(
        Path("few.csv"), table([("text", "label"), *zip(*topic_texts(range(3), 20), strict=True)])
    )
    rows = zip(map("{:03}".format, range(80)), CRAWL, TOPICS, strict=True)
    write(Path("crawl.csv"), table([("id", "text", "label"), *rows]))
    run("train", "few.csv", "-o", "m")
    return sk.load("m")


def probabilities(rows):
    return [float(row["probability"]) for row in rows]


def test_only_shows_what_the_class_accepts_and_the_rest_are_unsure(run, topics):
    proba = topics.accept_proba(CRAWL)
    rows = run("predict", "m", "crawl.csv", *CSV).rows
    assert [row["label"] for row in rows] == topics.predict(CRAWL).tolist()
    assert [row["note"] == "unsure" for row in rows] == (proba < 0.5).all(axis=1).tolist()
    assert [row["note"] for row in rows[30:]].count("unsure") >= 48
    for threshold in ("0.5", "0,01", "0"):
        only = "--only", "Topic 1", "--threshold", threshold
        rows = run("predict", "m", "crawl.csv", *only, *CSV).rows
        wanted = proba[proba[:, 1] >= float(threshold.replace(",", ".")), 1]
        assert probabilities(rows) == pytest.approx(wanted)
        assert {row["label"] for row in rows} == {"topic 1"}


def test_sort_spans_the_batches_and_loses_nothing(run, topics):
    write(Path("blank.txt"), f"\n{CRAWL[0]}\n")
    command = "predict", "m", "blank.txt", "crawl.csv", "--batch-size", "7", *CSV
    plain, (*rows, last) = run(*command).rows, run(*command, "--sort").rows
    assert last == plain[0]
    assert rows == sorted(plain[1:], key=lambda row: -float(row["probability"]))


def test_top_gives_a_row_for_each_of_a_texts_best_classes(run, topics):
    proba = topics.accept_proba(CRAWL)
    rows = run("predict", "m", "crawl.csv", "--top", "2", "--keep-column", "id", *CSV).rows
    assert probabilities(rows) == pytest.approx(np.sort(proba)[:, :0:-1].ravel())
    assert [row["id"] for row in rows[:4]] == ["000", "000", "001", "001"]
    rows = run("predict", "m", "crawl.csv", "--top", "9", "--sort", *CSV).rows
    assert probabilities(rows[::3]) == pytest.approx(sorted(proba.max(axis=1), reverse=True))


def test_a_model_without_probabilities_still_decides(run, topics):
    run("train", "few.csv", "-o", "m", "--no-cv")
    rows = run("predict", "m", "crawl.csv", "--only", "topic 1", "--sort", *CSV).rows
    assert len(rows) >= 7
    assert {row["text"] for row in rows} <= set(CRAWL[10:20])
    assert "needs probabilities" in run("predict", "m", "--threshold", ".8", status=1).err
    assert "from 0 to 1" in run("predict", "m", "--threshold", "80", status=2).err


def test_an_empty_answer_says_so(run, topics):
    outcome = run("predict", "m", "--text", CRAWL[-1], "--only", "topic 0", "--sort", *CSV)
    assert outcome.out.startswith("source,label")
    assert not outcome.rows
    assert "accepts none" in outcome.err


@pytest.mark.parametrize("other", [sk.LogisticRegression(), sk.NearestCentroid()], ids=str)
def test_the_baselines_answer_too(run, topics, other):
    sk.save(other.fit(*topic_texts(range(3), 20)), "other")
    rows = run("predict", "other", "crawl.csv", "--top", "1", *CSV).rows
    assert [row["label"] for row in rows] == other.predict(CRAWL).tolist()
    rows = run("predict", "other", "crawl.csv", "--only", "topic 1", *CSV).rows
    assert {row["text"] for row in rows} >= set(CRAWL[10:20])


def test_evaluate_scores_each_threshold(run, topics):
    outcome = run("evaluate", "m", "crawl.csv", "--only", "topic 1", "--report", "r.html", *CSV)
    proba, truth = topics.accept_proba(CRAWL)[:, 1], np.array(TOPICS) == "topic 1"
    assert len(outcome.rows) == 13
    for threshold, count, *rates in (map(float, row.values()) for row in outcome.rows):
        is_in = proba >= threshold
        wanted = precision_recall_fscore_support(truth, is_in, average="binary", zero_division=0)
        assert [count, *rates] == pytest.approx([is_in.sum(), *wanted[:3]])
    assert re.findall("<summary>(.*?)<", Path("r.html").read_text("utf-8")) == ["topic 1"]
    assert "no class accepts" in run("evaluate", "m", "crawl.csv", "--report", "r.html").err
    assert Path("r.html").read_text("utf-8").count('<polyline class="precision"') == 3


def test_suggestions_go_back_into_train_and_are_not_asked_twice(run, topics):
    write(Path("pool.csv"), table([("id", "text"), *enumerate(CRAWL)]))
    command = "suggest", "m", "pool.csv", "-n", "12", "--keep-column", "id"
    rows = run(*command, *CSV).rows
    assert [int(row["id"]) for row in rows] == sk.suggest(topics, CRAWL, 12).tolist()
    assert {row["label"] for row in rows} == {""}

    run(*command, "-o", "next.csv")
    lines = Path("next.csv").read_text("utf-8-sig").splitlines()
    typed = [line.replace(",,", ",other,", 1) for line in lines[:11]] + lines[11:]
    write(Path("next.csv"), "\n".join(typed))
    assert "70 texts in 4 classes" in run("train", "few.csv", "next.csv", "-o", "more").err
    again = run(*command, "--skip", "next.csv", "-n", "80", *CSV).rows
    assert {row["text"] for row in again} == set(CRAWL) - {row["text"] for row in rows[:10]}
    run(*command, "-o", "next.csv", status=1)
    assert Path("next.csv").read_text("utf-8").splitlines() == typed


def test_suggestions_do_not_depend_on_the_batches(run, topics, monkeypatch):
    whole = run("suggest", "m", "crawl.csv", "--format", "jsonl").out
    monkeypatch.setattr("stringkernel.datasets.read.BATCH_CHARACTERS", 1000)
    assert run("suggest", "m", "crawl.csv", "--format", "jsonl").out == whole
    assert json.loads(whole.splitlines()[0])["label"] is None
