from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel.text.corpus import Corpus

def count_holders(symbols: NDArray[np.int32], offsets: NDArray[np.int64]) -> NDArray[np.int64]: ...
def fill_box(
    out: NDArray[Any],
    corpus: Corpus,
    rows: NDArray[np.int64],
    factors: NDArray[np.float64],
    box: Sequence[range],
    decay: float,
    most_scale: float,
    stop: NDArray[np.uint8],
) -> None: ...
