"""Run GIL-free tasks on ordinary threads that live for one call.

No pool outlives a call, so nothing is left to hang after ``fork``. The calling thread only waits,
which keeps it free for Ctrl-C; it then raises a flag that native loops read.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

from stringkernel.runtime.progress import progress

INLINE_SECONDS = 0.001  # less work than this does not repay starting threads
POLL_SECONDS = 0.05

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_stop: ContextVar[NDArray[np.uint8] | None] = ContextVar("stop_flag", default=None)
# What each thread of a call enters before its first task, for settings that are a thread's own.
worker_context: ContextVar[Callable[[], AbstractContextManager[Any]]] = ContextVar(
    "worker_context", default=nullcontext
)
_NEVER = np.zeros(1, np.uint8)


class Task(NamedTuple):
    """A piece of work, and a rough estimate of its time on one thread."""

    work: Callable[[], Any]
    seconds: float


class Stopped(BaseException):
    """Unwinds a worker whose caller was interrupted or whose fellow task failed."""


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # it honours affinity and container quotas

    return cpu_count()


def _requested_threads() -> int:
    """Return OMP_NUM_THREADS, or 0, as the user set it and not as Dask did.

    A LocalCluster writes 1 there, for its workers, beside MALLOC_TRIM_THRESHOLD_. If it has done so
    already, the user's value is the one that the process started with.
    """
    is_overwritten = "distributed" in sys.modules and "MALLOC_TRIM_THRESHOLD_" in os.environ
    environment = psutil.Process().environ() if is_overwritten else os.environ
    requested = environment.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(requested) if requested.isdecimal() else 0


_REQUESTED_THREADS = _requested_threads()  # once, as OpenMP reads it


def thread_count() -> int:
    """Return how many threads the current call may use."""
    if limit := _limit.get():
        return limit
    return min(_usable_cores(), _REQUESTED_THREADS or _usable_cores())


def thread_limit(n_jobs: int | None) -> AbstractContextManager[None]:
    """Apply an ``n_jobs`` parameter. The outermost value that is not None wins."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or an integer other than 0; got {n_jobs!r}")
    return nullcontext() if n_jobs is None or _limit.get() else _limited(n_jobs)


@contextmanager
def _limited(n_jobs: int) -> Iterator[None]:
    token = _limit.set(int(n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)))
    try:
        yield
    finally:
        _limit.reset(token)


def stop_flag() -> NDArray[np.uint8]:
    """Return the byte that a task's native loops read; they return early once it is set."""
    flag = _stop.get()
    return _NEVER if flag is None else flag


def check_stop() -> None:
    """Unwind the current task if its work is no longer wanted."""
    if stop_flag()[0]:
        raise Stopped


def even_ranges(seconds: NDArray[Any], each: float = 0) -> list[tuple[range, float]]:
    """Cut items of these costs into ranges of about ``each`` seconds, and give each one's cost."""
    total = float(seconds.sum())
    if total <= (each or INLINE_SECONDS):
        return [(range(len(seconds)), total)]
    # Enough tasks for many threads to end together and for a progress bar to move. The number
    # of threads plays no part, so sums over tasks do not depend on it.
    each = each or min(max(total / 256, INLINE_SECONDS), 0.25)
    before = np.concatenate([[0], np.cumsum(seconds)])
    starts = np.flatnonzero((np.diff(before[:-1] // each, prepend=-1) > 0) | (seconds > each))
    return [
        (range(first, last), float(before[last] - before[first]))
        for first, last in pairwise([*starts.tolist(), len(seconds)])
    ]


def run_ranges(
    work: Callable[[range], Any], seconds: NDArray[Any], label: str, each: float = 0
) -> list[Any]:
    """Call ``work`` on the ``even_ranges`` of items with these costs, and return the results."""
    parts = even_ranges(seconds, each)
    return run([Task(partial(work, items), cost) for items, cost in parts], label)


def run(tasks: Sequence[Task], label: str = "working") -> list[Any]:
    """Do the tasks, longest first, and return their results in the order given.

    Tasks that call ``run`` themselves share out the threads that this call leaves idle.
    """
    seconds = sum(task.seconds for task in tasks)
    is_nested = _stop.get() is not None
    if seconds < INLINE_SECONDS or (is_nested and min(thread_count(), len(tasks)) == 1):
        results = []
        for task in tasks:
            results.append(task.work())
            check_stop()
        return results
    with progress(label, seconds) as advance:
        return _ThreadPool(tasks).finish(advance)


class _ThreadPool:
    """The threads of one call to ``run``.

    ``ThreadPoolExecutor`` refuses work once the main thread has ended, as it may in a server.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = tasks
        self.waiting = sorted(range(len(tasks)), key=lambda k: (tasks[k].seconds, -k))
        self.results: list[Any] = [None] * len(tasks)
        self.done: list[float] = []
        self.errors: list[BaseException] = []
        self.lock = threading.Lock()
        self.stop = np.zeros(1, np.uint8) if _stop.get() is None else stop_flag()

    def finish(self, advance: Callable[[float], object]) -> list[Any]:
        available = thread_count()
        n_threads = min(available, len(self.tasks))
        threads = []
        try:
            for _ in range(n_threads):
                # Ctrl-C inside Thread.join marks a live thread as ended, so wait on an event.
                ended = threading.Event()
                arguments = (self._work, available // n_threads, ended)
                thread = threading.Thread(target=copy_context().run, args=arguments)
                thread.start()
                threads.append((thread, ended))
            for _, ended in threads:
                while not ended.wait(POLL_SECONDS):
                    advance(sum(self.done.pop() for _ in range(len(self.done))))
        except BaseException:
            self.stop[0] = 1
            raise
        finally:
            for thread, _ in threads:
                thread.join()
        if self.errors:
            raise self.errors[0]
        check_stop()
        return self.results

    def _work(self, share_of_threads: int, ended: threading.Event) -> None:
        _limit.set(share_of_threads)
        _stop.set(self.stop)
        try:
            with worker_context.get()():
                while not self.stop[0]:
                    with self.lock:
                        if not self.waiting:
                            return
                        k = self.waiting.pop()
                    self.results[k] = self.tasks[k].work()
                    self.done.append(self.tasks[k].seconds)
        except Stopped:
            pass
        except BaseException as error:
            self.errors.append(error)
            self.stop[0] = 1
        finally:
            ended.set()
