"""From the options on a command line to the files and streams that a command writes."""

import errno
import os
import shutil
import stat
import sys
import warnings
from argparse import Namespace
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from stringkernel.cli.output.results import ResultWriter
from stringkernel.cli.output.workbook import SheetWriter, open_workbook
from stringkernel.datasets.folders import find_documents
from stringkernel.datasets.options import ReadOptions, format_of
from stringkernel.datasets.read import stream_rows
from stringkernel.runtime.file_kinds import HEAD_BYTES, check_kind, head_of
from stringkernel.runtime.files import check_writable, descriptor_of, draft_of, naming, replacing

RESULTS = "table of results"
EXTRACTED = "file of extracted texts"
SUGGESTIONS = "table of suggestions"
TABLES = {"extract": EXTRACTED, "suggest": SUGGESTIONS}  # the other commands' are RESULTS
KINDS = {"train": "model", "gram": "Gram matrix", **TABLES}
MIN_MODEL_BYTES = 64 << 10  # of room, before training; a hundred sentences take about that much


def _inputs(args: Namespace) -> list[str]:
    """Return the paths that the command reads, with "-" for standard input."""
    given = vars(args)
    data = given.get("data", []) or ["-"] * ("data" in given and not given.get("text"))
    others = given.get("test") or given.get("against") or given.get("skip") or []
    return [*data, *others, *filter(None, map(given.get, ("model", "reference", "variant")))]


def _input_files(args: Namespace) -> Iterator[os.stat_result]:
    for name in _inputs(args):
        # What is wrong with an input is said when it is read.
        with suppress(OSError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path = Path(name).expanduser()
            if name == "-":
                found = [os.fstat(sys.stdin.fileno())]
            elif path.is_dir():
                found = [each.stat() for each, _ in find_documents(path, is_one_of_several=True)]
            else:
                found = [path.stat()]
            yield from found


def _check_is_no_input(args: Namespace, name: str, file: os.stat_result) -> None:
    has_content = stat.S_ISREG(file.st_mode) and file.st_size
    if has_content and any(os.path.samestat(file, each) for each in list(_input_files(args))):
        raise ValueError(f"{name} is an input of this command; write to another file")


def is_stdout(output: str | None) -> bool:
    """Say whether an output is standard output, by any name."""
    return output is None or output == "-" or descriptor_of(Path(output)) == 1


def check_streams(args: Namespace) -> None:
    """Refuse, before any work, a standard stream that the command needs and cannot use."""
    if sys.stdin is None and "-" in _inputs(args):
        raise ValueError("standard input is closed; name a file to read")
    if is_stdout(getattr(args, "output", None)) and not getattr(args, "no_cv", False):
        if sys.stdout is None:
            raise ValueError("standard output is closed, so the results have nowhere to go")
        with suppress(OSError):  # a stream in memory has no descriptor
            _check_is_no_input(args, "standard output", os.fstat(sys.stdout.fileno()))


def _check_room(path: Path, n_bytes: int) -> None:
    try:
        with draft_of(path) as draft:
            draft.write_bytes(bytes(n_bytes))
    except OSError as error:
        cause = {
            errno.EACCES: "its folder is read-only",
            errno.EFBIG: "the limit on file size (ulimit -f) is too low",
        }.get(error.errno or 0, error.strerror)
        raise ValueError(f"cannot write {path}: {cause}") from None


def _has_no_rows(path: Path) -> bool:
    if format_of(path) != "csv" or not path.is_file() or path.stat().st_size > HEAD_BYTES:
        return False
    return len(path.read_bytes().splitlines()) < 2


def check_is_unlabelled(output: str | None) -> None:
    """Refuse to replace a table of ours that has labels, which may have been typed into it."""
    path = Path(str(output)).expanduser()
    if is_stdout(output) or descriptor_of(path) is not None or not path.is_file():
        return
    start = head_of(path).removeprefix(BOM_UTF8)[:7]
    format = {b"source,": "csv", b'{"sourc': "jsonl"}.get(start)
    if format and not _has_no_rows(path):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            batches = stream_rows(path, ReadOptions(format, label_columns=["label"]), labels=True)
            if any(any(batch.labels) for batch in batches):
                raise ValueError(f"{path} holds labels; delete it or choose another name")


def check_output(args: Namespace, output: str | None, kind: str | None = None) -> None:
    """Refuse, before any work, an output that cannot be written or that would destroy data."""
    kind = kind or KINDS.get(args.command, RESULTS)
    if is_stdout(output):
        if kind.startswith("model"):
            raise ValueError("cannot write a model to standard output; name a file with -o")
        return
    path = Path(str(output)).expanduser()
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise ValueError(f"cannot write {output}: name a file in a folder that exists")
    if path.exists():
        _check_is_no_input(args, str(output), path.stat())
    if descriptor_of(path) is not None and not path.exists():
        raise ValueError(f"cannot write {output}: it is closed")
    if descriptor_of(path) is None and (path.is_file() or not path.exists()):
        check_writable(path)
        if not (kind in (RESULTS, *TABLES.values()) and _has_no_rows(path)):
            check_kind(path, kind)
            if kind == SUGGESTIONS:
                check_is_unlabelled(output)
        _check_room(path, MIN_MODEL_BYTES if kind == "model" else 1)


@contextmanager
def open_output(output: str | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Yield standard output, or a file that replaces ``output`` once it is complete."""
    if not is_stdout(output):
        options = {"encoding": encoding, "errors": "backslashreplace", "newline": ""}
        with replacing(str(output), "w", **options) as file:
            yield file  # type: ignore[misc]
        return
    try:
        with naming("standard output"):
            yield sys.stdout
            sys.stdout.flush()
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError from error  # which is how Windows can report a closed pipe
        if error.errno == errno.EBADF and error.filename is None:
            raise ValueError("standard output is not open for writing") from None
        raise


def result_format(args: Namespace) -> str:
    """Return the format that ``--format`` or the output's extension asks for."""
    output = Path(getattr(args, "output", None) or "-")
    written = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx"}
    format = args.format or written.get(suffix := output.suffix.lower())
    if format is None and (format_of(output) not in ("lines", None) or suffix == ".gz"):
        raise ValueError(f"cannot write {output}: use .xlsx, .csv, .jsonl or .txt")
    if format == "xlsx" and is_stdout(str(output)):
        raise ValueError("cannot write a workbook to standard output; name a file with -o")
    return format or "table"


@contextmanager
def open_results(args: Namespace, columns: Sequence[str]) -> Iterator[ResultWriter | SheetWriter]:
    """Yield a writer of rows to where the command line sends them."""
    output, format = getattr(args, "output", None), result_format(args)
    kind = TABLES.get(args.command, RESULTS)
    check_output(args, output, kind)
    if format == "xlsx":
        with replacing(str(output)) as file, open_workbook(file, columns, kind) as writer:
            yield writer
        return
    # Without a byte-order mark, Excel opens a CSV file in the system's old encoding.
    with open_output(output, "utf-8-sig" if format == "csv" else "utf-8") as stream:
        width = shutil.get_terminal_size((120, 0)).columns
        cut_cells = kind != EXTRACTED and not is_stdout(output)  # which reads back whole
        yield ResultWriter(stream, format, columns, width, cut_cells=cut_cells)
