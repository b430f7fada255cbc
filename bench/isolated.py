"""Run a function in a fresh process, so that its peak memory is its own. Linux only."""

import re
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path


def _measure(model, train, test, max_bytes):
    if max_bytes:
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    started = time.perf_counter()
    accuracy = model.fit(*train).score(*test)
    seconds = time.perf_counter() - started
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return accuracy, seconds, int(peak) * 1024 / 1e9


def fit_and_score(model, train, test, max_bytes=None):
    """Return the accuracy, the seconds and the peak memory in GB, under an address-space limit."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, model, train, test, max_bytes).result()
