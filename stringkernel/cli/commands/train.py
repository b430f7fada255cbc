"""``stringkernel train``."""

from argparse import Namespace
from collections import Counter
from typing import Any

from stringkernel.cli import say
from stringkernel.cli.inputs import read_labelled, remember_columns
from stringkernel.cli.output.destinations import check_output, open_results
from stringkernel.cli.settings import build_model, check_model_options
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.streams import warn
from stringkernel.evaluation.baseline import scores_beside_baseline
from stringkernel.evaluation.metrics import FOLDS
from stringkernel.persistence.archive import save

COLUMNS = ("class", "rows", "precision", "recall", "f1", "baseline_f1")


def _check_classes(data: Dataset) -> None:
    sizes = Counter(data.labels)
    single = [label for label, size in sizes.items() if size == 1]
    if len(sizes) < 2:
        raise ValueError(f"every text in {data.files[0]} is {data.labels[0]!r}; add another class")
    if len(data) > 20 and 2 * len(single) > len(data):
        raise ValueError(
            f"most labels in {data.files[0]} occur only once, as {single[0]!r:.40} does, so they "
            "are not classes; see what is read with `stringkernel extract`, or give --label-column"
        )
    say(f"read {len(data):,} texts in {len(sizes):,} classes")
    if single:
        warn(f"only one text has the label {', '.join(map(repr, single[:5]))}; is it mistyped?")


def _say_choice(model: Any) -> None:
    if hasattr(model, "best_params_"):
        say("chose " + ", ".join(f"{name}={value}" for name, value in model.best_params_.items()))
    elif hasattr(model, "recipe_"):
        terms = sorted(model.recipe_.items(), key=lambda item: -item[1])
        say("chose " + "; ".join(f"{share:.0%} {term}" for term, share in terms if share >= 0.005))


def run(args: Namespace) -> None:
    """Fit, save, and show the cross-validated scores beside the baseline's."""
    check_output(args, args.saved)
    check_model_options(args)
    _check_classes(data := read_labelled(args, args.data))
    model = build_model(args, data.texts)
    if args.no_cv:
        model.fit(data.texts, data.labels)
    else:
        predicted = model.fit_cross_validated(data.texts, data.labels, cv=FOLDS).tolist()
    _say_choice(model)
    remember_columns(model, data)
    save(model, args.saved)
    say(f"saved the model to {args.saved}")
    if n_held := sum(isinstance(row, str) for row in getattr(model, "support_vectors_", [])):
        say(f"the model holds {n_held:,} of the training texts; share it only as you would them")
    if not args.no_cv:
        baseline, scores = scores_beside_baseline(model, data.texts, data.labels, predicted)
        say(f"scores from {FOLDS}-fold cross-validation; the baseline is TF-IDF with {baseline}")
        with open_results(args, COLUMNS) as results:
            results.write(scores)
