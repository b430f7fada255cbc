"""The one problem that the solver knows, and its solution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stringkernel._typing import Floats, Indices


class DualVector(NamedTuple):
    """Coefficients for some rows of a Gram matrix. A row may occur more than once."""

    rows: Indices
    coef: Floats

    def nonzero(self) -> "DualVector":
        """Return the same vector without its zeros."""
        return DualVector(self.rows[self.coef != 0], self.coef[self.coef != 0])


def stack(vectors: Sequence[DualVector]) -> tuple[Indices, Floats]:
    """Return the rows that have a coefficient in any vector, and a column of them for each."""
    size = 1 + max(rows.max(initial=0) for rows, _ in vectors)
    coef = np.column_stack([np.bincount(rows, values, size) for rows, values in vectors])
    used = np.flatnonzero(coef.any(axis=1))
    return used, coef[used].astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Problem:
    """Maximise ``linear·β − ½ βᵀ(K + diag(diagonal_shift))β`` between ``lower`` and ``upper``.

    Variable ``k`` stands for row ``rows[k]`` of the Gram matrix K. The variables before
    ``group_size`` form one group and any others a second, and each group keeps the sum that it has
    at ``start``. A bound may be infinite where the diagonal is shifted.
    """

    rows: Indices
    linear: Floats
    lower: Floats
    upper: Floats
    diagonal_shift: Floats
    start: Floats
    group_size: int

    @property
    def groups(self) -> list[slice]:
        """The ranges of variables whose sums are fixed."""
        if self.group_size == len(self.rows):
            return [slice(None)]
        return [slice(self.group_size), slice(self.group_size, None)]


@dataclass(frozen=True, eq=False)
class Solution:
    """Where the solver stopped."""

    problem: Problem
    coef: Floats
    products: Floats  # K @ coef for each variable, without the diagonal shift
    biases: list[float]  # the multiplier of each group's sum; with one group, the intercept
    violation: float  # the maximal violation of the KKT conditions
    tolerance: float
    n_iter: int
    is_cut_short: bool  # by the limit on iterations

    @property
    def vector(self) -> DualVector:
        """The rows whose coefficients are not 0."""
        return DualVector(self.problem.rows, self.coef).nonzero()
