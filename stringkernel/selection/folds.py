"""Part the training rows into folds."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.utils import check_random_state

from stringkernel._typing import Indices
from stringkernel.runtime.checks import check_integer

Fold: TypeAlias = tuple[Indices, Indices]  # the rows to train on, and the rows held out


def make_folds(
    cv: Any, codes: Indices, groups: Indices, given_rows: Indices, random_state: Any
) -> list[Fold]:
    """Return folds of the rows of non-zero weight, which stood at ``given_rows`` in the input.

    A number of folds keeps each of ``groups`` together, and so does a splitter that takes groups.
    Other folds are taken as they are given.
    """
    if isinstance(cv, Integral | float | str) or cv is None:
        dealt = deal(check_integer("cv", cv, 2), codes, groups, random_state)
        return [(np.flatnonzero(dealt != k), np.flatnonzero(dealt == k)) for k in np.unique(dealt)]
    if is_splitter := hasattr(cv, "split"):
        cv = cv.split(codes[:, None], codes, *[groups] * _takes_groups(cv))
    folds = [list(map(_row_numbers, fold)) for fold in cv]
    # A splitter that reaches past the rows that it was shown has its own list of the input's.
    if not is_splitter or any(rows.max(initial=0) >= len(codes) for fold in folds for rows in fold):
        folds = [[np.flatnonzero(np.isin(given_rows, rows)) for rows in fold] for fold in folds]
    folds = [fold for fold in folds if len(fold[1])]
    if not folds or not all(len(train) for train, _ in folds):
        raise ValueError("cv must give one or more folds, each with training and test rows")
    return [(np.sort(train), test) for train, test in folds]


def _takes_groups(splitter: Any) -> bool:
    routing = getattr(splitter, "get_metadata_routing", None)
    return bool(routing and routing().consumes("split", ["groups"]))


def join_groups(first: Indices, second: Indices) -> Indices:
    """Return the smallest groups, numbered from 0, that part no group of either kind."""
    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first), bool), (first, first.max() + 1 + second)), (size, size))
    components = connected_components(links, directed=False)[1][first]
    return np.unique(components, return_inverse=True)[1]


def _row_numbers(rows: Any) -> Indices:
    rows = np.asarray(rows)
    if rows.dtype != bool and rows.min(initial=0) < 0:
        raise ValueError(f"cv must count rows from 0, or mark them in a mask; got {rows.min()}")
    return np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)


def deal(n_folds: int, codes: Indices, groups: Indices, random_state: Any) -> Indices:
    """Return each row's fold. Each class's groups are dealt out in turn, the largest first."""
    groups = groups if groups.any() else np.arange(len(codes))  # one group cannot be held out
    firsts, sizes = np.unique(groups, return_index=True, return_counts=True)[1:]
    n_folds = min(n_folds, len(sizes))
    shuffled = check_random_state(random_state).permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], codes[firsts][shuffled]))]
    return (np.argsort(order) % n_folds)[groups]
