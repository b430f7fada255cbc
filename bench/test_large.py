"""Matrices on disk and on a Dask cluster, and the Nyström approximation."""

import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import LinearSVC

from bench.conftest import best_time
from bench.corpora import load
from stringkernel import SVC, Nystroem, SpectrumKernel, SubsequenceKernel, gram

KILLED = """
import sys
from bench.test_large import SubsequenceKernel, gram, load
texts = load("sms_spam")[0]
print(flush=True)
gram(SubsequenceKernel(), texts, out=sys.argv[1])
"""


@pytest.mark.parametrize("kernel", [SubsequenceKernel(), SpectrumKernel()], ids=["dp", "sparse"])
def test_a_file_beside_memory(race, tmp_path, kernel):
    texts, path = load("vsfc_sentiment")[0][:6000], tmp_path / "k.npy"
    assert_allclose(gram(kernel, texts, out=path), kernel(texts), atol=1e-12)
    race(lambda: (path.unlink(), gram(kernel, texts, out=path)), lambda: kernel(texts), "memory")


def test_killed_at_random_points(report, tmp_path):
    path, rng, kills = tmp_path / "k.npy", np.random.default_rng(0), 0
    while not path.exists():
        with subprocess.Popen(
            [sys.executable, "-c", KILLED, path], stdout=subprocess.PIPE
        ) as child:
            child.stdout.readline()
            time.sleep(rng.uniform(0, 0.6))
            child.kill()
        kills += 1
    assert_allclose(np.load(path), SubsequenceKernel()(load("sms_spam")[0]), atol=1e-12)
    report("kills survived", kills, at_least=2)


def test_two_workers_beside_two_threads(race):
    distributed = pytest.importorskip("distributed")
    texts, kernel, results = load("arabic_dialects")[0][:8000], SubsequenceKernel(n_jobs=2), []
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        assert_allclose(gram(kernel, texts[:500], client=client), kernel(texts[:500]), atol=1e-12)
        race(
            lambda: results.append(gram(kernel, texts, client=client)),
            lambda: results.append(kernel(texts)),
            "two threads",
            at_least=0.8,
            rounds=1,
        )
    assert_allclose(*results, atol=1e-12)


def test_nystroem(report):
    (texts, labels), (queries, truth) = load("vsfc_sentiment"), load("vsfc_sentiment", "test")
    kernel = SubsequenceKernel(range(2, 6), dtype="float32")
    exact = SVC(kernel).fit(texts, labels).score(queries, truth)
    features = Nystroem(kernel, 2000).fit(texts)
    linear = LinearSVC().fit(features.transform(texts), labels)
    accuracy = linear.score(features.transform(queries), truth)
    report("accuracy", accuracy)
    report("points below the exact model", 100 * (exact - accuracy), at_most=1.5)
    few, many = (best_time(lambda n=n: features.transform(texts[:n]), 1) for n in (2500, 10_000))
    report("seconds for 10,000 rows", many)
    report("time for 4× the rows", many / few, at_most=4.8)
