"""Rows made ready for a kernel: the one interface between kernels and models."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.runtime.blas import mirror
from stringkernel.runtime.memory import kernel_matrix
from stringkernel.text.inputs import Text

BATCH_VALUES = 1 << 23  # kernel values held at once while scoring


class KernelOperator(ABC):
    """Rows encoded once, with their norms, so that any block of kernel values can follow.

    An operator and its subsets can be compared with each other, and with whatever one of them
    encodes. Two results of ``encode`` cannot be compared, because each numbers its own unseen
    features. An operator's values never change, and many threads may use it at once. They are
    computed in the precision of the matrix that receives them, or in float64 where float32 cannot
    hold the intermediate results.

    A subclass needs only the five abstract methods.
    """

    dtype: np.dtype[Any] = np.dtype(np.float64)  # the kernel's own, and the default for results

    # True if ``matvec`` and each call of its result cost about one pass over the rows' features,
    # far less than the block of kernel values that they stand for.
    has_fast_matvec: bool = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def encode(self, X: Any) -> "KernelOperator":
        """Return an operator for new, checked rows that can be compared with these."""

    @abstractmethod
    def subset(self, rows: Indices) -> "KernelOperator":
        """Return an operator for some of these rows, in that order, without any kernel work."""

    @abstractmethod
    def diagonal(self) -> Floats:
        """Return k(x, x) for each row. It is 0 for a text that has no feature."""

    @abstractmethod
    def accumulate(self, out: Matrix, rows: "KernelOperator | None", weight: float) -> None:
        """Add ``weight * k(rows[i], self[j])`` to ``out[i, j]``.

        With ``rows=None`` these rows are compared with themselves, and each pair is added to just
        one of ``out[i, j]`` and ``out[j, i]``, whichever is easier; ``mirror`` completes it.
        """

    def gram(self, dtype: DTypeLike | None = None) -> Matrix:
        """Return the symmetric matrix of these rows against themselves."""
        out = kernel_matrix((len(self), len(self)), dtype or self.dtype)
        self.accumulate(out, None, 1.0)
        mirror(out)
        return out

    def against(self, rows: "KernelOperator", dtype: DTypeLike | None = None) -> Matrix:
        """Return k(rows[i], self[j]), of shape (len(rows), len(self))."""
        out = kernel_matrix((len(rows), len(self)), dtype or self.dtype)
        self.accumulate(out, rows, 1.0)
        return out

    def grams_by_length(self, dtype: DTypeLike | None = None) -> Matrix:
        """Return each length's term of ``gram``, from one pass: shape (lengths, rows, rows)."""
        raise TypeError("only a subsequence or spectrum kernel has lengths")

    def detach(self) -> "KernelOperator":
        """Return an equal operator that holds nothing of the one that it is a subset of.

        Scores from it equal, to the last bit, those from preparing the same texts afresh, so a
        fitted model and its saved copy agree.
        """
        return self

    def matvec(self, coef: Floats) -> Callable[["KernelOperator"], Floats]:
        """Return the function ``rows -> against(rows) @ coef``, which works in bounded memory.

        ``coef`` has shape (len(self), outputs). Where features are explicit, it is turned into
        primal weights once.
        """
        batch = max(1, BATCH_VALUES // max(1, len(self)))

        def score(rows: KernelOperator) -> Floats:
            if len(rows) <= batch:
                return self.against(rows) @ coef
            parts = np.array_split(np.arange(len(rows)), -(-len(rows) // batch))
            return np.concatenate([self.against(rows.subset(part)) @ coef for part in parts])

        return score

    def multiply(self, rows: Indices, coef: Floats, columns: Indices, dtype: DTypeLike) -> Floats:
        """Return ``K[columns][:, rows] @ coef``, where K is the Gram matrix of this operator.

        This is the product that a solver repeats. It needs only the precision of ``dtype``.
        """
        # Scoring every row costs less than copying most of them.
        return self.subset(rows).matvec(coef)(self)[columns]

    def matvec_seconds(self) -> float:
        """Estimate the time of one column of a whole ``multiply`` in float32, if that is known."""
        return math.inf

    def gram_seconds(self) -> float:
        """Estimate the time of ``gram`` in float32, if that is known."""
        return math.inf

    def feature_matrices(self) -> list[tuple[float, Any]] | None:
        """Return factors and CSR matrices X, whose Σ factor · X Xᵀ is the Gram, if they are listed.

        The matrices share the operator's memory, so they must not be changed or sorted in place.
        """
        return None

    def dense_features(self, max_width: float) -> Matrix | None:
        """Return a float64 matrix X whose X Xᵀ is the Gram, if ``max_width`` columns hold one."""
        return None

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        """Return a function that attributes ``Σ coef[j] k(text, self[j])`` to the text as given.

        The result has one value for each character (or byte, or token) of the text.
        """
        raise TypeError("this kernel's score cannot be split exactly over the characters of a text")

    def baseline(self, coef: Floats, text: Text) -> float:
        """Return what ``attributor`` leaves out: the score that the text has without any match."""
        return 0.0

    def hypothetical_attributor(self, coef: Floats) -> Callable[[list[Text]], list[Floats]]:
        """Return a function that gives, for DNA, what A, C, G and T would get at each character."""
        raise TypeError(
            "scores for each base need a gapped k-mer, mismatch or weighted-degree kernel"
        )

    def top_features(self, coef: Floats, k: int) -> dict[str, float]:
        """Return the ``k`` features of greatest weight in ``Σ coef[j] φ(self[j])``, by name."""
        raise TypeError("this kernel has no features to list; use explain on some texts")
