"""Compile src_pyx/: plain modules once, vector modules once per instruction set and precision.

Environment switches, for checking the native code:
    STRINGKERNEL_CHECKED=1   bounds checks on every memoryview
    STRINGKERNEL_ONE_LANE=1  only the baseline build, without vector types, as MSVC compiles it
"""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("src_pyx/stringkernel")
HEADERS = SOURCES / "simd"
GENERATED = Path("build/pyx")
CHECKED = os.environ.get("STRINGKERNEL_CHECKED") == "1"
ONE_LANE = os.environ.get("STRINGKERNEL_ONE_LANE") == "1"
PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")  # MinGW's platforms start with "mingw"
OPTIMISE = ["-O1", "-g1"] if CHECKED else ["-O3", "-g0"]

# The modules that are written over vector.h, and the precisions of each.
VECTOR_MODULES = {
    "features._products": ["float64", "float32"],
    "kernels.hamming._pairs": ["float64"],
    "kernels.hamming._transform": ["float64", "float32"],
    "kernels.subsequence._attribution": ["float64"],
    "kernels.subsequence._dense": ["float64"],
    "kernels.subsequence._dp": ["float64", "float32"],
    "solver._smo": ["float64", "float32"],
    "solver._linear": ["float32"],
}

# Vector bytes and compiler flags. runtime/isa.py checks the CPU before it imports a build.
INSTRUCTION_SETS = {"baseline": (0 if MSVC or ONE_LANE else 16, [])}
# MinGW gets none of these, since GCC on Windows does not align the stack for wide vectors.
if PLATFORM.endswith(("-x86_64", "-universal2")) and not ONE_LANE:
    INSTRUCTION_SETS["avx2"] = (32, ["-mavx2", "-mfma"])
    INSTRUCTION_SETS["avx512"] = (64, ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma"])


def extension(name, source, flags=(), macros=()):
    if flags and PLATFORM.endswith("-universal2"):  # Arm's half is a baseline that never runs
        flags = [word for flag in flags for word in ("-Xarch_x86_64", flag)]
        flags += ["-Xarch_arm64", "-UVECTOR_BYTES", "-Xarch_arm64", "-DVECTOR_BYTES=16"]
    return Extension(
        f"stringkernel.{name}",
        [str(source)],
        include_dirs=[str(HEADERS)],
        depends=[str(header) for header in HEADERS.glob("*.h")],
        define_macros=list(macros),
        extra_compile_args=[] if MSVC else [*OPTIMISE, "-ffp-contract=fast", *flags],
    )


def vector_builds(module, source):
    """Yield one extension per build; the portable float64 one keeps the module's own name."""
    for isa, (vector_bytes, flags) in INSTRUCTION_SETS.items():
        for precision in VECTOR_MODULES[module]:
            name, path = module, source
            if (isa, precision) != ("baseline", "float64"):
                name = f"{module}_{isa}_{precision}"
                path = GENERATED / f"{name.replace('.', '/')}.pyx"
                if not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(f'include "{source.relative_to(SOURCES.parent).as_posix()}"\n')
            macros = [("VECTOR_BYTES", vector_bytes), ("FLOAT32", int(precision == "float32"))]
            yield extension(name, path, flags, macros)


def extensions():
    # One copy of Cython's memoryview code serves all modules, which halves the build.
    found = [extension("runtime._cyutility", GENERATED / "_cyutility.c")]
    for source in sorted(SOURCES.rglob("*.pyx")):
        module = ".".join(source.relative_to(SOURCES).with_suffix("").parts)
        is_vector = module in VECTOR_MODULES
        found += vector_builds(module, source) if is_vector else [extension(module, source)]
    return cythonize(
        found,
        include_path=["src_pyx"],
        build_dir="build/checked" if CHECKED else "build/cy",
        shared_utility_qualified_name="stringkernel.runtime._cyutility",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
            "autotestdict": False,
            "auto_pickle": False,
        },
    )


if __name__ == "__main__":
    setup(ext_modules=extensions(), options={"build_ext": {"parallel": os.cpu_count()}})
