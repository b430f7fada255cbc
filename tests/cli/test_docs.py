"""Run the ``stringkernel`` commands that the README and the manual show, page by page."""

import gzip
import re
import shlex
from pathlib import Path

import openpyxl
import pytest

from tests.cli.conftest import TEST, TRAIN
from tests.datasets.samples import page, table, warc_record, workbook, write
from tests.dna.samples import fasta, planted

ROOT = Path(__file__).parents[2]
FOLDERS = {"du lịch": "travel", "thể thao": "sport", "ẩm thực": "food", "công nghệ": "technology"}


def commands(document):
    """Return each command's words. One that names a cluster has none to talk to here."""
    blocks = re.findall(r"^```sh\n(.*?)^```", document.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    found = [shlex.split(line, comments=True) for line in lines if line.startswith("stringkernel ")]
    return [words[1:] for words in found if "--scheduler" not in words]


def article(rows, start):
    title, lead, *body = (text for text, _ in rows[start : start + 10])
    return page(title, lead, body)


def topic_of(source):
    return FOLDERS[TEST[int(re.search(r"(\d+)\.html$", source)[1])][1]]


def type_labels(path):
    """Label the suggested pages, as the reader is asked to."""
    book = openpyxl.load_workbook(path)
    for source, label in book.active.iter_rows(min_row=2, max_col=2):
        label.value = topic_of(source.value)
    book.save(path)


def write_samples():
    for rows, name, folder in [(TRAIN, "texts.csv", "labelled"), (TEST, "test.csv", "held-out")]:
        write(Path(name), table([("text", "label"), *((x, FOLDERS[y]) for x, y in rows)]))
        for start in range(0, len(rows), 10):
            write(Path(folder, FOLDERS[rows[start][1]], f"{start}.html"), article(rows, start))
    starts = [first + k for first in range(0, len(TEST), 30) for k in range(0, 21, 4)]
    crawl = {f"{start}.html": article(TEST, start) for start in starts}
    for name, html in crawl.items():
        write(Path("pages", name), html)
    records = (warc_record(f"https://example.org/{name}", html) for name, html in crawl.items())
    write(Path("crawl.warc.gz"), b"".join(map(gzip.compress, records)))
    posts = [
        [f"{k:03}", k % 7, text[:20], text, FOLDERS[y], FOLDERS[y] + ", news" * (k % 2), len(y) / 2]
        for k, (text, y) in enumerate(TRAIN)
    ]
    columns = ["id", "author", "title", "body", "topic", "tags", "stars"]
    workbook(Path("posts.xlsx"), data=[columns, *posts])
    workbook(Path("new.xlsx"), data=[["Nội dung"], *([text] for text, _ in TEST)])
    write(Path("lines.txt"), "\n".join(text for text, _ in TEST))
    motifs = ["GATTACA", "CCGGCCG"]
    write(
        Path("sequences.fasta"),
        "".join(f">{k % 2}\n{'AC' * k}{motifs[k % 2]}\n" for k in range(12)),
    )
    write_sequences()


def write_sequences():
    for folder, seed in [(".", 0), ("test", 1)]:
        sequences, _ = planted(80, seed=seed)
        write(Path(folder, "pos.fa"), fasta(sequences[1::2], "peak"))
        write(Path(folder, "neg.fa"), fasta(sequences[::2], "control"))
    for name in ("new.fa", "ref.fa"):
        write(Path(name), fasta(sequences[:5]))
    write(Path("alt.fa"), fasta(each[:15] + each[16:] for each in sequences[:5]))
    write(Path("values.tsv"), "".join(f"{each}\t{each.count('G') / 4}\n" for each in sequences))


DOCUMENTS = [
    path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if path.exists()
]


@pytest.mark.parametrize("document", list(filter(commands, DOCUMENTS)), ids=lambda path: path.name)
def test_the_commands_run(run, document):
    write_samples()
    for words in commands(document):
        stdin = ""
        if words[-2:-1] == ["<"]:
            stdin, words = Path(words[-1]).read_text("utf-8"), words[:-2]
        outcome = run(*words, stdin=stdin)
        assert "warning" not in outcome.err
        if "--modisco" in words:
            words += ["-o", f"{words[-1]}.scores.npz"]
        assert outcome.out or Path(words[words.index("-o") + 1]).stat().st_size
        if words[-1] == "next.xlsx":
            type_labels("next.xlsx")
    if document.name in ("web-pages.md", "bat-dau.md"):
        _, *found = openpyxl.load_workbook("travel.xlsx").active.values
        assert [topic_of(source) for source, *_ in found] == ["travel"] * 6
