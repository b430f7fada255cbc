"""From the options on a command line to kernels and models."""

from argparse import Namespace
from typing import Any

import stringkernel
from stringkernel.datasets.labels import match_classes
from stringkernel.kernels.auto import is_sequence

KERNEL_OPTIONS = ("length", "decay", "unit", "max_gap", "counts", "idf", "normalize", "dtype")


def kernel_parameters(args: Namespace) -> dict[str, Any]:
    """Return the parameters of ``SubsequenceKernel`` that the command line gives."""
    given = {name: value for name in KERNEL_OPTIONS if (value := getattr(args, name)) is not None}
    if "normalize" in given:
        given["normalize"] = {"each": True, "total": "total", "none": False}[args.normalize]
    return given


def check_model_options(args: Namespace) -> None:
    """Refuse options of ``train`` that contradict each other."""
    if args.tune and args.C is not None:
        raise ValueError("--tune chooses C, so leave out -C")
    if args.encoder is not None and kernel_parameters(args):
        raise ValueError("--encoder adds to the default model, so leave out the kernel's options")
    for option in ("balanced", "tune", "encoder") if args.target == "number" else ():
        if getattr(args, option):
            raise ValueError(f"--{option} is for classes, so leave it out with --regression")


def build_model(args: Namespace, texts: list[str]) -> Any:
    """Return the unfitted SVM that ``train`` was asked for."""
    parameters = kernel_parameters(args)
    cleaner = stringkernel.TextCleaner(
        keep_case=args.keep_case,
        strip_accents=args.strip_accents,
        drop_punctuation=args.drop_punctuation,
    )
    given = {name: value for name in ("C", "encoder") if (value := getattr(args, name)) is not None}
    kernel = stringkernel.SubsequenceKernel(**parameters) if parameters else "auto"
    given |= {"kernel": kernel, "preprocess": cleaner, "cache_size": args.cache_size}
    if args.target == "number":
        return stringkernel.SVR(**given)
    # The default model always chooses its own C, but DNA gets a kernel instead of that model.
    is_tuned = (
        args.tune and not args.encoder and (parameters or is_sequence(cleaner.transform(texts)))
    )
    return (stringkernel.TunedSVC if is_tuned else stringkernel.SVC)(
        class_weight="balanced" if args.balanced else None,
        probability=not args.no_cv,
        **given,
    )


def check_has_probabilities(args: Namespace, model: Any, option: str) -> None:
    """Refuse an option that needs probabilities, if the model has none."""
    if not hasattr(model, "predict_proba"):
        raise ValueError(
            f"{option} needs probabilities, which {args.model} lacks; train a classifier without "
            "--no-cv, or in Python with probability=True"
        )


def find_class(model: Any, label: str) -> Any:
    """Return the model's class that the user means by ``label``."""
    classes = model.classes_.tolist() if hasattr(model, "classes_") else []
    if (found := match_classes([label], classes)[label]) is None:
        raise ValueError(f"the model has no class {label!r}; it has {', '.join(map(str, classes))}")
    return found
