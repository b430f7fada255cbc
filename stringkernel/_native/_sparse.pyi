from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Offsets: TypeAlias = NDArray[np.int64]
_Numbers: TypeAlias = NDArray[np.int32]
_Reals: TypeAlias = NDArray[Any]
_Bytes: TypeAlias = NDArray[np.uint8]
_Gathered: TypeAlias = tuple[_Offsets, NDArray[np.uint16], _Reals]

WIDTH: int
N_LANES: int

def index_rare(
    offsets: _Offsets, nodes: _Numbers, values: _Reals, sizes: _Numbers, stop: _Bytes
) -> tuple[_Offsets, _Bytes]: ...
def add_rare(
    out: _Reals,
    offsets: _Offsets,
    nodes: _Numbers,
    values: _Reals,
    starts: _Offsets,
    memory: _Bytes,
    weight: float,
    below_diagonal: bool,
    first: int,
    last: int,
    stop: _Bytes,
) -> None: ...
def gather_common(
    offsets: _Offsets, nodes: _Numbers, values: _Reals, ranks: _Numbers, n_common: int, stop: _Bytes
) -> _Gathered: ...
def add_common(
    out: _Reals,
    rows: _Gathered,
    columns: _Gathered,
    weight: float,
    below_diagonal: bool,
    left: int,
    stop: _Bytes,
) -> None: ...
def fold(
    offsets: _Offsets, nodes: _Numbers, values: _Reals, coef: _Reals, n_nodes: int, stop: _Bytes
) -> tuple[_Numbers, _Reals, _Reals]: ...
def score(
    out: _Reals,
    offsets: _Offsets,
    nodes: _Numbers,
    values: _Reals,
    links: _Numbers,
    scales: _Reals,
    table: _Reals,
    first: int,
    last: int,
) -> None: ...
