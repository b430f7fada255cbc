"""Answers as the cells of a table of results."""

from argparse import Namespace
from typing import Any

from stringkernel.cli.output.destinations import result_format
from stringkernel.datasets.targets import listing, split_labels


def joined(label: Any) -> Any:
    """Return a list of labels in a form that the readers split again. Anything else stays."""
    if not isinstance(label, list):
        return label
    names = list(map(str, label))
    return ", ".join(names) if split_labels(", ".join(names)) == names else listing(names)


def label_cell(args: Namespace, label: Any) -> Any:
    """Return a prediction as the output's format holds it."""
    return joined(label) if isinstance(label, list) and result_format(args) != "jsonl" else label
