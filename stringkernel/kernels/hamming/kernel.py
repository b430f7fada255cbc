"""The gapped k-mer, mismatch and weighted-degree kernels."""

from abc import abstractmethod
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.hamming import alphabets, weights
from stringkernel.kernels.hamming.alphabets import ANY, DNA, Alphabet
from stringkernel.kernels.hamming.operator import ALGORITHMS, HammingOperator
from stringkernel.kernels.hamming.pairs import MAX_LENGTH
from stringkernel.kernels.hamming.sequences import Sequences
from stringkernel.kernels.hamming.weighted_degree import (
    MAX_DEGREE,
    MAX_SHIFTS,
    WeightedDegreeOperator,
)
from stringkernel.kernels.hamming.weights import WEIGHTINGS, Windows
from stringkernel.runtime.checks import check_choice, check_integer, check_number, is_auto
from stringkernel.text.inputs import Text, as_texts

SequenceKernelT = TypeVar("SequenceKernelT", bound="_SequenceKernel")

MAX_CENTRE_WEIGHT = 255
MAX_HALF_LIFE = 100_000


def _check_flag(name: str, value: Any) -> bool:
    return check_choice(name, value, (True, False))


class _SequenceKernel(Kernel):
    """A kernel on sequences over an alphabet, which it can recognise."""

    alphabet: str
    alphabet_: str
    _depends_on_alphabet_size = False

    def _given_alphabet(self) -> Alphabet | None:
        return None if is_auto(self.alphabet) else alphabets.alphabet_of(self.alphabet)

    def _choose_alphabet(self, texts: list[Text], fit: bool = False) -> Alphabet:
        if fit:
            self.__dict__.pop("alphabet_", None)
        if given := self._given_alphabet():
            return given
        if fit:
            self.alphabet_ = alphabets.recognise(texts)
        if hasattr(self, "alphabet_"):
            return alphabets.alphabet_of(self.alphabet_)
        name = alphabets.recognise_each(texts, must_agree=self._depends_on_alphabet_size)
        return alphabets.NAMED[name]

    def fit(
        self: SequenceKernelT, X: Any, y: Any = None, sample_weight: Any = None
    ) -> SequenceKernelT:
        """Recognise the alphabet, if it is "auto". Nothing else is learnt."""
        self._choose_alphabet(as_texts(X), fit=True)
        self.prepare([])
        return self

    def can_read(self, texts: list[Text]) -> NDArray[np.bool_] | None:
        if (alphabet := self._choose_alphabet(texts)) == ANY:
            return None
        has_window = Sequences.of(texts, alphabet).has_window(getattr(self, "length", 1))
        return has_window & alphabets.look_like(texts, alphabet)

    def settled(self, texts: list[Text]) -> Kernel:
        return copy(self).set_params(alphabet=self._choose_alphabet(texts).name)


class _WindowKernel(_SequenceKernel):
    """A kernel that is a function of the Hamming distance between windows."""

    normalize: bool
    algorithm: str
    n_jobs: int | None

    @abstractmethod
    def _windows(self, alphabet: Alphabet) -> Windows:
        """Check the parameters, and return what a pair of windows weighs."""

    def prepare(self, texts: list[Text], *, fit: bool = False) -> HammingOperator:
        alphabet = self._choose_alphabet(texts, fit)
        windows, normalize = self._windows(alphabet), _check_flag("normalize", self.normalize)
        algorithm = check_choice("algorithm", self.algorithm, ALGORITHMS)
        sequences = Sequences.of(texts, alphabet)
        return HammingOperator(windows, sequences, normalize, algorithm, self.n_jobs)


@dataclass(eq=False, repr=False)
class GappedKmerKernel(_WindowKernel):
    """The gapped k-mer kernel of Ghandi et al. (2014), with the defaults of LS-GKM.

    Two sequences are alike when they have windows that agree in at least ``k`` places. Case is
    folded, and a window with an ambiguous letter, such as N, is skipped. A sequence without a whole
    window gives 0.

    Parameters
    ----------
    length : int, default=11
        The letters in a window, from 1 to 32. Up to 12, DNA trains without a Gram matrix.
    k : int, default=7
        The places of a window that a gapped k-mer keeps.
    max_mismatches : int, default=3
        Windows that differ in more places count as unrelated. At most ``length - k``.
    weighting : {"truncated", "full", "counts"}, default="truncated"
        "counts" compares counts of gapped k-mers. "full" compares the counts of whole windows that
        are estimated from them, and "truncated" drops that estimate's negative terms.
    reverse_complement : bool, default=True
        Read both strands. It needs DNA or RNA.
    half_life : float, optional
        Weigh windows by their distance from the middle, halving every so many letters.
    max_weight : int, default=50
        With ``half_life``: the weight in the middle, up to 255. Weights are whole, and at least 1.
    alphabet : {"auto", "dna", "protein", "any"} or str, default="auto"
        "auto" is DNA with reverse complements, and is otherwise recognised from the sequences.
        "any" takes every symbol or token as it is. Another string lists the letters.
    normalize : bool, default=True
        Give the cosine instead of the raw sum.
    algorithm : {"auto", "transform", "pairs"}, default="auto"
        It changes the time, and not the values beyond rounding.
    n_jobs : int, optional
        The number of threads; by default every usable core. Results do not depend on it.

    Attributes
    ----------
    alphabet_ : str
        The alphabet that ``fit`` recognised, if it had to.

    Examples
    --------
    ACG and ACT agree in one pair of places, and ACG has three such pairs:

    >>> kernel = GappedKmerKernel(3, 2, 1, weighting="counts", reverse_complement=False)
    >>> round(kernel.pair("ACG", "ACT"), 4)
    0.3333
    """

    length: int = 11
    k: int = 7
    max_mismatches: int = 3
    _: KW_ONLY
    weighting: str = "truncated"
    reverse_complement: bool = True
    half_life: float | None = None
    max_weight: int = 50
    alphabet: str = "auto"
    normalize: bool = True
    algorithm: str = "auto"
    n_jobs: int | None = None

    def _given_alphabet(self) -> Alphabet | None:
        given = super()._given_alphabet()
        if not _check_flag("reverse_complement", self.reverse_complement):
            return given
        if given not in (None, DNA):
            raise ValueError(
                f"only DNA has reverse complements, but alphabet={self.alphabet!r}; "
                "set reverse_complement=False"
            )
        return given or DNA

    def _windows(self, alphabet: Alphabet) -> Windows:
        length = check_integer("length", self.length, 1, MAX_LENGTH)
        k = check_integer("k, which cannot exceed length,", self.k, 1, length)
        name = "max_mismatches, which cannot exceed length - k,"
        max_mismatches = check_integer(name, self.max_mismatches, 0, length - k)
        weighting = check_choice("weighting", self.weighting, WEIGHTINGS)
        max_weight = check_integer("max_weight", self.max_weight, 1, MAX_CENTRE_WEIGHT)
        table = np.array(weights.gapped_weights(length, k, max_mismatches, weighting))
        windows = Windows(length, table, bool(self.reverse_complement))
        if self.half_life is None:
            return windows
        half_life = check_number("half_life", self.half_life, 0, MAX_HALF_LIFE)
        return replace(windows, centre_weights=weights.centre_weights(half_life, max_weight))


