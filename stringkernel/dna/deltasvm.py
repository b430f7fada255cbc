"""deltaSVM (Lee et al., 2015): a variant's effect, from the weights of its windows."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Indices
from stringkernel.datasets.streams import warn
from stringkernel.dna.scores import Score
from stringkernel.dna.text_files import read_text, write_text
from stringkernel.kernels.hamming.alphabets import DNA
from stringkernel.kernels.hamming.kernel import GappedKmerKernel, MismatchKernel
from stringkernel.kernels.hamming.sequences import Sequences
from stringkernel.kernels.hamming.transform import MAX_LENGTH
from stringkernel.kernels.hamming.weights import Windows
from stringkernel.kernels.hamming.windows import (
    bases_of,
    reverse_complements,
    window_codes,
    window_weights,
)
from stringkernel.runtime.checks import check_scores
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import even_ranges, thread_limit
from stringkernel.text.inputs import as_texts, sizes_of
from stringkernel.validation.rows import Batch

BATCH_WINDOWS = 1 << 16
BATCH_BASES = 1 << 21
WEIGHTS = "table of deltaSVM weights"
HEADER = "# deltaSVM weights\n"  # deltasvm.pl discards a table's first line, whatever it holds

# Comments, the model's bias, and a first line of column names.
_REMARK = re.compile(r"^(#|bias).*|\A[^\d\n]*$", re.MULTILINE)


def _spell(codes: Indices, length: int) -> list[str]:
    letters = np.array(list(DNA.letters))[bases_of(codes, length)]
    return letters.view(f"U{length}")[:, 0].tolist()


class DeltaSVM:
    """A weight for each window of DNA, and the scores of variants that follow from them.

    A window's weight is the model's score for that window as a whole sequence. Weights are worked
    out when they are first needed.

    Parameters
    ----------
    model : SVC, SVR or another SVM
        Fitted on DNA with a ``GappedKmerKernel`` or ``MismatchKernel`` of length 12 or less, with
        or without ``RBFKernel``.
    label : optional
        The class whose score is used; with two classes, by default the second.

    Attributes
    ----------
    length : int
        The bases in a window.

    Examples
    --------
    >>> from stringkernel import SVC, GappedKmerKernel
    >>> model = SVC(GappedKmerKernel(4, 3, 1)).fit(["CCGATACC", "CCGCGCCC"], [1, 0])
    >>> (DeltaSVM(model).score(["CGATACC"], ["CGACACC"]) < 0).tolist()  # GATA is lost
    [True]
    """

    def __init__(self, model: Any, label: Any = None) -> None:
        self._score = Score.of(model, label)
        kernel = self._score.inner_kernel
        if not isinstance(kernel, GappedKmerKernel | MismatchKernel):
            raise TypeError(
                "deltaSVM needs a model with a gapped k-mer or mismatch kernel; got "
                f"{type(kernel).__name__}. Train with such a kernel, or compare the scores of "
                "whole sequences, as `stringkernel variants --whole` does"
            )
        operator = kernel.prepare([])
        if operator.sequences.alphabet != DNA or kernel.length > MAX_LENGTH:
            raise ValueError(
                f"deltaSVM needs a model of DNA, with a length of at most {MAX_LENGTH}"
            )
        self.length, has_two_strands = kernel.length, operator.windows.reverse_complement
        self._weights = np.full(4**self.length, np.nan)
        self._twins = reverse_complements(self.length) if has_two_strands else None

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "DeltaSVM":
        """Return the weights in a table that deltasvm.pl reads, gzipped or not.

        Each line has a window, perhaps its reverse complement, and a weight. A window that is not
        listed has the weight of its reverse complement, or else 0.
        """
        text = _REMARK.sub("", read_text(file := Path(path).expanduser()))
        self = cls.__new__(cls)
        try:
            self.length, codes, weights = _parse(text)
        except ValueError as error:
            raise ValueError(f"{file} is not a table of deltaSVM weights: {error}") from None
        self._weights, twins = np.full(4**self.length, np.nan), reverse_complements(self.length)
        self._weights[twins[codes]] = weights
        self._weights[codes] = weights
        if (is_missing := np.isnan(self._weights)).any():
            warn(f"{file} lacks {is_missing.sum():,} windows, which weigh 0; is it cut short?")
            self._weights[is_missing] = 0
        self._twins = twins if np.array_equal(self._weights, self._weights[twins]) else None
        return self

    def _weights_of(self, codes: Indices) -> Floats:
        if len(missing := codes[np.isnan(self._weights[codes])]):
            if self._twins is not None:
                missing = np.minimum(missing, self._twins[missing])
            missing, score = np.sort(missing), self._score
            missing = missing[np.diff(missing, prepend=-1) > 0]  # np.unique would hash, more slowly
            with thread_limit(score.model.n_jobs), progress("weights", len(missing)) as advance:
                for first in range(0, len(missing), BATCH_WINDOWS):
                    windows = _spell(some := missing[first : first + BATCH_WINDOWS], self.length)
                    products = score.model._products(Batch(windows, windows))[:, score.output]
                    self._weights[some] = score.sign * products + score.intercept
                    advance(len(some))
            if self._twins is not None:
                self._weights[self._twins[missing]] = self._weights[missing]
        return self._weights[codes]

    def _sums(self, texts: list[Any]) -> Floats:
        sequences = Sequences.of(texts, DNA)
        counts = window_weights(sequences, Windows(self.length, np.ones(1))) > 0
        weights = self._weights_of(window_codes(sequences.symbols, self.length)[counts])
        owners = np.repeat(np.arange(len(texts)), sequences.sizes)[counts]
        return np.bincount(owners, weights, len(texts)).astype(np.float64)

    def score(self, reference: Any, variant: Any) -> Floats:
        """Return the sum of each variant sequence's weights, less that of its reference.

        A substitution needs ``length - 1`` bases on either side; more change nothing. A window that
        holds N weighs 0.
        """
        before, after = as_texts(reference, "reference"), as_texts(variant, "variant")
        if len(before) != len(after):
            raise ValueError(f"reference has {len(before):,} sequences, but variant {len(after):,}")
        scores = np.empty(len(before))
        for rows, _ in even_ranges(sizes_of(before) + sizes_of(after), BATCH_BASES):
            some = slice(rows.start, rows.stop)
            scores[some] = self._sums(after[some]) - self._sums(before[some])
        return check_scores(scores)

    def lines(self) -> Iterator[str]:
        """Yield the text of the table, in pieces."""
        codes = np.arange(len(self._weights))
        if self._twins is not None:
            codes = codes[codes <= self._twins]
        else:
            warn("the weights differ between strands, which deltasvm.pl does not allow for")
        weights = self._weights_of(codes)
        yield HEADER
        for first in range(0, len(codes), BATCH_WINDOWS):
            some = slice(first, first + BATCH_WINDOWS)
            rows = zip(_spell(codes[some], self.length), weights[some].tolist(), strict=True)
            yield "".join([f"{window}\t{weight:.6g}\n" for window, weight in rows])

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the table that deltasvm.pl reads, gzipped if ``path`` ends in .gz.

        It lists the lesser of each window and its reverse complement, or every window if the model
        reads one strand.
        """
        write_text(path, WEIGHTS, self.lines())


def _parse(text: str) -> tuple[int, Indices, Floats]:
    """Return the length of a table's windows, their codes and their weights."""
    first = re.match(r"\s*(\S+).*", text)
    if not first or (length := len(first[1])) > MAX_LENGTH:
        raise ValueError(f"each line must start with a window of at most {MAX_LENGTH} bases")
    fields = np.dtype([("window", f"S{length + 1}"), ("weight", np.float64)])
    table = np.loadtxt(io.StringIO(text), fields, usecols=(0, -1), ndmin=1)
    sequences = Sequences.of(table["window"].tolist(), DNA)
    if (sequences.sizes != length).any() or sequences.symbols.min() < 0:
        raise ValueError(f"each window must have {length} of the letters A, C, G and T")
    if not np.isfinite(table["weight"]).all():
        raise ValueError("a weight is not finite")
    codes = sequences.symbols.reshape(-1, length) @ 4 ** np.arange(length, dtype=np.int32)[::-1]
    return length, codes, table["weight"]
