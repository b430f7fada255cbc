"""The main text of one page, and of many on worker processes."""

import json
import os
import signal
import socket
import subprocess
import sys
from itertools import count, islice

import psutil
import pytest

from stringkernel import DataWarning, extract_text, read_dataset
from stringkernel.datasets.formats import pages
from stringkernel.runtime.processes import TASKS_AHEAD, map_in_processes
from stringkernel.runtime.threads import thread_limit
from tests.datasets.samples import page, warc_record, write
from tests.datasets.test_read import PAGE, PARAGRAPHS

TEXT = "\n".join(["Một tiêu đề", "Lời dẫn của bài viết.", *PARAGRAPHS])


@pytest.mark.parametrize("html", [PAGE, PAGE.encode(), PAGE.encode("utf-16")])
def test_extract_text_takes_a_string_or_bytes(html):
    assert extract_text(html) == TEXT


def test_extract_text_downloads_nothing_and_takes_no_path(monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("looked up a host"))
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("opened a socket"))
    assert extract_text("") == extract_text("https://example.invalid/a") == ""
    with pytest.raises(TypeError, match="one page, as str or bytes"):
        extract_text(tmp_path)


def test_a_page_that_breaks_the_extractor_costs_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "main_text", lambda html: html.strip() or [][0])
    write(tmp_path / "a.html", " ")
    write(tmp_path / "b.html", "b")
    with pytest.warns(DataWarning, match=r"no text in .*a\.html"):
        assert read_dataset(tmp_path)[0] == ["b"]


def workers(process):
    return [each for each in process.children() if "popen_loky" in " ".join(each.cmdline())]


def tasks():
    return ((k, [k] * (k % 3)) for k in count())


def where(items):
    return [(item, os.getpid()) for item in items]


def test_workers_keep_the_order_read_little_ahead_and_end_with_the_call(monkeypatch):
    monkeypatch.setattr("stringkernel.runtime.processes.INLINE_SECONDS", 0)
    before, source = workers(psutil.Process()), tasks()
    with thread_limit(2):
        results = map_in_processes(lambda items: [(k, os.getpid()) for k in items], source)
        found = list(islice(results, 50))
    assert [(tag, [k for k, _ in each]) for tag, each in found] == list(islice(tasks(), 50))
    assert os.getpid() not in {pid for _, each in found for _, pid in each}
    assert next(source)[0] <= 50 + 2 * TASKS_AHEAD
    results.close()
    assert workers(psutil.Process()) == before


@pytest.mark.parametrize(("n_jobs", "seconds"), [(1, 0), (2, 1000)])
def test_one_thread_or_little_work_starts_no_process(monkeypatch, n_jobs, seconds):
    monkeypatch.setattr("stringkernel.runtime.processes.INLINE_SECONDS", seconds)
    with thread_limit(n_jobs):
        found = list(map_in_processes(where, islice(tasks(), 20)))
    assert {pid for _, each in found for _, pid in each} == {os.getpid()}


SCRIPT = """
import multiprocessing, sys
from stringkernel.cli import main
from stringkernel.runtime import processes
multiprocessing.set_start_method("spawn")
processes.INLINE_SECONDS, processes.thread_count = 0, lambda: 2
import stringkernel.datasets.read as read
read.BATCH_CHARACTERS = 20_000
sys.exit(main(["extract", sys.argv[1], "--format", "jsonl"]))
"""


def start(tmp_path, data):
    """Run a script without a guard on its main code, in a process group of its own."""
    words = [sys.executable, write(tmp_path / "script.py", SCRIPT), data]
    return psutil.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    )


def test_workers_give_the_same_texts_for_a_folder_of_pages_and_texts(tmp_path):
    for k in range(100):
        html = page(f"Bài {k}", "Lời dẫn.", PARAGRAPHS)
        write(tmp_path / "pages" / f"{k:03}.{'html' if k % 3 else 'txt'}", html if k % 3 else "a")
    out, err = start(tmp_path, tmp_path / "pages").communicate(timeout=120)
    with thread_limit(1):
        expected = read_dataset(tmp_path / "pages")[0]
    assert ([json.loads(line)["text"] for line in out.splitlines()], err) == (expected, b"")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("ending", ["Ctrl-C", "closed pipe", "killed"])
def test_no_worker_outlives_a_command(tmp_path, ending):
    crawl = write(tmp_path / "a.warc", warc_record("https://example.com", PAGE) * 3000)
    with start(tmp_path, crawl) as process:
        while len(children := workers(process)) < 2:
            assert process.stdout.readline()
        if ending == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
            process.stdout.read()
        elif ending == "killed":
            process.kill()
        process.stdout.close()
        err = process.stderr.read()  # which ends once no process holds it open
    expected = {"Ctrl-C": (130, b"interrupted\n"), "closed pipe": (141, b""), "killed": (-9, err)}
    assert (process.wait(), err) == expected[ending]
    assert all(each.status() == "zombie" for each in psutil.wait_procs(children, timeout=2)[1])
