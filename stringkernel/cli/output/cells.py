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


def label_cells(args: Namespace, labels: list[Any]) -> list[Any]:
    """Return predictions as the output's format holds them."""
    return labels if result_format(args) == "jsonl" else list(map(joined, labels))
