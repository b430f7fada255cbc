"""``stringkernel evaluate``."""

from argparse import Namespace
from pathlib import Path

from stringkernel.cli import say
from stringkernel.cli.inputs import load_model, read_labelled
from stringkernel.cli.output.destinations import check_output, open_output, open_results
from stringkernel.cli.output.report import evidence_note, render_report
from stringkernel.datasets.labels import respell
from stringkernel.evaluation.metrics import class_scores, predict_with_confidence


def run(args: Namespace) -> None:
    """Show the scores of each class, and write the report if one is wanted."""
    if args.report:
        check_output(args, args.report, "report")
        if args.output and Path(args.output).resolve() == Path(args.report).resolve():
            raise ValueError(f"-o and --report both name {args.output}; give each its own file")
    model = load_model(args)
    if not hasattr(model, "classes_"):
        raise ValueError(f"the {type(model).__name__} in {args.model} has no classes to score")
    with open_results(args, ("class", "rows", "precision", "recall", "f1")) as results:
        data = read_labelled(args, args.data)
        data.labels = respell(data.labels, model.classes_.tolist())
        predictions = predict_with_confidence(model, data.texts)
        scores = class_scores(data.labels, list(map(str, predictions.labels)))
        if note := evidence_note(predictions):
            say(note)
        if args.report:
            title = f"{args.model} on {args.data[0]}" + " and others" * (len(args.data) > 1)
            with open_output(args.report) as stream:
                stream.write(render_report(title, model, data, predictions, scores))
            say(f"wrote the report to {args.report}")
        results.write(scores)
