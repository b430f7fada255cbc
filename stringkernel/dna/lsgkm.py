"""Read and write the model files of LS-GKM (Lee, 2016). docs/lsgkm.md describes the format."""

import math
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from stringkernel._typing import Floats
from stringkernel.datasets.streams import warn
from stringkernel.dna.scores import Score
from stringkernel.dna.text_files import read_text, write_text
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.combined import RBFKernel
from stringkernel.kernels.hamming.alphabets import DNA
from stringkernel.kernels.hamming.kernel import GappedKmerKernel
from stringkernel.multiclass.strategies import Binary
from stringkernel.svm.svc import SVC
from stringkernel.svm.svr import SVR

T = TypeVar("T")

LSGKM_MODEL = "model for LS-GKM"
MAX_LENGTH = 12  # of a window
MAX_BASES = 2047  # that LS-GKM reads of a sequence
MAX_WEIGHT = 254  # LS-GKM's weight of the middle window overflows at 255

# Each kernel type's weighting, and whether it has centre weights and an RBF kernel on top.
KERNEL_TYPES = {
    "gkm_cnt": ("counts", False, False),
    "gkm_estfull": ("full", False, False),
    "gkm_esttrunc": ("truncated", False, False),
    "gkmrbf": ("truncated", False, True),
    "wgkm": ("truncated", True, False),
    "wgkmrbf": ("truncated", True, True),
    "gkm_cnt_rbf": ("counts", False, True),
}
KEYS = "svm_type kernel_type L k d norc gamma M H nr_class total_sv rho label nr_sv probA probB"

_HEADER_END = re.compile(r"^SV[ \t]*\r?\n", re.MULTILINE)
_SUPPORT_LINE = re.compile(r"\s*(\S+)\s+([A-Za-z.*-]+)\s*")
_NOT_A_BASE = re.compile("[^ACGT]")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not finite")
    return number


class _Header:
    """The lines before "SV", each a key and its values."""

    def __init__(self, text: str) -> None:
        self.values = {key: rest for key, *rest in filter(None, map(str.split, text.splitlines()))}
        if unknown := [key for key in self.values if key not in KEYS.split()]:
            raise ValueError(f"it has the unknown key {unknown[0]!r:.40}")

    def get(self, key: str, parse: Callable[[str], T]) -> T:
        if key not in self.values:
            raise ValueError(f"it has no line for {key}")
        try:
            return parse(text := " ".join(self.values[key]))
        except ValueError:
            raise ValueError(f"its {key} is {text!r:.40}") from None

    def choice(self, key: str, choices: Any) -> str:
        if (value := self.get(key, str)) not in choices:
            raise ValueError(f"its {key} is {value!r:.40}, and not {' or '.join(choices)}")
        return value

    def kernel(self) -> Kernel:
        weighting, is_centred, is_radial = KERNEL_TYPES[self.choice("kernel_type", KERNEL_TYPES)]
        has_one_strand = "norc" in self.values and self.choice("norc", ("0", "1")) == "1"
        kernel = GappedKmerKernel(
            *(self.get(key, int) for key in "Lkd"),
            weighting=weighting,
            reverse_complement=not has_one_strand,
            alphabet="dna",
        )
        if is_centred:
            kernel.set_params(half_life=self.get("H", _finite), max_weight=self.get("M", int))
        # LS-GKM's exp(gamma (cosine - 1)) has half the squared distance.
        return RBFKernel(kernel, self.get("gamma", _finite) / 2) if is_radial else kernel


def _labels(text: str) -> tuple[int, int]:
    positive, negative = map(int, text.split())
    if positive == negative:
        raise ValueError("the labels are equal")
    return positive, negative


def _read_support(text: str, first_line: int) -> Iterator[tuple[float, str]]:
    """Yield each coefficient, and its sequence as LS-GKM reads it."""
    *lines, rest = text.split("\n")
    if rest.strip():
        raise ValueError("its last line has no end, so the file may be cut short")
    for number, line in enumerate(lines, first_line):
        if line.strip():
            try:
                coef, sequence = _SUPPORT_LINE.fullmatch(line).groups()  # type: ignore[union-attr]
                yield _finite(coef), _NOT_A_BASE.sub("A", sequence[:MAX_BASES].upper())
            except (AttributeError, ValueError):
                raise ValueError(f"line {number} is not a coefficient and a sequence") from None


