"""Recognise DNA and proteins, and list the kernels that ``kernel="auto"`` tries on them.

docs/default-kernel.md gives the reason for each part.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from stringkernel.kernels.base import Kernel
from stringkernel.kernels.hamming.alphabets import DNA, PROTEIN, Alphabet, are_strings
from stringkernel.kernels.hamming.kernel import GappedKmerKernel, WeightedDegreeKernel
from stringkernel.text.inputs import Text, sizes_of

SAMPLE_TEXTS, SAMPLE_LETTERS = 1000, 100  # that tell the alphabet, spread over all the texts
MIN_SIZE = 6  # of the median sequence
SHORT_QUANTILE = 0.05  # windows fit all but this share of the sequences
FEW_ROWS, MANY_ROWS = 500, 3000
MANY_BASES = 5_000_000
MAX_PAIRED_LETTERS = 2_000_000  # for kernels that compare every pair of windows, as on proteins
HALF_LIFE = 50


class Signature(NamedTuple):
    """What texts must have to count as sequences over an alphabet."""

    letters: str
    neutral: str  # characters that speak neither for it nor against it
    min_share: float  # of the letters, among the characters that are not neutral
    min_distinct: int
    min_letters: int


# Words have about one letter in eight that is no residue: B, J, O, U or Z.
SIGNATURES = {
    DNA: Signature(DNA.letters + "U", "N-. \n", 0.95, 3, 32),
    PROTEIN: Signature(PROTEIN.letters, "X*-. \n", 0.99, 15, 200),
}


def sequence_alphabet(texts: list[Text]) -> Alphabet | None:
    """Return DNA, which includes RNA, or PROTEIN if texts are plainly that, and otherwise None."""
    sample = texts[:: 1 + len(texts) // SAMPLE_TEXTS]
    if not texts or not are_strings(texts) or np.median(sizes_of(sample)) < MIN_SIZE:
        return None
    parts = (text[:: 1 + len(text) // SAMPLE_LETTERS] for text in sample)
    decoded = (part.decode("latin-1") if isinstance(part, bytes) else str(part) for part in parts)
    counts = Counter("".join(decoded).upper())
    for alphabet, signature in SIGNATURES.items():
        found = [counts[letter] for letter in signature.letters if counts[letter]]
        total = counts.total() - sum(map(counts.__getitem__, signature.neutral))
        n_needed = max(signature.min_share * total, signature.min_letters)
        if sum(found) >= n_needed and len(found) >= signature.min_distinct:
            return alphabet
    return None


class SequenceKernels(NamedTuple):
    """The kernels to try, each preferred to those after it, and a C that suits them."""

    anywhere: list[Kernel]  # for motifs in any place
    aligned: Kernel  # for letters in fixed places
    C: float


def sequence_kernels(texts: list[Text]) -> SequenceKernels | None:
    """Return the kernels that suit DNA or proteins, or None for other texts. No label is read."""
    if (alphabet := sequence_alphabet(texts)) is None:
        return None
    sizes = sizes_of(texts)
    longest = max(3, int(np.quantile(sizes[sizes > 0], SHORT_QUANTILE)) * 2 // 3)
    # With its letters listed, a kernel skips any other character, as models of text do.
    letters = alphabet.letters

    def gapped(length: int, k: int, **options: object) -> Kernel:
        k, length = max(2, min(k, round(k * longest / length))), min(length, longest)
        mismatches = length - k if alphabet == PROTEIN else min(3, length - k)
        return GappedKmerKernel(length, k, mismatches, alphabet=letters).set_params(**options)

    is_few = len(texts) < FEW_ROWS
    if alphabet == PROTEIN:
        if sizes.sum() > MAX_PAIRED_LETTERS:
            return None
        shapes = [(10, 3), (8, 4), (6, 2)]
        kernels = [gapped(*each, weighting="counts", reverse_complement=False) for each in shapes]
        degree, C = 3, 3.0
    else:
        usual = (8, 5) if is_few else (10, 6) if sizes.sum() < MANY_BASES else (11, 7)
        kernels = [
            gapped(*usual),
            gapped(*usual, half_life=HALF_LIFE),
            gapped(*usual, reverse_complement=False),
            gapped(11, 6),
            gapped(8, 5),
            gapped(6, 4, reverse_complement=False),
        ]
        degree, C = 6, 3.0 if is_few else 1.5 if len(texts) < MANY_ROWS else 1.0
    distinct = list({repr(kernel): kernel for kernel in kernels}.values())
    return SequenceKernels(distinct, WeightedDegreeKernel(degree, alphabet=letters), C)
