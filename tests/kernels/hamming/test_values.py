"""The kernels against other programs' values, and against their listed features."""

import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stringkernel as sk
from stringkernel.kernels.hamming import weights
from tests.kernels.hamming import oracles

with Path(__file__).with_name("outside_values.tsv").open(encoding="utf-8", newline="") as file:
    ROWS = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["source"])
def test_values_of_other_programs(isa, row):
    """A row's ``gamma`` puts an RBF on top of its kernel, and its ``factor`` scales it."""
    parameters, kind = json.loads(row["parameters"]), getattr(sk, row["kernel"])
    gamma, factor = parameters.pop("gamma", None), parameters.pop("factor", 1)
    routes = [{}]
    if kind in (sk.GappedKmerKernel, sk.MismatchKernel):
        can_transform = kind(**parameters).prepare([row["s"]]).has_fast_matvec
        routes = [{"algorithm": name} for name in ("pairs", "transform")[: 1 + can_transform]]
    for route in routes:
        kernel = factor * kind(**parameters, **route)
        kernel = sk.RBFKernel(kernel, gamma / 2) if gamma else kernel
        error = max(float(row["tolerance"]), 1e-14)
        assert kernel.pair(row["s"], row["t"]) == pytest.approx(float(row["value"]), rel=error)


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        ((11, 7, 4, "counts"), [330, 120, 36, 8, 1]),
        (
            (11, 7, 3, "full"),
            [0.286695480347, 0.0625705718994, 0.00417137145996, -0.00231742858887],
        ),
        (
            (10, 6, 3, "truncated"),
            [0.169598306005, 0.0557348082075, 0.0149504978908, 0.00277889872],
        ),
    ],
)
def test_the_tables_of_lsgkm(arguments, table):
    assert_allclose(weights.gapped_weights(*arguments), table, rtol=1e-9)


def gram_of_features(listed):
    counts = list(map(Counter, listed))
    return [[sum(a[feature] * b[feature] for feature in a) for b in counts] for a in counts]


@pytest.mark.parametrize("letters", ["ACGT", "abc"])
@pytest.mark.parametrize(("length", "k"), [(1, 1), (4, 2), (6, 5), (7, 3)])
def test_counts_are_an_inner_product_of_gapped_kmers(length, k, letters):
    texts = oracles.related_sequences(np.random.default_rng(k), 5, 30, letters)
    options = {"weighting": "counts", "reverse_complement": False, "normalize": False}
    kernel = sk.GappedKmerKernel(length, k, length - k, alphabet=letters, **options)
    features = [oracles.gapped_kmer_features(text, length, k) for text in texts]
    assert_allclose(kernel(texts), gram_of_features(features))


@pytest.mark.parametrize("letters", ["01", "ACGT", "abcdef"])
@pytest.mark.parametrize(("length", "mismatches"), [(1, 0), (3, 1), (3, 2), (4, 1), (4, 3)])
def test_the_mismatch_kernel_is_an_inner_product_of_neighbourhoods(length, mismatches, letters):
    texts = oracles.related_sequences(np.random.default_rng(length), 4, 20, letters, ambiguous="N")
    kernel = sk.MismatchKernel(length, mismatches, alphabet=letters, normalize=False)
    features = [oracles.mismatch_features(text, length, mismatches, letters) for text in texts]
    assert_allclose(kernel(texts), gram_of_features(features))


def test_the_default_shifts_keep_the_weighted_degree_kernel_positive():
    texts = oracles.related_sequences(np.random.default_rng(0), 200, 12, "AC", shortest=8)
    assert np.linalg.eigvalsh(sk.WeightedDegreeKernel(2, shifts=5)(texts)).min() > -1e-10
