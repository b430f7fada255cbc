"""What LS-GKM's users rely on: the values that its tools wrote, explanations, and variants."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stringkernel as sk
from bench import corpora
from stringkernel.cli import main

FOLDER = Path(os.environ.get("STRINGKERNEL_LSGKM", ""))
needs_lsgkm = pytest.mark.skipif(
    "STRINGKERNEL_LSGKM" not in os.environ, reason="set STRINGKERNEL_LSGKM to LS-GKM's outputs"
)


def stored(name):
    """Return the rows of one of LS-GKM's outputs, with their sequences, unless those hold N."""
    sequences = {}
    for file in ("test.fa", "explain.fa"):
        lines = (FOLDER / file).read_text().split()
        sequences |= {name[1:]: text for name, text in zip(lines[::2], lines[1::2], strict=True)}
    rows = (line.split("\t") for line in (FOLDER / name).read_text().splitlines())
    return [(sequences[id], values) for id, *values in rows if "N" not in sequences[id].upper()]


@needs_lsgkm
@pytest.mark.parametrize("prefix", ["t0_R", "t2", "t3", "t4", "svr"])
def test_predictions_equal_gkmpredict(report, prefix):
    model = sk.read_lsgkm(next(FOLDER.glob(f"{prefix}.model.txt*")))
    sequences, values = zip(*stored(f"{prefix}.pred.txt"), strict=True)
    scores = getattr(model, "decision_function", model.predict)(sequences)
    report("greatest difference", abs(scores - np.array(values, float)[:, 0]).max(), at_most=1e-5)


@needs_lsgkm
@pytest.mark.parametrize("algorithm", ["transform", "pairs"])
@pytest.mark.parametrize("mode", [0, 1])
@pytest.mark.parametrize("prefix", ["t2", "t3", "t4"])
def test_explanations_equal_gkmexplain(report, prefix, mode, algorithm):
    model = sk.read_lsgkm(FOLDER / f"{prefix}.model.txt")
    getattr(model.kernel_, "kernel", model.kernel_).set_params(algorithm=algorithm)
    model._clear_cache()
    errors = []
    for sequence, (_, groups) in stored(f"{prefix}.explain_m{mode}.txt"):
        expected = np.array([group.split(",") for group in groups.strip(";").split(";")], float)
        (found,) = sk.importance_scores(model, [sequence], hypothetical=bool(mode))
        errors.append(abs(found - expected).max())
        if not mode:
            errors.append(abs(model.explain(sequence, 1).contributions - expected.sum(1)).max())
    report("greatest difference", max(errors), at_most=1e-5)


@needs_lsgkm
def test_weights_equal_gkmpredict(report):
    lines = "".join(sk.DeltaSVM(sk.read_lsgkm(FOLDER / "t2_l6.model.txt")).lines()).splitlines()
    ours, theirs = (
        np.loadtxt(each, [("window", "U6"), ("weight", float)])
        for each in (lines, FOLDER / "t2_l6.weights.txt")
    )
    assert ours["window"].tolist() == theirs["window"].tolist()
    report("greatest difference", abs(ours["weight"] - theirs["weight"]).max(), at_most=1e-5)


def fitted(kernel, n_rows):
    sequences, labels = corpora.generate(n_rows, 200, 2, dna=True)
    return sk.SVC(kernel).fit(sequences, labels)


@pytest.mark.parametrize(
    ("kernel", "n_rows", "n_queries"),
    [(sk.GappedKmerKernel(), 10_000, 10_000), (sk.RBFKernel(sk.GappedKmerKernel()), 5000, 100)],
    ids=["linear", "rbf"],
)
def test_explaining(report, kernel, n_rows, n_queries):
    model, queries = fitted(kernel, n_rows), corpora.generate(n_queries, 200, 2, 1, dna=True)[0]
    started = time.perf_counter()
    scores = sk.importance_scores(model, queries, hypothetical=True)
    report("hypothetical: sequences a second", len(scores) / (time.perf_counter() - started))
    started = time.perf_counter()
    found = [model.explain(query) for query in queries[: n_queries // 5]]
    report("explain: sequences a second", len(found) / (time.perf_counter() - started))
    assert_allclose(*np.transpose([(e.contributions.sum(), e.score - e.intercept) for e in found]))
    report("support sequences", len(model.support_))


def test_a_million_variants(report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sk.write_lsgkm(model := fitted(sk.GappedKmerKernel(), 10_000), "model.txt")
    bases, alleles = np.random.default_rng(0).integers(4, size=(10**6, 21), dtype=np.uint8), []
    for name in ("ref.fa", "alt.fa"):
        alleles.append(np.frombuffer(b"ACGT", "S1")[bases].view("S21")[:, 0].astype(str).tolist())
        Path(name).write_text("".join(f">rs{k}\n{text}\n" for k, text in enumerate(alleles[-1])))
        bases[:, 10] ^= 1
    for command, limit in [
        ("variants model.txt ref.fa alt.fa -o scores.txt", 60),
        ("weights model.txt -o weights.txt", None),
        ("variants weights.txt ref.fa alt.fa -o again.txt", 60),
    ]:
        started = time.perf_counter()
        assert main(command.split()) == 0
        report(" ".join(command.split()[:2]) + ", s", time.perf_counter() - started, at_most=limit)
    scores, again = (np.loadtxt(name, usecols=1) for name in ("scores.txt", "again.txt"))
    assert_allclose(scores, again, atol=1e-4)
    before, after = (
        model.decision_function([a[-1][i : i + 11] for i in range(11)]) for a in alleles
    )
    assert scores[-1] == pytest.approx(after.sum() - before.sum(), abs=1e-6)
