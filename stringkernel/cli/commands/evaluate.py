"""``stringkernel evaluate``."""

from argparse import Namespace
from pathlib import Path

from stringkernel.cli import say
from stringkernel.cli.inputs import load_model, read_labelled
from stringkernel.cli.output.destinations import check_output, open_output, open_results
from stringkernel.cli.output.report import render_report
from stringkernel.cli.settings import check_has_probabilities, find_class
from stringkernel.cli.sides import label_by_side
from stringkernel.evaluation.metrics import CLASS_COLUMNS, NUMBER_COLUMNS, THRESHOLD_COLUMNS
from stringkernel.evaluation.trial import Trial


def run(args: Namespace) -> None:
    """Show the scores, and write the report if one is wanted."""
    if args.report:
        check_output(args, args.report, "report")
        if args.output and Path(args.output).resolve() == Path(args.report).resolve():
            raise ValueError(f"-o and --report both name {args.output}; give each its own file")
    model = load_model(args)
    columns = NUMBER_COLUMNS if args.target == "number" else CLASS_COLUMNS
    if args.target != "number" and not hasattr(model, "classes_"):
        raise ValueError(f"the {type(model).__name__} in {args.model} has no classes to score")
    if args.only is not None:
        args.only, columns = find_class(model, args.only), THRESHOLD_COLUMNS
        check_has_probabilities(args, model, "--only")
    with open_results(args, columns) as results:
        label_by_side(args, model, data := read_labelled(args, args.data))
        trial = Trial.of(model, data)
        for note in trial.notes():
            say(note)
        if args.report:
            title = f"{args.model} on {args.data[0]}" + " and others" * (len(args.data) > 1)
            with open_output(args.report) as stream:
                stream.write(render_report(title, trial, args.only))
            say(f"wrote the report to {args.report}")
        results.write(trial.scores if args.only is None else trial.by_threshold(args.only))
