"""The string subsequence kernel and its contiguous case."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from sklearn.exceptions import NotFittedError

from stringkernel._typing import Matrix
from stringkernel.features._trie import Trie
from stringkernel.features.counting import Listing
from stringkernel.features.settings import Settings, check_settings
from stringkernel.features.vocabulary import (
    HoldsRarity,
    Rarity,
    pack_weighted,
    purpose,
    symbol_frequencies,
    weigh,
)
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.subsequence.exact import ExactOperator
from stringkernel.kernels.subsequence.sparse import SparseOperator
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.corpus import Corpus, pack
from stringkernel.text.inputs import Text, as_texts

FeatureKernelT = TypeVar("FeatureKernelT", bound="_FeatureKernel")

WIDE_GAP = 8  # narrower gaps are cheap to list, even where they bound nothing


class _FeatureKernel(HoldsRarity, Kernel):
    """An inner product of weighted subsequence counts."""

    def settings(self) -> Settings:
        """Return the parameters, checked."""
        return check_settings(**{name: getattr(self, name) for name in self._parameters()})

    @classmethod
    def _parameters(cls) -> tuple[str, ...]:
        code = cls.__init__.__code__
        return code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

    def rarity(self, settings: Settings) -> Rarity | None:
        """Return the fitted idf, if the settings ask for one."""
        if settings.idf is None:
            return None
        counts = getattr(self, "document_counts_", None)
        if not isinstance(counts, dict) or counts.get("purpose") != purpose(settings):
            raise NotFittedError(
                f"this kernel has not been fitted for {purpose(settings)}. Call its fit(X) first, "
                "or use stringkernel.SVC, which does so (scikit-learn's SVC never fits a kernel)"
            )
        return self._kept()

    def _pack(
        self, texts: list[Text], settings: Settings, fit: bool
    ) -> tuple[Corpus, Rarity | None]:
        """Pack texts; with ``fit``, also learn what can be learnt without listing features."""
        if not fit:
            rarity = self.rarity(settings)
            return pack(texts, settings.unit, rarity.like if rarity else None), rarity
        self._forget()
        corpus = pack(texts, settings.unit)
        if settings.idf != "symbol":
            return corpus, None
        frequencies = symbol_frequencies(corpus)
        return corpus, self._keep(Rarity.learn(settings, corpus, frequencies, Trie()))

    def fit(self: FeatureKernelT, X: Any, y: object = None) -> FeatureKernelT:
        """Learn the rarity weights that ``idf`` asks for. Without it, no fitting is needed."""
        if (settings := self.settings()).idf == "subsequence":
            return super().fit(X)
        self._pack(as_texts(X), settings, fit=True)
        return self

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        settings = self.settings()
        corpus, rarity = self._pack(texts, settings, fit)
        if fit and settings.idf == "subsequence":
            with thread_limit(settings.n_jobs):
                found = Listing(settings, corpus, None)
                rarity = self._keep(Rarity.learn(settings, corpus, found.frequencies(), found.trie))
                return SparseOperator(settings, rarity, corpus, found.trie, *found.finish(rarity))
        if settings.max_gap is not None:
            return SparseOperator.of(settings, rarity, corpus, rarity.trie if rarity else None)
        packer = partial(pack_weighted, settings.unit, rarity)
        return ExactOperator(settings, weigh(corpus, rarity), packer)


class SubsequenceKernel(_FeatureKernel):
    """The string subsequence kernel of Lodhi et al. (2002).

    Two texts are alike when they share subsequences, contiguous or not. An occurrence weighs
    ``decay ** span`` in each text, so gaps cost. The exact kernel takes time proportional to the
    product of the texts' sizes, and memory proportional to their sum.

    Parameters
    ----------
    length : int or sequence of int, default=5
        The subsequence length, from 1 to 100, or several lengths, which share one pass.
    decay : float in (0, 1], default=0.5
        The weight λ of each position that an occurrence spans.
    normalize : {True, "total", False}, default=True
        True: the mean over lengths of each length's cosine. "total": one cosine of the summed
        lengths. False: the raw sum. A text without any subsequence gives 0.
    unit : {"char", "word", "byte"}, default="char"
        The symbols of a string, after NFC. A word is a run of letters, digits and marks; each
        punctuation mark is a word of its own. Token lists and ``bytes`` are taken as they are.
    length_weights : sequence of float, optional
        A weight of at least 0 for each length's kernel.
    idf : {None, "symbol", "subsequence"}, default=None
        Weigh each subsequence by the rarity of its symbols, or by its own (which needs
        ``max_gap``), in the texts given to ``fit``.
    max_gap : int, optional
        Count only occurrences that skip at most this many symbols in all. Features are then
        listed in linear time, which suits long documents.
    counts : {"raw", "log", "binary"}, default="raw"
        With ``max_gap``: use a feature's weighted count c, log(1 + c), or 1.
    min_df : int, default=0
        With ``idf="subsequence"``: ignore, in norms too, what fewer fitted texts than this hold.
    head : int, optional
        With ``max_gap``: read only this many symbols from the start of each text.
    algorithm : {"auto", "dp", "features"}, default="auto"
        The route. It changes the time, never the value beyond rounding.
    dtype : {float64, float32}, default=float64
        The type of the results. float32 is about twice as fast.
    n_jobs : int, optional
        The number of threads; by default every usable core. Results do not depend on it.

    Examples
    --------
    "car" and "cat" share only "ca", which spans two positions in each:

    >>> SubsequenceKernel(length=2, decay=0.5, normalize=False).pair("car", "cat")
    0.0625
    """

    def __init__(
        self,
        length: int | Sequence[int] = 5,
        decay: float = 0.5,
        *,
        normalize: bool | str = True,
        unit: str = "char",
        length_weights: Sequence[float] | None = None,
        idf: str | None = None,
        max_gap: int | None = None,
        counts: str = "raw",
        min_df: int = 0,
        head: int | None = None,
        algorithm: str = "auto",
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = None,
    ) -> None:
        self.length = length
        self.decay = decay
        self.normalize = normalize
        self.unit = unit
        self.length_weights = length_weights
        self.idf = idf
        self.max_gap = max_gap
        self.counts = counts
        self.min_df = min_df
        self.head = head
        self.algorithm = algorithm
        self.dtype = dtype
        self.n_jobs = n_jobs

    def __call__(self, X: Any, Y: Any = None) -> Matrix:
        rows = as_texts(X)
        columns = None if Y is None or Y is X else as_texts(Y, "Y")
        return Kernel.__call__(self._equal_on(rows + (columns or [])), rows, columns)

    def diag(self, X: Any) -> Matrix:
        rows = as_texts(X)
        return Kernel.diag(self._equal_on(rows), rows)

    def definition(self) -> dict[str, Any]:
        """A filter that is switched off is no part of the definition."""
        unused = {name for name in ("min_df", "head") if not getattr(self, name)}
        return {name: v for name, v in super().definition().items() if name not in unused}

    def _equal_on(self, texts: list[Text]) -> Kernel:
        """Drop a ``max_gap`` that no occurrence can exceed, so that none has to be listed."""
        settings = self.settings()
        is_linear = settings.counts == "raw" and settings.idf != "subsequence" and not settings.head
        if settings.max_gap is None or settings.max_gap < WIDE_GAP or not is_linear:
            return self
        if pack(texts, settings.unit).sizes.max(initial=0) > settings.max_gap + settings.lengths[0]:
            return self
        return copy(self).set_params(max_gap=None, algorithm="auto")


class SpectrumKernel(_FeatureKernel):
    """The spectrum kernel: an inner product of n-gram counts, or of presence bits.

    It is ``SubsequenceKernel(decay=1, max_gap=0)``, and its parameters mean the same.

    Examples
    --------
    "ab" occurs twice in one text and once in the other:

    >>> SpectrumKernel(length=2, normalize=False).pair("abab", "ab")
    2.0
    """

    def __init__(
        self,
        length: int | Sequence[int] = 5,
        counts: str = "raw",
        *,
        normalize: bool | str = True,
        unit: str = "char",
        length_weights: Sequence[float] | None = None,
        idf: str | None = None,
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = None,
    ) -> None:
        self.length = length
        self.counts = counts
        self.normalize = normalize
        self.unit = unit
        self.length_weights = length_weights
        self.idf = idf
        self.dtype = dtype
        self.n_jobs = n_jobs
