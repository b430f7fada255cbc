"""From the paths and options on a command line to the data and models that it names."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from stringkernel.cli import say
from stringkernel.datasets.labels import are_scores
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.read import BATCH_ROWS, Dataset, read_rows, stream_rows


def read_options(args: Namespace) -> ReadOptions:
    """Return what the command line says about its input files."""
    given: Any = vars(args) | {"format": args.input_format, "report": say}
    return ReadOptions(**{field.name: given.get(field.name) for field in fields(ReadOptions)})


def read_labelled(args: Namespace, paths: list[str]) -> Dataset:
    """Return the rows that have a text and a label."""
    data = read_rows(paths, read_options(args)).complete()
    if not any(data.labels):
        raise ValueError(
            f"{data.files[0]} has no labels; use a subfolder for each class, or a table with a "
            "label column (see --label-column and --input-format)"
        )
    if are_scores(data.labels) and "model" not in args:
        raise ValueError(
            f"the labels in {data.files[0]} are {len(set(data.labels)):,} different numbers, such "
            f"as {data.labels[0]}, so they are scores, not classes; fit stringkernel.SVR in "
            "Python, group them into a few classes, or give another --label-column"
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


def load_model(args: Namespace) -> Any:
    """Return the model in MODEL, which must be fitted and read texts.

    The names of the columns that it was trained on go into ``args``, for ``read_options``.
    """
    from stringkernel.persistence.archive import load

    model = load(args.model)
    is_fitted = any(name.endswith("_") for name in vars(model))
    if not hasattr(model, "predict") or not is_fitted or hasattr(model, "n_features_in_"):
        raise ValueError(
            f"the {type(model).__name__} in {args.model} was not trained to label texts"
        )
    args.trained_text_column = next(iter(getattr(model, "text_columns_", [])), None)
    args.trained_label_column = getattr(model, "label_column_", None)
    return model
