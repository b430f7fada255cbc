import json
import re
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import cross_val_predict

import stringkernel as sk
from stringkernel.baselines.tfidf import NGrams
from stringkernel.selection.folds import make_folds
from tests.cli.conftest import TEST, TRAIN
from tests.datasets.samples import page, table, write
from tests.persistence.stored import as_dna

TEXTS, LABELS = map(list, zip(*TEST, strict=True))
TRAIN_TEXTS, TRAIN_LABELS = map(list, zip(*TRAIN, strict=True))
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>\x1b[2J"


def column(outcome, name):
    return [row[name] for row in outcome.rows]


def test_train_saves_the_default_model_and_scores_the_baseline_on_the_same_folds(run):
    outcome = run("train", "train.csv", "-o", "m", "--format", "csv")
    expected = sk.SVC().fit(TRAIN_TEXTS, TRAIN_LABELS).decision_function(TEXTS)
    np.testing.assert_allclose(sk.load("m").decision_function(TEXTS), expected, atol=1e-6)
    codes = np.unique(TRAIN_LABELS, return_inverse=True)[1]
    rows = np.arange(len(codes))
    folds = make_folds(5, codes, rows, rows, 0)
    ours = sk.SVC().fit_cross_validated(TRAIN_TEXTS, codes, cv=folds)
    tfidf = NGrams().fit_transform(TRAIN_TEXTS)
    theirs = cross_val_predict(sk.LogisticRegression(), tfidf, codes, cv=folds)
    for name, predicted in [("f1", ours), ("baseline_f1", theirs)]:
        f1 = precision_recall_fscore_support(codes, predicted, average=None)[2]
        shown = np.array(column(outcome, name), float)
        np.testing.assert_allclose(shown, [*f1, f1.mean(), np.mean(codes == predicted)])


def test_train_says_what_it_chose(run):
    lines = run("train", "train.csv", "-o", "m", "-C", "3", "--no-cv").err.splitlines()
    (choice,) = [line.removeprefix("chose ") for line in lines if line.startswith("chose ")]
    shown = {term: int(share) for share, term in (s.split("% ") for s in choice.split("; "))}
    recipe = {term: round(100 * share) for term, share in sk.load("m").recipe_.items()}
    assert shown == {term: share for term, share in recipe.items() if share}
    assert list(shown.values()) == sorted(shown.values(), reverse=True)


def test_train_passes_its_options_on(run):
    options = "--length 2-3,5 --decay 0.3 --normalize total -C 4 --balanced --keep-case --no-cv"
    assert run("train", "train.csv", "-o", "m", *options.split()).out == ""
    model = sk.load("m")
    assert model.kernel_.length == [2, 3, 5]
    assert (model.kernel_.decay, model.kernel_.normalize, model.C_) == (0.3, "total", 4)
    assert (model.class_weight, model.cleaner_.keep_case) == ("balanced", True)
    assert "score" in run("predict", "m", "--text", "đi biển", "--format", "csv").rows[0]
    assert "chose C=" in run("train", "train.csv", "-o", "m", "--tune", "--length", "2").err
    assert isinstance(sk.load("m"), sk.TunedSVC)


def test_tune_chooses_a_cost_for_dna_and_leaves_the_default_model_to_choose(run):
    dna = zip(as_dna(TRAIN_TEXTS[::6]), TRAIN_LABELS[::6], strict=True)
    write(Path("dna.csv"), table([("text", "label"), *dna]))
    assert "chose C=" in run("train", "dna.csv", "-o", "m", "--tune", "--no-cv").err
    assert "naive Bayes" in run("train", "train.csv", "-o", "m", "--tune", "--no-cv").err


def test_two_rows_are_enough_to_train(run):
    write(Path("two.csv"), table([("text", "label"), TRAIN[0], TRAIN[-1]]))
    assert "only one text" in run("train", "two.csv", "-o", "m").err
    outcome = run("predict", "m", "two.csv", "--format", "csv")
    assert column(outcome, "label") == [TRAIN[0][1], TRAIN[-1][1]]


def test_predict_agrees_with_the_library_whatever_the_batches_and_format(run, model):
    loaded = sk.load(model)
    labels = loaded.predict(TEXTS).tolist()
    outcome = run("predict", model, "--format", "csv", "test.csv", "--batch-size", "7")
    assert (column(outcome, "label"), column(outcome, "text")) == (labels, TEXTS)
    assert column(outcome, "source")[:2] == ["test.csv:2", "test.csv:3"]
    shown, own = np.array(column(outcome, "probability"), float), loaded.accept_proba(TEXTS)
    np.testing.assert_allclose(
        shown, own[range(len(own)), np.searchsorted(loaded.classes_, labels)], atol=1e-5
    )
    lines = run("predict", model, "--format", "jsonl", stdin="\n".join(TEXTS)).out.splitlines()
    assert [json.loads(line)["label"] for line in lines] == labels
    lines = run("predict", model, "test.csv", "--only", "DU LỊCH").out.splitlines()
    assert len(lines) == 1 + loaded.accepts(TEXTS)[:, loaded.classes_ == "du lịch"].sum()
    assert {line.index("du lịch") for line in lines[1:]} == {lines[0].index("label")}


def test_predict_keeps_a_row_for_every_input(run, model):
    write(Path("pages/a.html"), "<html><body></body></html>")
    write(Path("pages/b.html"), page(TEXTS[0], TEXTS[1], TEXTS[2:12]))
    outcome = run("predict", model, "pages", "--text", "\u200b", "--format", "csv")
    assert column(outcome, "note") == ["no evidence", "no text", ""]
    assert column(outcome, "label")[1:] == ["", LABELS[0]]
    assert outcome.err == f"warning: no text in {Path('pages/a.html')}\n"
    assert f"{TEXTS[0]}\n{TEXTS[1]}\n{TEXTS[2]}\n" in run("extract", "pages").out


def test_text_stays_text_in_csv_and_tables(run, model):
    texts = ["=1+1", "@SUM(A1)", "-2+3", " +x", "\t=x", "a\r=b", "-1.5", "x=1", "\udc80"]
    run("predict", model, *(f"--text={text}" for text in texts), "-o", "out.csv")
    written = run("extract", "out.csv", "--format", "jsonl").out.splitlines()
    expected = ["=1+1", "@SUM(A1)", "-2+3", "+x", "=x", "a\n=b", "-1.5", "x=1", r"\udc80"]
    assert [json.loads(line)["text"] for line in written] == expected
    assert ",'=1+1" in Path("out.csv").read_text("utf-8-sig")
    write(Path("a.txt"), "\x1b[2J đi biển\x07")
    for command in [("predict", model), ("explain", model), ("extract",)]:
        assert not re.search("[\x1b\x07]", run(*command, "a.txt").out)


def test_evaluate_agrees_with_scikit_learn_and_matches_label_spellings(run, model):
    write(Path("loud.csv"), table([("text", "label"), *((x, y.upper()) for x, y in TEST)]))
    outcome = run("evaluate", model, "loud.csv", "--format", "csv")
    expected = precision_recall_fscore_support(LABELS, sk.load(model).predict(TEXTS), average=None)
    for name, values in zip(["precision", "recall", "f1", "rows"], expected, strict=True):
        np.testing.assert_allclose(np.array(column(outcome, name)[:4], float), values)


def test_the_report_shows_hostile_text_as_text(run, model):
    write(Path("a.csv"), table([("text", "label"), *TEST[:9], (HOSTILE + TEXTS[0], "<i>mới")]))
    assert "'<i>mới': not among" in run("evaluate", model, "a.csv", "--report", "r.html").err
    tags, words, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), words.append
    parser.feed(Path("r.html").read_text("utf-8"))
    assert not tags & {"script", "img", "i", "link", "a"}
    assert {"table", "article", "span"} <= tags
    assert HOSTILE.replace("\x1b", "\ufffd") in "".join(words)
    assert "<i>mới" in words


