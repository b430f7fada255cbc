"""The one way from a user's X, y and weights to the rows that a model is trained on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from sklearn.base import BaseEstimator

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.strategies import class_indicators
from stringkernel.runtime.caching import Cached
from stringkernel.selection.folds import Fold, make_folds
from stringkernel.text.cleaner import TextCleaner, resolve_cleaner
from stringkernel.text.inputs import group_copies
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
    y: NDArray[Any]  # labels or numbers; zeros for a model that takes neither
    weights: Floats  # sample weight times class weight
    class_weights: Floats  # the second factor alone
    given_rows: Indices  # where each row stood in the user's X

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def classes(self) -> NDArray[Any]:
        """The distinct labels, sorted."""
        return np.unique(self.y)

    @cached_property
    def codes(self) -> Indices:
        """The place of each row's label in ``classes``."""
        return np.searchsorted(self.classes, self.y)

    @cached_property
    def indicators(self) -> csc_array:
        """The matrix that is True where a row has a class."""
        return class_indicators(self.codes)

    @cached_property
    def groups(self) -> Indices:
        """A number for each row, which equal texts share, so that they share a fold too."""
        return group_copies(self.X) if self.kind == "texts" else np.arange(len(self))

    def folds(self, cv: Any, random_state: Any) -> list[Fold]:
        """Return the folds that the parameter ``cv`` stands for."""
        return make_folds(cv, self.codes, self.groups, self.given_rows, random_state)


def validate(
    model: BaseEstimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    target: Literal["labels", "numbers", None] = "labels",
    kind: InputKind | None = None,
    preprocess: Any = None,
    class_weight: Any = None,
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
    check_y = check_labels if target == "labels" else check_targets
    y = check_y(y, n_rows) if target else np.zeros(n_rows)
    weights = check_weights(sample_weight, n_rows)
    factors = np.ones(n_rows) if class_weight is None else weigh_classes(class_weight, y, weights)

    rows = np.flatnonzero(weights := weights * factors)
    X = X if len(rows) == n_rows or kind == "precomputed" else take(X, rows)
    cleaner = cleaner if kind == "texts" else None
    data = TrainingSet(
        kind, cleaner, *Batch.of(X, cleaner), y[rows], weights[rows], factors[rows], rows
    )
    if target == "labels" and len(data.classes) < 2:
        raise ValueError(
            f"a classifier needs two classes or more, but the rows of non-zero weight have "
            f"{len(data.classes)} class: {data.classes.tolist()}"
        )
    return data
