"""From the options on a command line to models."""

from argparse import Namespace
from typing import Any

import stringkernel
from stringkernel.cli.kernels import build_kernel, flag_of
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.labels import match_classes
from stringkernel.dna.lsgkm import kernel_lines
from stringkernel.evaluation.metrics import FOLDS
from stringkernel.kernels.auto import is_sequence


def check_model_options(args: Namespace) -> None:
    """Refuse options of ``train`` that contradict each other."""
    kernel, is_regression = build_kernel(args), args.target == "number"
    for_classes = ("balanced", "class_weight", "tune", "encoder", "label")
    for is_refused, options, message in [
        (args.C is not None, ["tune"], "{} chooses C, so leave out -C"),
        (kernel, ["encoder"], "{} adds to the default model, so leave out the kernel's options"),
        (is_regression, for_classes, "{} is for classes, so leave it out with --regression"),
        (not is_regression, ["epsilon"], "{} needs --regression"),
        (args.balanced, ["class_weight"], "{} and --balanced both weigh classes; give one"),
        (args.no_cv, ["folds", "held_out"], "{} needs the folds, so leave out --no-cv"),
        (
            args.target == "labels",
            ["lsgkm", "held_out", "class_weight"],
            "{} takes one label a text",
        ),
        (not (args.lsgkm or args.held_out), ["label"], "{} needs --lsgkm or --held-out"),
    ]:
        for option in options if is_refused else ():
            if (value := getattr(args, option)) is not None and value is not False:
                raise ValueError(message.format(flag_of(option)))
    if args.lsgkm:
        kernel_lines(kernel)


def build_model(args: Namespace, data: Dataset) -> Any:
    """Return the unfitted SVM that ``train`` was asked for."""
    kernel = build_kernel(args)
    cleaner = stringkernel.TextCleaner(
        keep_case=args.keep_case,
        strip_accents=args.strip_accents,
        drop_punctuation=args.drop_punctuation,
    )
    names = ("C", "encoder", "epsilon")
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    given |= {"kernel": kernel or "auto", "preprocess": cleaner, "cache_size": args.cache_size}
    if args.target == "number":
        return stringkernel.SVR(**given)
    classes = sorted(set(data.labels))
    weights = {match_class(classes, label): weight for label, weight in args.class_weight or []}
    given["class_weight"] = "balanced" if args.balanced else weights or None
    given["probability"] = not (args.no_cv or args.lsgkm)
    # The default model always chooses its own C, but DNA gets a kernel instead of that model.
    if args.tune and not args.encoder and (kernel or is_sequence(cleaner.transform(data.texts))):
        return stringkernel.TunedSVC(cv=args.folds or FOLDS, **given)
    return stringkernel.SVC(**given)


def check_has_probabilities(args: Namespace, model: Any, option: str) -> None:
    """Refuse an option that needs probabilities, if the model has none."""
    if not hasattr(model, "predict_proba"):
        raise ValueError(
            f"{option} needs probabilities, which {args.model} lacks; train a classifier without "
            "--no-cv, or in Python with probability=True"
        )


def match_class(classes: list[Any], label: str) -> Any:
    """Return the one of ``classes`` that the user means by ``label``."""
    if (found := match_classes([label], classes)[label]) is None:
        known = ", ".join(map(str, classes[:30])) + ", …" * (len(classes) > 30)
        raise ValueError(f"the model has no class {label!r}; it has {known or 'none'}")
    return found


def find_class(model: Any, label: str) -> Any:
    """Return the model's class that the user means by ``label``."""
    return match_class(model.classes_.tolist() if hasattr(model, "classes_") else [], label)
