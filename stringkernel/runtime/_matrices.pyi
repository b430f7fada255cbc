from typing import Any

import numpy as np
from numpy.typing import NDArray

def mirror(out: NDArray[Any], first: int, last: int) -> None: ...
def add_tile(
    out: NDArray[Any],
    rows: NDArray[np.int64],
    columns: NDArray[np.int64],
    tile: NDArray[Any],
    upper_only: bool,
) -> None: ...
def product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]: ...
