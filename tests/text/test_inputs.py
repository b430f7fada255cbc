import numpy as np
import pandas as pd
import polars as pl
import pytest

from stringkernel.text.inputs import MAX_SYMBOLS, as_texts

TEXTS = ["thầy dạy hay", "", "a\0b"]


@pytest.mark.parametrize(
    "holder",
    [
        tuple,
        iter,
        np.array,
        lambda texts: np.array(texts, dtype=object)[:, None],
        pd.Series,
        lambda texts: pd.DataFrame({"text": texts}),
        pl.Series,
        lambda texts: pl.DataFrame({"text": texts}),
    ],
)
def test_every_holder_gives_the_same_list(holder):
    assert as_texts(holder(TEXTS)) == TEXTS


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ("thầy dạy hay", TypeError, r"pass \[X\]"),
        (["a", None, "b", float("nan"), 3], TypeError, "None in rows 1, 3, 4"),
        ([["a", None]], TypeError, "row 0"),
        (pd.DataFrame({"a": TEXTS, "b": TEXTS}), ValueError, "one column"),
        (set(TEXTS), TypeError, "got set"),
        (["a", "a" * (MAX_SYMBOLS + 1)], ValueError, "row 1; the limit is 10,000,000"),
    ],
)
def test_what_is_not_a_list_of_texts_is_named(X, error, message):
    with pytest.raises(error, match=message):
        as_texts(X)
