"""From the options on a command line to the files and streams that a command writes."""

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from stringkernel.io.atomic import replacing
from stringkernel.io.options import format_of
from stringkernel.io.results import ResultWriter


def check_output(args: Namespace, output: str | None) -> None:
    """Refuse, before any work, an output that cannot be written or that is one of the inputs."""
    if output in (None, "-"):
        return
    path = Path(str(output))
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise ValueError(f"cannot write {output}: name a file in a folder that exists")
    given = vars(args)
    inputs = [
        *args.data,
        given.get("model", ""),
        *(given.get("test") or given.get("against") or []),
    ]
    if path.is_file() and any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise ValueError(f"{output} is an input of this command; write to another file")


@contextmanager
def open_output(output: str | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Yield standard output, or a file that replaces ``output`` once it is complete."""
    if output is None or output == "-":
        yield sys.stdout
    else:
        with replacing(
            output, "w", encoding=encoding, errors="backslashreplace", newline=""
        ) as file:
            yield file  # type: ignore[misc]


def result_format(args: Namespace) -> str:
    """Return the format that ``--format`` or the output's extension asks for."""
    output = Path(getattr(args, "output", None) or "-")
    named = format_of(output)
    if args.format is None and (
        named not in ("csv", "jsonl", "lines", None) or output.suffix.lower() in (".gz", ".json")
    ):
        raise ValueError(f"cannot write {output}: use .csv, which Excel opens, .jsonl or .txt")
    return args.format or (named if named in ("csv", "jsonl") else "table")


@contextmanager
def open_results(args: Namespace, columns: Sequence[str]) -> Iterator[ResultWriter]:
    """Yield a writer of rows to where the command line sends them."""
    output, format = getattr(args, "output", None), result_format(args)
    check_output(args, output)
    # Without a byte-order mark, Excel opens a CSV file in the system's old encoding.
    with open_output(output, "utf-8-sig" if format == "csv" else "utf-8") as stream:
        yield ResultWriter(stream, format, columns, shutil.get_terminal_size((120, 0)).columns)
