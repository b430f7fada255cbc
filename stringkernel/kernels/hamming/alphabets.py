"""The letters of DNA, proteins and other sequences, and telling which of those some texts are."""

import difflib
import string
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Ids, Indices
from stringkernel.kernels.hamming import _letters
from stringkernel.runtime.caching import cached_property
from stringkernel.text.corpus import Corpus, pack
from stringkernel.text.inputs import Text

SKIPPED = -1  # the symbol of an ambiguous letter; no window that holds it counts
_DROPPED, _FOREIGN = -2, -3
_SPACES = string.whitespace + "\xa0"

MIN_NUCLEOTIDE_SHARE = 0.9  # of A, C, G, T, U and N in DNA
MIN_RESIDUE_SHARE = 0.95  # of the twenty residues and X in a protein
SAMPLE_TEXTS, SAMPLE_LETTERS = 2000, 2000  # from which the alphabet of a set is recognised


def _table(entries: dict[str, int], default: int) -> Ids:
    """Return a table by code point, which gives both cases of each key's letters its value."""
    cased = {
        ord(form): value
        for letters, value in entries.items()
        for letter in letters
        for form in (letter, letter.lower(), letter.upper())
        if len(form) == 1
    }
    table = np.full(max(cased) + 2, default, np.int32)
    table[list(cased)] = list(cased.values())
    return table


def are_strings(texts: list[Text]) -> bool:
    """Say whether no text is a list of tokens."""
    return all(issubclass(kind, str | bytes) for kind in set(map(type, texts)))


@dataclass(frozen=True)
class Alphabet:
    """Letters, which are numbered from 0 in either case. White space is left out.

    Attributes
    ----------
    letters : str
        Empty if every symbol is a letter, white space too.
    ambiguous : str or None
        The characters that are skipped; any others are an error. None skips them all.
    synonyms : tuple of pairs
        Characters, and the letters that they are read as.
    """

    name: str = field(compare=False)
    letters: str
    ambiguous: str | None = field(default=None, compare=False)
    synonyms: tuple[tuple[str, str], ...] = ()

    @cached_property
    def _symbols(self) -> Ids:
        entries = {_SPACES: _DROPPED, self.ambiguous or "": SKIPPED}
        entries |= {letter: k for k, letter in enumerate(self.letters)}
        entries |= {other: self.letters.index(letter) for other, letter in self.synonyms}
        return _table(entries, SKIPPED if self.ambiguous is None else _FOREIGN)

    def read(self, texts: list[Text], like: Corpus | None = None) -> Corpus:
        """Return the symbols of checked texts. Tokens are numbered as in ``like``."""
        if not self.letters:
            return _fold_case(pack(texts, "char", like))
        if not are_strings(texts):
            raise TypeError(
                f"alphabet={self.name!r} needs each sequence as one string, not a list of tokens; "
                "join the letters, or use alphabet='any'"
            )
        symbols, offsets = _letters.translate(texts, self._symbols, _DROPPED)
        if symbols.min(initial=0) == _FOREIGN:
            place = int(symbols.argmin())
            row = int(np.searchsorted(offsets, place, "right")) - 1
            raise ValueError(self._describe_foreign(texts[row], place - offsets[row]))
        return Corpus(symbols, offsets)

    def positions(self, text: Text) -> Indices:
        """Return where each symbol of a sequence stands in the text, which may hold white space."""
        entries, _ = _letters.translate([text], self._symbols, _FOREIGN - 1)
        return np.flatnonzero(entries != _DROPPED)

    def _describe_foreign(self, text: Any, place: int) -> str:
        position = int(self.positions(text)[place])
        found = f"{text[:30]!r}{'...' * (len(text) > 30)} has {text[position : position + 1]!r}"
        if self == DNA:
            return (
                f"the sequence {found} at position {position + 1}, so it is not DNA or RNA. Other "
                "sequences need a kernel of one strand, whose alphabet is 'protein' or 'any'"
            )
        return (
            f"the sequence {found} at position {position + 1}, so it is not a protein. "
            "Other sequences need a kernel whose alphabet is 'any'"
        )


def _fold_case(corpus: Corpus) -> Corpus:
    if corpus.tokens is not None:
        return corpus
    folded = np.arange(corpus.symbols.max(initial=0) + 1, dtype=np.int32)
    for symbol in np.flatnonzero(np.bincount(corpus.symbols)).tolist():
        if len(lower := chr(symbol).casefold()) == 1 and (corpus.kind != "bytes" or symbol < 128):
            folded[symbol] = ord(lower)
    return replace(corpus, symbols=folded[corpus.symbols])


