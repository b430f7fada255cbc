"""The parameters of subsequence features: as the user gives them, and checked."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stringkernel.runtime.checks import check_choice, check_integer, check_number
from stringkernel.text.corpus import UNITS

MAX_LENGTH = 100
ALGORITHMS = ("auto", "dp", "features")


@dataclass(frozen=True)
class Settings:
    """Checked parameters. ``lengths`` ascend, and ``length_weights`` follow them."""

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

    def __post_init__(self) -> None:
        remedy = "works on listed features, so it needs max_gap; try max_gap=2"
        if self.max_gap is None:
            if self.idf == "subsequence":
                raise ValueError(f"idf='subsequence' {remedy}")
            if self.counts != "raw":
                raise ValueError(f"counts={self.counts!r} {remedy}")
            if self.head is not None:
                raise ValueError(f"head {remedy}")
        elif self.algorithm == "dp":
            raise ValueError(
                f"algorithm='dp' cannot bound gaps (max_gap={self.max_gap}); "
                "use 'auto', or max_gap=None"
            )
        if self.min_df and self.idf != "subsequence":
            raise ValueError("min_df counts each feature's texts, so it needs idf='subsequence'")

    @property
    def depends_on_decay(self) -> bool:
        """Whether the decay weighs gaps, or one length against another, or the whole."""
        has_gaps = self.max_gap != 0 and self.lengths[-1] > 1 and self.counts != "binary"
        return (
            has_gaps or not self.normalize or (self.normalize == "total" and len(self.lengths) > 1)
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


@dataclass(eq=False, repr=False)
class NGramParameters:
    """The constructor arguments that every estimator of subsequence features has."""

    length: int | Sequence[int] = 5
    _: KW_ONLY
    normalize: bool | str = True
    unit: str = "char"
    length_weights: Sequence[float] | None = None
    idf: str | None = None
    counts: str = "raw"
    dtype: DTypeLike = np.float64
    n_jobs: int | None = None

    def settings(self) -> Settings:
        """Return the parameters, checked. Any that this class lacks suit contiguous n-grams."""
        given = vars(self).get
        max_gap, head = given("max_gap", 0), given("head")
        return Settings(
            *_check_lengths(self.length, self.length_weights),
            decay=check_number("decay", given("decay", 1.0), 0, 1),
            normalize=check_choice("normalize", self.normalize, (True, False, "total")),
            unit=check_choice("unit", self.unit, UNITS),
            idf=check_choice("idf", self.idf, (None, "symbol", "subsequence")),
            max_gap=None if max_gap is None else check_integer("max_gap", max_gap, 0),
            counts=check_choice("counts", self.counts, ("raw", "log", "binary")),
            min_df=check_integer("min_df", given("min_df", 0), 0),
            head=None if head is None else check_integer("head", head, 1),
            algorithm=check_choice("algorithm", given("algorithm", "auto"), ALGORITHMS),
            dtype=check_dtype(self.dtype),
            n_jobs=self.n_jobs,
        )


@dataclass(eq=False, repr=False)
class SubsequenceParameters(NGramParameters):
    """Adds the arguments for gaps, and for leaving features out."""

    decay: float = 0.5
    _: KW_ONLY
    max_gap: int | None = None
    min_df: int = 0
    head: int | None = None
