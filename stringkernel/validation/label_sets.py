"""Targets that give a row any number of labels."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from stringkernel._typing import Floats, Indices
from stringkernel.runtime.memory import check_fits
from stringkernel.text.inputs import describe_rows
from stringkernel.validation.targets import check_count, check_labels, class_factors

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


class LabelSets(NamedTuple):
    """The distinct sets of labels. A row's code is the number of its set."""

    classes: NDArray[Any]
    signs: NDArray[np.float32]  # (sets, classes): above 0 for a member; the size is a class weight
    as_lists: bool  # whether they were given as lists of labels, and not as an indicator matrix

    def weighted(self, class_weight: Any, codes: Indices, weights: Floats) -> "LabelSets":
        """Weigh each label's two sides as ``class_weight`` would in a binary model."""
        is_member, masses = self.signs > 0, np.bincount(codes, weights, len(self.signs))
        if isinstance(class_weight, Mapping) or class_weight != "balanced":
            factors = class_factors(class_weight, self.classes, include_zero=False)
            return self._replace(signs=np.where(is_member, factors, -1).astype(np.float32))
        sides = np.where(is_member, masses @ is_member, masses @ ~is_member)
        factors = masses.sum() / 2 / np.where(sides > 0, sides, masses.sum())
        return self._replace(signs=(self.signs * factors).astype(np.float32))


def has_label_sets(y: Any) -> bool:
    """Say whether ``y`` is a matrix, or holds collections. A column of single labels is neither."""
    if _has_columns(y):
        return True
    rows = _rows_of(y)
    if not isinstance(rows, Collection) or isinstance(rows, str | bytes):
        return False
    if getattr(getattr(rows, "dtype", None), "kind", "O") != "O":
        return False
    kinds = set(map(type, rows))
    are_collections = {issubclass(kind, _COLLECTIONS) for kind in kinds}
    if are_collections != {True}:
        return True in are_collections
    is_column = isinstance(y, list | tuple) and all(len(row) == 1 for row in rows)
    return not is_column or bool(kinds & {set, frozenset})


def _has_columns(y: Any) -> bool:
    return len(getattr(y, "shape", ())) > 1 and y.shape[1] > 1


def _rows_of(y: Any) -> Any:
    """Return the values in a column of any library, or in a table of just that column."""
    return np.asarray(y).ravel() if hasattr(y, "to_numpy") else y


def _is_matrix(y: Any) -> bool:
    if len(getattr(rows := y if _has_columns(y) else _rows_of(y), "shape", ())) > 1:
        return True
    if bad := [at for at, row in enumerate(rows) if not isinstance(row, _COLLECTIONS)]:
        raise ValueError(
            f"y must hold a list of labels for each row, but has {rows[bad[0]]!r:.40} in "
            f"{describe_rows(bad)} (counting from 0); write [] for a row to which no label applies"
        )
    if any(isinstance(row, set | frozenset) for row in rows) or len(set(map(len, rows))) > 1:
        return False
    return len(next(iter(rows))) > 1 and set(chain.from_iterable(rows)) <= {0, 1}


def as_indicators(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.bool_], bool]:
    """Return the classes, the matrix that marks each row's, and whether ``y`` listed them."""
    if _is_matrix(y):
        rows = y if len(getattr(y, "shape", ())) > 1 else list(_rows_of(y))
        matrix = y.toarray() if issparse(y) else np.asarray(rows)
        if matrix.ndim != 2 or not np.isin(matrix, (0, 1)).all():
            raise ValueError(
                f"y has the shape {matrix.shape}, so it must hold only 0 and 1, with a column for "
                "each label; or give a label, or a list of labels, for each row"
            )
        check_count("y", matrix, n_rows)
        names = list(getattr(y, "column_names", getattr(y, "columns", ())))
        is_named = len({name for name in names if isinstance(name, str)}) == matrix.shape[1]
        return np.array(names) if is_named else np.arange(matrix.shape[1]), matrix == 1, False
    check_count("y", rows := list(map(list, _rows_of(y))), n_rows)
    listed = list(chain.from_iterable(rows))
    classes, codes = np.unique(check_labels(listed, len(listed)), return_inverse=True)
    what = f"A table of {n_rows:,} rows and {len(classes):,} labels"
    check_fits(5 * n_rows * len(classes), what, "Leave out the rarest labels")
    matrix = np.zeros((n_rows, len(classes)), bool)
    matrix[np.repeat(np.arange(n_rows), list(map(len, rows))), codes] = True
    return classes, matrix, True


def check_label_sets(y: Any, weights: Floats) -> tuple[Indices, LabelSets]:
    """Return each row's code, and the sets that the codes stand for in rows of non-zero weight."""
    classes, matrix, as_lists = as_indicators(y, len(weights))
    matrix[weights == 0] = matrix[weights.argmax()]
    if as_lists and not (is_used := matrix.any(axis=0)).all():
        classes, matrix = classes[is_used], matrix[:, is_used]
    if not matrix.any():
        raise ValueError("no row of y has a label, which leaves nothing to learn")
    packed = np.ascontiguousarray(np.packbits(matrix, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    firsts, codes = np.unique(keys, return_index=True, return_inverse=True)[1:]
    signs = np.where(matrix[firsts], np.float32(1), np.float32(-1))
    return codes, LabelSets(classes, signs, as_lists)


def as_lists(classes: NDArray[Any], indicators: NDArray[Any]) -> NDArray[np.object_]:
    """Return an array that holds the list of each row's labels."""
    lists = (classes[row].tolist() for row in indicators.astype(bool))
    return np.fromiter(lists, object, len(indicators))
