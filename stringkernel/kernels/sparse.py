"""What every kernel of listed features shares: its values are inner products of sparse rows."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.features.products import Columns, PrimalWeights
from stringkernel.features.rows import Rows
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.caching import Cached, cached_property
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import thread_limit


@dataclass(eq=False, repr=False)
class SparseOperator(Cached, KernelOperator):
    """The inner products of ``rows``, whose ids are below ``n_features``."""

    rows: Rows
    squared_norms: Floats
    n_features: int
    dtype: np.dtype[Any] = field()  # without the inherited default
    n_jobs: int | None

    has_fast_matvec = True

    @abstractmethod
    def _rows_of(self, other: KernelOperator) -> Rows:
        """Return another operator's rows, or raise ValueError if their ids mean other features."""

    @cached_property
    def _columns(self) -> dict[str, Columns]:
        return {}  # the rows as an inverted index, for each native build that needs one

    @cached_property
    def _primal(self) -> PrimalWeights | None:
        return None  # ``matvec`` leaves its weights here, for ``attributor`` to reuse

    def __len__(self) -> int:
        return len(self.squared_norms)

    def subset(self, rows: Indices) -> Any:
        return replace(self, rows=self.rows.take(rows), squared_norms=self.squared_norms[rows])

    def diagonal(self) -> Floats:
        return self.squared_norms.copy()

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        if out.shape != (len(self if rows is None else rows), len(self)):
            raise ValueError(f"a matrix of shape {out.shape} does not fit these operators")
        if not out.size:
            return
        native = vector_module("features._products", out.dtype.name)
        with thread_limit(self.n_jobs):
            if rows is None:
                columns = Columns(native, self.rows, self.n_features, is_square=True)
                columns.add_products(out, self.rows, weight)
                out[np.diag_indices(len(out))] += weight * self.squared_norms
                return
            if native.__name__ not in self._columns:
                columns = Columns(native, self.rows, self.n_features, is_square=False)
                self._columns[native.__name__] = columns
            self._columns[native.__name__].add_products(out, self._rows_of(rows), weight)

    def feature_matrices(self) -> list[tuple[float, Any]]:
        return [(1.0, self.rows.as_matrix(self.n_features))]

    def matvec(self, coef: Floats) -> Callable[[KernelOperator], Floats]:
        weights = self._primal = PrimalWeights(self.rows, self.n_features, coef)

        def score(rows: KernelOperator) -> Floats:
            with thread_limit(self.n_jobs):
                return weights.score(self._rows_of(rows))

        return score
