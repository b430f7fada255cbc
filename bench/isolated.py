"""Run a function in a fresh process, so that its peak memory is its own. Linux only."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import stringkernel as sk


def _gigabytes(field):
    return int(re.search(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-9


def _in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _fit_and_score(model, train, test):
    started = time.perf_counter()
    accuracy = model.fit(*train).score(*test)
    return accuracy, time.perf_counter() - started, _gigabytes("VmHWM")


def fit_and_score(model, train, test):
    """Return the accuracy, the seconds, and the peak memory in GB with the texts included."""
    return _in_fresh_process(_fit_and_score, model, train, test)


def _measure(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started, _gigabytes("VmHWM")


def seconds_and_memory(function, *arguments):
    """Return the function's result, its seconds, and the peak memory in GB."""
    return _in_fresh_process(_measure, function, *arguments)


def _load_and_predict(path, queries):
    sk.SVC().fit(queries, range(len(queries))), sk.load  # so that imports are not counted
    before, started = _gigabytes("VmRSS"), time.perf_counter()
    (model := sk.load(path)).predict(queries)
    seconds, size = time.perf_counter() - started, _gigabytes("VmRSS") - before
    del model
    return seconds, size


def load_and_predict(path, queries):
    """Return the seconds from a file to the first answers, and the GB that the model then takes."""
    return _in_fresh_process(_load_and_predict, path, queries)
