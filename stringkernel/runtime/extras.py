"""Import an optional dependency, or say how to install it."""

from importlib import import_module
from typing import Any

# A hint names these, and never this package, whose name in an index may be someone else's.
EXTRAS = {
    "io": "beautifulsoup4 backports.zstd brotli chardet clevercsv ftfy python-calamine trafilatura "
    "urllib3 w3lib warcio xlsxwriter",
    "parquet": "pyarrow",
    "plot": "matplotlib",
    "dask": "distributed",
    "embed": "sentence-transformers transformers",
}


def require(module: str, extra: str) -> Any:
    """Return ``module``, which the packages of ``extra`` provide."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name or module} is not installed; run `pip install {EXTRAS[extra]}`, or in "
            f'stringkernel\'s source folder `pip install ".[{extra}]"`',
            name=error.name,
        ) from error
