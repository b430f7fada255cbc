"""From the paths and options on a command line to the data and models that it names."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from stringkernel.cli import say
from stringkernel.datasets.column_names import kept_name
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.labels import are_scores
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.read import BATCH_ROWS, read_rows, stream_rows
from stringkernel.runtime.file_kinds import head_of


def read_options(args: Namespace) -> ReadOptions:
    """Return what the command line says about its input files."""
    given: Any = vars(args) | {"format": args.input_format, "report": say}
    names = (field.name for field in fields(ReadOptions))
    return ReadOptions(**{name: given[name] for name in names if given.get(name) is not None})


def kept_names(args: Namespace, taken: Sequence[str]) -> list[str]:
    """Return what results call the kept columns, beside their own, which are ``taken``."""
    names: list[str] = []
    for given in args.kept_columns or []:
        names.append(kept_name(given, [*taken, *names]))
    return names


def read_labelled(args: Namespace, paths: list[str]) -> Dataset:
    """Return the rows that have a text and a label."""
    data = read_rows(paths, read_options(args)).complete()
    if not any(data.labels):
        raise ValueError(
            f"{data.files[0]} has no labels; use a subfolder for each class, or a table with a "
            "label column (see --label-column, --input-format and, for numbers, --regression)"
        )
    if data.target == "class" and are_scores(data.labels) and "model" not in args:
        raise ValueError(
            f"the labels in {data.files[0]} are {len(set(data.labels)):,} different numbers, such "
            f"as {data.labels[0]}, so they are scores, not classes; train with --regression, "
            "group them into a few classes, or give another --label-column"
        )
    return data


def read_batches(args: Namespace) -> Iterator[Dataset]:
    """Yield the texts of ``--text`` and of DATA, or else those of standard input."""
    if given := args.text:
        if getattr(args, "kept_columns", None):
            raise ValueError("--text has no columns; --keep-column needs a table as DATA")
        count, blank = len(given), [""] * len(given)
        yield Dataset(given, blank, ["text"] * count, [*range(1, count + 1)], blank, [()] * count)
    if args.data or not given:
        paths = args.data or ["-"]
        is_typed = "-" in paths and sys.stdin.isatty()
        size = getattr(args, "batch_size", None) or (1 if is_typed else BATCH_ROWS)
        yield from stream_rows(paths, read_options(args), batch_rows=size)


def remember_columns(model: Any, data: Dataset) -> None:
    """Store in a model the names of the columns that it was trained on."""
    # A name such as "0", which pandas writes, would be mistaken for a value in another file.
    texts, labels = (
        names if all(name and not name.isdecimal() for name in names) else []
        for names in (data.text_columns, data.label_columns)
    )
    model.text_columns_ = texts
    model.label_column_ = labels if len(labels) > 1 else next(iter(labels), None)


def _is_lsgkm(name: str) -> bool:
    path = Path(name).expanduser()
    return path.is_file() and b"svm_type" in head_of(path)[:16]


def is_model(name: str) -> bool:
    """Say whether a file starts as one of our models does, or as one of LS-GKM's."""
    path = Path(name).expanduser()
    return _is_lsgkm(name) or (path.is_file() and head_of(path).startswith(b"PK"))


def load_model(args: Namespace) -> Any:
    """Return the model in MODEL, which must be fitted and read texts.

    Its kind of target and the names of its columns go into ``args``, for ``read_options``.
    """
    from sklearn.base import is_regressor

    from stringkernel.dna.lsgkm import read_lsgkm
    from stringkernel.persistence.archive import load

    model = (read_lsgkm if _is_lsgkm(args.model) else load)(args.model)
    is_fitted = any(name.endswith("_") for name in vars(model))
    if not hasattr(model, "predict") or not is_fitted or hasattr(model, "n_features_in_"):
        raise ValueError(
            f"the {type(model).__name__} in {args.model} was not trained to label texts"
        )
    labels = getattr(model, "label_column_", None) or []
    args.trained_text_columns = getattr(model, "text_columns_", [])
    args.trained_label_columns = [labels] if isinstance(labels, str) else labels
    is_multi_label = getattr(model, "multilabel_", False)
    args.target = "number" if is_regressor(model) else "labels" if is_multi_label else "class"
    return model
