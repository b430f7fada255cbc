"""Inner products of feature rows: an inverted index for rare features, lanes for common ones."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Matrix
from stringkernel.features import _counting
from stringkernel.features.rows import ENTRY_SECONDS, Rows
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import Task, run, run_ranges, stop_flag

LANE_STEP = 0.3  # the time of one vector step, in steps of the inverted index
STEP_SECONDS = 1.5e-9


class Columns:
    """Rows arranged to be the columns of products, for one build of ``_products``.

    With ``is_square`` they are only multiplied with themselves, below the diagonal.
    """

    def __init__(self, native: Any, rows: Rows, n_features: int, *, is_square: bool) -> None:
        self.native, self.is_square = native, is_square
        sizes = _counting.document_frequencies(rows.ids, n_features)
        n_steps = max(len(rows.offsets) - 1, native.WIDTH) / native.N_LANES
        common = np.flatnonzero(sizes > max(n_steps * LANE_STEP, 1))
        common = common[np.argsort(-sizes[common], kind="stable")]
        self.ranks, self.n_common = np.zeros(n_features, np.int32), len(common)
        self.ranks[common] = np.arange(1, len(common) + 1)
        sizes[common] = 0
        if is_square:
            sizes *= sizes > 1
        self.rare_steps = np.einsum("i,i", sizes, sizes, dtype=float) / max(len(rows.ids), 1)
        works = partial(self._index, rows, sizes), partial(self._gather, rows)
        seconds = len(rows.ids) * ENTRY_SECONDS
        self.index, self.common = run([Task(work, seconds) for work in works], "kernel")

    def _index(self, rows: Rows, sizes: NDArray[np.int32]) -> Any:
        return self.native.index_rare(*rows, sizes, stop_flag())

    def _gather(self, rows: Rows) -> Any:
        return self.native.gather_common(*rows, self.ranks, self.n_common, stop_flag())

    def add_products(self, out: Matrix, rows: Rows, weight: float) -> None:
        """Add ``weight`` times the product of each row with each column to ``out``."""
        native, is_square, n_columns = self.native, self.is_square, out.shape[1]

        def add_rare(r: range) -> None:
            native.add_rare(
                out, *rows, *self.index, weight, is_square, r.start, r.stop, stop_flag()
            )

        def add_common(left: int) -> None:
            native.add_common(out, common, self.common, weight, is_square, left, stop_flag())

        # Below the diagonal, a row's work grows with the number of columns before it.
        steps = self.rare_steps * (np.arange(n_columns) / n_columns if is_square else 1)
        run_ranges(add_rare, rows.sizes * (ENTRY_SECONDS + steps * STEP_SECONDS), "kernel")
        if self.n_common:
            common = self.common if is_square else rows.in_one_pass(partial(self._gather, rows))
            steps = len(common[1]) * native.WIDTH / native.N_LANES * LANE_STEP
            tasks = [
                Task(
                    partial(add_common, left),
                    steps * (1 - is_square * left / n_columns) * STEP_SECONDS,
                )
                for left in range(0, n_columns, native.WIDTH)
            ]
            run(tasks, "kernel")


class PrimalWeights:
    """Weighted sums of feature rows, one for each column of ``coef``."""

    def __init__(self, rows: Rows, n_features: int, coef: Floats) -> None:
        coef = np.ascontiguousarray(coef, np.float64)
        if coef.ndim != 2 or len(coef) != len(rows.offsets) - 1:
            raise ValueError(f"coef must have a row for each text; got shape {coef.shape}")
        self.native, self.n_rows = vector_module("features._products"), len(coef)
        self.links, self.scales, self.table = rows.in_one_pass(
            lambda: self.native.primal_weights(*rows, coef, n_features, stop_flag())
        )

    def column_of(self, coef: Floats) -> int | None:
        """Return which sum has these coefficients, if any."""
        matches = (self.table[1 : self.n_rows + 1] == coef[:, None]).all(axis=0)
        return int(matches.argmax()) if matches.any() else None

    def of(self, ids: NDArray[np.int32], column: int) -> Floats:
        """Return the weights of some features in one sum."""
        ids = np.where(ids < len(self.links), ids, 0)
        return self.scales[ids] * self.table[self.links[ids], column]

    def score(self, rows: Rows) -> Floats:
        """Return each row's product with each sum."""
        out = np.empty((len(rows.offsets) - 1, self.table.shape[1]))
        work = partial(self.native.score, out, *rows, self.links, self.scales, self.table)
        run_ranges(lambda r: work(r.start, r.stop), rows.sizes * ENTRY_SECONDS, "scores")
        return out