def _parse(text: str) -> Any:
    if not text.lstrip().startswith("svm_type") or not (end := _HEADER_END.search(text)):
        raise ValueError("it must start with svm_type, and have a line SV")
    header = _Header(text[: end.start()])
    is_classifier = header.choice("svm_type", ("c_svc", "epsilon_svr")) == "c_svc"
    header.choice("nr_class", ("2",))
    kernel, rho = header.kernel(), header.get("rho", _finite)
    support = list(_read_support(text[end.end() :], text.count("\n", 0, end.end()) + 1))
    if len(support) != (expected := header.get("total_sv", int)):
        raise ValueError(f"total_sv is {expected:,}, but it has {len(support):,} sequences")
    if not support:
        raise ValueError("it has no support sequence")
    coef, sequences = np.array([value for value, _ in support]), [each for _, each in support]

    C = float(np.abs(coef).max()) or 1.0  # the file has no C, but a coefficient at its bound is C
    model: Any = (SVC if is_classifier else SVR)(kernel, C)
    data = model._validate(sequences, None, None, target=None)
    model.n_iter_, model.n_support_, model.C_ = 0, np.array([len(coef)]), C
    if is_classifier:
        positive, negative = header.get("label", _labels)
        if positive < negative:  # a score above 0 means the greater label here
            coef, rho = -coef, -rho
        model.classes_, model.strategy_ = np.sort([positive, negative]), Binary()
        model.class_weight_, model.temperature_ = np.ones(2), np.empty(0)
        model.n_iter_, model.n_support_ = np.zeros(1, int), np.bincount(coef > 0, minlength=2)
    model.dual_coef_, model.intercept_ = coef[None], np.array([-rho])
    fitted, _ = model._choose_kernel(data)
    model._store(data, fitted, fitted.prepare(data.X), np.arange(len(data)))
    return model


def read_lsgkm(path: str | os.PathLike[str]) -> Any:
    """Return the fitted ``SVC`` or ``SVR`` in a model file of LS-GKM, gzipped or not.

    A classifier's classes are -1 and 1, and its ``decision_function`` is gkmpredict's score. The
    support sequences are read as LS-GKM reads them, with A for N. In a query, N is skipped.

    Raises
    ------
    ValueError
        If the file is damaged, or has more than two classes.
    """
    text = read_text(file := Path(path).expanduser())
    try:
        return _parse(text)
    except ValueError as error:
        raise ValueError(f"{file} is not an LS-GKM model that can be read: {error}") from None


def kernel_lines(kernel: Any) -> list[str]:
    """Return the lines that describe a kernel, or say why the format cannot hold it."""
    inner = kernel.kernel if (is_radial := isinstance(kernel, RBFKernel)) else kernel
    problem = "an LS-GKM model cannot hold this kernel"
    if not isinstance(inner, GappedKmerKernel) or inner.prepare([]).sequences.alphabet != DNA:
        raise ValueError(f"{problem}: train with a GappedKmerKernel on DNA")
    is_centred = inner.half_life is not None
    names = {traits: name for name, traits in KERNEL_TYPES.items()}
    for is_refused, reason in [
        (not inner.normalize, "it always normalises"),
        (inner.length > MAX_LENGTH, f"its length is at most {MAX_LENGTH}"),
        (is_centred and inner.max_weight > MAX_WEIGHT, f"its max_weight is at most {MAX_WEIGHT}"),
        (
            (traits := (inner.weighting, is_centred, is_radial)) not in names,
            f"it has no such type with weighting={inner.weighting!r}",
        ),
    ]:
        if is_refused:
            raise ValueError(f"{problem}: {reason}")
    lines = [f"kernel_type {names[traits]}", f"L {inner.length}", f"k {inner.k}"]
    lines += [f"d {inner.max_mismatches}"]
    lines += ["norc 1"] * (not inner.reverse_complement)  # gkmexplain refuses even "norc 0"
    lines += [f"gamma {2 * kernel.gamma:.17g}"] if is_radial else []
    return lines + ([f"M {inner.max_weight}", f"H {inner.half_life:.17g}"] if is_centred else [])


