"""Turn whatever holds the user's texts into a checked list."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Indices
from stringkernel.text._tokens import hash_strings
from stringkernel.text.normal_forms import nfc

if TYPE_CHECKING:
    from sklearn.utils import Tags

# A string, raw bytes, or a sequence of tokens.
Text: TypeAlias = str | bytes | Sequence[str | int]

MAX_SYMBOLS = 10_000_000  # in one text


def describe_rows(rows: Sequence[int], limit: int = 5) -> str:
    """Name rows for an error message, as in "rows 1, 4 and 20 more"."""
    shown = ", ".join(map(str, rows[:limit]))
    more = f" and {len(rows) - limit:,} more" if len(rows) > limit else ""
    return f"row{'s' * (len(rows) > 1)} {shown}{more}"


def _is_text(item: object) -> bool:
    if isinstance(item, list | tuple):
        return all(issubclass(kind, str | Integral) for kind in set(map(type, item)))
    return isinstance(item, str | bytes)


def as_texts(X: Any, name: str = "X") -> list[Text]:
    """Return the texts of a list, tuple, generator, array, Series or one-column frame."""
    if isinstance(X, str | bytes):
        raise TypeError(
            f"{name} must be a list of texts, got one {type(X).__name__}; "
            f"pass [{name}] for a single text"
        )
    if len(shape := getattr(X, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise ValueError(f"{name} must have one column of texts, got shape {shape}")
        X = np.asarray(X, dtype=object)[:, 0]
    X = X.to_pylist() if hasattr(X, "to_pylist") else X  # Arrow's items are not Python's
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable):
        raise TypeError(f"{name} must be a list of texts, got {type(X).__name__}")
    texts = X.tolist() if hasattr(X, "tolist") else list(X)
    if not set(map(type, texts)) <= {str}:
        texts = [item.tolist() if isinstance(item, np.ndarray) else item for item in texts]
        if bad := [row for row, item in enumerate(texts) if not _is_text(item)]:
            raise TypeError(
                f"{name} must hold strings, bytes or lists of tokens, but has "
                f"{texts[bad[0]]!r:.40} in {describe_rows(bad)} (counting from 0); "
                "drop those rows or replace them with text"
            )
    if max(map(len, texts), default=0) > MAX_SYMBOLS:
        bad = [row for row, item in enumerate(texts) if len(item) > MAX_SYMBOLS]
        raise ValueError(
            f"{name} has a text of {len(texts[bad[0]]):,} symbols in {describe_rows(bad)}; "
            f"the limit is {MAX_SYMBOLS:,}, so split it"
        )
    return texts


def sizes_of(texts: Sequence[Text]) -> Indices:
    """Return the length of each text."""
    return np.fromiter(map(len, texts), np.int64, len(texts))


def group_copies(texts: list[Text]) -> Indices:
    """Return a number for each text, counted from 0, which equal texts share."""
    numbers: dict[Any, int] = {}
    keys = (nfc(text) if isinstance(text, str) else tuple(text) for text in texts)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def fingerprints(texts: list[Text]) -> NDArray[np.uint64]:
    """Return a number for each text, which equal texts share, and which no other row affects."""
    return hash_strings([nfc(text) if isinstance(text, str) else _spelt(text) for text in texts])


def _spelt(symbols: Sequence[str | int]) -> str:
    return repr([str(each) if isinstance(each, str) else int(each) for each in symbols])


def string_tags(tags: "Tags") -> "Tags":
    """Declare that an estimator takes texts and not vectors."""
    tags.input_tags.string = True
    tags.input_tags.two_d_array = False
    return tags
