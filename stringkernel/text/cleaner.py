"""Make texts that read the same compare the same."""

import re
import string
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import chain, groupby, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags

from stringkernel.runtime.checks import check_choice, is_auto
from stringkernel.runtime.threads import run_ranges
from stringkernel.text._rewrite import Rewriter
from stringkernel.text.alignment import Offsets, joins_previous, unchanged_offsets
from stringkernel.text.inputs import Text, as_texts, sizes_of, string_tags
from stringkernel.text.normal_forms import nfc, nfd

FEW_CHARACTERS = 100_000  # so few are cleaned without planning any threads
CHARACTER_SECONDS = 2e-9

# Unicode's default ignorable code points. The joiner and the tags also build emoji.
_NEVER_SEEN = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200c\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e001f\U000e0080-\U000e0fff"
)
_INVISIBLE = re.compile(f"[{_NEVER_SEEN}\u200d\U000e0020-\U000e007f]")
_INVISIBLE_IN_EMOJI = re.compile(f"[{_NEVER_SEEN}]")

_LOOK_ALIKES = str.maketrans("\xd0\u0189\xf0\u0256", "ĐĐđđ")
# The combining diacritics, less the slash that turns = into ≠.
_ACCENTS = dict.fromkeys(set(range(0x300, 0x370)) - {0x338}) | str.maketrans("Đđ", "Dd")

# The tone of oa, oe and uy goes on the second vowel, where hoàn and quý have it anyway.
_TONE_PLACEMENT = {
    nfc(first + tone + second): nfc(first + second + tone)
    for firsts, seconds in (("oO", "aAeE"), ("uU", "yY"))
    for first, second, tone in product(firsts, seconds, "\u0300\u0301\u0303\u0309\u0323")
}


# Letters in a typeface of their own, as in social posts, that Unicode does not decompose.
_STYLED_NAME = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE (?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) ([A-Z])"
)
_LINES = dict.fromkeys([0x332, 0x333, 0x336])  # under or through a letter
_TURKISH_I = {ord("ı"): "i", 0x307: None}  # İ folds to an i with a second dot
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def _unstyled(char: str) -> str:
    """Return the plain letters or digits of a styled one: 𝐚, ａ and ⓐ are a, but ² stays."""
    if named := _STYLED_NAME.fullmatch(unicodedata.name(char, "")):
        return named[1].lower() if char.islower() else named[1]
    plain = unicodedata.normalize("NFKC", char)
    is_raised = unicodedata.decomposition(char).startswith(("<super>", "<sub>"))
    is_plain = plain.isalpha() or (plain.isdecimal() and not is_raised)
    # Later scripts, such as Hangul, would compose with their neighbours.
    return plain if is_plain and max(plain) < "\u1100" else char


def _joins(char: str) -> bool:
    return joins_previous(char) or _INVISIBLE.match(char) is not None


def _is_pictograph(text: str) -> bool:
    return len(text) == 1 and text > "\u2300" and unicodedata.category(text) in ("So", "Sk")


def _is_punctuation(char: str) -> bool:
    return unicodedata.category(char)[0] == "P" or char in string.punctuation


@cache
def _rewriter(
    keep_case: bool, strip_accents: bool, drop_punctuation: bool, keep_variants: bool
) -> Rewriter:
    def clean(cluster: str) -> str:
        """Clean one character and whatever joins it."""
        if not keep_variants:
            if unicodedata.name(cluster[0], "").startswith(_UNSPACED_SCRIPTS):
                cluster = cluster.replace("\u200b", " ")
            cluster = "".join(map(_unstyled, cluster)).translate(_LINES)
        visible = nfd(_INVISIBLE.sub("", cluster))
        cluster = _INVISIBLE_IN_EMOJI.sub("", cluster) if _is_pictograph(visible) else visible
        cluster = (cluster if keep_case else cluster.casefold()).translate(_LOOK_ALIKES)
        if not (keep_case or keep_variants) and {"i", "ı"} & set(cluster):
            cluster = cluster.translate(_TURKISH_I)
        cluster = nfc(cluster.translate(_ACCENTS) if strip_accents else cluster)
        return "".join(
            " " if char.isspace() or (drop_punctuation and _is_punctuation(char)) else char
            for char in cluster
        )

    return Rewriter(clean, _joins, _TONE_PLACEMENT)


@lru_cache(maxsize=16)
def _stop_pattern(stop_words: str | tuple[str, ...], rewriter: Rewriter) -> re.Pattern[str]:
    """Return a pattern for whole stop words and phrases in cleaned text, the longest first."""
    if isinstance(stop_words, str):
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        stop_words = tuple(ENGLISH_STOP_WORDS)
    words = sorted(set(map(rewriter.rewrite, stop_words)) - {""}, reverse=True)
    by_initial = "|".join(
        f"{re.escape(initial)}(?:{'|'.join(re.escape(word[1:]) for word in group)})"
        for initial, group in groupby(words, key=lambda word: word[0])
    )
    marks = "".join(filter(joins_previous, map(chr, range(0x10000))))  # \w leaves them out
    return re.compile(rf"(?<![\w{marks}])(?:{by_initial})(?![\w{marks}])")


