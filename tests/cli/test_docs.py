"""Run the ``stringkernel`` commands that the README and the manual show, page by page."""

import re
import shlex
from pathlib import Path

import pytest

from tests.cli.conftest import TEST, TRAIN
from tests.datasets.samples import page, table, workbook, write

ROOT = Path(__file__).parents[2]
FOLDERS = {"du lịch": "travel", "thể thao": "sport", "ẩm thực": "food", "công nghệ": "technology"}


def commands(document):
    """Return each command's words. One that names a cluster has none to talk to here."""
    blocks = re.findall(r"^```sh\n(.*?)^```", document.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    found = [shlex.split(line, comments=True) for line in lines if line.startswith("stringkernel ")]
    return [words[1:] for words in found if "--scheduler" not in words]


def write_samples():
    for rows, name, folder in [(TRAIN, "texts.csv", "labelled"), (TEST, "test.csv", "held-out")]:
        write(Path(name), table([("text", "label"), *((x, FOLDERS[y]) for x, y in rows)]))
        for start in range(0, len(rows), 10):
            title, lead, *body = (text for text, _ in rows[start : start + 10])
            write(Path(folder, FOLDERS[rows[start][1]], f"{start}.html"), page(title, lead, body))
            write(Path("pages", f"{start}.html"), page(title, lead, body))
    workbook(Path("new.xlsx"), data=[["Nội dung"], *([text] for text, _ in TEST)])
    write(Path("lines.txt"), "\n".join(text for text, _ in TEST))
    motifs = ["GATTACA", "CCGGCCG"]
    write(
        Path("sequences.fasta"),
        "".join(f">{k % 2}\n{'AC' * k}{motifs[k % 2]}\n" for k in range(12)),
    )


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
        assert outcome.out or Path(words[words.index("-o") + 1]).stat().st_size
    if document.name == "web-pages.md":
        found = re.findall(
            r"^pages.(\d+)\.html,travel", Path("travel.csv").read_text("utf-8"), re.M
        )
        assert [TEST[int(start)][1] for start in found] == ["du lịch"] * 3
