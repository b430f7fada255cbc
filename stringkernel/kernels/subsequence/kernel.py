"""The string subsequence kernel and its contiguous case."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stringkernel._typing import Matrix
from stringkernel.features.counting import count
from stringkernel.features.settings import NGramParameters, SubsequenceParameters
from stringkernel.features.vectorizer import SubsequenceVectorizer
from stringkernel.features.vocabulary import HasVocabulary, Vocabulary
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.subsequence.bounded import BoundedGapOperator
from stringkernel.kernels.subsequence.exact import ExactOperator
from stringkernel.text.corpus import pack
from stringkernel.text.inputs import Text, as_texts

FeatureKernelT = TypeVar("FeatureKernelT", bound="_FeatureKernel")

WIDE_GAP = 8  # narrower gaps are cheap to list, even where they bound nothing


class _FeatureKernel(NGramParameters, HasVocabulary, Kernel):
    """An inner product of weighted subsequence counts."""

    _always_defined: tuple[str, ...] = (
        "length", "normalize", "unit", "length_weights", "idf", "counts", "dtype",
    )  # fmt: skip

    def fit(
        self: FeatureKernelT, X: Any, y: Any = None, sample_weight: Any = None
    ) -> FeatureKernelT:
        """Learn the document frequencies that ``idf`` asks for. Without it, nothing is learnt."""
        settings = self.settings()
        corpus = pack(as_texts(X), settings.unit)
        self._reset()
        if settings.idf == "subsequence":
            self._store(count(settings, corpus).vocabulary())
        elif settings.idf == "symbol":
            self._store(Vocabulary.of_symbols(settings, corpus))
        return self

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        settings, vocabulary = self.settings(), None
        if fit:
            self._reset()
        elif settings.idf:
            vocabulary = self._fitted_vocabulary(settings)
        corpus = pack(texts, settings.unit, vocabulary.numbering if vocabulary else None)
        if fit and settings.idf == "symbol":
            vocabulary = self._store(Vocabulary.of_symbols(settings, corpus))
        if settings.max_gap is None:
            return ExactOperator(settings, vocabulary, corpus)
        base = vocabulary.trie if vocabulary and settings.idf == "subsequence" else None
        counts = count(settings, corpus, base, copies=2)  # a Gram also needs an inverted index
        if fit and settings.idf == "subsequence":
            vocabulary = self._store(counts.vocabulary())
        return BoundedGapOperator.of(counts, vocabulary)

    def vectorizer(self) -> SubsequenceVectorizer:
        parameters = {"decay": 1.0, "max_gap": 0} | self.get_params()
        parameters.pop("algorithm", None)
        if parameters["max_gap"] is None:
            return super().vectorizer()
        return SubsequenceVectorizer(**parameters)

    def _fitted_state(self) -> dict[str, Any]:
        is_fitted = hasattr(self, "document_counts_")
        return {"document_counts_": self.document_counts_} if is_fitted else {}


@dataclass(eq=False, repr=False)
class SubsequenceKernel(SubsequenceParameters, _FeatureKernel):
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
        Weigh each subsequence by the idf of its symbols, or by its own (which needs
        ``max_gap``), in the texts given to ``fit``.
    max_gap : int, optional
        Count only occurrences that skip at most this many symbols in all. Features are then
        listed in linear time, which suits long documents.
    counts : {"raw", "log", "binary"}, default="raw"
        With ``max_gap``: use a feature's weighted count c, log(1 + c), or 1.
    min_df : int, default=0
        With ``idf="subsequence"``: ignore features that fewer fitted texts hold, in norms too.
    head : int, optional
        With ``max_gap``: read only this many symbols from the start of each text.
    algorithm : {"auto", "dp", "features"}, default="auto"
        Dynamic programming or explicit features. It changes the time, and not the values.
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

    algorithm: str = field(default="auto", kw_only=True)

    _always_defined = (*_FeatureKernel._always_defined, "decay", "max_gap")

    def __call__(self, X: Any, Y: Any = None) -> Matrix:
        rows = as_texts(X)
        columns = None if Y is None or Y is X else as_texts(Y, "Y")
        return Kernel.__call__(self._equal_on(rows + (columns or [])), rows, columns)

    def diag(self, X: Any) -> Matrix:
        rows = as_texts(X)
        return Kernel.diag(self._equal_on(rows), rows)

    def _equal_on(self, texts: list[Text]) -> Kernel:
        """Drop a ``max_gap`` that no occurrence can exceed, so that none has to be listed."""
        settings = self.settings()
        is_linear = settings.counts == "raw" and settings.idf != "subsequence" and not settings.head
        if settings.max_gap is None or settings.max_gap < WIDE_GAP or not is_linear:
            return self
        if pack(texts, settings.unit).sizes.max(initial=0) > settings.max_gap + settings.lengths[0]:
            return self
        return copy(self).set_params(max_gap=None, algorithm="auto")


@dataclass(eq=False, repr=False)
class SpectrumKernel(_FeatureKernel):
    """The spectrum kernel: an inner product of n-gram counts, or of presence bits.

    It is ``SubsequenceKernel(decay=1, max_gap=0)``, and its parameters mean the same.

    Examples
    --------
    "ab" occurs twice in one text and once in the other:

    >>> SpectrumKernel(length=2, normalize=False).pair("abab", "ab")
    2.0
    """

    counts: str = "raw"  # the second positional parameter
