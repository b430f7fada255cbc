"""Save and load a model as one zip of JSON and .npy files, which cannot hold code."""

import io
import json
import os
import zipfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from stringkernel import __version__
from stringkernel.persistence.values import ARRAY_KINDS, decode, encode
from stringkernel.runtime.file_kinds import check_kind
from stringkernel.runtime.files import check_unpacked, replacing
from stringkernel.runtime.memory import check_fits

FORMAT = "stringkernel-model"
VERSION = 2


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write one of this package's models, transformers or kernels to a file.

    An earlier model is replaced only once the new one is complete, and a file of another kind
    never. A model that has ``support_vectors_`` holds those training texts.

    Raises
    ------
    TypeError
        If ``model`` is, or holds, an estimator from elsewhere, such as a ``Pipeline``.
    """
    if isinstance(model, str | os.PathLike):
        raise TypeError("the model comes first: save(model, path)")
    arrays: dict[int, tuple[int, NDArray[Any]]] = {}
    value = encode(model, arrays, "model")
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"model must be one of stringkernel's estimators; got {model!r:.60}")
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    check_kind(path, "model")
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, content in (("format.json", header), ("model.json", value)):
            # Not as \u escapes, which would fuse two lone surrogates that stand side by side.
            text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
            data = text.encode("utf-8", "surrogatepass")
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
        for number, array in arrays.values():
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, number: int) -> NDArray[Any]:
    """Read an array from the bytes that are there, whatever size its header claims."""
    data = archive.read(f"arrays/{number:d}.npy")
    stream = io.BytesIO(data)
    npy.read_magic(stream)
    shape, is_fortran, dtype = npy.read_array_header_1_0(stream)
    if dtype.kind not in ARRAY_KINDS or max(shape, default=0) >= 1 << 31:
        raise ValueError(f"array {number} has the type {dtype} and the shape {shape}")
    flat = np.frombuffer(data, dtype, offset=stream.tell()).astype(dtype.newbyteorder("="))
    return flat.reshape(shape, order="F" if is_fortran else "C")


def _read_version(archive: zipfile.ZipFile) -> int:
    header = json.loads(archive.read("format.json"))
    if header["format"] != FORMAT or type(version := header["version"]) is not int or version < 1:
        raise ValueError("its format.json names another format")
    return version


def load(path: str | os.PathLike[str]) -> Any:
    """Return the model that ``save`` wrote. It gives the same scores as the original.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or needs a newer release.
    """
    file = Path(path).expanduser()
    with file.open("rb") as stream:
        try:
            archive = zipfile.ZipFile(stream)
            size = sum(member.file_size for member in archive.infolist())
            check_unpacked(file, size)
            check_fits(size, "it", "")
            if (version := _read_version(archive)) <= VERSION:
                read_array = cache(partial(_read_array, archive))
                hook = partial(decode, version=version, read_array=read_array)
                model = json.loads(archive.read("model.json"), object_hook=hook)
                if not isinstance(model, BaseEstimator):
                    raise ValueError("it holds no estimator")
                return model
        except MemoryError as error:
            raise MemoryError(f"{file} is too large to load, or is damaged: {error}") from None
        except Exception as error:  # damage can surface as almost any kind of error
            reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
            raise ValueError(
                f"{file} is damaged or is not a stringkernel model ({reason}); "
                "use a file written by save() or by `stringkernel train`"
            ) from error
    raise ValueError(
        f"{file} is in model format {version}, and stringkernel {__version__} reads formats up "
        f"to {VERSION}; upgrade to a newer release"
    )
