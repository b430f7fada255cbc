"""Attribute the score of a sequence kernel to letters, as GkmExplain does (Shrikumar et al., 2019).

The term of a pair of windows, or of a run, is shared equally among the letters that agree. That is
a letter's *importance*. Its *hypothetical* score for another base is the importance that the base
would have in its place, from the same pairs.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Ids, Indices
from stringkernel.kernels.hamming import _attribution, transform
from stringkernel.kernels.hamming.alphabets import DNA
from stringkernel.kernels.hamming.sequences import Sequences
from stringkernel.kernels.hamming.transform import WindowTable
from stringkernel.kernels.hamming.weights import Windows
from stringkernel.kernels.hamming.windows import window_codes, window_weights
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.threads import check_stop, run_ranges, stop_flag, thread_limit
from stringkernel.text.corpus import spread_over_characters
from stringkernel.text.inputs import Text

if TYPE_CHECKING:
    from stringkernel.kernels.hamming.operator import HammingOperator, SequenceOperator
    from stringkernel.kernels.hamming.weighted_degree import WeightedDegreeOperator

N_BASES = 4
PAIR_SECONDS = 5e-11  # for a pair of windows
RUN_SECONDS = 3e-9  # for a pair of letters under the weighted-degree kernel
LOOK_UP_SECONDS = 2e-6  # for all that a window needs from the tables
SHARD_WINDOWS = 1 << 13  # that are looked up at once


class Attributor(ABC):
    """Attributes ``Σ coef[j] k(text, support[j])``. A call gives each character's importance."""

    def __init__(self, support: "SequenceOperator", coef: Floats) -> None:
        self.support, self.coef = support, coef * support.factors

    @abstractmethod
    def _add(self, out: Floats, queries: Sequences) -> None:
        """Add each symbol's raw importance to one column, or its hypothetical scores to four."""

    def _attribute(self, texts: list[Text], n_columns: int) -> list[Floats]:
        queries = self.support.encode(texts)
        sequences = queries.sequences
        out = np.zeros((len(sequences.symbols), n_columns))
        with thread_limit(self.support.n_jobs):
            self._add(out, sequences)
        out *= np.repeat(queries.factors, sequences.sizes)[:, None]
        return list(map(self._by_character, np.split(out, sequences.starts[1:]), texts))

    def _by_character(self, values: Floats, text: Text) -> Floats:
        alphabet = self.support.sequences.alphabet
        if not alphabet.letters:
            return spread_over_characters(values[:, 0], text, "char")[:, None]
        if len(values) == len(text):
            return values
        spaced = np.zeros((len(text), values.shape[1]))
        spaced[alphabet.positions(text)] = values
        return spaced

    def __call__(self, text: Text) -> Floats:
        return self._attribute([text], 1)[0][:, 0]

    def hypothetical(self, texts: list[Text]) -> list[Floats]:
        """Return the hypothetical scores of A, C, G and T at each character of each text."""
        if self.support.sequences.alphabet != DNA:
            raise TypeError("scores for each base need a model of DNA; use explain")
        return self._attribute(texts, N_BASES)


def _places(sequences: Sequences, row: int) -> slice:
    return slice(sequences.starts[row], sequences.starts[row] + sequences.sizes[row])


class DegreeAttributor(Attributor):
    """For the weighted-degree kernel."""

    support: "WeightedDegreeOperator"

    def _add(self, out: Floats, queries: Sequences) -> None:
        support, weights = self.support.sequences, self.support.run_weights
        arrays = support.symbols, support.starts, support.sizes
        # A run that reaches a letters back and b letters on has a + b + 1 letters.
        reach = np.add.outer(*[np.arange(len(weights))] * 2)
        shares = np.append(weights, 0).take(reach, mode="clip") / (reach + 1)
        shares, shifts = shares.cumsum(axis=0).cumsum(axis=1), self.support.shift_factors

        def add(rows: range) -> None:
            for row in rows:
                for shift, factor in shifts.items():
                    _attribution.add_runs(
                        out[_places(queries, row)],
                        queries[row],
                        *arrays,
                        self.coef * factor,
                        shift,
                        shares,
                    )
                    check_stop()

        run_ranges(add, queries.sizes * (len(support) * len(shifts) * RUN_SECONDS), "explaining")


class Strands(NamedTuple):
    """The support as one run of letters, with the weight and the row of the window at each."""

    letters: NDArray[Any]
    weights: Floats
    owners: Ids

    @classmethod
    def of(cls, sequences: Sequences, windows: Windows) -> "Strands":
        """Join the sequences and, if they count, their reverse complements."""
        sequences = sequences.detach()
        letters, weights = sequences.symbols, window_weights(sequences, windows)
        owners = np.repeat(np.arange(len(sequences), dtype=np.int32), sequences.sizes)
        if windows.reverse_complement:
            letters = np.append(letters, N_BASES - 1 - letters[::-1])
            weights = np.append(weights, np.roll(weights[::-1], 1 - windows.length))
            owners = np.append(owners, owners[::-1])
        fits_bytes = letters.max(initial=0) < 255  # which is left for letters that only a query has
        return cls(letters.astype(np.uint8) if fits_bytes else letters, weights, owners)

    def narrow(self, symbols: Ids) -> NDArray[Any]:
        """Return a query's symbols in the type of ``letters``."""
        return symbols.clip(max=np.iinfo(self.letters.dtype).max).astype(self.letters.dtype)


