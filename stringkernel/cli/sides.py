"""Which class a signed score speaks for."""

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stringkernel.cli import say
from stringkernel.cli.settings import find_class, match_class
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.options import format_of

_POSITIVE = re.compile(r"^\+?1$|^(yes|true)$|(?<![a-z])pos(itives?|set)?(?![a-z])", re.IGNORECASE)
_NEGATIVE = re.compile(r"^(0|-1|no|false)$|(?<![a-z])neg(atives?|set)?(?![a-z])", re.IGNORECASE)


def _named_positive(classes: Sequence[Any]) -> Any:
    """Return the one of two classes that their names show to be positive, if they do."""
    ranks = [bool(_POSITIVE.search(str(c))) - bool(_NEGATIVE.search(str(c))) for c in classes]
    return classes[ranks.index(max(ranks))] if len(set(ranks)) == len(ranks) == 2 else None


def _are_two_files(args: Namespace, data: Dataset) -> bool:
    """Say whether two files or folders were given, and each is a class."""
    is_by_file = len(set(zip(data.files, data.labels, strict=True))) == len(set(data.files))
    return is_by_file and len(args.data) == len(set(data.labels)) == 2


def _positive_of_files(args: Namespace, data: Dataset) -> str | None:
    """Return the class that is named as positive or, as in LS-GKM, the first of two files."""
    first = data.labels[0] if _are_two_files(args, data) else None
    return _named_positive(sorted(set(data.labels))) or first


def _announce(label: Any, classes: Sequence[Any]) -> Any:
    if label is None:
        raise ValueError(
            f"give --label, to say which class scores above 0: {', '.join(map(str, classes))}"
        )
    say(f"scores above 0 speak for {label}")
    return label


def training_side(args: Namespace, data: Dataset) -> Any:
    """Return the positive class of the outputs of ``train``, or None for a regression."""
    if args.target == "number":
        return None
    classes = sorted(set(data.labels))
    if args.label is not None:
        return _announce(match_class(classes, args.label), classes)
    return _announce(_positive_of_files(args, data), classes)


def model_side(args: Namespace, model: Any) -> Any:
    """Return the class whose score is wanted, or None if the model has no classes."""
    if args.label is not None:
        return find_class(model, args.label)
    if not hasattr(model, "classes_"):
        return None
    return _announce(_named_positive(classes := model.classes_.tolist()), classes)


def label_by_side(args: Namespace, model: Any, data: Dataset) -> None:
    """Give a positive and a negative file the classes of a model that names them otherwise.

    The order of the files counts only for the classes 1 and -1, which LS-GKM's models have.
    """
    classes, labels = model.classes_.tolist() if data.target == "class" else [], set(data.labels)
    is_fasta = (args.input_format or format_of(Path(args.data[0]))) == "fasta"
    if classes == [-1, 1] and not {"1", "-1"} & labels:
        positive = _positive_of_files(args, data)
    elif is_fasta and _are_two_files(args, data) and labels != set(map(str, classes)):
        positive = _named_positive(sorted(labels))
    else:
        return
    if positive and (side := _named_positive(classes)) is not None:
        other = classes[1 - classes.index(side)]
        say(f"took {positive} as the class {side}")
        data.labels = [str(side if label == positive else other) for label in data.labels]
