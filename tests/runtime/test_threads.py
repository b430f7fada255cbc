import _thread
import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import threadpoolctl
from numpy.testing import assert_array_equal

from stringkernel import SubsequenceKernel
from stringkernel.runtime import blas, progress, threads
from stringkernel.runtime.threads import Task, even_ranges, run, thread_count, thread_limit
from tests.oracles import random_texts

TEXTS = random_texts(np.random.default_rng(0), 300, 80, "abcdefgh")


def test_results_keep_their_order_and_threads_end_with_the_call():
    before = threading.active_count()
    with thread_limit(3):
        assert run([Task(lambda k=k: k, k) for k in range(9)]) == list(range(9))
    assert threading.active_count() == before


def test_a_failing_task_stops_the_others():
    def wait_for_the_flag():
        while True:
            threads.check_stop()
            time.sleep(0.001)

    with thread_limit(2), pytest.raises(ZeroDivisionError):
        run([Task(wait_for_the_flag, 2), Task(lambda: 1 / 0, 1)])


def test_thread_counts(monkeypatch):
    monkeypatch.setattr(threads, "_usable_cores", lambda: 8)
    monkeypatch.setattr(threads, "_REQUESTED_THREADS", 3)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as a Dask cluster does
    assert thread_count() == 3
    with thread_limit(None), thread_limit(-2), thread_limit(1):
        assert thread_count() == 7
        assert run([Task(thread_count, 1)] * 2) == [3, 3]


def test_even_ranges_cover_everything_and_isolate_a_large_item():
    parts = even_ranges(np.array([0.001] * 500 + [9.0] + [0.001] * 500))
    assert [k for items, _ in parts for k in items] == list(range(1001))
    assert (range(500, 501), pytest.approx(9.0)) in parts


@pytest.mark.parametrize(
    "hours_of_work",
    [
        lambda: SubsequenceKernel(algorithm="dp")([text * 300 for text in TEXTS[:20]] * 50),
        lambda: SubsequenceKernel(algorithm="dp").pair("ab" * 2_000_000, "ba" * 2_000_000),
        lambda: SubsequenceKernel(9, algorithm="features")([text * 9 for text in TEXTS] * 9),
    ],
)
def test_ctrl_c_ends_the_call_and_the_next_one_works(hours_of_work):
    before = threading.active_count()
    timer = threading.Timer(0.4, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        hours_of_work()
    timer.join()
    assert threading.active_count() == before
    assert SubsequenceKernel(2, normalize=False).pair("car", "cat") == pytest.approx(0.0625)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_in_a_forked_child():
    kernel = SubsequenceKernel(n_jobs=2)
    expected = kernel(TEXTS)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(kernel, [TEXTS]).get(timeout=60), expected)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_shows_only_on_a_terminal(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    SubsequenceKernel()(TEXTS)
    assert ("left" in capsys.readouterr().err) == is_terminal


def test_omp_num_threads_is_the_users_although_a_cluster_started_first(monkeypatch):
    monkeypatch.setattr(psutil.Process, "environ", lambda _: {"OMP_NUM_THREADS": "6,2"})
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert threads._requested_threads() == 4
    pytest.importorskip("distributed")
    dask = pytest.importorskip("dask")
    for name, value in dask.config.get("distributed.nanny.pre-spawn-environ").items():
        monkeypatch.setenv(name, str(value))
    assert threads._requested_threads() == 6


class ThreadsOwnBlas(threading.local):
    """A BLAS whose limit, like MKL's, holds only for the thread that sets it."""

    user_api, internal_api, prefix, filepath = "blas", "mkl", "libmkl_rt", "libmkl_rt.so"
    num_threads = 8

    def set_num_threads(self, num_threads):
        self.num_threads = num_threads

    def info(self, **options):
        return {"num_threads": self.num_threads}


def test_blas_is_serial_on_every_worker_and_is_restored(monkeypatch):
    library, controller = ThreadsOwnBlas(), threadpoolctl.ThreadpoolController()
    controller.lib_controllers = [library]
    monkeypatch.setattr(blas, "ThreadpoolController", lambda: controller)
    with thread_limit(2), blas._SerialBlas().hold():
        assert [library.num_threads, *run([Task(lambda: library.num_threads, 1)] * 4)] == [1] * 5
    assert library.num_threads == 8


def test_blas_is_restored_when_another_thread_is_the_last_to_leave():
    controller = blas._serial_blas().controller
    before = controller.info()
    ours, theirs = blas.serial_blas(), blas.serial_blas()
    with ThreadPoolExecutor(1) as other:
        with ours:
            other.submit(theirs.__enter__).result()
        assert {library["num_threads"] for library in other.submit(controller.info).result()} <= {1}
        other.submit(theirs.__exit__, None, None, None).result()
    assert controller.info() == before