@dataclass(eq=False, repr=False)
class MismatchKernel(_WindowKernel):
    """The mismatch kernel of Leslie et al. (2004).

    A window counts for every word that differs from it in at most ``mismatches`` places.

    Parameters
    ----------
    length : int, default=5
        The letters in a window, from 1 to 32.
    mismatches : int, default=1
        Less than ``length``. With 0, this is the spectrum kernel.
    alphabet : {"auto", "dna", "protein"} or str, default="auto"
        The values depend on the number of letters, so other alphabets must list theirs.
    normalize, algorithm, n_jobs
        As in `GappedKmerKernel`, which also says how sequences are read.

    Examples
    --------
    Of the words within one mismatch of ACG, four are as close to ACT: ACA, ACC, ACG and ACT.

    >>> round(MismatchKernel(3, 1, normalize=False).pair("ACG", "ACT"), 4)
    4.0
    """

    length: int = 5
    mismatches: int = 1
    _: KW_ONLY
    alphabet: str = "auto"
    normalize: bool = True
    algorithm: str = "auto"
    n_jobs: int | None = None

    _depends_on_alphabet_size = True

    def _windows(self, alphabet: Alphabet) -> Windows:
        length = check_integer("length", self.length, 1, MAX_LENGTH)
        mismatches = check_integer("mismatches", self.mismatches, 0, length - 1)
        if alphabet == ANY:
            raise ValueError(
                "the mismatch kernel depends on the number of letters, so sequences that are not "
                "DNA or protein need theirs listed, as in alphabet='01'"
            )
        table = weights.mismatch_weights(length, mismatches, len(alphabet.letters))
        return Windows(length, np.array(table))


@dataclass(eq=False, repr=False)
class WeightedDegreeKernel(_SequenceKernel):
    """The weighted-degree kernel of Rätsch et al. (2005), for sequences that are aligned.

    It counts the runs of 1 to ``degree`` letters that two sequences have at the same position. A
    run of j letters weighs ``2 (degree - j + 1) / (degree (degree + 1))``. Positions count from the
    start, and the tail of the longer sequence matches nothing.

    Parameters
    ----------
    degree : int, default=6
        The longest run, from 1 to 100.
    shifts : int, default=0
        Also count runs whose positions differ by up to this many letters, at most 1,000.
    shift_weights : float or sequence of float, optional
        The factor of each shift from 1 on. By default a shift of e has 1 / (2e), as in Shogun.
        Other factors can make the kernel indefinite.
    alphabet, normalize, n_jobs
        As in `GappedKmerKernel`, which also says how sequences are read.

    Examples
    --------
    Two letters agree, at 2/3 each, and one pair of letters, at 1/3:

    >>> round(WeightedDegreeKernel(2, normalize=False).pair("ACG", "ACT"), 4)
    1.6667
    """

    degree: int = 6
    shifts: int = 0
    _: KW_ONLY
    shift_weights: Any = None
    alphabet: str = "auto"
    normalize: bool = True
    n_jobs: int | None = None

    def _shift_weights(self) -> Floats:
        shifts = check_integer("shifts", self.shifts, 0, MAX_SHIFTS)
        if self.shift_weights is None:
            return 0.5 / np.arange(1, shifts + 1)
        given = self.shift_weights if np.ndim(self.shift_weights) else [self.shift_weights] * shifts
        if len(given) != shifts:
            raise ValueError(f"shift_weights must have {shifts} values, one a shift; got {given!r}")
        return np.array([check_number("shift_weights", w, 0, include_low=True) for w in given])

    def prepare(self, texts: list[Text], *, fit: bool = False) -> WeightedDegreeOperator:
        degree = check_integer("degree", self.degree, 1, MAX_DEGREE)
        shift_weights, normalize = self._shift_weights(), _check_flag("normalize", self.normalize)
        sequences = Sequences.of(texts, self._choose_alphabet(texts, fit))
        return WeightedDegreeOperator(degree, shift_weights, sequences, normalize, self.n_jobs)
