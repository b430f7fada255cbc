import re
from pathlib import Path

import stringkernel

# Each layer may import itself and those before it.
LAYERS = [
    *("_typing", "simd", "runtime", "text", "datasets", "features", "kernels", "solver"),
    *("multiclass", "selection", "explain", "validation", "base", "linear", "svm", "baselines"),
    *("dna", "evaluation", "persistence", "plots", "cli", "__main__"),
]
IMPORT = re.compile(r"^\s*(?:from|c?import) stringkernel\b(?:\.(\w+)| c?import (\w+))?", re.M)
ROOTS = [Path(stringkernel.__file__).parent, Path(__file__).parents[1] / "src_pyx" / "stringkernel"]
SUFFIXES = {".py", ".pyi", ".pyx", ".pxd", ".pxi"}


def imported_layers(source):
    """The public names come from every model, so the package itself ranks with the model files."""
    for layer, name in IMPORT.findall(source):
        if name != "__version__":
            yield layer or (name if name in LAYERS else "persistence")


def test_every_form_of_import_is_seen():
    source = """
        import stringkernel.cli.commands.train
        import stringkernel
        from stringkernel import SVC
        from stringkernel import solver
        from stringkernel.simd.types cimport index_t
    """
    assert list(imported_layers(source)) == ["cli", "persistence", "persistence", "solver", "simd"]


def test_layers_import_downwards_only():
    for root in ROOTS:
        for path in (path for path in root.rglob("*") if path.suffix in SUFFIXES):
            layer = path.relative_to(root).parts[0].partition(".")[0]
            for other in imported_layers(path.read_text("utf-8")) if layer != "__init__" else ():
                assert LAYERS.index(other) <= LAYERS.index(layer), f"{path} imports {other}"
