"""The importance of each base of many sequences, and the arrays that TF-MoDISco reads."""

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats
from stringkernel.dna.scores import Score
from stringkernel.kernels.hamming.alphabets import DNA
from stringkernel.runtime.file_kinds import check_kind
from stringkernel.runtime.files import replacing
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import even_ranges, thread_limit
from stringkernel.text.inputs import Text, as_texts, sizes_of

BATCH_BASES = 1 << 20
ARRAYS = "file of arrays for TF-MoDISco"


def _one_hot(sequence: Text) -> NDArray[np.bool_]:
    is_base = np.zeros((len(sequence), len(DNA.letters)), bool)
    is_base[DNA.positions(sequence)] = DNA.read([sequence]).symbols[:, None] == np.arange(4)
    return is_base


class Importance:
    """Scores batch after batch of sequences, with the same tables."""

    def __init__(self, model: Any, label: Any = None) -> None:
        coef = Score.of(model, label).coef
        self._attribute, self._n_jobs = model._operator.hypothetical_attributor(coef), model.n_jobs

    def __call__(self, sequences: list[Text], hypothetical: bool) -> Iterator[Floats]:
        for rows, _ in even_ranges(sizes_of(sequences), BATCH_BASES) if sequences else ():
            with thread_limit(self._n_jobs):
                found = self._attribute(some := sequences[rows.start : rows.stop])
            for scores, sequence in zip(found, some, strict=True):
                yield scores if hypothetical else np.where(_one_hot(sequence), scores, 0.0)


def importance_scores(
    model: Any, sequences: Any, label: Any = None, *, hypothetical: bool = False
) -> list[Floats]:
    """Return gkmexplain's scores of DNA: for each sequence, an array of shape (bases, 4).

    The columns are A, C, G and T. Each row holds what ``model.explain`` gives that base, in its own
    column, and 0 in the others.

    Parameters
    ----------
    model : SVC, SVR or another SVM
        Fitted on DNA with a gapped k-mer, mismatch or weighted-degree kernel, or one made of those.
    label : optional
        The class whose score is explained; with two classes, by default the second.
    hypothetical : bool, default=False
        Fill the other columns too, with the importance that each base would have in that place.

    Examples
    --------
    >>> from stringkernel import SVC, GappedKmerKernel
    >>> model = SVC(GappedKmerKernel(4, 3, 1)).fit(["CCGATACC", "CCGCGCCC"], [1, 0])
    >>> (scores,) = importance_scores(model, ["GATC"], hypothetical=True)
    >>> "ACGT"[scores[3].argmax()]  # the base that would complete GATA
    'A'
    """
    return list(Importance(model, label)(as_texts(sequences, "sequences"), hypothetical))


def write_modisco(
    model: Any,
    sequences: Any,
    one_hot: str | os.PathLike[str],
    scores: str | os.PathLike[str],
    label: Any = None,
) -> None:
    """Write sequences of one length, and their hypothetical scores, as TF-MoDISco reads them.

    Each of the two .npz files holds ``arr_0``, of shape (sequences, 4, bases). The other parameters
    are those of `importance_scores`.
    """
    texts, importance = as_texts(sequences, "sequences"), Importance(model, label)
    if len(sizes := np.unique(sizes_of(texts))) != 1:
        cause = f"they have from {sizes[0]:,} to {sizes[-1]:,} bases" if texts else "there are none"
        raise ValueError(f"TF-MoDISco needs sequences of one length, but {cause}")
    if os.path.realpath(one_hot) == os.path.realpath(scores):
        raise ValueError(f"the sequences and the scores need a file each; both are {scores}")
    for path in (one_hot, scores):
        check_kind(path, ARRAYS)
    shape = len(texts), len(DNA.letters), int(sizes[0])
    check_fits(5 * math.prod(shape), "Holding the arrays", "Give fewer sequences")
    bases, values = np.empty(shape, np.int8), np.empty(shape, np.float32)
    for row, found in enumerate(importance(texts, hypothetical=True)):
        bases[row], values[row] = _one_hot(texts[row]).T, found.T
    with replacing(one_hot) as first, replacing(scores) as second:
        np.savez(first, bases)
        np.savez(second, values)
