"""From the options on a command line to a kernel."""

from argparse import Namespace
from typing import Any

import stringkernel

# Each kernel's class, and its options.
KERNELS = {
    "subsequence": ("SubsequenceKernel", "length decay unit max_gap counts idf normalize dtype"),
    "gapped-kmer": (
        "GappedKmerKernel",
        "length k mismatches weighting one_strand half_life max_weight alphabet normalize",
    ),
    "mismatch": ("MismatchKernel", "length mismatches alphabet normalize"),
    "weighted-degree": ("WeightedDegreeKernel", "degree shifts alphabet normalize"),
}
OPTIONS = dict.fromkeys(option for _, options in KERNELS.values() for option in options.split())


def flag_of(option: str) -> str:
    """Return an option as it is typed."""
    return "-" * min(2, len(option)) + option.replace("_", "-")


def _parameters(name: str, given: dict[str, Any]) -> dict[str, Any]:
    for option in given:
        owners = [each for each, (_, options) in KERNELS.items() if option in options.split()]
        if name not in owners:
            raise ValueError(f"{flag_of(option)} needs --kernel {' or '.join(owners)}")
    if "normalize" in given:
        given["normalize"] = {"each": True, "total": "total", "none": False}[given["normalize"]]
    if name != "subsequence" and "length" in given:
        given["length"], *others = given["length"]
        if others:
            raise ValueError(f"--kernel {name} takes one --length")
    if "max_weight" in given and "half_life" not in given:
        raise ValueError("--max-weight needs --half-life")
    if name == "gapped-kmer":
        given["reverse_complement"] = not given.pop("one_strand", False)
        if "mismatches" in given:
            given["max_mismatches"] = given.pop("mismatches")
    return given


def build_kernel(args: Namespace, default: str | None = None) -> Any:
    """Return the kernel that the options describe. If there are none, it is ``default`` or None."""
    given = {option: value for option in OPTIONS if (value := getattr(args, option)) is not None}
    if given or args.gamma is not None:
        default = "subsequence"
    name = args.kernel or ("gapped-kmer" if getattr(args, "lsgkm", False) else default)
    if name is None:
        return None
    kernel = getattr(stringkernel, KERNELS[name][0])(**_parameters(name, given))
    return kernel if args.gamma is None else stringkernel.RBFKernel(kernel, args.gamma)
