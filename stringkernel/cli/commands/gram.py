"""``stringkernel gram``."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from stringkernel.cli import say
from stringkernel.cli.inputs import read_options
from stringkernel.cli.kernels import build_kernel
from stringkernel.cli.output.destinations import check_output, open_output
from stringkernel.cli.output.libsvm import number_labels, write_precomputed
from stringkernel.datasets.labels import respell
from stringkernel.datasets.options import format_of
from stringkernel.datasets.read import read_rows
from stringkernel.kernels.gram.tiled import gram
from stringkernel.runtime.extras import require
from stringkernel.runtime.files import descriptor_of


def run(args: Namespace) -> None:
    """Write a row of kernel values for every row of DATA, blank texts included."""
    check_output(args, args.output)
    kernel = build_kernel(args, "subsequence")
    is_libsvm = args.format == "libsvm" or (
        args.format is None and Path(args.output or "").suffix.lower() != ".npy"
    )
    is_table = format_of(Path(args.output or "-")) not in ("lines", None)
    if (args.output in (None, "-") or is_table) and args.format != "libsvm":
        raise ValueError("name a file with -o gram.npy, or give --format libsvm")
    if not is_libsvm and descriptor_of(Path(args.output)) is not None:
        raise ValueError(f"cannot write .npy to {args.output}; name a file")
    rows = read_rows(args.data, read_options(args), labels=is_libsvm)
    columns = (
        read_rows(args.against, read_options(args), labels=is_libsvm) if args.against else rows
    )
    rows.warn_of_blanks("texts", "; its kernel values are 0")
    kernel.fit(columns.texts)
    with ExitStack() as stack:
        client = None
        if args.scheduler:
            client = stack.enter_context(require("distributed", "dask").Client(args.scheduler))
        other = columns.texts if args.against else None
        out = None if is_libsvm else Path(args.output).expanduser()
        matrix = gram(kernel, rows.texts, other, out, client, overwrite=True)
    if is_libsvm:
        labels = respell(rows.labels, set(columns.labels)) if any(columns.labels) else rows.labels
        numbers = number_labels(columns.labels, labels)
        if any(labels):
            rows.warn_of_blanks("labels", f"; written as {numbers['']}")
        if renamed := [f"{n} {name}" for name, n in numbers.items() if name and name != n]:
            say("labels: " + ", ".join(renamed))
        with open_output(args.output) as stream:
            write_precomputed(stream, matrix, [numbers[label] for label in labels])
    say(f"wrote {matrix.shape[0]:,} × {matrix.shape[1]:,} kernel values")
