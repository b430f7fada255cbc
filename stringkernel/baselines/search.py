"""Exact search for the highest cosines in a kernel's feature space, a tile at a time."""

from collections.abc import Iterator

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.baselines._heaps import Heaps
from stringkernel.kernels.operator import BATCH_VALUES, KernelOperator
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.progress import progress

# Many queries meet the rows in blocks, whose features stay in the cache. Each block needs an index
# of its own, which a few queries would not repay.
BLOCK_ROWS = 8192
MIN_QUERIES_FOR_BLOCKS = 1024


def inverse_norms(squares: Floats) -> Floats:
    """Return 1 / √square, or 0 for a row without features."""
    norms = np.sqrt(np.maximum(squares, 0))
    return np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)


def _pieces(rows: KernelOperator, span: range, size: int) -> Iterator[tuple[int, KernelOperator]]:
    for first in span[::size]:
        piece = np.arange(first, min(first + size, span.stop))
        yield first, rows if len(piece) == len(rows) else rows.subset(piece)


def cosine_bands(
    rows: KernelOperator, scales: Floats, queries: KernelOperator, span: range | None = None
) -> Iterator[tuple[int, Matrix]]:
    """Yield each band's first query, and the band's cosines with the rows.

    ``scales`` are the rows' inverse norms. ``span`` holds the queries to take; by default all.
    """
    span = range(len(queries)) if span is None else span
    for first, band in _pieces(queries, span, max(1, BATCH_VALUES // len(rows))):
        cosines = rows.against(band)
        cosines *= scales.astype(cosines.dtype)
        cosines *= inverse_norms(band.diagonal()).astype(cosines.dtype)[:, None]
        yield first, cosines


def nearest(
    rows: KernelOperator, scales: Floats, queries: KernelOperator | None, k: int
) -> tuple[Floats, Indices]:
    """Return each query's ``k`` highest cosines, in descending order, and their rows.

    Without ``queries``, each row is searched for among the others.
    """
    is_square, queries = queries is None, rows if queries is None else queries
    k = min(k, len(rows) - is_square)
    what = f"Listing {k:,} neighbours for each of {len(queries):,} rows"
    check_fits(64 * k * len(queries), what, "Ask for fewer")
    heaps = Heaps(len(queries), k)
    width = BLOCK_ROWS if len(queries) >= MIN_QUERIES_FOR_BLOCKS else len(rows)
    n_pairs = len(queries) * ((len(rows) + min(width, len(rows))) / 2 if is_square else len(rows))
    with progress("neighbours", n_pairs) as advance:
        for left, block in _pieces(rows, range(len(rows)), width):
            own = range(left, left + len(block))
            # In a square, the pairs of a block with earlier rows serve both sides.
            for span in (range(left), own) if is_square else (None,):
                for top, cosines in cosine_bands(block, scales[left : own.stop], queries, span):
                    if is_square and top >= left:
                        np.fill_diagonal(cosines[:, top - left :], -np.inf)
                    heaps.offer(cosines, top, left, is_square and top < left)
                    advance(cosines.size)
    order = np.lexsort((heaps.rows, -heaps.values))
    return np.take_along_axis(heaps.values, order, 1), np.take_along_axis(heaps.rows, order, 1)
