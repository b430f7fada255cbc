"""One spelling for each label, and the labels that are no classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from stringkernel.datasets.options import Target
from stringkernel.datasets.streams import warn
from stringkernel.datasets.targets import listing, split_labels
from stringkernel.text.normal_forms import nfc

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_NO_VALUE = re.compile(r"NaN|#(N/A|(DIV/0|NULL|NUM|REF|VALUE)!|NAME\?)")
_LIST_OF_ONE = re.compile(r"""\[ ?(?:'([^']*)'|"([^"]*)"|(-?\d+))? ?\]""")
_LIST_OF_SEVERAL = re.compile(r"""\[ ?(['"\d]).*[, ].*\]""")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?%?")


def tidy_label(label: str) -> str:
    """Return a label in NFC with single spaces, "1" for "1.0" and "a" for "['a']".

    A formula's error and an empty list are "".
    """
    label = " ".join(nfc(label).split())
    if listed := _LIST_OF_ONE.fullmatch(label):
        label = "".join(listed.groups(""))
    if whole := _WHOLE_NUMBER.fullmatch(label):
        return whole[1]
    return "" if _NO_VALUE.fullmatch(label) else label


def tidy_cell(cell: str, target: Target) -> str:
    """Tidy a cell of the label column as the kind of target asks. A missing target is ""."""
    tidy = tidy_label(cell)
    if target == "labels" and (tidy or "[" in cell):
        return listing(filter(None, map(tidy_label, split_labels(cell))))
    return cell.strip() if tidy and target == "number" else tidy  # "25.000" need not be 25


def label_key(label: object) -> str:
    """Return what spellings of one label share. Case counts only in codes of one or two letters."""
    name = tidy_label(unicodedata.normalize("NFKC", nfc(str(label))))
    return name.casefold() if len(name) > 2 else name


def merge_spellings(labels: list[str]) -> list[str]:
    """Give labels that differ only in letter case or width their commonest spelling."""
    commonest: dict[str, str] = {}
    spelling = {
        label: commonest.setdefault(label_key(label), label)
        for label, _ in Counter(labels).most_common()
    }
    if changes := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
        warn(f"read the label {', '.join(changes[:5])}{', …' * (len(changes) > 5)}")
    return [spelling[label] for label in labels] if changes else labels


def are_scores(labels: list[str]) -> bool:
    """Say whether labels are measurements: numbers with too many values to be classes."""
    values = set(labels)
    if len(values) < 4 or not all(map(_NUMBER.fullmatch, values)):
        return False
    if all(value.lstrip("+-").isdecimal() for value in values):
        return len(values) > max(10, len(labels) // 3)
    return len(values) > min(10, len(labels) // 2)


def find_combination(labels: list[str]) -> str | None:
    """Return a label that is a list of several, or that joins labels which occur apart from it."""
    parts = {label: re.split(r" ?[#|,;] ?", label) for label in dict.fromkeys(labels)}
    orders = Counter(map(frozenset, set(map(tuple, parts.values()))))
    for label, each in parts.items():
        is_joined = sum(part in parts for part in set(each)) > 1 or orders[frozenset(each)] > 1
        if is_joined or _LIST_OF_SEVERAL.fullmatch(label):
            return None if are_scores(labels) else label
    return None


def match_classes(labels: Iterable[str], classes: Collection[Any]) -> dict[str, Any]:
    """Return the class that each label spells, exactly or by ``label_key``, or None for none."""
    exact, close = ({spell(each): each for each in classes} for spell in (str, label_key))
    return {label: exact.get(label, close.get(label_key(label))) for label in set(labels)}


def respell(labels: list[str], classes: Collection[Any]) -> list[str]:
    """Spell labels as a model's ``classes`` do, and warn of those that it does not have."""
    found = match_classes(labels, classes)
    if unknown := sorted(label for label, known in found.items() if label and known is None):
        warn(f"{', '.join(map(repr, unknown[:5]))}: not among the classes seen in training")
    return [label if found[label] is None else str(found[label]) for label in labels]
