"""The exact kernel beside strkernels, and its algorithms and settings beside each other."""

import _thread
import signal
import threading
import time
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bench.conftest import best_time
from bench.corpora import load
from bench.rivals import cells, like_strkernels, strkernels_gram
from stringkernel import SubsequenceKernel
from stringkernel.runtime.isa import available_isas, current_isa
from stringkernel.runtime.threads import thread_count

# The DP targets are for AVX-512. AVX2 must reach a fraction of them, and the baseline has none.
AVX2_FRACTION = 0.42  # its width allows 0.5
FRACTION = {"avx512": 1, "avx2": AVX2_FRACTION, "baseline": 0}[current_isa()]


def race_strkernels(race, kernel, texts, length, sample, at_least):
    """Time strkernels on the first rows and us on all, and compare cells a second."""
    few = texts[:sample]
    assert_allclose(like_strkernels(length)(few), strkernels_gram(few, length), atol=1e-9)
    assert_allclose(kernel(texts)[:sample, :sample], kernel(few), atol=1e-9)
    race(
        lambda: kernel(texts),
        lambda: strkernels_gram(few, length),
        "strkernels",
        rival_scale=cells(texts) / cells(few),
        at_least=at_least,
        rounds=2,
    )


@pytest.mark.parametrize("lengths", ["5", "1 to 5"])
@pytest.mark.parametrize(
    ("name", "sample", "target"), [("sms_spam", 150, 80), ("reuters4", 14, 120)]
)
def test_dp(race, benchmark, report, name, sample, target, lengths):
    texts = load(name)[0]
    kernel = SubsequenceKernel(5, unit="byte") if lengths == "5" else like_strkernels(5)
    at_least = target * FRACTION if lengths == "5" else None
    race_strkernels(race, kernel.set_params(n_jobs=1), texts, 5, sample, at_least)
    report("G cells/s", cells(texts) / benchmark.stats.stats.min / 1e9)


@pytest.mark.skipif("avx512" not in available_isas(), reason="needs AVX-512")
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(("name", "rows"), [("sms_spam", 1000), ("reuters4", 120)])
def test_avx2_beside_avx512(report, monkeypatch, name, rows, dtype):
    """The two take turns, so that a drift in the machine's speed hits both."""
    texts = load(name)[0][:rows]
    kernel = SubsequenceKernel(5, unit="byte", dtype=dtype, n_jobs=1)
    grams, seconds = {}, {"avx512": [], "avx2": []}
    for isa in [*seconds] * 5:
        monkeypatch.setenv("STRINGKERNEL_ISA", isa)
        started = time.process_time()
        grams[isa] = kernel(texts)
        seconds[isa].append(time.process_time() - started)
    assert_allclose(grams["avx2"], grams["avx512"], atol=100 * np.finfo(dtype).eps)
    for isa, times in seconds.items():
        report(f"G cells/s, {isa}", cells(texts) / min(times) / 1e9)
    report("AVX2 / AVX-512", min(seconds["avx512"]) / min(seconds["avx2"]), at_least=AVX2_FRACTION)


@pytest.mark.parametrize(
    ("name", "case", "length", "sample"),
    [("dna_ctcf", str.upper, 5, 150), ("reuters8", str.lower, 3, 20)],
    ids=["dna_ctcf", "reuters8"],
)
def test_dense_features(race, name, case, length, sample):
    texts = [case(text) for text in load(name)[0][:2000]]
    race_strkernels(race, like_strkernels(length, n_jobs=1), texts, length, sample, 1000)


def test_one_long_pair(race):
    text = " ".join(load("reuters8")[0][:100])
    s, t, kernel = text[:5000], text[5000:10000], like_strkernels(5, n_jobs=1)
    assert kernel.pair(s, t) == pytest.approx(strkernels_gram([s], 5, [t])[0, 0])
    ours, theirs = (lambda: kernel.pair(s, t)), (lambda: strkernels_gram([s], 5, [t]))
    race(ours, theirs, "strkernels", at_least=40 * FRACTION, rounds=10, rival_rounds=2)


