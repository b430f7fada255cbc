"""Write scores as LS-GKM's tools do: tab-separated, with a name first and no header."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from stringkernel.cli.output.destinations import check_output, is_stdout, open_output
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.formulas import escape_cell
from stringkernel.datasets.options import format_of
from stringkernel.dna.text_files import write_text
from stringkernel.text.display import printable

SCORES = "list of scores"


def score_lines(rows: Dataset, scores: Iterable[float], *columns: Iterable[object]) -> str:
    """Return a line for each row: its ID, even if others share it, its score, and ``columns``."""
    names = [id or source for id, source in zip(rows.ids, rows.sources, strict=True)]
    cells = [escape_cell(name if name.isprintable() else printable(name)) for name in names]
    line = "{}\t{:.6f}" + "\t{}" * len(columns) + "\n"
    return "".join(map(line.format, cells, scores, *columns))


def check_lines(args: Namespace, output: str | None, kind: str = SCORES) -> None:
    """Refuse an output as `check_output` does, or one whose name promises another format."""
    if format_of(Path(output or "-")) not in ("lines", "tsv", None):
        raise ValueError(f"cannot write {output}: the {kind} is tab-separated; use .txt or .tsv")
    check_output(args, output, kind)


def write_lines(
    args: Namespace, output: str | None, pieces: Iterable[str], kind: str = SCORES
) -> None:
    """Write to standard output, or to a file, which is gzipped if its name says so."""
    check_lines(args, output, kind)
    if is_stdout(output):
        with open_output(output) as stream:
            stream.writelines(pieces)
    else:
        write_text(str(output), kind, pieces)
