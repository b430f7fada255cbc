"""The rows of X: texts, vectors, or precomputed kernel values."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import validate_data

from stringkernel._typing import Indices
from stringkernel.text.cleaner import TextCleaner
from stringkernel.text.inputs import as_texts

InputKind: TypeAlias = Literal["texts", "vectors", "precomputed"]

# A precomputed matrix with more values than this is checked only where it is read.
MAX_SCANNED_VALUES = 1 << 18


class Batch(NamedTuple):
    """Some checked rows. Texts are cleaned in ``rows``, and as the user wrote them in ``given``."""

    rows: Any
    given: Any

    @classmethod
    def of(cls, given: Any, cleaner: TextCleaner | None) -> "Batch":
        """Clean the rows, if there is a cleaner."""
        return cls(given if cleaner is None else cleaner.transform(given), given)


def reusable(values: Any) -> Any:
    """Return a generator's items as a list, and anything else as it is."""
    return list(values) if isinstance(values, Iterator) else values


def count_rows(rows: Any) -> int:
    """Return the number of checked rows, which a sparse matrix will not tell ``len``."""
    return len(rows) if isinstance(rows, list) else rows.shape[0]


def take(rows: Any, which: Indices) -> Any:
    """Return copies of some of a checked list of texts, or of some rows of an array."""
    return [rows[i][:] for i in which.tolist()] if isinstance(rows, list) else rows[which]


def holds_texts(X: Any) -> bool:
    """Tell texts from vectors. Lists of numbers are vectors unless they differ in length."""
    if isinstance(X, str | bytes):
        return True
    if issparse(X):
        return False
    if not isinstance(X, list | tuple):
        array = np.asarray(X)
        if array.dtype != object or array.ndim == 0:  # not an array at all: as_texts says why
            return array.dtype.kind in "OSUT"
        if any(isinstance(cell, str) for cell in array[:1].flat):
            return True
        X = array[:, 0] if array.shape[1:] == (1,) else array
    sizes = set()
    for row in X:
        if isinstance(row, str | bytes):
            return True
        if isinstance(row, list | tuple) or np.ndim(row):
            if len(row) and isinstance(row[0], str):
                return True
            sizes.add(len(row))
    return len(sizes) > 1 or (isinstance(X, list | tuple) and not X)


def check_not_cells(texts: list[Any]) -> None:
    """Refuse training rows that are a table's cells, as ``frame.values.tolist()`` gives them."""
    if not all(isinstance(row, list | tuple) and len(row) == len(texts[0]) for row in texts):
        return
    cells = [cell for row in texts[:100] for cell in row if isinstance(cell, str)]
    if any(len(cell.split()) > 3 or (len(texts[0]) == 1 and len(cell) > 1) for cell in cells):
        raise ValueError(
            f"each row of X is a list such as {texts[0]!r:.60}, whose strings would be read as "
            "single tokens; pass one string for each row, such as frame['text']"
        )


def check_rows(model: BaseEstimator, X: Any, kind: InputKind, *, reset: bool = False) -> Any:
    """Return a list of texts, float64 vectors, or the user's own matrix of kernel values.

    With ``reset``, the model remembers the columns of X; otherwise they must be the same.
    """
    if kind == "texts":
        return as_texts(X)
    X = reusable(X)
    if not reset and holds_texts(X):
        raise ValueError("this model was trained on numbers, but X does not hold numbers")
    if kind == "vectors":
        return validate_data(model, X, reset=reset, accept_sparse="csr", dtype=np.float64)
    matrix, dtypes = X, [np.float64, np.float32]
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in dtypes):
        # This takes a tenth of a small fit, even if it has nothing to convert.
        matrix = check_array(X, dtype=dtypes, ensure_all_finite=False, input_name="X")
    if matrix.size <= MAX_SCANNED_VALUES:
        assert_all_finite(matrix, input_name="X")
    validate_data(model, X, reset=reset, skip_check_array=True)
    if reset and matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"a precomputed kernel must be a square matrix of the training rows against "
            f"themselves; got shape {matrix.shape}"
        )
    return matrix
