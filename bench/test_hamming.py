"""The engine of the sequence kernels on one thread: pairs, products, norms and scoring.

test_dna_training.py times whole fits, and says how gkmsvm-lite is run.
"""

import json
import os
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stringkernel as sk
from bench.conftest import best_time
from bench.test_dna_training import ONE_THREAD, RIVAL_PYTHON, generate, peaks
from stringkernel.runtime.isa import current_isa

PROTEIN = "ACDEFGHIKLMNPQRSTVWY"
COUNTS = {"weighting": "counts", "reverse_complement": False}
RIVAL = """
import json, sys, time
import gkmsvm
path, queries = json.load(sys.stdin)
model, seconds = gkmsvm.load_lsgkm_model(path), []
for _ in range(3):  # the first round compiles, and builds its table
    started = time.perf_counter()
    scores = model(queries)
    seconds.append(time.perf_counter() - started)
print(json.dumps([min(seconds), scores.ravel().tolist()]))
"""


def random_sequences(n, size, letters="ACGT"):
    rows = np.random.default_rng(0).choice(np.frombuffer(letters.encode(), np.uint8), (n, size))
    return [row.tobytes().decode() for row in rows]


@pytest.fixture(scope="module")
def model():
    return sk.SVC(sk.GappedKmerKernel(), 1, n_jobs=1).fit(*peaks(10_000))


@pytest.mark.parametrize(
    ("kernel", "letters", "target"),
    [
        (sk.GappedKmerKernel(), "ACGT", 60),
        (sk.GappedKmerKernel(half_life=50), "ACGT", None),
        (sk.GappedKmerKernel(13, 6, 7, **COUNTS), "ACGT", None),
        (sk.GappedKmerKernel(8, 4, 4, **COUNTS), PROTEIN, None),
        (sk.MismatchKernel(5, 1), PROTEIN, None),
    ],
    ids=["default", "centred", "6 of 13", "protein 4 of 8", "protein mismatch"],
)
def test_pairs(report, kernel, letters, target):
    X = random_sequences(1024, 320, letters)
    columns = kernel.set_params(algorithm="pairs", n_jobs=1).prepare(X)
    rows = columns.subset(np.arange(50))
    assert_allclose(columns.against(rows).diagonal(), 1)
    n_strands = 1 + columns.windows.reverse_complement
    n_pairs = len(rows) * len(columns) * (321 - kernel.length) ** 2 * n_strands
    rate = n_pairs / best_time(lambda: columns.against(rows), 5) / 1e9
    report("G window pairs/s", rate, at_least=target if current_isa() == "avx512" else None)


@pytest.mark.parametrize(("degree", "shifts"), [(6, 0), (20, 5)])
def test_weighted_degree(report, degree, shifts):
    X, kernel = random_sequences(3000, 140), sk.WeightedDegreeKernel(degree, shifts, n_jobs=1)
    report("s for a Gram of 3,000 × 140", best_time(lambda: kernel(X), 3), at_most=1 + shifts)


@pytest.mark.parametrize("length", [10, 11, 12])
def test_product(report, length):
    X, kernel = random_sequences(20_000, 320), sk.GappedKmerKernel(length, length - 4, n_jobs=1)
    report("ms to encode, with norms", 1e3 * best_time(lambda: kernel.prepare(X), 3))
    operator, rows = kernel.prepare(X), np.arange(len(X))
    coef = np.random.default_rng(0).normal(size=(len(X), 1))
    found = operator.multiply(rows, coef, rows, np.float32)
    wanted = kernel.set_params(algorithm="pairs")(X[:5], X) @ coef
    report("error of a product", abs(found[:5] - wanted).max() / abs(found).max(), at_most=1e-6)
    seconds = best_time(lambda: operator.multiply(rows, coef, rows, np.float32), 9)
    report("ms for a product", 1e3 * seconds)


@pytest.mark.parametrize("letters", ["A", "ACGT"])
def test_the_norm_of_the_longest_sequence(report, letters):
    X, kernel = random_sequences(1, 10_000_000, letters), sk.GappedKmerKernel(n_jobs=1)
    report("s for 10 million bases", best_time(lambda: kernel.diag(X), 1), at_most=2)


def test_a_million_short_sequences(report, model):
    X = random_sequences(1_000_000, 21)
    report("s to score", best_time(lambda: model.decision_function(X), 2), at_most=5)


def test_scoring_beside_gkmsvm_lite(report, model, tmp_path):
    if subprocess.run([RIVAL_PYTHON, "-c", "import gkmsvm"], check=False).returncode:
        pytest.skip("gkmsvm-lite is not installed")
    queries, path = generate(20_000, seed=1)[0], tmp_path / "peaks.model.txt"
    sk.write_lsgkm(model, path)
    output = subprocess.check_output(
        [RIVAL_PYTHON, "-c", RIVAL],
        input=json.dumps([str(path), queries]).encode(),
        env=os.environ | ONE_THREAD,
    )
    rival_seconds, wanted = json.loads(output)
    error = abs(model.decision_function(queries) - wanted).max()
    report("greatest difference of a score", error, at_most=1e-5)
    seconds = best_time(lambda: model.decision_function(queries), 3)
    report(f"× gkmsvm-lite ({seconds:.3g} s)", rival_seconds / seconds, at_least=5)
