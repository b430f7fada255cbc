from typing import Any

import numpy as np
from numpy.typing import NDArray

def is_plain_latin(text: str) -> bool: ...
def word_spans(text: str) -> list[tuple[int, int]]: ...
def split_words(
    texts: tuple[str, ...],
) -> tuple[NDArray[np.int32], NDArray[np.int64], list[str]]: ...
def number_tokens(
    texts: list[Any], known: list[Any]
) -> tuple[NDArray[np.int32], NDArray[np.int64], dict[str | int, int]]: ...

__pyx_capi__: dict[str, object]
