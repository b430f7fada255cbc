"""The ``stringkernel`` command. Nothing heavy is imported until a subcommand runs."""

import io
import logging
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from stringkernel.cli.parser import build_parser

# As a shell reports a command that was ended by SIGINT or SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141


def say(message: object) -> None:
    """Write one line to standard error, with nothing in it that could steer a terminal."""
    line = " ".join(str(message).splitlines())
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, ValueError | TypeError | ImportError | MemoryError | OSError):
        return str(error) or type(error).__name__
    return f"{type(error).__name__}: {error} (set STRINGKERNEL_TRACEBACK=1 to see where)"


def _run(args: Namespace) -> None:
    from stringkernel.runtime.threads import thread_limit

    logging.lastResort = logging.NullHandler()  # libraries would log what we already report
    with thread_limit(getattr(args, "jobs", None)):
        import_module(f"stringkernel.cli.{args.command}").run(args)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", newline="")
    args = build_parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            _run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("STRINGKERNEL_TRACEBACK"):
            raise
        say(f"error: {_describe(error)}")
        return 1
    return 0
