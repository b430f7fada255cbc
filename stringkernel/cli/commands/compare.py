"""``stringkernel compare``."""

from argparse import Namespace

from stringkernel.cli.inputs import read_labelled
from stringkernel.cli.output.destinations import check_output, open_results, result_format
from stringkernel.datasets.labels import respell
from stringkernel.evaluation.comparison import compare
from stringkernel.text.cleaner import TextCleaner


def run(args: Namespace) -> None:
    """Show the SVM beside every baseline."""
    check_output(args, args.output)
    is_table = result_format(args) == "table"
    data = read_labelled(args, args.data)
    held_out = []
    if args.test:
        test = read_labelled(args, args.test)
        held_out = [test.texts, respell(test.labels, set(data.labels))]
    cleaner = TextCleaner(keep_case=args.keep_case)
    comparison = compare(
        data.texts,
        data.labels,
        *held_out,
        cv=args.folds,
        groups=data.groups,
        preprocess=cleaner,
        verbose=False,
    )
    with open_results(args, list(comparison.rows[0])) as results:
        if is_table:
            print(comparison, file=results.stream)
        else:
            results.write(list(row.values()) for row in comparison.rows)
