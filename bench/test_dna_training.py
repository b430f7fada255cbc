"""Training a gapped k-mer SVM, beside gkmsvm-lite: one thread each, the same C and tol.

The rival runs in a process of its own, under the interpreter that GKMSVM_PYTHON names, or this one.
"""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from bench.conftest import best_time
from bench.corpora import data_folder, load
from bench.isolated import fit_and_score
from stringkernel import SVC, GappedKmerKernel

RIVAL_PYTHON = os.environ.get("GKMSVM_PYTHON", sys.executable)
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
RIVAL = """
import json, sys, time
import gkmsvm
positives, negatives, queries = json.load(sys.stdin)
gkmsvm.train_gkmsvm(positives[:20], negatives[:20], device="cpu")  # so that compiling is not timed
started = time.perf_counter()
model = gkmsvm.train_gkmsvm(positives, negatives, device="cpu")
print(json.dumps([time.perf_counter() - started, model(queries).ravel().tolist()]))
"""


def generate(n_rows, size=300, seed=0):
    """Return sequences of varied GC content, and labels. Most positives hold a mutated motif."""
    rng, letters = np.random.default_rng(seed), np.frombuffer(b"ATGC", np.uint8)
    y, motif = rng.random(n_rows) < 0.5, np.frombuffer(b"CAGATAAGGC", np.uint8)
    is_gc = rng.random((n_rows, size), np.float32) < rng.uniform(0.3, 0.6, (n_rows, 1))
    bases = letters[rng.integers(2, size=(n_rows, size), dtype=np.uint8) + is_gc * np.uint8(2)]
    rows = np.flatnonzero(y & (rng.random(n_rows) < 0.8))[:, None]
    places = rng.integers(size - len(motif), size=rows.shape) + np.arange(len(motif))
    bases[rows, places] = np.where(rng.random(places.shape) < 0.9, motif, bases[rows, places])
    return [row.tobytes().decode() for row in bases], y


def peaks(n_rows, split="train"):
    """Return shuffled rows. N becomes A, as the rival reads it, so that both solve one problem."""
    if data_folder() is None:
        return generate(n_rows, seed=split == "test")
    texts, labels = load("dna_gata4_pooled", split)
    rows = np.random.default_rng(0).permutation(len(texts))[:n_rows]
    y = np.unique(labels, return_inverse=True)[1][rows] == 1
    return [texts[row].upper().replace("N", "A") for row in rows], y


def our_fit(X, y, C=1):
    model = SVC(GappedKmerKernel(), C, n_jobs=1)
    return best_time(lambda: model.fit(X, y), 3), model


@pytest.mark.parametrize(("n_rows", "target"), [(3000, 60), (10_000, 150)])
def test_beside_gkmsvm_lite(report, n_rows, target):
    if subprocess.run([RIVAL_PYTHON, "-c", "import gkmsvm"], check=False).returncode:
        pytest.skip("gkmsvm-lite is not installed")
    (X, y), queries = peaks(n_rows), peaks(200, "test")[0]
    sides = [[x for x, label in zip(X, y, strict=True) if label == side] for side in (True, False)]
    output = subprocess.check_output(
        [RIVAL_PYTHON, "-c", RIVAL],
        input=json.dumps([*sides, queries]).encode(),
        env=os.environ | ONE_THREAD,
    )
    (rival_seconds, wanted), (seconds, model) = json.loads(output), our_fit(X, y)
    error = np.abs(model.decision_function(queries) - wanted).max()
    report("greatest difference of a score", error, at_most=2e-3)
    report(f"× gkmsvm-lite ({seconds:.3g} s)", rival_seconds / seconds, at_least=target)


@pytest.mark.parametrize(("C", "target"), [(0.1, None), (1, 15), (10, None)])
def test_growth(report, C, target):
    (few, _), (many, model) = (our_fit(*peaks(n_rows), C) for n_rows in (3000, 30_000))
    report(f"steps for 30,000 rows ({many:.3g} s)", model.n_iter_[0])
    report("time for 10× the rows", many / few, at_most=target)


def test_300_000_sequences(report):
    model = SVC(GappedKmerKernel(), 1, n_jobs=1)
    accuracy, seconds, gigabytes = fit_and_score(model, generate(300_000), generate(2000, seed=1))
    report(f"accuracy ({seconds:.3g} s)", accuracy, at_least=0.7)
    report("GB at the peak", gigabytes, at_most=4)
