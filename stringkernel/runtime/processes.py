"""Run work that holds the GIL on worker processes, which live for one call.

They are loky's, which never import the main script again, so a script needs no guard.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any, TypeVar

import psutil

from stringkernel.runtime.threads import thread_count

INLINE_SECONDS = 1.0  # less work than this does not repay starting processes
POLL_SECONDS = 0.2
TASKS_AHEAD = 4  # for each worker

Tag = TypeVar("Tag")
Item = TypeVar("Item")
Result = TypeVar("Result")


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Hold back Ctrl-C, also in the processes that start meanwhile and cannot yet ignore it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # which loky needs, and whose start lifts the hold
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def map_in_processes(
    function: Callable[[list[Item]], list[Result]], tasks: Iterator[tuple[Tag, list[Item]]]
) -> Iterator[tuple[Tag, list[Result]]]:
    """Yield each task's tag and the results for its items, in order, reading few tasks ahead.

    The first tasks run in this process, so a short job starts no other.
    """
    n_workers = 1 if multiprocessing.current_process().daemon else thread_count()
    function([])  # so that its imports do not count as work
    seconds = 0.0
    for tag, items in tasks:
        started = time.perf_counter()
        results = function(items)
        seconds += time.perf_counter() - started
        yield tag, results
        if seconds > INLINE_SECONDS and n_workers > 1:
            break
    else:
        return

    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(n_workers, initializer=_start_worker, initargs=(os.getpid(),))
    pending: deque[tuple[Tag, Any]] = deque()

    def oldest() -> tuple[Tag, list[Result]]:
        tag, future = pending.popleft()
        return tag, future.result() if future else []

    try:
        for tag, items in tasks:
            with _interrupts_held():
                pending.append((tag, items and pool.submit(function, items)))
            if len(pending) > TASKS_AHEAD * n_workers:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        for _, future in pending:
            if future:
                future.cancel()
        pool.shutdown()  # with kill_workers, loky's own thread fails on the tasks that wait