def _pieces(sequence: str, length: int) -> list[str]:
    """Cut a sequence into pieces that LS-GKM reads whole, and which hold each window once."""
    return [
        stretch[start : start + MAX_BASES]
        for stretch in _NOT_A_BASE.split(sequence)
        for start in range(0, len(stretch) - length + 1, MAX_BASES - length + 1)
    ]


def _writable_support(score: Score) -> tuple[Floats, list[str], float]:
    """Return the coefficients, sequences and intercept with which LS-GKM gives the same scores."""
    model, inner = score.model, score.inner_kernel
    operator: Any = inner.prepare(model.support_vectors_)
    letters = np.frombuffer(b"ACGTN", np.uint8)[operator.sequences.symbols].tobytes().decode()
    spans = zip(operator.sequences.starts.tolist(), operator.sequences.sizes.tolist(), strict=True)
    sequences = [letters[start : start + size] for start, size in spans]
    coef, intercept, length = score.coef, score.intercept, operator.windows.length
    rows = np.flatnonzero((coef != 0) & (operator.squares > 0)).tolist()
    if not rows:
        raise ValueError("an LS-GKM model cannot hold a model without support sequences")
    if inner is model.kernel_ and len(operator.windows.centre_weights) == 1:
        owners, pieces = zip(
            *((r, p) for r in rows for p in _pieces(sequences[r], length)), strict=True
        )
        norms = 1 / operator.encode(list(pieces)).factors
        return (coef * operator.factors)[list(owners)] * norms, list(pieces), intercept
    if inner is not model.kernel_:  # a sequence without a window is at distance 1 from any query
        intercept += coef[operator.squares == 0].sum() * math.exp(-model.kernel_.gamma)
    if n_misread := sum("N" in sequences[row] or len(sequences[row]) > MAX_BASES for row in rows):
        warn(
            f"LS-GKM will give other scores with this model: {n_misread:,} of its {len(rows):,} "
            f"support sequences hold N, which it reads as A, or pass the {MAX_BASES:,} bases that "
            "it reads. Train without those, or without half_life and an RBF kernel"
        )
    return coef[rows], [sequences[row] for row in rows], intercept


def write_lsgkm(model: Any, path: str | os.PathLike[str], label: Any = None) -> None:
    """Write an SVM on a ``GappedKmerKernel``, with or without ``RBFKernel``, as an LS-GKM model.

    LS-GKM misreads a support sequence that holds N or has more than 2,047 bases, so that is
    written in pieces which give the same scores. With ``half_life`` or an RBF kernel no pieces do,
    and there is a ``DataWarning``.

    Parameters
    ----------
    path : path
        It is gzipped if it ends in .gz. Only an earlier LS-GKM model is replaced.
    label : optional
        The class that becomes LS-GKM's positive one; with two classes, by default the second.

    Raises
    ------
    ValueError
        If the format cannot hold the model's kernel.
    """
    score = Score.of(model, label)
    is_classifier, lines = hasattr(model, "classes_"), kernel_lines(model.kernel_)
    coef, sequences, intercept = _writable_support(score)
    lines = [f"svm_type {'c_svc' if is_classifier else 'epsilon_svr'}", *lines, "nr_class 2"]
    lines += [f"total_sv {len(coef)}", f"rho {-intercept:.17g}"]
    if is_classifier:
        lines += ["label 1 -1", f"nr_sv {np.sum(coef > 0)} {np.sum(coef < 0)}"]
    support = (f"{coef[row]:.17g} {sequences[row]}" for row in np.argsort(coef < 0, kind="stable"))
    write_text(path, LSGKM_MODEL, ["\n".join([*lines, "SV", *support, ""])])
