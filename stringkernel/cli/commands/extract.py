"""``stringkernel extract``."""

from argparse import Namespace

from stringkernel.cli.inputs import kept_names, read_options
from stringkernel.cli.output.destinations import check_is_unlabelled, open_results, result_format
from stringkernel.datasets.column_names import SUGGESTED_NAMES
from stringkernel.datasets.read import stream_rows
from stringkernel.text.display import printable


def run(args: Namespace) -> None:
    """Show every text in full, as the other commands would read it."""
    is_for_reading = result_format(args) == "table"
    names = kept_names(args, SUGGESTED_NAMES)
    with open_results(args, ("source", "label", *names, "text")) as results:
        has_labels = False
        for batch in stream_rows(args.data, read_options(args), labels=True):
            has_labels |= any(batch.labels)
            batch.warn_of_blanks("texts")
            rows = zip(batch.sources, batch.labels, batch.kept, batch.texts, strict=True)
            if not is_for_reading:
                results.write((source, label, *kept, text) for source, label, kept, text in rows)
                continue
            for source, label, kept, text in rows:
                heading = f"== {source}" + f" [{label}]" * bool(label)
                heading += "".join(map(" ({}: {})".format, names, kept))
                lines = [heading, *(text or "(no text)").split("\n")]
                results.stream.write("\n".join(map(printable, lines)) + "\n\n")
        if not has_labels:
            check_is_unlabelled(args.output)