# An RBF kernel makes an attributor for each query, and they all share these.
_strands: "WeakKeyDictionary[HammingOperator, Strands]" = WeakKeyDictionary()


class WindowAttributor(Attributor):
    """For kernels of the Hamming distance. DNA goes by pairs until tables would have cost less."""

    support: "HammingOperator"

    def __init__(self, support: "HammingOperator", coef: Floats) -> None:
        super().__init__(support, coef)
        self.windows, self.pair_seconds = support.windows, 0.0
        # Windows that agree nowhere, which only a mismatch kernel counts, share among all letters.
        n_agreeing = self.windows.length - np.arange(len(self.windows.weights))
        self.shares = self.windows.weights / np.where(n_agreeing, n_agreeing, self.windows.length)

    def _add(self, out: Floats, queries: Sequences) -> None:
        weights, support = window_weights(queries, self.windows), self.support
        n_windows = support.sequences.sizes.sum()
        seconds = queries.sizes * (n_windows * (1 + self.windows.reverse_complement) * PAIR_SECONDS)
        self.pair_seconds += seconds.sum()
        n_tables = 2 if out.shape[1] == 1 else 4
        table_seconds = n_tables * transform.seconds(self.windows, n_windows, np.float64)
        if support.has_fast_matvec and (
            support.algorithm == "transform" or self.pair_seconds > table_seconds
        ):
            self._add_by_tables(out, queries, weights)
            return
        if support not in _strands:
            _strands[support] = Strands.of(support.sequences, self.windows)
        add = partial(self._add_by_pairs, out, queries, weights, _strands[support])
        run_ranges(add, seconds, "explaining")

    def _add_by_pairs(
        self, out: Floats, queries: Sequences, weights: Floats, strands: Strands, rows: range
    ) -> None:
        for row in rows:
            some = _places(queries, row)
            query = out[some], strands.narrow(queries[row]), weights[some]
            kernel = self.coef, self.windows.length, self.shares
            _attribution.add_pairs(*query, *strands, *kernel, stop_flag())

    def _tables(self, shares: Floats, unshared: float = 0.0) -> list[WindowTable]:
        """Return tables A and C, for which a base's share at place q of window u is ``A(u) - ΣC``.

        The sum is over the four windows that equal u outside q. A support window that differs from
        u in m places outside q adds a[m] to A(u) if it agrees at q, and otherwise a[m + 1]. Either
        way it adds c[m] + 3 c[m + 1] to the sum. So a[m] - a[m + 1] must be the share, and
        c[m] + 3 c[m + 1] must be a[m + 1].
        """
        a, c = np.append(shares[::-1].cumsum()[::-1], 0), np.zeros(len(shares) + 1)
        for m in reversed(range(len(shares))):
            c[m] = a[m + 1] - (N_BASES - 1) * c[m + 1]
        a[-1] = unshared
        kernels = [replace(self.windows, weights=weights) for weights in (a, c)]
        return [WindowTable.of(each, self.support.sequences, self.coef) for each in kernels]

    @cached_property
    def _own_tables(self) -> list[WindowTable]:
        length = self.windows.length
        return self._tables(self.shares[:length], self.shares[length:].sum())

    @cached_property
    def _other_tables(self) -> list[WindowTable]:
        return self._tables(self.shares[:-1])  # a base that differs is one of the pair's mismatches

    def _add_by_tables(self, out: Floats, queries: Sequences, weights: Floats) -> None:
        length, is_hypothetical = self.windows.length, out.shape[1] > 1
        codes = window_codes(queries.symbols, length)
        own, other = self._own_tables, self._other_tables if is_hypothetical else []
        # Exclusive or with changes[q, x] turns a window's base b at place q into b ^ x.
        changes = np.arange(N_BASES)[:, None] << 2 * np.arange(length)[::-1, None, None]

        def add_windows(starts: Indices) -> None:
            variants = codes[starts] ^ changes
            shares = own[0].at(codes[starts]) - own[1].at(variants).sum(axis=1, keepdims=True)
            if is_hypothetical:
                others = other[0].at(variants[:, 1:]) - other[1].at(variants).sum(1, keepdims=True)
                shares = np.concatenate([shares, others], axis=1)
            for q, values in enumerate(shares * weights[starts]):
                out[starts + q] += values.T

        def add(rows: range) -> None:
            first, last = queries.corpus.offsets[[rows.start, rows.stop]]
            for start in range(first, last, SHARD_WINDOWS):
                add_windows(
                    start + np.flatnonzero(weights[start : min(start + SHARD_WINDOWS, last)])
                )
                check_stop()

        run_ranges(
            add, queries.sizes * LOOK_UP_SECONDS, "explaining", SHARD_WINDOWS * LOOK_UP_SECONDS
        )
        if is_hypothetical:
            columns = queries.symbols.clip(min=0)[:, None] ^ np.arange(N_BASES, dtype=np.int32)
            out[:] = np.take_along_axis(out, columns, axis=1)
