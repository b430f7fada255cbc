"""The one way from a user's X, y and weights to the rows that a model is trained on."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from sklearn.base import BaseEstimator

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.strategies import class_indicators
from stringkernel.runtime.caching import Cached, cached_property
from stringkernel.selection.folds import Fold, join_groups, make_folds
from stringkernel.text.cleaner import TextCleaner, resolve_cleaner
from stringkernel.text.inputs import group_copies
from stringkernel.validation.label_sets import LabelSets, check_label_sets, has_label_sets
from stringkernel.validation.rows import (
    Batch,
    InputKind,
    check_not_cells,
    check_rows,
    count_rows,
    holds_texts,
    reusable,
    take,
)
from stringkernel.validation.targets import (
    check_groups,
    check_labels,
    check_targets,
    check_weights,
    weigh_classes,
)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The checked rows of non-zero weight."""

    kind: InputKind
    cleaner: TextCleaner | None  # what the texts went through
    X: Any  # a precomputed matrix stays whole, so that it is never copied
    given: Any  # the same rows before any cleaning
    y: NDArray[Any]  # labels, numbers or codes of label sets; zeros for a model that takes none
    weights: Floats  # sample weight times class weight
    class_weights: Floats  # the second factor alone
    given_rows: Indices  # where each row stood in the user's X
    n_given: int  # the rows of that X
    given_groups: Indices | None = None
    label_sets: LabelSets | None = None  # if a row may have several labels

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def classes(self) -> NDArray[Any]:
        """The distinct labels, sorted unless they name the columns of an indicator matrix."""
        return self.label_sets.classes if self.label_sets else np.unique(self.y)

    @cached_property
    def codes(self) -> Indices:
        """The place of each row's label in ``classes``, or of its set in ``label_sets``."""
        return self.y if self.label_sets else np.searchsorted(self.classes, self.y)

    @cached_property
    def indicators(self) -> csc_array:
        """The matrix that is True where a row has a class."""
        if self.label_sets:
            return csc_array(csr_array(self.label_sets.signs > 0)[self.codes])
        return class_indicators(self.codes)

    @property
    def class_factors(self) -> Floats:
        """The class weight of each class."""
        if self.label_sets:
            return np.abs(self.label_sets.signs.max(axis=0), dtype=np.float64)
        return self.class_weights[np.unique(self.codes, return_index=True)[1]]

    def targets(self, rows: Indices) -> NDArray[Any]:
        """Return some rows' labels, or with label sets their indicator matrix."""
        return self.label_sets.signs[self.y[rows]] > 0 if self.label_sets else self.y[rows]

    def task_weights(self, rows: Indices, task: int | slice = slice(None)) -> Floats:
        """Return some rows' weights. With label sets, they differ from one label to the next."""
        if not self.label_sets:
            return self.weights[rows]
        return (np.abs(self.label_sets.signs[self.y[rows], task]).T * self.weights[rows]).T

    @cached_property
    def groups(self) -> Indices:
        """A number for each row. Equal texts share one, and so do the rows of a given group."""
        copies = group_copies(self.X) if self.kind == "texts" else np.arange(len(self))
        if self.given_groups is None:
            return copies
        if not (joined := join_groups(copies, self.given_groups)).any():
            raise ValueError(
                "all the rows are in one group, or in groups that share equal texts, so none can "
                "be held out; give finer groups"
            )
        return joined

    def folds(self, cv: Any, random_state: Any) -> list[Fold]:
        """Return the folds that the parameter ``cv`` stands for."""
        return make_folds(cv, self.codes, self.groups, self.given_rows, random_state)


def _check_y(y: Any, weights: Floats, target: str | None) -> tuple[NDArray[Any], LabelSets | None]:
    n_rows = len(weights)
    if target in ("numbers", None):
        return check_targets(y, n_rows) if target else np.zeros(n_rows), None
    if not has_label_sets(y):
        return check_labels(y, n_rows), None
    if target == "labels":
        raise ValueError(
            "y should be a 1d array of one label for each row, but has several; "
            "only SVC and TunedSVC take those"
        )
    return check_label_sets(y, weights)


def validate(
    model: BaseEstimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    target: Literal["labels", "labels or sets", "numbers", None] = "labels",
    kind: InputKind | None = None,
    preprocess: Any = None,
    class_weight: Any = None,
    groups: Any = None,
) -> TrainingSet:
    """Forget a model's earlier fit, check its input, and drop the rows of weight 0.

    Without ``kind``, X itself shows whether it holds texts or vectors.
    """
    for name in [name for name in vars(model) if name.endswith("_")]:
        delattr(model, name)
    if isinstance(model, Cached):
        model._clear_cache()

    X, cleaner = reusable(X), resolve_cleaner(preprocess)
    kind = kind or ("texts" if holds_texts(X) else "vectors")
    X = check_rows(model, X, kind, reset=True)
    if not (n_rows := count_rows(X)):
        raise ValueError("X holds no texts or other rows to learn from")
    if kind == "texts":
        check_not_cells(X)
    weights, factors = check_weights(sample_weight, n_rows), np.ones(n_rows)
    y, sets = _check_y(reusable(y), weights, target)
    if class_weight is not None and sets:
        sets = sets.weighted(class_weight, y, weights)
    elif class_weight is not None:
        factors = weigh_classes(class_weight, y, weights)

    rows = np.flatnonzero(weights := weights * factors)
    X = X if len(rows) == n_rows or kind == "precomputed" else take(X, rows)
    cleaner = cleaner if kind == "texts" else None
    groups = None if groups is None else check_groups(groups, n_rows)[rows]
    X, given = Batch.of(X, cleaner)
    data = TrainingSet(
        kind, cleaner, X, given, y[rows], weights[rows], factors[rows], rows, n_rows, groups, sets
    )
    if target not in ("numbers", None) and not sets and len(data.classes) < 2:
        raise ValueError(
            f"a classifier needs two classes or more, but the rows of non-zero weight have "
            f"{len(data.classes)} class: {data.classes.tolist()}"
        )
    return data
