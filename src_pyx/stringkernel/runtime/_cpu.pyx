"""CPU detection, compiled without any instruction-set flag."""

cdef extern from "cpu.h":
    bint runs_avx2()
    bint runs_avx512()


def instruction_sets():
    """Return the names of the builds that this CPU can run, slowest first."""
    return ["baseline"] + ["avx2"] * runs_avx2() + ["avx512"] * runs_avx512()
