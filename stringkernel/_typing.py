"""Names for the values that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[Any]  # C-contiguous, float32 or float64
Indices: TypeAlias = NDArray[np.int64]
Ids: TypeAlias = NDArray[np.int32]  # of features or symbols
Floats: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.RandomState | None
