"""Choose between dynamic programming and dense features, from estimates of their time.

The estimates use fixed constants and never a clock, so the same call always makes the same choice.
"""

import math
from typing import Any

import numpy as np

from stringkernel._typing import Indices
from stringkernel.kernels.subsequence import dense, dp
from stringkernel.kernels.subsequence.texts import Texts
from stringkernel.kernels.subsequence.tiers import Alphabet, rank_symbols
from stringkernel.runtime.blas import product_seconds

MAX_FEATURES = 10**10
MAX_PRIMAL_BYTES = 64 << 20
FEW_CELLS = 500_000  # dynamic programming on fewer cells takes less time than planning

START_SECONDS = 7e-5  # for dense features as a whole
SLICE_SECONDS = 4e-5  # for each slice, on each side
RANK_SECONDS = 3e-9  # to rank each symbol of the texts


def _dense_seconds(alphabet: Alphabet, sides: list[Texts], dtype: Any, multiply: bool) -> float:
    lengths = sides[0].settings.lengths
    seconds = _setting_up_seconds(sides)
    for tier in alphabet.tiers:
        features = sum(map(tier.n_features, lengths))
        counts = (tier.n_rows, tier.n_columns)[: len(sides)]
        n_slices = math.ceil(features / dense.slice_width(sum(counts), dtype.itemsize))
        steps = (n_slices - 1) * lengths[-1] + sum(
            n * n if tier.ranks.start else n for n in lengths
        )
        for side, count in zip(sides, counts, strict=True):
            n_symbols = len(side.corpus.symbols) * count / len(side)
            seconds += n_slices * SLICE_SECONDS
            seconds += dense.counting_seconds(count, n_symbols, steps, features, tier.ranks.stop)
        if multiply:
            pairs = tier.n_rows * tier.n_columns * len(sides) / 2
            seconds += n_slices * pairs * product_seconds(features / n_slices, dtype.itemsize)
    return seconds


def _setting_up_seconds(sides: list[Texts]) -> float:
    return START_SECONDS + RANK_SECONDS * sum(len(side.corpus.symbols) for side in sides)


def _choose(sides: list[Texts], dtype: Any, dp_seconds: float, multiply: bool) -> Alphabet | None:
    rows, columns = sides[0], sides[-1]
    lengths = rows.settings.lengths
    n_symbols = sum(len(side.corpus.symbols) for side in sides)
    min_seconds = _setting_up_seconds(sides) + n_symbols * sum(lengths) * dense.STEP_SECONDS
    if dp_seconds < min_seconds + SLICE_SECONDS:
        return None
    common = min(len(rows.frequencies), len(columns.frequencies))
    n_shared = int(np.count_nonzero(rows.frequencies[:common] * columns.frequencies[:common]))
    n_features = n_shared ** lengths[-1]
    if n_features > MAX_FEATURES and math.isinf(dp_seconds):
        raise ValueError(
            f"algorithm='features' would count {n_shared:,} ** {lengths[-1]} subsequences, and "
            f"the limit is {MAX_FEATURES:.0e}; use algorithm='auto', or set max_gap"
        )
    if n_features > min(MAX_FEATURES, dp_seconds / dense.STORE_SECONDS):
        return None
    alphabet = rank_symbols(
        rows.frequencies, len(rows), columns.frequencies, len(columns), lengths[-1]
    )
    return alphabet if _dense_seconds(alphabet, sides, dtype, multiply) < dp_seconds else None


def plan_matrix(rows: Texts, columns: Texts | None, dtype: Any) -> Alphabet | None:
    """Return the alphabet for dense features, or None for dynamic programming."""
    algorithm = rows.settings.algorithm
    n_cells = len(rows.corpus.symbols) * len((rows if columns is None else columns).corpus.symbols)
    if algorithm == "dp" or (algorithm == "auto" and n_cells < FEW_CELLS):
        return None
    seconds = math.inf if algorithm == "features" else dp.matrix_seconds(rows, columns, dtype)
    return _choose([rows] if columns is None else [rows, columns], dtype, seconds, multiply=True)


def gram_seconds(texts: Texts, dtype: Any) -> float:
    """Estimate the time of the texts' Gram matrix, by the route that ``plan_matrix`` chooses."""
    if alphabet := plan_matrix(texts, None, dtype):
        return _dense_seconds(alphabet, [texts], dtype, multiply=True)
    return dp.matrix_seconds(texts, None, dtype)


def plan_norms(texts: Texts) -> Alphabet | None:
    """Return the same choice for the texts' kernels with themselves."""
    if (
        texts.settings.algorithm == "dp"
        or len(texts.corpus.symbols) * texts.extent.size < FEW_CELLS
    ):
        return None
    return _choose([texts], np.dtype(np.float64), dp.norm_seconds(texts), multiply=False)


def plan_primal(texts: Texts, n_outputs: int) -> Indices | None:
    """Return the texts' symbols if weight vectors over them score a typical text faster than DP."""
    settings = texts.settings
    if settings.algorithm == "dp" or not len(texts):
        return None
    symbols = texts.frequencies.nonzero()[0]
    features = sum(len(symbols) ** length for length in settings.lengths)
    if not 0 < features * n_outputs * 8 <= MAX_PRIMAL_BYTES:
        return None
    size, steps = len(texts.corpus.symbols) / len(texts), sum(settings.lengths)
    seconds = dense.counting_seconds(1 + n_outputs, size, steps, features, len(symbols))
    return (
        symbols if seconds < dp.matrix_seconds(texts, texts, settings.dtype) / len(texts) else None
    )
