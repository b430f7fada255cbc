"""Finding one topic among many: ``predict``'s own decisions, ``suggest`` and thresholds."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

import stringkernel as sk
from stringkernel.evaluation import suggestions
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
    ranked = np.argsort(-topics.decision_function(CRAWL))[:, :2]
    assert [row["label"] for row in rows] == topics.classes_[ranked].ravel().tolist()
    assert probabilities(rows) == pytest.approx(np.take_along_axis(proba, ranked, 1).ravel())
    assert [row["id"] for row in rows[:4]] == ["000", "000", "001", "001"]
    rows = run("predict", "m", "crawl.csv", "--top", "9", "--sort", *CSV).rows
    assert probabilities(rows[::3]) == pytest.approx(-np.sort(-proba[range(80), ranked[:, 0]]))


def test_the_first_of_the_top_classes_is_the_best_class(run):
    texts, labels = topic_texts(range(2), 40)
    model = sk.SVC(probability=True).fit(texts[:42], labels[:42])
    queries = [*CRAWL, "Привет мир"]
    write(Path("q.txt"), "\n".join(queries))
    sk.save(model, "m")
    best = [row["label"] for row in run("predict", "m", "q.txt", *CSV).rows]
    assert best != model.classes_[model.accept_proba(queries).argmax(axis=1)].tolist()
    assert [row["label"] for row in run("predict", "m", "q.txt", "--top=1", *CSV).rows] == best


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


@pytest.mark.parametrize("name", ["next.csv", "next.xlsx"])
def test_a_text_too_long_for_a_cell_is_cut_and_not_asked_twice(run, topics, name):
    write(Path("long.txt"), " ".join(CRAWL * 20))
    run("suggest", "m", "long.txt", "-o", name)
    assert len(sk.read_dataset(name)[0][0]) == 32_767
    rows = run("suggest", "m", "long.txt", "crawl.csv", "--skip", name, "-n", "99", *CSV).rows
    assert {row["text"] for row in rows} == set(CRAWL)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_suggestions_are_read_whatever_the_users_own_file_needs(tmp_path, delimiter):
    own = write(tmp_path / "own.csv", 'text|label\n"a b|x\n')
    rows = ["source", "label", "guess", "text"], ["p:1", "y", "x", '"c,;\t""d""\ne"']
    typed = write(tmp_path / "next.csv", "\n".join(map(delimiter.join, rows)))
    found = sk.read_dataset([own, typed], delimiter="|", quotes=False)
    assert found == (['"a b', 'c,;\t"d"\ne'], ["x", "y"])


def test_suggestions_are_not_written_in_a_form_that_train_would_misread(run, topics):
    assert "use .xlsx" in run("suggest", "m", "crawl.csv", "-o", "next.txt", status=1).err
    assert not Path("next.txt").exists()


def test_labels_typed_into_extracted_texts_are_not_lost(run):
    write(Path("pool.txt"), "\n".join(CRAWL[:3]))
    for name in ["pool.txt", "pool.txt", "train.csv", "train.csv"]:
        run("extract", name, "-o", "x.csv")
    typed = write(
        Path("x.csv"), f"source,label,text\r\npool.txt:1,travel,{CRAWL[0]}\r\n"
    ).read_bytes()
    assert "holds labels" in run("extract", "pool.txt", "-o", "x.csv", status=1).err
    assert Path("x.csv").read_bytes() == typed


@pytest.mark.parametrize("column", ["source", "2"])
def test_a_group_column_finds_its_kept_copy_in_the_suggestions(run, topics, column):
    rows = zip(CRAWL, ["north", "south", "east", "west"] * 20, TOPICS, strict=True)
    write(Path("own.csv"), table([("text", "source", "label"), *rows]))
    typed = run("suggest", "m", "own.csv", "--keep-column", column, *CSV).out
    write(Path("next.csv"), typed.replace(",,", ",other,"))
    outcome = run("train", "own.csv", "next.csv", "--group-column", column, "--no-cv", "-o", "m")
    assert "keep 4 groups whole" in outcome.err


def test_suggest_does_not_sift_its_whole_shortlist_for_each_batch(run, topics, monkeypatch):
    sizes, shortlist = [], suggestions.shortlist
    monkeypatch.setattr("stringkernel.datasets.read.BATCH_CHARACTERS", 1)
    monkeypatch.setattr(
        suggestions,
        "shortlist",
        lambda texts, *rest: sizes.append(len(texts)) or shortlist(texts, *rest),
    )
    run("suggest", "m", "crawl.csv")
    assert len(CRAWL) <= sum(sizes) <= 3 * len(CRAWL)


def test_the_report_keeps_the_capitals_of_its_notes(run):
    write(Path("two.csv"), table([("text", "label"), *zip(CRAWL[:20], TOPICS[:20], strict=True)]))
    run("train", "two.csv", "--no-cv", "-o", "m")
    run("evaluate", "m", "two.csv", "--report", "r.html")
    assert "The area under the ROC curve (AUC)" in Path("r.html").read_text("utf-8")


def test_an_unknown_class_gets_a_short_list_of_the_known_ones(run):
    sk.save(sk.NearestCentroid().fit(CRAWL, range(80)), "m")
    assert run("predict", "m", "--only", "x", status=1).err.endswith(" 28, 29, …\n")
