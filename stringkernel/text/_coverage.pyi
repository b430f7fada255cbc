from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

KNOWN_CREDIT: int

def add_texts(table: NDArray[np.uint8], texts: Iterable[str]) -> None: ...
def known_shares(
    table: NDArray[np.uint8], texts: list[str], leave_out: bool = False
) -> NDArray[np.float64]: ...
