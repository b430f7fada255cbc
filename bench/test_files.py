"""Readers, model files and the command line: speed, memory, and accuracy on web pages."""

import csv
import gzip
import html
import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from itertools import cycle, islice

import ftfy
import numpy as np
import pandas as pd
import psutil
import pytest

import stringkernel as sk
from bench.conftest import best_time
from bench.corpora import data_folder, load
from tests.datasets.samples import warc_record

# A child inherits its parent's peak memory, so a small process in between does the measuring.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "stringkernel", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


PAGE = """<!DOCTYPE html><html><head><meta charset="utf-8"><title>{title} - Báo Mẫu</title>
<meta name="description" content="{lead}"></head><body>
<div id="top">{links}</div><div class="wrap"><div class="left">
<h1>{title}</h1><p class="sapo">{lead}</p><div class="detail">{body}</div></div>
<div class="right"><h3>Xem thêm</h3>{teasers}</div></div>
<div id="bottom">{links}<p>Báo Mẫu giữ bản quyền nội dung. Liên hệ tòa soạn để đặt quảng cáo, tour
du lịch và vé xem bóng đá.</p></div></body></html>"""
SECTIONS = ["Thời sự", "Du lịch", "Thể thao", "Giải trí", "Giáo dục", "Khoa học", "Đời sống"]


def wrap(text, others):
    """Return an article as a page, with menus, a footer and the headlines of other articles."""
    parts = text.split("\n") if text.count("\n") > 1 else [text[:40], text[40:150], text[150:]]
    title, lead, *body = map(html.escape, parts)
    headlines = [html.escape(other[:100].partition("\n")[0]) for other in others]
    return PAGE.format(
        title=title,
        lead=lead,
        body="".join(f"<p>{paragraph}</p>" for paragraph in body),
        links=" | ".join(f'<a href="/{name}">{name}</a>' for name in SECTIONS),
        teasers="".join(f'<p><a href="/tin">{headline}</a></p>' for headline in headlines),
    )


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content, "utf-8")
    return path


def frame_of(rows):
    return pd.DataFrame(rows, columns=["text", "label"])


