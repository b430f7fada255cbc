"""Estimators as JSON values plus a list of arrays, and back. docs/model-format.md is the format."""

import base64
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from stringkernel.persistence.schema import NAMES, SCHEMAS
from stringkernel.persistence.upgrade import Stored, upgrade_from_1

ARRAY_KINDS = "biufSUMm"  # truth values, numbers, strings and times; never objects
MAX_RANGE = 1_000_000
_PLAIN = {str, int, bool, type(None)}


def encode(value: Any, arrays: dict[int, tuple[int, NDArray[Any]]], where: str) -> Any:
    """Return ``value`` as JSON data. ``where`` names it in an error.

    Its arrays are numbered in ``arrays``, by identity, so that a shared one is stored once.
    """

    def each(items: Any) -> list[Any]:
        items = list(items)
        if set(map(type, items)) <= _PLAIN:
            return items
        return [encode(item, arrays, where) for item in items]

    def named(items: dict[str, Any]) -> dict[str, Any]:
        values = [encode(item, arrays, f"{where}.{name}") for name, item in items.items()]
        return {"type": "dict", "keys": list(items), "values": values}

    kind = type(value)
    if kind in _PLAIN or (kind is float and math.isfinite(value)):
        return value
    if kind is float:
        return {"type": "float", "value": repr(value)}
    if kind is list:
        return each(value)
    if kind in (tuple, set, frozenset):
        return {"type": kind.__name__, "items": each(value)}
    if isinstance(value, dict):
        return {"type": "dict", "keys": each(value), "values": each(value.values())}
    if isinstance(value, Path):
        return str(value)
    if kind is bytes:
        return {"type": "bytes", "base64": base64.b64encode(value).decode()}
    if kind is range and len(value) <= MAX_RANGE:
        return {"type": "range", "items": [value.start, value.stop, value.step]}
    if kind in (np.str_, np.bytes_):  # an array would drop their trailing NULs
        return encode(str.__str__(value) if kind is np.str_ else bytes(value), arrays, where)
    if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS:
        return {"type": "scalar", "array": encode(np.asarray(value), arrays, where)}
    if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
        number, _ = arrays.setdefault(id(value), (len(arrays), value))
        return {"type": "array", "number": number}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
        return {"type": "objects", "shape": list(value.shape), "items": each(value.ravel())}
    if isinstance(value, np.dtype):
        return {"type": "dtype", "name": value.name}
    if isinstance(value, type) and issubclass(value, np.floating | float):
        return {"type": "scalar_type", "name": np.dtype(value).name}
    if kind in (sparse.csr_matrix, sparse.csr_array):
        parts = each([value.data, value.indices, value.indptr])
        return {"type": kind.__name__, "shape": list(map(int, value.shape)), "items": parts}
    if kind is np.random.RandomState:
        return {"type": "random_state", "items": each(value.get_state())}
    if kind in NAMES:
        schema = SCHEMAS[NAMES[kind]].for_state(vars(value))
        parameters = named({name: getattr(value, name) for name in schema.parameters})
        if not isinstance(value, BaseEstimator):
            return {"type": "record", "class": NAMES[kind], "fields": parameters}
        fitted = named({name: item for name, item in vars(value).items() if name in schema.fitted})
        return {
            "type": "estimator",
            "class": NAMES[kind],
            "parameters": parameters,
            "fitted": fitted,
        }
    raise TypeError(
        f"cannot save {where}, which is a {kind.__module__}.{kind.__qualname__}: a model file "
        "holds only stringkernel's own estimators and plain data. Replace it, or use pickle"
    )


def _range(node: dict[str, Any]) -> range:
    if len(value := range(*node["items"])) > MAX_RANGE:
        raise ValueError(f"{value} is too long")
    return value


def _objects(node: dict[str, Any]) -> NDArray[Any]:
    return np.fromiter(node["items"], object).reshape(node["shape"])


def _compressed_rows(node: dict[str, Any]) -> Any:
    matrix = getattr(sparse, node["type"])(tuple(node["items"]), shape=tuple(node["shape"]))
    matrix.check_format(full_check=True)
    if (np.diff(matrix.indptr) < 0).any():  # which SciPy checks only where there are entries
        raise ValueError("a sparse matrix has rows of negative length")
    return matrix


def _random_state(node: dict[str, Any]) -> np.random.RandomState:
    state = np.random.RandomState(0)
    if not 0 <= node["items"][2] <= len(state.get_state()[1]):  # type: ignore[index]
        raise ValueError("a random state points outside its key")
    state.set_state(tuple(node["items"]))
    return state


_DECODERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "float": lambda node: float(node["value"]),
    "tuple": lambda node: tuple(node["items"]),
    "set": lambda node: set(node["items"]),
    "frozenset": lambda node: frozenset(node["items"]),
    "dict": lambda node: dict(zip(node["keys"], node["values"], strict=True)),
    "bytes": lambda node: base64.b64decode(node["base64"], validate=True),
    "range": _range,
    "scalar": lambda node: node["array"].reshape(())[()],
    "objects": _objects,
    "dtype": lambda node: np.dtype(node["name"]),
    "scalar_type": lambda node: np.dtype(node["name"]).type,
    "csr_matrix": _compressed_rows,
    "csr_array": _compressed_rows,
    "random_state": _random_state,
}


def decode(node: dict[str, Any], version: int, read_array: Callable[[int], NDArray[Any]]) -> Any:
    """Return what a JSON object stands for, once everything inside it has been decoded."""
    if node["type"] == "array":
        return read_array(node["number"])
    if node["type"] == "record":
        stored = Stored(node["class"], node["fields"], {})
    elif node["type"] == "estimator":
        stored = Stored(node["class"], node["parameters"], node["fitted"])
    else:
        return _DECODERS[node["type"]](node)
    name, parameters, fitted = upgrade_from_1(stored) if version == 1 else stored
    return SCHEMAS[name].for_state(fitted).build(parameters, fitted)