DNA = Alphabet("dna", "ACGT", "NRYSWKMBDHVX-.", (("U", "T"),))
PROTEIN = Alphabet("protein", "ACDEFGHIKLMNPQRSTVWY", "XBZJUO*-.")
ANY = Alphabet("any", "")
NAMED = {alphabet.name: alphabet for alphabet in (DNA, PROTEIN, ANY)}  # the narrowest first


def alphabet_of(value: Any) -> Alphabet:
    """Return the alphabet that a parameter names, or whose letters it lists."""
    if isinstance(value, str):
        if value.lower() in (*NAMED, "rna"):
            return NAMED.get(value.lower(), DNA)
        if sorted(value.upper()) in (list("ACGT"), list("ACGU")):
            return replace(DNA, name=value, ambiguous=None)
        is_misspelt = difflib.get_close_matches(value.lower(), [PROTEIN.name], cutoff=0.8)
        if len(value) == len(set(value.casefold())) > 1 and not is_misspelt:
            return Alphabet(value, value)
    raise ValueError(
        "alphabet must be 'auto', 'dna', 'protein', 'any', or a string of two or more letters "
        f"that differ by more than case; got {value!r}"
    )


_KINDS = ("ACGT", "N", "U", "DEFHIKLMPQRSVWY", "X", _SPACES + "-.*")  # and last, all the others
_KIND_TABLE = _table({letters: k for k, letters in enumerate(_KINDS)}, len(_KINDS))


def _count_kinds(texts: list[Text]) -> Indices:
    """Return how many characters of each kind each text has."""
    kinds, offsets = _letters.translate(texts, _KIND_TABLE, -1)
    n = len(_KINDS) + 1
    cells = np.repeat(np.arange(0, len(texts) * n, n), np.diff(offsets)) + kinds
    return np.bincount(cells, minlength=len(texts) * n).reshape(len(texts), n)


def _narrowest(counts: Indices) -> Indices:
    """Return the place in ``NAMED`` of the alphabet that some counts suggest."""
    acgt, n, u, residues, x, _, others = counts.T
    total = acgt + n + u + residues + x + others
    is_dna = acgt + n + u >= MIN_NUCLEOTIDE_SHARE * total
    return np.where(is_dna, 0, np.where(total - u - others >= MIN_RESIDUE_SHARE * total, 1, 2))


def recognise(texts: list[Text]) -> str:
    """Return "dna", "protein" or "any", by the shares of the letters in all these texts."""
    if not are_strings(texts):
        return ANY.name
    sample = [text[:SAMPLE_LETTERS] for text in texts[:: 1 + len(texts) // SAMPLE_TEXTS]]
    counts = _count_kinds(sample).sum(axis=0)
    if not counts[[0, 2, 3, 6]].any():  # the sample met only masked stretches
        counts = _count_kinds(texts).sum(axis=0)
    return list(NAMED)[int(_narrowest(counts))]


def look_like(texts: list[Text], alphabet: Alphabet) -> NDArray[np.bool_]:
    """Return False for other texts, where DNA or proteins are read without refusing any."""
    if alphabet.ambiguous is not None or alphabet not in (DNA, PROTEIN):
        return np.ones(len(texts), bool)
    return _narrowest(_count_kinds(texts)) <= list(NAMED.values()).index(alphabet)


def recognise_each(texts: list[Text], *, must_agree: bool) -> str:
    """Return an alphabet that reads each text as it would be read alone, or raise ValueError.

    A text of plain letters is read alike by any wider alphabet, which serves unless ``must_agree``.
    """
    if not are_strings(texts):
        return ANY.name
    counts = _count_kinds(texts)
    own, sizes = _narrowest(counts), counts.sum(axis=1)
    plain = np.where(own == 0, counts[:, 0], counts[:, [0, 1, 3]].sum(axis=1))
    widest = int(own.max(initial=0))
    if (misread := (own < widest) & (sizes > (0 if must_agree else plain))).any():
        first, second = (
            f"{texts[row]!r:.30} looks like {('DNA', 'a protein', 'other text')[own[row]]}"
            for row in (int(misread.argmax()), int(own.argmax()))
        )
        raise ValueError(
            f"cannot tell the alphabet: {first}, but {second}. "
            "Set alphabet to 'dna', 'protein' or 'any', or fit the kernel first"
        )
    return list(NAMED)[widest]
