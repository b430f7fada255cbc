"""Kernel matrices a tile at a time: to a file that survives a kill, or on a Dask cluster."""

import hashlib
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from stringkernel._typing import Matrix
from stringkernel.kernels.base import Kernel, check_kernel
from stringkernel.kernels.gram.file import GramFile, is_finished
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.files import check_writable, naming
from stringkernel.runtime.memory import kernel_matrix
from stringkernel.runtime.progress import progress
from stringkernel.text.inputs import Text, as_texts

STRIPS = 16  # along the longer side, so that many workers can share a matrix
STRIP_SYMBOLS = 400_000  # bounds the work that a kill can cost
MIN_SIDE, MAX_SIDE = 64, 2048


class Tiling:
    """The square tiles of one matrix. A symmetric matrix has none below its diagonal."""

    def __init__(self, kernel: Kernel, rows: list[Text], columns: list[Text] | None) -> None:
        texts = rows + (columns or [])
        self.kernel, self.rows, self.columns = kernel.settled(texts), rows, columns
        self.shape = (len(rows), len(rows if columns is None else columns))
        side = min(max(self.shape) / STRIPS, STRIP_SYMBOLS * len(texts) / sum(map(len, texts), 1))
        self.side = min(max(int(side), MIN_SIDE), MAX_SIDE)

    def corners(self) -> list[tuple[int, int]]:
        """Return each tile's first row and column."""
        return [
            (top, left)
            for top in range(0, self.shape[0], self.side)
            for left in range(top if self.columns is None else 0, self.shape[1], self.side)
        ]

    @cached_property
    def _operators(self) -> tuple[KernelOperator, KernelOperator]:
        columns = self.kernel.prepare(self.rows if self.columns is None else self.columns)
        return columns if self.columns is None else columns.encode(self.rows), columns

    def compute(self, corner: tuple[int, int]) -> Matrix:
        """Return one tile. The first call packs the texts."""
        rows, columns = (
            operator.subset(np.arange(first, min(first + self.side, len(operator))))
            for operator, first in zip(self._operators, corner, strict=True)
        )
        is_diagonal = self.columns is None and corner[0] == corner[1]
        return columns.gram() if is_diagonal else columns.against(rows)

    def placements(
        self, corner: tuple[int, int], tile: Matrix
    ) -> Iterator[tuple[int, int, Matrix]]:
        """Yield the tile at its corner, and its mirror image if the matrix has one."""
        top, left = corner
        yield top, left, tile
        if self.columns is None and top != left:
            yield left, top, tile.T


def _describe(value: Any) -> Iterator[str]:
    """Write out everything that decides a matrix's values, the same way in every process.

    The only names in it are public ones, of kernels and parameters, and those of model files.
    """
    if isinstance(value, Kernel):
        yield type(value).__name__
        yield from _describe(value.definition())
    elif isinstance(value, Mapping):
        yield from _describe(sorted(value.items()))
    elif isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        yield hashlib.sha256(value.tobytes()).hexdigest()
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes):
        yield "["
        for item in value:
            yield from _describe(item)
        yield "]"
    else:
        yield ascii(value.item() if isinstance(value, np.generic) else value)


def _fingerprint(tiling: Tiling) -> bytes:
    digest = hashlib.sha256()
    for part in _describe([tiling.kernel, tiling.rows, tiling.columns]):
        digest.update(f"{part},".encode())
    return digest.digest()


def _tiles(
    tiling: Tiling, corners: list[tuple[int, int]], client: Any
) -> Generator[tuple[tuple[int, int], Matrix], None, None]:
    if client is None:
        results = ((corner, tiling.compute(corner)) for corner in corners)
    else:
        from stringkernel.kernels.gram.dask import map_unordered

        results = map_unordered(client, tiling.compute, corners)
    with closing(results), progress("kernel", len(corners)) as advance:
        for result in results:
            yield result
            advance(1)


def gram(
    kernel: Kernel,
    X: Any,
    Y: Any = None,
    out: str | os.PathLike[str] | None = None,
    client: Any = None,
    *,
    overwrite: bool = False,
) -> Matrix:
    """Return ``kernel(X, Y)``, computed in tiles to a file, on a cluster, or both.

    Parameters
    ----------
    kernel : Kernel
        Fitted, if it uses ``idf``.
    X, Y : sequences of texts
        The rows and the columns. Without ``Y``, the columns are X, and each pair is computed once.
    out : path, optional
        The .npy file to make. Work goes to ``<out>.partial`` and takes the final name when it is
        whole. The same call resumes it after an interruption or a kill, and returns at once if
        it is finished. A call with other texts or parameters is refused.
    client : dask.distributed.Client, optional
        The cluster that computes the tiles. Each worker receives the texts once.
    overwrite : bool, default=False
        Replace a different file at ``out``, once the new matrix is whole, unless it is read-only.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        With ``out``, a read-only memory map, which ``kernel="precomputed"`` uses without a copy.
    """
    check_kernel("kernel", kernel)
    if out is None and client is None:
        return kernel(X, Y)
    dtype = kernel.prepare([]).dtype
    tiling = Tiling(kernel, as_texts(X), None if Y is None or Y is X else as_texts(Y, "Y"))
    if out is None:
        matrix = kernel_matrix(tiling.shape, dtype)
        with closing(_tiles(tiling, tiling.corners(), client)) as tiles:
            for corner, tile in tiles:
                for top, left, part in tiling.placements(corner, tile):
                    matrix[top : top + part.shape[0], left : left + part.shape[1]] = part
        return matrix

    path, fingerprint = Path(out), _fingerprint(tiling)
    if path.exists() and not path.is_file():
        raise FileExistsError(f"{path} is a folder, a pipe or a device; name a file")
    if not is_finished(path, fingerprint):
        if path.exists() and not overwrite:
            raise FileExistsError(
                f"{path} exists, and is not the matrix of these texts and parameters; "
                "choose another path, or pass overwrite=True"
            )
        check_writable(path)
        with naming(path), GramFile(path, tiling.shape, dtype, fingerprint, tiling.side) as file:
            tiling.side = file.side
            wanted = [corner for corner in tiling.corners() if not file.has(corner)]
            with closing(_tiles(tiling, wanted, client)) as tiles:
                for corner, tile in tiles:
                    file.write(corner, tiling.placements(corner, tile))
    return np.load(path, mmap_mode="r")
