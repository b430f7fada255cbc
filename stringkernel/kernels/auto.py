"""The rule behind ``kernel="auto"`` on text. docs/default-kernel.md gives each part's reason."""

from functools import partial

import numpy as np
from scipy.special import entr

from stringkernel.features.ngrams.view import View, without_accents
from stringkernel.kernels.auto_sequences import sequence_kernels
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.subsequence.kernel import SubsequenceKernel
from stringkernel.text.corpus import Corpus, pack
from stringkernel.text.inputs import Text

FEW_TEXTS = 300
LONG_TEXT = 300  # symbols in the median text
SMALL_ALPHABET = 3  # bits of entropy in a symbol: DNA has 2
LARGE_ALPHABET = 7  # alphabetic scripts have 4 to 5, Chinese has 9
MOTIF_BITS = 18  # in the longest subsequence over a small alphabet
GAPPED_SYMBOLS = 2_000_000  # in a corpus; beyond this, gaps cost too much memory
SENTENCE_C = 0.6
LEAD = 150  # characters: about a title and a first sentence
SPACES = 0.05  # the share of characters from which a script counts as written in words
SAMPLE_TEXTS = 2000  # whose starts tell the alphabet of a corpus
SAMPLE_SYMBOLS = 1000
MIN_SEQUENCE = 16  # symbols in the median text; codes and short words have little entropy too
WORD_SPACES = 0.09  # the share of spaces from which views count a script as words; Thai has 0.07
ACCENTED = 0.1  # the share of characters from which accents are optional; Vietnamese has 0.2
DOCUMENT_BUDGET = 6_000_000  # characters that are read as n-grams from all documents together
SENTENCE_BUDGET = 100_000_000  # the same for shorter texts

_damped = partial(SubsequenceKernel, counts="log", dtype=np.float32)
_rare_first = partial(_damped, idf="subsequence")


def _entropy(corpus: Corpus) -> float:
    return entr(np.bincount(corpus.symbols) / max(len(corpus.symbols), 1)).sum() / np.log(2)


def _sample(texts: list[Text]) -> Corpus:
    step = 1 + len(texts) // SAMPLE_TEXTS
    return pack([text[:SAMPLE_SYMBOLS] for text in texts[::step]], "char")


def is_sequence(texts: list[Text]) -> bool:
    """Say whether texts are DNA, proteins or over a small alphabet, which kernels suit."""
    if sequence_kernels(texts):
        return True
    sample = _sample(texts)
    is_words = len(sample.token_list) ** 2 > len(sample.symbols)
    is_long = np.median(sample.sizes) >= MIN_SEQUENCE
    return bool(is_long and not is_words and _entropy(sample) < SMALL_ALPHABET)


def _has_words(sample: Corpus) -> bool:
    has_spaces = np.count_nonzero(sample.symbols == ord(" ")) >= WORD_SPACES * len(sample.symbols)
    return bool(sample.kind == "characters" and has_spaces and _entropy(sample) < LARGE_ALPHABET)


def are_documents(texts: list[Text]) -> bool:
    """Say whether texts are long, and in a script that puts spaces between its words."""
    is_long = texts and np.median(list(map(len, texts))) >= LONG_TEXT
    return bool(is_long) and _has_words(_sample(texts))


def choose_views(texts: list[Text]) -> list[View]:
    """Return the views of the default model for these cleaned texts. No label plays a part."""
    sample = _sample(texts)
    symbols = sample.symbols
    lengths = (1, 2, 3) if _entropy(sample) >= LARGE_ALPHABET else (1, 2, 3, 4, 5)
    if sample.kind == "tokens":
        return [View("word", (1, 2) if len(sample.token_list) ** 2 > len(symbols) else lengths)]
    if sample.kind != "characters":
        return [View("char", lengths)]
    latin = symbols[symbols < len(without_accents())]
    is_accented = bool(np.sum(without_accents()[latin] != latin) > ACCENTED * len(symbols))
    words = View("word", (1, 2), strip_accents=is_accented and "both")

    def characters(lengths: tuple[int, ...], head: int) -> View:
        is_cut = head < max(map(len, texts))
        return View("char", lengths, max(head, 1) if is_cut else None, is_accented)

    if are_documents(texts):
        body = characters((3, 4, 5), DOCUMENT_BUDGET // len(texts))
        return [words, body, View("char", (4,), LONG_TEXT, is_accented)]
    return [words, characters(lengths, SENTENCE_BUDGET // len(texts))]


def choose_kernel(texts: list[Text], *, keep_rare: bool = False) -> tuple[Kernel, float]:
    """Return an unfitted kernel that suits these cleaned training texts, and a value of C.

    The choice depends on the number and size of the texts and on the frequencies of their
    symbols, never on their order or labels. With ``keep_rare``, rare and unseen features count in
    a text's norm, as they must where a model measures distances.
    """
    corpus = pack(texts, "char")
    n_symbols = max(len(corpus.symbols), 1)
    counts = np.bincount(corpus.symbols, minlength=ord(" ") + 1)
    bits = _entropy(corpus)
    size = int(np.median(corpus.sizes)) if texts else 0
    is_few = len(texts) < FEW_TEXTS
    C = 5.0 if is_few or size >= LONG_TEXT else 2.0
    words = _rare_first(1 if is_few else (1, 2), max_gap=2, unit="word")

    def up_to(longest: int) -> tuple[int, ...]:
        return tuple(range(1, min(longest, max(3, size // 2 + 1)) + 1))

    if corpus.kind == "tokens" and len(corpus.token_list) ** 2 > n_symbols:
        return words.set_params(length=(1, 2), length_weights=(3, 1) if is_few else None), C
    if bits < SMALL_ALPHABET:
        lengths = up_to(round(MOTIF_BITS / max(bits, 1.5)))
        max_gap = int(n_symbols <= GAPPED_SYMBOLS)
        return _damped(lengths, max_gap=max_gap, length_weights=tuple(n * n for n in lengths)), C
    lengths = up_to(3 if bits >= LARGE_ALPHABET else 4 if is_few else 6)
    weights = (1, 1, 2, 2, 2, 2)[: len(lengths)] if len(lengths) > 4 else None
    symbols = _rare_first(lengths, max_gap=0, length_weights=weights)
    if corpus.kind != "characters" or counts[ord(" ")] < SPACES * n_symbols:
        return symbols, C
    if size >= LONG_TEXT and not is_few and bits < LARGE_ALPHABET:
        return _for_documents(min_df=0 if keep_rare else 2), C / 2
    min_df = 0 if keep_rare else 1
    kernel = symbols.set_params(min_df=min_df) + words.set_params(min_df=min_df)
    return kernel, C / 2 if is_few or size >= LONG_TEXT else SENTENCE_C


def _for_documents(min_df: int) -> Kernel:
    shared = partial(_rare_first, max_gap=0, min_df=min_df)
    return shared((3, 4, 5)) + shared((1, 2), unit="word") + 0.4 * shared((3, 4, 5), head=LEAD)