def command(*arguments):
    """Run the command line; return its seconds and its standard output and error."""
    started = time.perf_counter()
    words = [sys.executable, "-m", "stringkernel", *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - started, done.stdout, done.stderr


def peak_megabytes(*arguments):
    words = [sys.executable, "-c", LAUNCHER, *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e3)


def corpus_file(path, name, split="train", n_rows=None):
    rows = list(zip(*load(name, split), strict=True))
    rows = [(text.strip(), label) for text, label in rows[:: len(rows) // (n_rows or len(rows))]]
    return write(path, frame_of(rows).to_csv(index=False))


@pytest.fixture(scope="module")
def news_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("news") / "news.model"
    sk.save(sk.SVC(probability=True).fit(*load("vnexpress6")), path)
    return path


@pytest.mark.filterwarnings("ignore::stringkernel.DataWarning")
@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize("name", ["vsfc_sentiment", "sms_spam"])
def test_reading_100_000_rows(benchmark, report, tmp_path, name, kind):
    texts, labels = load(name)
    rows = [(f"{k} {x.strip()}", y) for k, x, y in zip(range(100_000), cycle(texts), cycle(labels))]
    rival = write(tmp_path / "rival.csv", frame_of(rows).to_csv(index=False))
    if kind == "jsonl":
        content = "".join(json.dumps({"text": x, "label": y}) + "\n" for x, y in rows)
    else:
        content = frame_of(rows).to_csv(index=False, sep="," if kind == "csv" else "\t")
    path = write(tmp_path / f"data.{kind}", content)
    frame = pd.read_csv(rival)
    found_texts, found_labels = sk.read_dataset(path)
    assert found_labels == frame["label"].tolist()
    # The reader repairs HTML entities, markup and mojibake, and must change nothing else.
    raw = frame["text"].str.strip().str.normalize("NFC")
    changed = raw[raw != pd.Series(found_texts)]
    assert all(re.search("&#?\\w+;|<", text) or ftfy.fix_encoding(text) != text for text in changed)
    benchmark.pedantic(sk.read_dataset, (path,), rounds=3)
    seconds = benchmark.stats.stats.min
    ratio = seconds / best_time(lambda: pd.read_csv(rival), 3)
    report(f"time / read_csv's ({seconds:.2f} s)", ratio, at_most=None if kind == "jsonl" else 6)


def test_reading_a_workbook(race, tmp_path):
    path = tmp_path / "data.xlsx"
    frame_of(zip(*load("vsfc_sentiment"), strict=True)).to_excel(path, engine="openpyxl")
    rival = partial(pd.read_excel, path, engine="calamine")
    assert sk.read_dataset(path)[1] == rival()["label"].tolist()
    race(lambda: sk.read_dataset(path), rival, "read_excel")


def test_saved_pages(news_model, report):
    if data_folder() is None or not (folder := data_folder() / "pages").is_dir():
        pytest.skip("needs saved pages in $STRINGKERNEL_DATA/pages")
    seconds, out, err = command("predict", news_model, folder, "--format", "jsonl")
    rows = [json.loads(line) for line in out.splitlines()]
    assert [row["source"] for row in rows] == list(map(str, sorted(folder.iterdir())))
    blank = [row["source"] for row in rows if row["label"] is None]
    assert all(source in err for source in blank[:5])
    report(f"seconds for {len(rows)} pages", seconds)
    report("pages without main text", len(blank))


def test_articles_wrapped_in_pages(news_model, report, tmp_path):
    texts, labels = load("vnexpress6", "test")
    for k, (text, label) in enumerate(zip(texts, labels, strict=True)):
        write(tmp_path / label / f"{k}.html", wrap(text, texts[k % 60 :: 60]))
    seconds, out, _ = command("evaluate", news_model, tmp_path, "--format", "csv")
    wrapped = {row["class"]: row for row in csv.DictReader(out.splitlines())}
    assert int(wrapped["(accuracy)"]["rows"]) == len(texts)
    is_right = sk.load(news_model).predict(texts) == labels
    topic = "du-lich" if "du-lich" in labels else labels[0]
    for figure, plain, value in [
        ("accuracy", is_right.mean(), wrapped["(accuracy)"]["f1"]),
        (f"{topic} recall", is_right[np.equal(labels, topic)].mean(), wrapped[topic]["recall"]),
    ]:
        report(f"{figure} on pages, %", 100 * float(value), at_least=100 * plain - 2)
        report(f"{figure} on plain texts, %", 100 * plain)
    report(f"seconds for {len(texts)} pages", seconds)


def write_crawl(path, n_pages):
    texts, _ = load("vnexpress6", "test")
    with path.open("wb") as file:
        for k, text in zip(range(n_pages), cycle(texts)):
            page = wrap(f"{k} {text[:2000]}", texts[k % 60 :: 200])
            file.write(gzip.compress(warc_record(f"https://example.com/{k}", page), 1))
    return path


@pytest.mark.skipif(os.name != "posix" or psutil.cpu_count() < 2, reason="needs two cores")
def test_a_crawl_in_flat_memory_on_two_cores(news_model, report, tmp_path):
    """STRINGKERNEL_PAGES sets the size of the crawl."""

    def predict(crawl, n_jobs):
        """Return the seconds, the peak MB of the command with its workers, and the results."""
        out, started, peak = tmp_path / "out.csv", time.perf_counter(), 0
        words = "-m", "stringkernel", "predict", news_model, crawl, "-o", out, "-j", n_jobs
        process = psutil.Popen([sys.executable, *map(str, words)])
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
        assert process.returncode == 0
        return time.perf_counter() - started, peak / 1e6, pd.read_csv(out)

    n_pages = int(os.environ.get("STRINGKERNEL_PAGES", 20_000))
    _, small_peak, _ = predict(write_crawl(tmp_path / "small.warc.gz", n_pages // 10), 2)
    crawl = write_crawl(tmp_path / "crawl.warc.gz", n_pages)
    (alone, _, expected), (seconds, peak, found) = predict(crawl, 1), predict(crawl, 2)
    assert found["source"].tolist() == [f"https://example.com/{k}" for k in range(n_pages)]
    assert found.equals(expected)
    report(f"pages a second on one core, of {n_pages:,}", n_pages / alone)
    report("peak MB with two workers", peak)
    report("peak memory at 10× the pages", peak / small_peak, at_most=1.15)
    report("speed on two cores / on one", alone / seconds, at_least=1.6)


def test_reading_two_million_sequences(report, tmp_path):
    paths = [tmp_path / "pos.fa", tmp_path / "neg.fa"]
    for path in paths:
        write(path, "".join(f">chr1:{k}\n{'ACGTTGCAAC' * 5}\n" for k in range(1_000_000)))
    assert sk.read_dataset(paths)[1] == ["pos"] * 1_000_000 + ["neg"] * 1_000_000
    report("seconds", best_time(lambda: sk.read_dataset(paths), 1))


@pytest.mark.skipif(os.name != "posix", reason="measures with getrusage")
def test_a_million_lines_in_flat_memory(report, tmp_path):
    texts, labels = load("vsfc_sentiment")
    sk.save(sk.SVC(probability=True).fit(texts[:2000], labels[:2000]), tmp_path / "model")
    peaks = []
    for n_lines in (100_000, 1_000_000):
        lines = (f"{text} {k}\n" for k, text in enumerate(islice(cycle(texts), n_lines)))
        path, out = write(tmp_path / "lines.txt", "".join(lines)), tmp_path / "out.csv"
        started = time.perf_counter()
        peaks.append(peak_megabytes("predict", tmp_path / "model", path, "-o", out))
        seconds = time.perf_counter() - started
        assert out.read_bytes().count(b"\n") == n_lines + 1
        report(f"peak MB, {n_lines:,} lines", peaks[-1])
    report("lines a second", n_lines / seconds)
    report("peak memory at 10× the lines", peaks[1] / peaks[0], at_most=1.15)


def test_start_up(report):
    bare = best_time(lambda: subprocess.run([sys.executable, "-c", "pass"], check=True), 5)
    report("seconds for python -c pass", bare)
    for option in ("--version", "--help"):
        report(f"seconds for {option}", min(command(option)[0] for _ in range(5)), at_most=0.2)
    report("seconds for demo", command("demo")[0], at_most=5)


@pytest.mark.parametrize("n_rows", [20, None], ids=["20 rows", "all rows"])
def test_each_command(report, tmp_path, n_rows):
    train = corpus_file(tmp_path / "train.csv", "vsfc_sentiment", "train", n_rows)
    test = corpus_file(tmp_path / "test.csv", "vsfc_sentiment", "test", n_rows)
    model = tmp_path / "model"
    for name, *arguments in [
        ("train --no-cv", train, "-o", model),
        ("train", train, "-o", model),
        ("predict", model, test),
        ("evaluate --report", tmp_path / "report.html", model, test),
        ("explain", model, test),
        ("extract", test),
        ("compare", train, "--test", test),
        ("gram", test, "-o", tmp_path / "gram.npy"),
    ]:
        limit = 4 if n_rows else 60 if name == "compare" else 15
        report(f"seconds for {name}", command(*name.split(), *arguments)[0], at_most=limit)


@pytest.mark.parametrize(("name", "n_rows"), [("sms_spam", 50), ("vntc10", 3000)])
def test_save_and_load(report, tmp_path, name, n_rows):
    texts, labels = (column[:: len(column) // n_rows] for column in load(name))
    model, path = sk.SVC(), tmp_path / "model"
    report("seconds to fit", best_time(lambda: model.fit(texts, labels), 1))
    report("seconds to save", best_time(lambda: sk.save(model, path), 2))
    report("seconds to load", best_time(lambda: sk.load(path), 2))
    report("file MB", path.stat().st_size / 1e6)
    expected = model.decision_function(texts[:50])
    np.testing.assert_array_equal(sk.load(path).decision_function(texts[:50]), expected)
