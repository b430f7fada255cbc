from typing import final

import numpy as np
from numpy.typing import NDArray

REMEDY: str

@final
class KeyTable:
    def __new__(cls, expected: int = 0) -> KeyTable: ...
    @property
    def size(self) -> int: ...
    def add(self, keys: NDArray[np.uint32], ids: NDArray[np.int32]) -> None: ...
    def keys(self) -> NDArray[np.uint32]: ...

__pyx_capi__: dict[str, object]
