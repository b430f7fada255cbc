from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Enumerator:
    def __init__(self, lengths: Sequence[int], max_gap: int, decay: float, size: int) -> None: ...

def count_occurrences(
    offsets: NDArray[np.int64], longest: int, max_gap: int
) -> NDArray[np.float64]: ...
def count_features(
    finder: Enumerator,
    symbols: NDArray[np.int32],
    offsets: NDArray[np.int64],
    counts: str,
    bounds: NDArray[np.int64],
    ids: NDArray[np.int32],
    values: NDArray[Any],
    stop: NDArray[np.uint8],
) -> NDArray[np.int64]: ...
def attribute_terms(
    finder: Enumerator, text: NDArray[np.int32], terms: NDArray[np.float64], stop: NDArray[np.uint8]
) -> NDArray[np.float64]: ...
def renumber(
    ids: NDArray[np.int32], new_ids: NDArray[np.int32], out: NDArray[np.int32]
) -> None: ...
def document_frequencies(
    ids: NDArray[np.int32],
    n_ids: int,
    offsets: NDArray[np.int64] | None = None,
    rows: NDArray[np.int64] | None = None,
) -> NDArray[np.int32]: ...
