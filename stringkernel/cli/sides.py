"""Which class a signed score speaks for."""

import re
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from stringkernel.cli import say
from stringkernel.cli.settings import find_class, match_class
from stringkernel.datasets.dataset import Dataset

_POSITIVE = re.compile(r"^\+?1$|^(yes|true)$|(?<![a-z])pos(itives?|set)?(?![a-z])", re.IGNORECASE)
_NEGATIVE = re.compile(r"^(0|-1|no|false)$|(?<![a-z])neg(atives?|set)?(?![a-z])", re.IGNORECASE)


def _named_positive(classes: Sequence[Any]) -> Any:
    """Return the one of two classes that their names show to be positive, if they do."""
    ranks = [bool(_POSITIVE.search(str(c))) - bool(_NEGATIVE.search(str(c))) for c in classes]
    return classes[ranks.index(max(ranks))] if len(set(ranks)) == len(ranks) == 2 else None


def _positive_of_files(data: Dataset) -> str | None:
    """Return the class that is named as positive or, as in LS-GKM, the first of two files."""
    classes = list(dict.fromkeys(data.labels))
    is_by_file = len(set(zip(data.files, data.labels, strict=True))) == len(set(data.files))
    return _named_positive(classes) or (classes[0] if is_by_file and len(classes) == 2 else None)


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
    label = _positive_of_files(data) if args.label is None else match_class(classes, args.label)
    return _announce(label, classes)


def model_side(args: Namespace, model: Any) -> Any:
    """Return the class whose score is wanted, or None if the model has no classes."""
    if args.label is not None:
        return find_class(model, args.label)
    if not hasattr(model, "classes_"):
        return None
    return _announce(_named_positive(classes := model.classes_.tolist()), classes)


def label_by_side(model: Any, data: Dataset) -> None:
    """Give two files the classes 1 and -1, if the model has those, as one from LS-GKM does."""
    has_sides = data.target == "class" and model.classes_.tolist() == [-1, 1]
    if has_sides and not {"1", "-1"} & set(data.labels) and (positive := _positive_of_files(data)):
        say(f"took {positive} as the class 1")
        data.labels = ["1" if label == positive else "-1" for label in data.labels]