class TextCleaner(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Remove the differences between texts that a reader would not count.

    It always composes accents (NFC), drops invisible characters, turns each run of white space
    into one space and trims the ends, gives Vietnamese tones one place (hòa becomes hoà), and
    writes the look-alikes of Đ as Đ. It needs no fitting. ``bytes`` and lists of tokens pass
    through unchanged.

    Parameters
    ----------
    keep_case : bool, default=False
        Keep capitals instead of folding case.
    strip_accents : bool, default=False
        Drop diacritics and write đ as d, so that text typed without accents matches.
    drop_punctuation : bool, default=False
        Treat punctuation as white space.
    stop_words : "english" or collection of str, optional
        Whole words or phrases to drop. They are cleaned like the text before they are matched.
    keep_variants : bool, default=False
        Keep styled letters (𝐚, ⓐ) and Turkish ı and İ apart from a and i, and drop the
        zero-width spaces that otherwise part the words of Thai, Khmer and their like.

    Examples
    --------
    >>> TextCleaner().transform(["  Khánh HÒA,\\u00a0\\u00d0à Nẵng "])
    ['khánh hoà, đà nẵng']
    >>> TextCleaner(strip_accents=True, drop_punctuation=True).transform(["Đà Lạt, đẹp!"])
    ['da lat dep']
    """

    def __init__(
        self,
        *,
        keep_case: bool = False,
        strip_accents: bool = False,
        drop_punctuation: bool = False,
        stop_words: str | Collection[str] | None = None,
        keep_variants: bool = False,
    ) -> None:
        self.keep_case = keep_case
        self.strip_accents = strip_accents
        self.drop_punctuation = drop_punctuation
        self.stop_words = stop_words
        self.keep_variants = keep_variants

    def fit(self, X: Any = None, y: object = None) -> "TextCleaner":
        """Check the parameters. There is nothing to learn."""
        self._rules()
        return self

    def transform(self, X: Any) -> list[Text]:
        """Return the cleaned texts, as a list."""
        rewriter, stop = self._rules()
        rewrite = rewriter.rewrite
        texts: list[Any] = as_texts(X)
        if sum(map(len, texts)) > FEW_CHARACTERS and set(map(type, texts)) == {str}:
            seconds = sizes_of(texts) * CHARACTER_SECONDS
            work = rewriter.rewrite_all
            parts = run_ranges(lambda r: work(tuple(texts[r.start : r.stop])), seconds, "cleaning")
            texts = list(chain.from_iterable(parts))
        else:
            texts = [rewrite(text) if isinstance(text, str) else text for text in texts]
        if stop is None:
            return texts
        return [rewrite(stop.sub(" ", text)) if isinstance(text, str) else text for text in texts]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the name of the one column, for a ``Pipeline``."""
        return np.array(["text"] if input_features is None else input_features, object)

    def set_output(self, *, transform: str | None = None) -> "TextCleaner":
        """Accept a ``Pipeline``'s setting. Cleaned texts are always a list."""
        return self

    def align(self, text: Text) -> tuple[Text, Offsets]:
        """Return one cleaned text, and where in ``text`` each of its characters came from.

        Examples
        --------
        >>> cleaned, offsets = TextCleaner().align(" Maß")
        >>> cleaned, offsets.tolist()
        ('mass', [[1, 2], [2, 3], [3, 4], [3, 4]])
        """
        rewriter, stop = self._rules()
        (text,) = as_texts([text], "text")
        if not isinstance(text, str):
            return text, unchanged_offsets(len(text))
        cleaned, offsets = rewriter.align(text)
        if stop is None:
            return cleaned, offsets
        cleaned, kept = rewriter.align(stop.sub(lambda word: " " * len(word[0]), cleaned))
        kept[:, 0], kept[:, 1] = offsets[kept[:, 0], 0], offsets[kept[:, 1] - 1, 1]
        return cleaned, kept

    def _rules(self) -> tuple[Rewriter, re.Pattern[str] | None]:
        rewriter = _rewriter(
            check_choice("keep_case", self.keep_case, (False, True)),
            check_choice("strip_accents", self.strip_accents, (False, True)),
            check_choice("drop_punctuation", self.drop_punctuation, (False, True)),
            check_choice("keep_variants", self.keep_variants, (False, True)),
        )
        words = self.stop_words
        if words is None:
            return rewriter, None
        if isinstance(words, str):
            if words == "english":
                return rewriter, _stop_pattern(words, rewriter)
        elif isinstance(words, Collection) and all(isinstance(word, str) for word in words):
            has_words = any(map(rewriter.rewrite, words))
            return rewriter, _stop_pattern(tuple(words), rewriter) if has_words else None
        raise ValueError(
            f"stop_words must be None, 'english' or a list of strings; got {words!r:.60}"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = string_tags(super().__sklearn_tags__())
        tags.requires_fit = False
        return tags


def resolve_cleaner(preprocess: Any) -> TextCleaner | None:
    """Return a model's own copy of the cleaner that its ``preprocess`` asks for."""
    if isinstance(preprocess, TextCleaner):
        return clone(preprocess)
    if preprocess is None or is_auto(preprocess):
        return None if preprocess is None else TextCleaner()
    raise ValueError(f"preprocess must be 'auto', None or a TextCleaner; got {preprocess!r}")
