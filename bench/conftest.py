"""The ``race`` fixture, and the table of ratios that ends a benchmark run."""

import time

import pytest

ROWS = []


def best_time(work, rounds):
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@pytest.fixture
def report(request):
    """Add a figure to the closing table, and fail if it misses its target."""

    def add(figure, value, at_least=None, at_most=None):
        target = f">= {at_least:g}" if at_least else f"<= {at_most:g}" if at_most else ""
        ROWS.append(f"{request.node.name:58} {figure:34} {value:10.4g}  {target}")
        assert at_least is None or value >= at_least, f"{figure}: {value:.4g}, target {target}"
        assert at_most is None or value <= at_most, f"{figure}: {value:.4g}, target {target}"

    return add


@pytest.fixture
def race(benchmark, report):
    """Time our call beside a rival's, best of some rounds, and report how many times faster.

    ``rival_scale`` extrapolates a rival that was timed on a sample. Check first that both agree.
    """

    def run(ours, rival, name, *, at_least=None, rival_scale=1.0, rounds=3, rival_rounds=None):
        benchmark.pedantic(ours, rounds=rounds)
        seconds = benchmark.stats.stats.min
        ratio = best_time(rival, rival_rounds or rounds) * rival_scale / seconds
        benchmark.extra_info[f"times faster than {name}"] = ratio
        report(f"× {name} ({seconds:.3g} s)", ratio, at_least=at_least)
        return ratio

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("ratios")
    for row in ROWS:
        terminalreporter.line(row)