def test_explain_gives_the_librarys_spans(run, model):
    explanation = sk.load(model).explain(TEXTS[0], "thể thao")
    arguments = ("explain", model, "--text", TEXTS[0], "--label", "thể thao", "--top", "1")
    (row,) = run(*arguments, "--format", "csv").rows
    (span,) = explanation.top(1)
    assert TEXTS[0][int(row["start"]) : int(row["end"])] == row["text"] == span.text
    assert float(row["score"]) == pytest.approx(explanation.score)
    assert f"{span.contribution:+.3f}  {span.text}" in run(*arguments).out


def test_compare_lists_the_svm_and_the_baselines(run):
    outcome = run("compare", "train.csv", "--test", "test.csv", "--format", "csv")
    assert column(outcome, "model")[:3] == ["SVM", "linear SVM", "logistic regression"]
    assert [bool(p) for p in column(outcome, "p_value")[:2]] == [False, True]
    expected = sk.SVC().fit(TRAIN_TEXTS, TRAIN_LABELS).score(TEXTS, LABELS)
    assert float(outcome.rows[0]["accuracy"]) == pytest.approx(expected)


def test_gram_writes_npy_and_libsvm(run):
    kernel = sk.SubsequenceKernel(3)
    run("gram", "train.csv", "--length", "3", "-o", "g.npy")
    np.testing.assert_allclose(np.load("g.npy"), kernel(TRAIN_TEXTS), rtol=1e-12)
    write(Path("last.csv"), table([("text", "label"), *TEST[-2:]]))
    run("gram", "last.csv", "--against", "train.csv", "--length", "3", "-o", "g.libsvm")
    matrix, targets = load_svmlight_file("g.libsvm", zero_based=True)
    expected = np.column_stack([[1, 2], kernel(TEXTS[-2:], TRAIN_TEXTS)])
    np.testing.assert_allclose(matrix.toarray(), expected, rtol=1e-12)
    assert targets.tolist() == [1 + sorted(set(LABELS)).index(LABELS[-1])] * 2


