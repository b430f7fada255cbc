"""From the paths and options on a command line to data, models and open outputs."""

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO

from stringkernel.io.atomic import replacing
from stringkernel.io.datasets import BATCH_ROWS, Dataset, read_rows, stream_rows
from stringkernel.io.options import ReadOptions, format_of
from stringkernel.io.results import ResultWriter


def read_options(args: Namespace) -> ReadOptions:
    """Return what the command line says about its input files."""
    given = vars(args) | {"format": args.input_format}
    return ReadOptions(**{field.name: given[field.name] for field in fields(ReadOptions)})


def read_labelled(args: Namespace, paths: list[str]) -> Dataset:
    """Return the rows that have a text and a label."""
    data = read_rows(paths, read_options(args)).complete()
    if not any(data.labels):
        raise ValueError(
            f"{data.files[0]} has no labels; use a subfolder for each class, or a table with a "
            "label column (see --label-column and --input-format)"
        )
    return data


def read_batches(args: Namespace) -> Iterator[Dataset]:
    """Yield the texts of ``--text`` and of DATA, or else those of standard input."""
    if given := args.text:
        count = len(given)
        yield Dataset(given, [""] * count, ["text"] * count, list(range(1, count + 1)))
    if args.data or not given:
        paths = args.data or ["-"]
        is_typed = "-" in paths and sys.stdin.isatty()
        size = getattr(args, "batch_size", None) or (1 if is_typed else BATCH_ROWS)
        yield from stream_rows(paths, read_options(args), batch_rows=size)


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


def load_model(args: Namespace) -> Any:
    """Return the model in MODEL, which must be fitted and read texts."""
    from stringkernel.io.model_file import load

    model = load(args.model)
    is_fitted = any(name.endswith("_") for name in vars(model))
    if not hasattr(model, "predict") or not is_fitted or hasattr(model, "n_features_in_"):
        raise ValueError(
            f"the {type(model).__name__} in {args.model} was not trained to label texts"
        )
    return model
