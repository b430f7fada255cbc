"""The exact kernel by dense features: count every subsequence, in slices, and multiply by BLAS."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.subsequence.scaling import Scaling
from stringkernel.kernels.subsequence.texts import Texts
from stringkernel.kernels.subsequence.tiers import Alphabet, Box, Tier, box_size, slices
from stringkernel.runtime.blas import add_products
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import run_ranges, stop_flag

SLICE_BYTES = 128 << 20  # for the features of all texts in one slice
MAX_SLICE_WIDTH = 1 << 16  # one text's counts stay in the second-level cache

STEP_SECONDS = 1.5e-9  # for each symbol read and position of a box
ADD_SECONDS = 1e-10  # for each count that is added to another
STORE_SECONDS = 8e-10  # for each feature of each text


def slice_width(n_texts: int, itemsize: int) -> int:
    """Return how many features of so many texts one slice holds."""
    return max(64, min(MAX_SLICE_WIDTH, SLICE_BYTES // (max(1, n_texts) * itemsize)))


def counting_seconds(n_texts: Any, n_symbols: Any, steps: float, features: float, a: int) -> Any:
    """Estimate the time to count ``features``, over ``a`` ranks, in boxes of ``steps`` in all."""
    each_symbol = steps * STEP_SECONDS + features / max(1, a - 1) * ADD_SECONDS
    return n_symbols * each_symbol + n_texts * features * STORE_SECONDS


class DenseCounter:
    """Texts with their symbols ranked, whose features can be written out box by box."""

    def __init__(self, texts: Texts, factors: Floats, alphabet: Alphabet, scaling: Scaling) -> None:
        corpus = texts.corpus
        self.n_ranks = len(alphabet.symbols)
        # Symbols outside the alphabet still count as gaps. They all get one rank, in no box.
        ranks = np.full(alphabet.symbols.max(initial=0) + 2, self.n_ranks, np.int32)
        ranks[alphabet.symbols] = np.arange(self.n_ranks)
        self.corpus = replace(corpus, symbols=ranks.take(corpus.symbols, mode="clip"))
        self.factors = dict(zip(scaling.lengths, factors.T, strict=True))
        self.decay = scaling.decay
        self.max_scale = 2.0**500 if scaling.scale == 1 else 1.0
        self.memory = np.empty(0, np.uint8)

    @cached_property
    def _presence(self) -> csc_array:
        entries = np.ones(len(self.corpus.symbols), bool), self.corpus.symbols, self.corpus.offsets
        return csr_array(entries, shape=(len(self.corpus), self.n_ranks + 1)).tocsc()

    def texts_in(self, tier: Tier) -> Indices:
        """Return the texts that can have features of this tier."""
        if not tier.ranks.start:
            return np.arange(len(self.corpus))
        first, last = self._presence.indptr[[tier.ranks.start, tier.ranks.stop]]
        held = np.bincount(self._presence.indices[first:last], minlength=1)
        return held.nonzero()[0]

    def features(self, rows: Indices, boxes: list[Box], dtype: Any) -> Matrix:
        """Return these texts' features, box after box. The next call overwrites them."""
        sizes = list(map(box_size, boxes))
        n_bytes = len(rows) * sum(sizes) * np.dtype(dtype).itemsize
        if n_bytes > len(self.memory):
            self.memory = np.empty(n_bytes, np.uint8)
        out = self.memory[:n_bytes].view(dtype).reshape(len(rows), sum(sizes))
        fill_box = vector_module("kernels.subsequence._dense").fill_box

        def fill(some: range) -> None:
            part, first = slice(some.start, some.stop), 0
            for box, size in zip(boxes, sizes, strict=True):
                target, factors = out[part, first : first + size], self.factors[len(box)]
                rule = box, self.decay, self.max_scale
                fill_box(target, self.corpus, rows[part], factors, *rule, stop_flag())
                first += size

        steps = sum(map(len, boxes))
        costs = counting_seconds(1, self.corpus.sizes[rows], steps, sum(sizes), self.n_ranks)
        run_ranges(fill, costs, "kernel")
        return out


def self_kernels(texts: Texts, scaling: Scaling, alphabet: Alphabet) -> Floats:
    """Return each text's kernel with itself at each length, times ``scaling.scale``."""
    out = np.zeros((len(texts), len(scaling.lengths)))
    counts = DenseCounter(texts, np.full(out.shape, scaling.scale**0.5), alphabet, scaling)
    for tier in alphabet.tiers:
        rows = counts.texts_in(tier)
        for k, length in enumerate(scaling.lengths):
            for boxes in slices(tier, (length,), slice_width(len(rows), 8)):
                features = counts.features(rows, boxes, np.float64)
                out[rows, k] += np.einsum("ij,ij->i", features, features)
    return out


def accumulate(
    out: Matrix,
    rows: Texts,
    row_factors: Floats,
    columns: Texts | None,
    column_factors: Floats,
    alphabet: Alphabet,
) -> None:
    """Add kernel values to ``out[:, row, column]``: one plane for all lengths, or one for each.

    Without ``columns``, the rows are compared with themselves, and each pair is added once.
    """
    scaling = rows.scaling(rows if columns is None else columns, out.dtype)
    sides = [DenseCounter(rows, row_factors, alphabet, scaling)]
    if columns is not None:
        sides.append(DenseCounter(columns, column_factors, alphabet, scaling))
    planes = [scaling.lengths] if len(out) == 1 else [(length,) for length in scaling.lengths]
    total = sum(
        t.n_rows * t.n_columns * t.n_features(n) for t in alphabet.tiers for n in scaling.lengths
    )
    with progress("kernel", total) as advance:
        for tier in alphabet.tiers:
            present = [side.texts_in(tier) for side in sides]
            widest = slice_width(sum(map(len, present)), out.itemsize)
            for plane, lengths in zip(out, planes, strict=True):
                for boxes in slices(tier, lengths, widest):
                    operands: list[Any] = []
                    for side, texts in zip(sides, present, strict=True):
                        operands += side.features(texts, boxes, out.dtype), texts
                    add_products(plane, *operands)
                    advance(tier.n_rows * tier.n_columns * sum(map(box_size, boxes)))


def untiered(texts: Texts, symbols: Indices) -> tuple[Alphabet, list[Box]]:
    """Return an alphabet of one tier, and the box of each length."""
    whole = Tier(range(len(symbols)), len(texts), len(texts))
    return Alphabet(symbols, [whole]), [whole.boxes(length)[0] for length in texts.settings.lengths]


def all_features(texts: Texts, factors: Floats, symbols: Indices) -> Matrix:
    """Return each text's features over these symbols, in float64."""
    alphabet, boxes = untiered(texts, symbols)
    counts = DenseCounter(texts, factors, alphabet, texts.scaling(texts, np.dtype(np.float64)))
    return counts.features(np.arange(len(texts)), boxes, np.float64)
