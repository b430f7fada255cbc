"""The commands and their options. Each command is the ``run`` of the module with its name."""

import argparse
import re
from functools import partial
from typing import Any, NoReturn

from stringkernel import __version__
from stringkernel.datasets.options import FORMATS

DATA_HELP = "tables, sequence files, pages or folders; - is standard input"
KERNELS = ("subsequence", "gapped-kmer", "mismatch", "weighted-degree")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`\n")


class _CommandParser(_Parser):
    """Lets options stand between the paths, as in ``predict MODEL --format csv DATA``."""

    is_parsing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.is_parsing:  # some Python releases call this for each of their two passes
            return super().parse_known_args(args, namespace)
        self.is_parsing = True
        return self.parse_intermixed_args(args, namespace), []


class _Once(argparse.Action):
    """Refuses a second value, where argparse would drop the first."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        if getattr(namespace, self.dest, None) not in (None, value):
            raise argparse.ArgumentError(self, "is given twice, but takes just one value")
        setattr(namespace, self.dest, value)


def _lengths(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,3}(-\d{1,3})?(,\d{1,3}(-\d{1,3})?)*", text):
        raise argparse.ArgumentTypeError(f"write lengths as 5, 2-5 or 2,4,6; got {text!r}")
    ends = [list(map(int, part.split("-"))) for part in text.split(",")]
    return [length for pair in ends for length in range(min(pair), max(pair) + 1)]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1; got {text!r}")
    return int(text)


def _probability(text: str) -> float:
    if not re.fullmatch(r"0?[.,]\d+|0|1([.,]0+)?", text):
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 1, such as 0.8; got {text!r}")
    return float(text.replace(",", "."))


def _class_weight(text: str) -> tuple[str, float]:
    if not (found := re.fullmatch(r"(.+)=(\d*\.?\d+)", text)) or not float(found[2]):
        raise argparse.ArgumentTypeError(
            f"write a class and a weight above 0, as pos=2; got {text!r}"
        )
    return found[1], float(found[2])


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _add_input(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading (each is detected unless you give it)").add_argument
    add("--input-format", choices=FORMATS, help="in place of the file's extension")
    column = partial(add, action="append", metavar="COLUMN")
    column("--text-column", dest="text_columns", help="a name, or a number from 1; repeat to join")
    column("--label-column", dest="label_columns", help="likewise; repeat for several labels")
    add("--header-row", type=int, metavar="N", help="the row of column names; 0 if there is none")
    add("--sheet", action=_Once, metavar="NAME", help="of a workbook")
    add("--encoding", metavar="NAME", help="such as utf-16 or cp1258")
    add("--delimiter", type=_delimiter, metavar="CHAR", help="such as ';' or tab")
    add("--quotes", action=argparse.BooleanOptionalAction, help='whether " encloses a cell')


def _add_keep(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, action="append", metavar="COLUMN")
    add("--keep-column", dest="kept_columns", help="carry it into the results; may be repeated")


def _add_group(parser: argparse.ArgumentParser) -> None:
    help = "rows with the same value here stay in one fold"
    parser.add_argument("--group-column", action=_Once, metavar="COLUMN", help=help)


def _add_target(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_mutually_exclusive_group().add_argument, action="store_const")
    add("--multi-label", dest="target", const="labels", help="a text may have several labels")
    add("--regression", dest="target", const="number", help="a text has a number, not a class")


def _add_results(parser: argparse.ArgumentParser, *, to_file: bool = True) -> None:
    add = parser.add_argument_group("results").add_argument
    add(
        "--format",
        choices=("table", "csv", "jsonl") + ("xlsx",) * to_file,
        help="by default a table",
    )
    if to_file:
        add(
            "-o",
            "--output",
            metavar="FILE",
            help="write here; .csv, .jsonl and .xlsx set the format",
        )


def _add_kernel(parser: argparse.ArgumentParser, title: str) -> None:
    add = parser.add_argument_group(title).add_argument
    add("--kernel", choices=KERNELS, help="default subsequence")
    add("--length", type=_lengths, help="of a window; of subsequences, 5 (default), 2-5 or 2,4,6")
    add("--decay", type=float, help="the weight of each position spanned, in (0, 1]; default 0.5")
    add("--unit", choices=("char", "word", "byte"), help="the symbols; default char")
    add("--max-gap", type=int, metavar="N", help="skip at most N symbols: fast on long texts")
    add("--counts", choices=("raw", "log", "binary"), help="feature values, with --max-gap")
    add("--idf", choices=("symbol", "subsequence"), help="weigh by rarity")
    add("--normalize", choices=("each", "total", "none"), help="default each, a cosine a length")
    add("--dtype", choices=("float32", "float64"), help="default float64")
    add("--gamma", type=float, help="put an RBF kernel on top; this is half of LS-GKM's -g")
    add = parser.add_argument_group("kernels for DNA and proteins, with --kernel").add_argument
    add("-k", type=int, help="gapped-kmer: the places kept of --length; default 7 of 11")
    add("--mismatches", type=int, metavar="N", help="default 3 for gapped-kmer, 1 for mismatch")
    add("--weighting", choices=("truncated", "full", "counts"), help="default truncated")
    add("--one-strand", action="store_const", const=True, help="no reverse complements")
    add("--half-life", type=float, metavar="BASES", help="weigh the middle of a sequence up")
    add("--max-weight", type=int, metavar="N", help="in the middle, with --half-life; default 50")
    add("--degree", type=int, metavar="N", help="weighted-degree: the longest run; default 6")
    add("--shifts", type=int, metavar="N", help="weighted-degree: how far a run may move")
    add("--alphabet", help="dna, protein, any, or the letters; by default recognised")


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "-C", type=float, help="the cost of an error; by default chosen, or 1 for a kernel you give"
    )
    add("--balanced", action="store_true", help="weigh rare classes up")
    help = "multiply one class's weight; may be repeated"
    add("--class-weight", type=_class_weight, action="append", metavar="LABEL=W", help=help)
    add("--epsilon", type=float, help="with --regression, the error that costs nothing")
    add("--tune", action="store_true", help="choose C for a kernel that you give, too")
    add("--encoder", action=_Once, metavar="NAME", help="add a sentence-transformers model")
    add("--keep-case", action="store_true", help="tell capitals from small letters")
    add("--strip-accents", action="store_true", help="ignore accents altogether")
    add("--drop-punctuation", action="store_true", help="ignore punctuation")
    add("--cache-size", type=float, metavar="MB", help="memory for kernel values")
    _add_kernel(parser, "kernel (chosen from the texts, unless you give one of these)")


def _add_side(parser: argparse.ArgumentParser, *, output: bool = True) -> None:
    help = "the class that scores above 0; by default one named 1 or pos"
    parser.add_argument("--label", action=_Once, help=help)
    if output:
        parser.add_argument("-o", "--output", metavar="FILE", help="write here; .gz packs it")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command line."""
    parser = _Parser(
        prog="stringkernel",
        description="Classify texts, web pages and sequences with a string-kernel SVM.",
        epilog="Try `stringkernel demo`, then `stringkernel train --help`.",
    )
    parser.add_argument("--version", action="version", version=f"stringkernel {__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", parser_class=_CommandParser
    )

    def command(
        name: str, summary: str, *, model: bool = False, texts: bool = False, data: bool = True
    ) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if model:
            sub.add_argument("model", metavar="MODEL", help="a file written by train or LS-GKM")
        if texts:
            help = f"{DATA_HELP}, which is also the default"
            sub.add_argument("data", metavar="DATA", nargs="*", default=[], help=help)
            sub.add_argument("--text", action="append", help="a text itself; may be repeated")
        elif data:
            sub.add_argument("data", metavar="DATA", nargs="+", help=DATA_HELP)
        sub.add_argument("-j", "--jobs", type=int, metavar="N", help="cores to use; default all")
        if name != "weights":
            _add_input(sub)
        return sub

    sub = command("train", "learn from labelled texts and save a model")
    sub.add_argument(
        "-o", "--output", dest="saved", metavar="MODEL", required=True, help="the file to write"
    )
    sub.add_argument("--no-cv", action="store_true", help="skip the scores and the probabilities")
    sub.add_argument("--folds", type=_count, metavar="N", help="for the scores; default 5")
    sub.add_argument("--held-out", metavar="FILE", help="write each text's held-out score here")
    help = "write the model in LS-GKM's format; the kernel is then gapped-kmer"
    sub.add_argument("--lsgkm", action="store_true", help=help)
    _add_side(sub, output=False)
    _add_target(sub)
    _add_group(sub)
    _add_results(sub, to_file=False)
    _add_model(sub)

    sub = command("predict", "label each text", model=True, texts=True)
    sub.add_argument(
        "--only", action=_Once, metavar="LABEL", help="show just the texts that this class accepts"
    )
    help = "a class accepts a text from this probability; default 0.5"
    sub.add_argument("--threshold", type=_probability, action=_Once, metavar="P", help=help)
    sub.add_argument("--sort", action="store_true", help="show the surest first")
    sub.add_argument("--top", type=_count, metavar="K", help="show each text's K best classes")
    sub.add_argument("--batch-size", type=_count, metavar="N", help="answer after every N texts")
    _add_keep(sub)
    _add_results(sub)

    sub = command("suggest", "choose the texts most worth labelling next", model=True)
    sub.add_argument("-n", type=_count, default=20, metavar="N", help="how many; default 20")
    help = "leave out the texts that are labelled here; may be repeated"
    sub.add_argument("--skip", action="append", metavar="DATA", help=help)
    _add_keep(sub)
    _add_results(sub)

    sub = command("evaluate", "score a model on labelled texts", model=True)
    help = "show this class's precision and recall at each threshold"
    sub.add_argument("--only", action=_Once, metavar="LABEL", help=help)
    sub.add_argument("--report", metavar="FILE", help="also write an HTML page with the mistakes")
    _add_results(sub)

    sub = command("explain", "show which parts of each text decided", model=True, texts=True)
    sub.add_argument(
        "--label", action=_Once, help="the class to explain; by default the predicted one"
    )
    sub.add_argument("--top", type=_count, default=5, metavar="N", help="spans a text; default 5")
    _add_results(sub)

    _add_side(command("score", "give each sequence a signed score", model=True, texts=True))

    sub = command(
        "importance", "give each base of DNA its share of a score", model=True, texts=True
    )
    sub.add_argument("--hypothetical", action="store_true", help="score the absent bases too")
    help = "write PREFIX.ohe.npz and PREFIX.scores.npz, for TF-MoDISco"
    sub.add_argument("--modisco", metavar="PREFIX", help=help)
    _add_side(sub)

    _add_side(command("weights", "write deltaSVM's weight of each window", model=True, data=False))

    summary = "score variants of DNA by deltaSVM; MODEL may be a table of weights"
    sub = command("variants", summary, model=True, data=False)
    sub.add_argument(
        "reference", metavar="REFERENCE", help="sequences around the reference alleles"
    )
    sub.add_argument("variant", metavar="VARIANT", help="the same records, with the other alleles")
    help = "give the change in the whole sequence's score instead"
    sub.add_argument("--whole", action="store_true", help=help)
    _add_side(sub)

    sub = command("compare", "score the SVM beside the baselines")
    sub.add_argument("--test", metavar="DATA", action="append", help="in place of cross-validation")
    sub.add_argument("--folds", type=_count, default=5, metavar="N", help="default 5")
    sub.add_argument("--keep-case", action="store_true", help="tell capitals from small letters")
    _add_group(sub)
    _add_results(sub)

    sub = command("gram", "write the matrix of kernel values")
    sub.add_argument("-o", "--output", metavar="FILE", help="needed for npy, which can resume")
    sub.add_argument("--format", choices=("npy", "libsvm"), help="default npy for a .npy file")
    sub.add_argument("--against", metavar="DATA", action="append", help="the columns' texts")
    sub.add_argument("--scheduler", metavar="ADDRESS", help="compute on this Dask cluster")
    _add_kernel(sub, "kernel")

    sub = command("extract", "show the texts and labels as they are read")
    _add_target(sub)
    _add_keep(sub)
    _add_results(sub)

    summary = "train on a small Vietnamese corpus and show the results"
    commands.add_parser("demo", help=summary, description=summary)
    return parser
