"""Labels, numeric targets and weights."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target

from stringkernel._typing import Floats, Indices
from stringkernel.runtime.checks import check_number
from stringkernel.text.inputs import describe_rows
from stringkernel.text.normal_forms import nfc
from stringkernel.validation.rows import reusable

_NO_GROUP = ("", "None", "nan", "<NA>")


def check_count(name: str, values: Sized, n_rows: int) -> None:
    """Refuse values that are more or fewer than the rows of X."""
    if len(values) != n_rows:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {n_rows:,} and {len(values):,}"
        )


def _column(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("this model requires y to be passed, but the target y is None")
    y = np.asarray(y) if hasattr(y, "to_numpy") else reusable(y)
    if isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        y = np.array(y, dtype=object)  # NumPy would turn NaN and numbers into strings
    if isinstance(y, np.ndarray) and y.dtype.kind == "T":
        y = y.astype(object)
    is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"
    column = y if is_plain else column_or_1d(y, warn=True)
    check_count("y", column, n_rows)
    return column


def check_labels(y: Any, n_rows: int) -> NDArray[Any]:
    """Return one class label for each row. Labels that are equal in NFC get one spelling."""
    labels = _column(y, n_rows)
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        is_string = np.array([isinstance(label, str) for label in labels])
        is_usable = is_string if is_string.any() else [np.isscalar(label) for label in labels]
        if bad := np.flatnonzero(np.logical_not(is_usable)).tolist():
            raise ValueError(
                f"y must hold only strings or only numbers, but has {labels[bad[0]]!r:.40} in "
                f"{describe_rows(bad)} (counting from 0); label those rows or drop them"
            )
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and (bad := np.flatnonzero(~np.isfinite(labels)).tolist()):
        raise ValueError(f"Input y contains NaN or infinity in {describe_rows(bad)}")
    if labels.dtype.kind not in "biuOU" and (kind := type_of_target(labels)) == "continuous":
        raise ValueError(f"Unknown label type: {kind}. y must hold classes; SVR predicts numbers")
    return _spelt_like(labels, labels)


def _spelt_like(labels: NDArray[Any], examples: NDArray[Any]) -> NDArray[Any]:
    """Give each string label the spelling of an example that equals it in NFC, if any."""
    if not (len(labels) and isinstance(labels[0], str) and isinstance(examples[0], str)):
        return labels
    ranked = sorted(set(examples.tolist()), key=lambda each: (each == nfc(each), each))
    spellings = {nfc(each): each for each in ranked}
    found = {label: spellings.get(nfc(label), label) for label in set(labels.tolist())}
    if all(old == new for old, new in found.items()):
        return labels
    return np.array([found[label] for label in labels.tolist()], object)


class Classifier(ClassifierMixin):
    """Scores a classifier on labels in any form that its ``fit`` takes."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of ``predict(X)``."""
        predicted = self.predict(X)
        labels = _spelt_like(check_labels(y, len(predicted)), self.classes_)
        return accuracy_score(labels, predicted, sample_weight=reusable(sample_weight))


def check_targets(y: Any, n_rows: int) -> Floats:
    """Return one finite number for each row."""
    return check_array(_column(y, n_rows), ensure_2d=False, dtype=np.float64, input_name="y")


def check_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Return a new array of one weight for each row: finite, at least 0 and not all 0."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(np.asarray(reusable(sample_weight)), dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have one dimension; got shape {weights.shape}")
    check_count("sample_weight", weights, n_rows)
    if bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0))).tolist():
        raise ValueError(
            f"sample_weight must be finite and at least 0, but is {weights[bad[0]]} in "
            f"{describe_rows(bad)}"
        )
    if not weights.any():
        raise ValueError("every sample_weight is zero, which leaves nothing to learn from")
    return weights


def check_groups(groups: Any, n_rows: int) -> Indices:
    """Return a number for each row's group. A row whose group is None, NaN or "" is one alone."""
    listed = np.asarray(reusable(groups), dtype=object)
    if listed.ndim != 1:
        raise ValueError(f"groups must name one group for each row; got shape {listed.shape}")
    check_count("groups", listed, n_rows)
    numbers: dict[Any, int] = {}
    keys = (object() if str(key) in _NO_GROUP else key for key in listed)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def weigh_classes(class_weight: Any, labels: NDArray[Any], weights: Floats) -> Floats:
    """Return the factor that ``class_weight`` gives each row."""
    classes, codes = np.unique(labels, return_inverse=True)
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)[codes]
    return class_factors(class_weight, classes)[codes]


def class_factors(class_weight: Any, classes: NDArray[Any], *, include_zero: bool = True) -> Floats:
    """Return each class's factor in a dict of class weights."""
    factors = dict.fromkeys(classes.tolist(), 1.0)
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight must be None, 'balanced' or a dict by class; got {class_weight!r}"
        )
    # A fold may lack a rare class, so spare keys are a mistake only if a class goes unnamed.
    if (spare := class_weight.keys() - factors.keys()) and factors.keys() - class_weight.keys():
        raise ValueError(
            f"class_weight names {sorted(spare, key=repr)}, but the classes are {list(factors)}"
        )
    for label in factors.keys() & class_weight.keys():
        name = f"class_weight[{label!r}]"
        factors[label] = check_number(name, class_weight[label], 0, include_low=include_zero)
    return np.array(list(factors.values()))