def test_gram_on_a_cluster(run):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        run("gram", "train.csv", "-o", "g.npy", "--scheduler", cluster.scheduler_address)
    np.testing.assert_allclose(np.load("g.npy"), sk.SubsequenceKernel()(TRAIN_TEXTS), rtol=1e-12)


def test_demo_needs_no_extra_and_says_who_wrote_its_corpus(run, monkeypatch):
    for module in ("bs4", "clevercsv", "trafilatura", "python_calamine"):
        monkeypatch.setitem(sys.modules, module, None)
    out = run("demo").out
    assert "model-written and model-labelled" in out
    assert "logistic regression" in out
    topics = re.findall(r"^(\w+ \w+) .*\.$", out.partition("New sentences")[2], re.MULTILINE)
    assert topics == ["du lịch", "ẩm thực", "thể thao", "công nghệ"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.csv -o m", "missing.csv: No such file"),
        ("train train.csv -o train.csv", "train.csv is an input"),
        ("train train.csv -o nowhere/m", "cannot write nowhere/m"),
        ("train lines.txt -o m", "lines.txt has no labels"),
        ("train ids.csv -o m", "occur only once"),
        ("train train.csv -o m --decay 2", "decay must be a number in (0, 1]"),
        ("predict train.csv test.csv", "train.csv is damaged or is not a stringkernel model"),
        ("predict MODEL test.csv --only golf", "no class 'golf'; it has công nghệ"),
        ("predict MODEL test.csv -o out.xls", "use .xlsx"),
        ("predict MODEL test.csv -o test.csv", "test.csv is an input"),
        ("predict MODEL test.csv broken.jsonl -o old.csv --batch-size 5", "row 2 is not JSON"),
        ("gram train.csv", "-o gram.npy"),
    ],
)
def test_errors_are_one_line_and_lose_nothing(run, model, command, message):
    write(Path("lines.txt"), "one\ntwo\n")
    write(Path("ids.csv"), "text,label\n" + "".join(f"ACGT,seq{k}\n" for k in range(30)))
    write(Path("broken.jsonl"), '{"text": "a"}\n{\n')
    write(Path("old.csv"), "old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = run(*(model if word == "MODEL" else word for word in command.split()), status=1)
    (line,) = [line for line in outcome.err.splitlines() if not line.startswith("read ")]
    assert line.startswith("error: ")
    assert message in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_wrong_option_is_one_line_too(run):
    outcome = run("train", "train.csv", "-o", "m", "--length", "two", status=2)
    assert re.fullmatch(r"error: .*2-5.*'two'; see `stringkernel train --help`\n", outcome.err)
