"""The ``stringkernel`` command. Nothing heavy is imported until a subcommand runs."""

import gc
import io
import logging
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import TextIO

from stringkernel.cli.parser import build_parser
from stringkernel.runtime.progress import clear_bars

# As a shell reports a command that was ended by SIGINT or SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141
GC_THRESHOLD = 50_000  # at Python's own, collecting takes a sixth of the time of the imports


def _write(stream: TextIO | None, text: str = "") -> None:
    """Write and flush. A stream that fails is silenced, or it would fail again as Python exits."""
    if stream is not None:
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(message: object) -> None:
    """Write one line to standard error, with nothing in it that could steer a terminal."""
    clear_bars()
    line = " ".join(str(message).splitlines())
    _write(sys.stderr, "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) + "\n")


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, ValueError | TypeError | ImportError | MemoryError | OSError):
        return str(error) or type(error).__name__
    return f"{type(error).__name__}: {error} (set STRINGKERNEL_TRACEBACK=1 to see where)"


def _run(args: Namespace) -> None:
    from stringkernel.cli.output.destinations import check_streams
    from stringkernel.runtime.threads import thread_limit

    gc.set_threshold(GC_THRESHOLD)
    check_streams(args)
    logging.lastResort = logging.NullHandler()  # libraries would log what we already report
    with thread_limit(getattr(args, "jobs", None)):
        import_module(f"stringkernel.cli.commands.{args.command}").run(args)


def _prepare_streams() -> None:
    # A file that took the number of a closed stream would receive what libraries write there.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", newline="")
    if sys.stderr is None:  # print(file=None) would write into the results
        sys.stderr = io.StringIO()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    _prepare_streams()
    args = build_parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            _run(args)
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("STRINGKERNEL_TRACEBACK"):
            raise
        say(f"error: {_describe(error)}")
        return 1
    finally:
        _write(sys.stdout)
    return 0
