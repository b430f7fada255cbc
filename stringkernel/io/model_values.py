"""Estimators as JSON values plus a list of arrays, and back. docs/model-format.md is the format."""

import base64
import math
from collections.abc import Callable
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import model_selection
from sklearn.base import BaseEstimator

import stringkernel
from stringkernel.text.familiarity import Familiarity

ARRAY_KINDS = "biufSUMm"  # truth values, numbers, strings and times; never objects
MAX_RANGE = 1_000_000

# Files name a class and never its module, so that classes can move. These are the classes without
# a public name that fitted attributes may hold, and where they live today.
PARTS = {
    "Familiarity": "stringkernel.text.familiarity",
    "Forest": "stringkernel.multiclass.class_trees",
    "NGrams": "stringkernel.baselines.tfidf",
    "Strategy": "stringkernel.multiclass.strategies",
}

# scikit-learn's splitters whose attributes are their parameters, for ``TunedSVC(cv=...)``.
SPLITTERS = (
    "KFold",
    "PredefinedSplit",
    "ShuffleSplit",
    "StratifiedKFold",
    "StratifiedShuffleSplit",
    "TimeSeriesSplit",
)

_PLAIN = {str, int, bool, type(None)}


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _find_class(name: str) -> Any:
    """Return the class that a file calls ``name``, or None if files may hold no such class."""
    if name in SPLITTERS:
        return getattr(model_selection, name)
    if name in PARTS:
        return getattr(import_module(PARTS[name]), name)
    found = getattr(stringkernel, name) if name in stringkernel.__all__ else None
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None


def is_our_estimator(value: object) -> bool:
    """Say whether ``value`` is of one of the package's own classes, not of a subclass."""
    return isinstance(value, BaseEstimator) and type(value) is _find_class(type(value).__name__)


def encode(value: Any, arrays: list[NDArray[Any]], where: str) -> Any:
    """Return ``value`` as JSON data, appending its arrays. ``where`` names it in an error."""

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
    if kind is bytes:
        return {"type": "bytes", "base64": base64.b64encode(value).decode()}
    if kind is range and len(value) <= MAX_RANGE:
        return {"type": "range", "items": [value.start, value.stop, value.step]}
    if kind in (np.str_, np.bytes_):  # an array would drop their trailing NULs
        return encode(str.__str__(value) if kind is np.str_ else bytes(value), arrays, where)
    if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS:
        return {"type": "scalar", "array": encode(np.asarray(value), arrays, where)}
    if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
        arrays.append(value)
        return {"type": "array", "number": len(arrays) - 1}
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
    if not isinstance(value, BaseEstimator) and kind is _find_class(kind.__name__):
        held = {name: getattr(value, name) for name in signature(kind).parameters}
        return {"type": "record", "class": kind.__name__, "fields": named(held)}
    if is_our_estimator(value):
        fitted = {name: item for name, item in vars(value).items() if _is_fitted_name(name)}
        return {
            "type": "estimator",
            "class": kind.__name__,
            "parameters": named(value.get_params(deep=False)),
            "fitted": named(fitted),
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


def _build(name: str, arguments: dict[str, Any]) -> Any:
    if (found := _find_class(name)) is None:
        raise ValueError(f"this release has no class {name!r}")
    return found(**arguments)


def _estimator(node: dict[str, Any]) -> BaseEstimator:
    model = _build(node["class"], node["parameters"])
    if not all(map(_is_fitted_name, node["fitted"])):
        raise ValueError(f"{node['class']} has a fitted attribute with an impossible name")
    vars(model).update(node["fitted"])
    return model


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
    "record": lambda node: _build(node["class"], node["fields"]),
    "estimator": _estimator,
}


def decode(node: dict[str, Any], read_array: Callable[[int], NDArray[Any]]) -> Any:
    """Return what a JSON object stands for, once everything inside it has been decoded."""
    return read_array(node["number"]) if node["type"] == "array" else _DECODERS[node["type"]](node)


def upgrade_from_1(node: dict[str, Any], decode: Callable[[dict[str, Any]], Any]) -> Any:
    """Decode a JSON object of format 1, whose cleaners kept variants."""
    if node["type"] == "estimator":
        if node["class"] == "TextCleaner":
            node["parameters"]["keep_variants"] = True
        if node["class"] == "SubsequenceVectorizer" and (fitted := node["fitted"]):
            kernel = fitted.pop("kernel_")  # whose parameters were the ones in use
            node["parameters"] = {name: getattr(kernel, name) for name in node["parameters"]}
            fitted["symbol_counts_"] = kernel.document_counts_ if kernel.idf == "symbol" else None
        if node["class"] == "NGrams" and (fitted := node["fitted"]):
            min_df = 1 if fitted.pop("columns_") is None else 2
            if node["parameters"]["tfidf"]:  # it pruned and normalised by itself
                fitted["vectorizer_"].set_params(normalize="total", min_df=min_df)
        if isinstance(texts := node["fitted"].get("support_vectors_"), list):
            node["fitted"]["familiarity_"] = Familiarity.of(texts)
    return decode(node)
