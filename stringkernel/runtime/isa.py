"""Choose among the builds of the vector modules."""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from stringkernel.runtime import _cpu


def _module_name(module: str, isa: str, precision: str) -> str:
    suffix = "" if (isa, precision) == ("baseline", "float64") else f"_{isa}_{precision}"
    return f"stringkernel.{module}{suffix}"


@cache
def available_isas() -> tuple[str, ...]:
    """Return the instruction sets that were built and that this CPU runs, slowest first."""
    return tuple(
        isa
        for isa in _cpu.instruction_sets()
        if find_spec(_module_name("solver._smo", isa, "float64"))
    )


def current_isa() -> str:
    """Return the instruction set named by ``STRINGKERNEL_ISA``, or else the fastest."""
    available = available_isas()
    isa = os.environ.get("STRINGKERNEL_ISA") or available[-1]
    if isa not in available:
        raise ValueError(
            f"STRINGKERNEL_ISA={isa} cannot run here; unset it or choose from "
            + ", ".join(available)
        )
    return isa


@cache
def _load(module: str, isa: str, precision: str) -> Any:
    return import_module(_module_name(module, isa, precision))


def vector_module(module: str, precision: str = "float64") -> Any:
    """Return the build of a module, such as "solver._smo", for the current instruction set."""
    return _load(module, current_isa(), precision)
