"""``stringkernel train``."""

from argparse import Namespace
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

from stringkernel.cli import say
from stringkernel.cli.inputs import read_labelled, remember_columns
from stringkernel.cli.output.destinations import check_output, is_stdout, open_results
from stringkernel.cli.output.tab_separated import check_lines, score_lines, write_lines
from stringkernel.cli.settings import build_model, check_model_options
from stringkernel.cli.sides import training_side
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.options import format_of
from stringkernel.datasets.streams import warn
from stringkernel.dna.lsgkm import LSGKM_MODEL, write_lsgkm
from stringkernel.dna.scores import Score
from stringkernel.evaluation.baseline import scores_beside_baseline
from stringkernel.evaluation.held_out import HeldOut
from stringkernel.evaluation.metrics import CLASS_COLUMNS, FOLDS, NUMBER_COLUMNS, auc_note
from stringkernel.kernels.auto_sequences import sequence_kernels
from stringkernel.persistence.archive import save
from stringkernel.runtime.checks import is_auto


def _check_classes(data: Dataset) -> None:
    are_lists = data.target == "labels"
    sizes = Counter(chain.from_iterable(data.targets) if are_lists else data.labels)
    single = [label for label, size in sizes.items() if size == 1]
    if len(set(data.labels)) < 2:
        files = list(dict.fromkeys(data.files))
        is_fasta = len(files) > 1 and format_of(Path(files[0])) == "fasta"
        raise ValueError(
            f"every text in {files[0]}{' and the other files' * (len(files) > 1)} is "
            f"{data.labels[0]!r}; add another class"
            + ". A FASTA file's class is its name, or its header if that repeats"
            * is_fasta
        )
    if len(data) > 20 and 2 * len(single) > sizes.total():
        raise ValueError(
            f"most labels in {data.files[0]} occur only once, as {single[0]!r:.40} does, so they "
            "are not classes; see what is read with `stringkernel extract`, or give --label-column"
        )
    kinds = f"with {len(sizes):,} labels" if are_lists else f"in {len(sizes):,} classes"
    say(f"read {len(data):,} texts {kinds}")
    if single:
        warn(f"only one text has the label {', '.join(map(repr, single[:5]))}; is it mistyped?")


def _check_numbers(data: Dataset) -> None:
    if (low := min(numbers := data.targets)) == (high := max(numbers)):
        raise ValueError(f"every text in {data.files[0]} has the number {low:g}; nothing varies")
    say(f"read {len(data):,} texts with numbers from {low:g} to {high:g}")


def _check_groups(data: Dataset, groups: list[str]) -> None:
    say(f"the folds keep {len(set(groups)):,} groups whole")
    spread = Counter(label for label, _ in set(zip(data.labels, groups, strict=True)))
    if data.target == "class" and (lone := sorted(k for k, n in spread.items() if n == 1)):
        names = ", ".join(map(repr, lone[:5]))
        warn(f"all the texts of {names} are in one group, so no fold can both learn and test them")


def _say_choice(model: Any, texts: list[Any]) -> None:
    if is_auto(model.kernel) and hasattr(model, "support_") and sequence_kernels(texts):
        say("chose " + " ".join(repr(model.kernel_).split()))
    if hasattr(model, "best_params_"):
        say("chose " + ", ".join(f"{name}={value}" for name, value in model.best_params_.items()))
    elif hasattr(model, "recipe_"):
        terms = sorted(model.recipe_.items(), key=lambda item: -item[1])
        say("chose " + "; ".join(f"{share:.0%} {term}" for term, share in terms if share >= 0.005))


def _warn_of_unread(model: Any, data: Dataset) -> None:
    """Name the sequences in which a kernel for DNA or proteins found nothing to compare."""
    if (can_read := model.kernel_.can_read)([]) is not None:
        is_unread = [not ok for batch in model._batches(data.texts) for ok in can_read(batch.rows)]
        if any(is_unread):
            rows = data.name_rows(is_unread)
            warn(f"no evidence in {rows}: too short, masked, or unlike the other sequences")


def _save(args: Namespace, model: Any, data: Dataset, side: Any) -> None:
    remember_columns(model, data)
    if args.lsgkm:
        write_lsgkm(model, args.saved, side)
    else:
        save(model, args.saved)
    say(f"saved the model to {args.saved}")
    if n_held := sum(isinstance(row, str) for row in getattr(model, "support_vectors_", [])):
        say(f"the model holds {n_held:,} of the training texts; share it only as you would them")


def _held_out_lines(model: Any, data: Dataset, held_out: HeldOut, side: Any) -> str:
    """Return each row's name, score, side or number, and fold, as gkmtrain -x writes them."""
    score = Score.of(model, side)
    truth = data.targets if side is None else [1 if y == side else -1 for y in data.labels]
    scores = score.sign * held_out.scores[:, score.output]
    return score_lines(data, scores.tolist(), truth, held_out.folds + 1)


def run(args: Namespace) -> None:
    """Fit, save, and show the cross-validated scores beside the baseline's."""
    check_output(args, args.saved, LSGKM_MODEL if args.lsgkm else None)
    check_model_options(args)
    if args.held_out:
        if is_stdout(args.held_out) or Path(args.held_out).resolve() == Path(args.saved).resolve():
            raise ValueError("--held-out needs a file of its own")
        check_lines(args, args.held_out)
    data, is_regression = read_labelled(args, args.data), args.target == "number"
    (_check_numbers if is_regression else _check_classes)(data)
    if data.groups:
        _check_groups(data, data.groups)
    side = training_side(args, data) if args.lsgkm or args.held_out else None
    model, targets, n_folds = build_model(args, data), data.targets, args.folds or FOLDS
    # Lists that all hold one label would pass for a column of classes, which sets never do.
    y = list(map(set, targets)) if args.target == "labels" else targets
    if args.no_cv:
        model.fit(data.texts, y, **{} if is_regression else {"groups": data.groups})
    else:
        held_out = HeldOut.fit(model, data.texts, y, data.groups, n_folds)
    _say_choice(model, data.texts)
    _warn_of_unread(model, data)
    _save(args, model, data, side)
    if args.no_cv:
        return
    if args.held_out:
        write_lines(args, args.held_out, [_held_out_lines(model, data, held_out, side)])
    baseline, scores = scores_beside_baseline(
        model, data.texts, y, held_out.predicted, data.groups, n_folds
    )
    say(f"scores from {n_folds}-fold cross-validation; the baseline is TF-IDF with {baseline}")
    if data.target == "class" and len(model.classes_) == 2:
        say(auc_note([label == model.classes_[1] for label in y], held_out.scores[:, 0]))
    columns = (*NUMBER_COLUMNS, "baseline") if is_regression else (*CLASS_COLUMNS, "baseline_f1")
    with open_results(args, columns) as results:
        results.write(scores)