@pytest.mark.parametrize(("name", "rows"), [("sms_spam", 2000), ("reuters4", 200)])
@pytest.mark.parametrize(
    ("change", "at_least"),
    [
        ({"dtype": "float32"}, 1.7),
        ({"n_jobs": 2}, 1.8),
        ({"length": range(2, 6)}, 1 / 1.5),
        ({"decay": 0.02}, None),
        ({"decay": 1e-100}, None),
    ],
    ids=["float32", "two threads", "lengths 2 to 5", "decay 0.02", "decay 1e-100"],
)
def test_variants(race, name, rows, change, at_least):
    texts, plain = load(name)[0][:rows], SubsequenceKernel(5, n_jobs=1)
    variant = SubsequenceKernel(5, n_jobs=1).set_params(**change)
    if change.get("n_jobs", 1) > thread_count():
        pytest.skip("needs two cores")
    if change.keys() <= {"dtype", "n_jobs"}:
        assert_allclose(variant(texts), plain(texts), atol=1e-5)
    race(lambda: variant(texts), lambda: plain(texts), "length 5, float64", at_least=at_least)


@pytest.mark.parametrize("shape", ["diagonal", "one query", "thousandfold sizes"])
def test_awkward_shapes(benchmark, report, shape):
    texts = load("reuters8")[0][:2000]
    sizes, kernel = np.array([len(t) for t in texts], float), SubsequenceKernel(5, n_jobs=1)
    if shape == "diagonal":
        work, n_cells = (lambda: kernel.diag(texts)), sizes @ sizes
    elif shape == "one query":
        work, n_cells = (lambda: kernel([texts[0]], texts)), sizes @ (sizes + sizes[0])
    else:
        text = " ".join(texts)
        uneven = [text[k * 999 :][: int(n)] for k, n in enumerate(np.geomspace(10, 10_000, 60))]
        work, n_cells = (lambda: kernel(uneven)), cells(uneven)
    benchmark.pedantic(work, rounds=3)
    report("G cells/s", n_cells / benchmark.stats.stats.min / 1e9)


@pytest.mark.parametrize(
    ("name", "unit", "lengths", "max_rows"),
    [
        ("dna_ctcf", "char", [2, 4, 6, 7, range(2, 6)], 512),
        ("sms_spam", "char", [1, 2, 3], 512),
        ("vsfc_sentiment", "char", [1, 2, 3], 512),
        ("arabic_dialects", "char", [2, 3], 512),
        ("reuters8", "char", [1, 2, 3], 128),
        ("vntc10", "char", [2, 3], 32),
        ("reuters8", "word", [1], 512),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_planner(report, name, unit, lengths, max_rows):
    cases = {}
    for length in lengths:
        for n_rows in [n for n in (2, 8, 32, 128, 512) if n <= max_rows]:
            texts = [text.lower() for text in load(name)[0][:n_rows]]
            kernels = [
                SubsequenceKernel(length, unit=unit, algorithm=algorithm, n_jobs=1)
                for algorithm in ("auto", "dp", "features")
            ]
            assert_allclose(kernels[1](texts), kernels[2](texts), atol=1e-10)
            # The algorithms take turns, so that a drift in the machine's speed hits all three.
            calls = 5 if sum(map(len, texts)) < 10_000 else 1  # a short call needs a warm cache
            times = [[best_time(partial(k, texts), calls) for k in kernels] for _ in range(5)]
            auto, *forced = np.min(times, axis=0)
            cases[f"length {length}, {n_rows} rows"] = auto / min(forced)
    worst = max(cases, key=cases.get)
    report(f"auto / better algorithm at {worst}", cases[worst], at_most=1.25)


@pytest.mark.parametrize("job", ["gram", "one pair", "features"])
def test_ctrl_c(report, job):
    texts = [text.lower() for text in load("reuters8")[0]]
    kernel = SubsequenceKernel(3 if job == "features" else 5)
    texts = ["".join(texts)[:1_000_000]] * 2 if job == "one pair" else texts
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(2, _thread.interrupt_main).start()
    started = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        kernel(texts)
    report("seconds to stop", time.perf_counter() - started - 2, at_most=0.3)
