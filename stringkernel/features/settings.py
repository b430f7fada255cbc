"""The checked parameters of a subsequence kernel, and how its lengths are mixed."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from stringkernel._typing import Floats
from stringkernel.runtime.checks import check_choice, check_integer, check_number
from stringkernel.text.corpus import UNITS

MAX_LENGTH = 100


@dataclass(frozen=True)
class Settings:
    """What a route needs to know. ``lengths`` ascend, and ``length_weights`` follow them."""

    lengths: tuple[int, ...]
    length_weights: tuple[float, ...]
    decay: float
    normalize: bool | str
    unit: str
    idf: str | None
    max_gap: int | None
    counts: str
    min_df: int
    head: int | None
    algorithm: str
    dtype: np.dtype[Any]
    n_jobs: int | None

    @property
    def depends_on_decay(self) -> bool:
        """Whether the decay weighs gaps, or one length against another, or the whole."""
        has_gaps = self.max_gap != 0 and self.lengths[-1] > 1 and self.counts != "binary"
        return (
            has_gaps or not self.normalize or (self.normalize == "total" and len(self.lengths) > 1)
        )

    def factors(self, norms: Floats) -> Floats:
        """Return what to multiply each text's features of each length by.

        Routes leave the factor decay ** length out of the features, where it could underflow.
        ``norms``, of shape (texts, lengths), holds the Euclidean norms of those features; the
        kernel is the inner product of the features once they are multiplied by the result.
        """
        weights = np.array(self.length_weights)
        if self.normalize is True:
            shares = np.sqrt(weights / weights.sum())
            return np.divide(shares, norms, out=np.zeros_like(norms), where=norms > 0)
        with np.errstate(divide="ignore", under="ignore"):
            logs = np.log(weights) / 2 + np.array(self.lengths) * np.log(self.decay)
            logs = np.where(norms > 0, logs, -np.inf)
            totals = np.logaddexp.reduce(2 * (logs + np.log(norms)), axis=1, keepdims=True)
            totals[totals == -np.inf] = 0
            if self.normalize == "total":
                return np.exp(logs - totals / 2)
            self._check_range(totals)
            return np.exp(logs)

    def _check_range(self, logs: Floats) -> None:
        limits = np.finfo(self.dtype)
        outside = logs[(logs < np.log(limits.tiny)) | (logs > np.log(limits.max))]
        if len(outside):
            wider = "dtype=float64 or " if self.dtype == np.float32 else ""
            raise OverflowError(
                f"a text's kernel with itself is about 1e{outside[0] / np.log(10):.0f}, which "
                f"{self.dtype} cannot hold; use {wider}normalize=True"
            )


def _check_lengths(length: Any, weights: Any) -> tuple[tuple[int, ...], tuple[float, ...]]:
    is_several = isinstance(length, Iterable) and not isinstance(length, str)
    given = islice(length, MAX_LENGTH + 1) if is_several else [length]
    lengths = [check_integer("length", n, 1, MAX_LENGTH) for n in given]
    if not lengths or len(set(lengths)) < len(lengths):
        raise ValueError(f"length must name one or more lengths, each once; got {length!r}")
    if weights is None:
        return tuple(sorted(lengths)), (1.0,) * len(lengths)
    if np.ndim(weights) != 1 or len(weights) != len(lengths):
        raise ValueError(
            f"length_weights must hold one weight for each of the {len(lengths)} lengths; "
            f"got {weights!r}"
        )
    checked = [check_number("length_weights", w, 0, include_low=True) for w in weights]
    if not any(checked):
        raise ValueError(f"length_weights must include a weight above 0; got {weights!r}")
    lengths, checked = map(list, zip(*sorted(zip(lengths, checked, strict=True)), strict=True))
    return tuple(lengths), tuple(checked)


def check_dtype(dtype: Any) -> np.dtype[Any]:
    """Return ``dtype`` as NumPy's float32 or float64."""
    try:
        if (checked := np.dtype(dtype)) in (np.float32, np.float64):
            return checked
    except TypeError:
        pass
    raise ValueError(f"dtype must be float32 or float64; got {dtype!r}")


def check_settings(
    *,
    length: Any,
    normalize: Any,
    unit: Any,
    length_weights: Any,
    idf: Any,
    counts: Any,
    dtype: Any,
    n_jobs: Any,
    decay: Any = 1.0,
    max_gap: Any = 0,
    min_df: Any = 0,
    head: Any = None,
    algorithm: Any = "auto",
) -> Settings:
    """Check a kernel's parameters. The defaults are those of contiguous features."""
    settings = Settings(
        *_check_lengths(length, length_weights),
        decay=check_number("decay", decay, 0, 1),
        normalize=check_choice("normalize", normalize, (True, False, "total")),
        unit=check_choice("unit", unit, UNITS),
        idf=check_choice("idf", idf, (None, "symbol", "subsequence")),
        max_gap=None if max_gap is None else check_integer("max_gap", max_gap, 0),
        counts=check_choice("counts", counts, ("raw", "log", "binary")),
        min_df=check_integer("min_df", min_df, 0),
        head=None if head is None else check_integer("head", head, 1),
        algorithm=check_choice("algorithm", algorithm, ("auto", "dp", "features")),
        dtype=check_dtype(dtype),
        n_jobs=n_jobs,
    )
    if max_gap is None and (idf == "subsequence" or counts != "raw"):
        option = "idf='subsequence'" if idf == "subsequence" else f"counts={counts!r}"
        raise ValueError(f"{option} works on listed features, so it needs max_gap; try max_gap=2")
    if max_gap is None and head is not None:
        raise ValueError("head works on listed features, so it needs max_gap; try max_gap=2")
    if min_df and idf != "subsequence":
        raise ValueError("min_df counts the texts of each feature, so it needs idf='subsequence'")
    if max_gap is not None and algorithm == "dp":
        raise ValueError(
            f"algorithm='dp' cannot bound gaps (max_gap={max_gap}); use 'auto', or max_gap=None"
        )
    return settings
