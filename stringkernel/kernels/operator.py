"""Rows made ready for a kernel: the one interface between kernels and models."""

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
    """Rows packed once, with their norms, so that any block of kernel values can follow.

    A basis and its subsets can meet, in ``accumulate``, ``against`` or ``matvec``, each other and
    whatever one of them encodes. Two results of ``encode`` cannot meet each other, because each
    numbers its own unseen features. A basis never changes what it stands for, and
    many threads may use it at once. Values are computed in the precision of the matrix
    that receives them, or in float64 where float32 cannot hold the intermediate results.
    """

    dtype: np.dtype[Any] = np.dtype(np.float64)  # the kernel's own, and the default for results

    # True if ``matvec`` and each call of its result cost about one pass over the rows' features,
    # far less than the block of kernel values that they stand for.
    has_fast_matvec: bool = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def encode(self, X: Any) -> "KernelOperator":
        """Return a basis of new, checked rows that can meet this one."""

    @abstractmethod
    def subset(self, rows: Indices) -> "KernelOperator":
        """Return a basis of some of these rows, in that order, without any kernel work."""

    @abstractmethod
    def diagonal(self) -> Floats:
        """Return k(x, x) for each row. It is 0 for a text that has no feature."""

    @abstractmethod
    def accumulate(self, out: Matrix, rows: "KernelOperator | None", weight: float) -> None:
        """Add ``weight * k(rows[i], self[j])`` to ``out[i, j]``.

        With ``rows=None`` the basis meets itself, and each pair is added to just one of
        ``out[i, j]`` and ``out[j, i]``, whichever suits the route; ``mirror`` completes it.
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
        """Return an equal basis that holds nothing of the basis that it is a subset of.

        Scores from it equal, to the last bit, those from preparing the same texts afresh, so a
        fitted model and its saved copy agree.
        """
        return self

    def matvec(self, coef: Floats) -> Callable[["KernelOperator"], Floats]:
        """Return the function ``rows -> against(rows) @ coef``, which works in bounded memory.

        ``coef`` has shape (len(self), outputs). Feature routes fold it into weight vectors.
        """
        batch = max(1, BATCH_VALUES // max(1, len(self)))

        def score(rows: KernelOperator) -> Floats:
            if len(rows) <= batch:
                return self.against(rows) @ coef
            parts = np.array_split(np.arange(len(rows)), -(-len(rows) // batch))
            return np.concatenate([self.against(rows.subset(part)) @ coef for part in parts])

        return score

    def feature_matrices(self) -> list[tuple[float, Any]]:
        """If ``has_fast_matvec``, return factors and CSR matrices X: the Gram is Σ factor · X Xᵀ.

        The matrices share the basis's memory, so they must not be changed or sorted in place.
        """
        raise TypeError("this kernel has no listed features")

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        """Return a function that splits ``Σ coef[j] k(text, self[j])`` over the text as given.

        The result has one value for each character (or byte, or token) of the text.
        """
        raise TypeError("this kernel's score cannot be split exactly over the characters of a text")

    def top_features(self, coef: Floats, most: int) -> dict[str, float]:
        """Return the ``most`` features of greatest weight in ``Σ coef[j] φ(self[j])``, by name."""
        raise TypeError("this kernel has no subsequence features to list")
