"""Both routes against brute force, on every instruction set."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stringkernel import GappedKmerKernel, MismatchKernel, WeightedDegreeKernel
from stringkernel.kernels.hamming import operator as operators
from stringkernel.kernels.hamming.transform import WindowTable
from tests.kernels.hamming import oracles
from tests.kernels.hamming.oracles import PROTEIN, related_sequences


def brute_force(kernel, rows, columns, letters="ACGT"):
    table = kernel.prepare([]).windows.weights
    options = {"half_life": kernel.half_life, "max_weight": kernel.max_weight}
    rule = kernel.length, table, letters, kernel.reverse_complement
    return np.array(
        [[oracles.window_kernel(s, t, *rule, **options) for t in columns] for s in rows]
    )


def assert_close(found, expected, error=1e-12):
    assert_allclose(found, expected, rtol=error, atol=error * np.abs(expected).max())


def random_kernel(rng, length, **parameters):
    k = int(rng.integers(1, length + 1))
    return GappedKmerKernel(
        length,
        k,
        int(rng.integers(length - k + 1)),
        weighting=str(rng.choice(["counts", "truncated"])),
        half_life=[None, None, 7.5][rng.integers(3)],
        normalize=False,
        **parameters,
    )


@pytest.mark.parametrize("two_strands", [True, False])
@pytest.mark.parametrize("length", range(1, 13))
def test_both_routes_equal_brute_force_on_dna(isa, length, two_strands):
    rng = np.random.default_rng([length, two_strands])
    texts = related_sequences(rng, 6, 90, ambiguous="NR")
    texts += [oracles.other_strand(max(texts, key=len)), "", "A" * (length - 1), "AT" * 20]
    kernel = random_kernel(rng, length, reverse_complement=two_strands, alphabet="dna")
    expected, coef = brute_force(kernel, texts, texts), rng.normal(size=(len(texts), 1))
    assert_close(kernel.set_params(algorithm="pairs")(texts), expected)
    assert_close(kernel.diag(texts), expected.diagonal())
    operator = kernel.set_params(algorithm="transform").prepare(texts)
    assert_close(operator.matvec(coef)(operator), expected @ coef)
    rows, columns = np.array([7, 2, 6, 0]), np.array([6, 9, 1, 7])
    product = operator.multiply(rows, coef[rows], columns, np.float32)
    assert_close(product, expected[np.ix_(columns, rows)] @ coef[rows], 2e-6)
    if length < 10:
        assert_close(operator.gram(), expected)
        assert_close(kernel(texts[:3], texts), expected[:3])
        assert_close(kernel(texts, texts[:3]), expected[:, :3])


@pytest.mark.parametrize("letters", ["01", "ACGT", "abcdefg", PROTEIN, "аб漢字😀"])
@pytest.mark.parametrize("length", [2, 8, 15, 16, 32])
def test_pairs_equal_brute_force_on_any_alphabet(isa, length, letters):
    rng = np.random.default_rng([length, len(letters)])
    texts = related_sequences(rng, 7, 150, letters, shortest=length - 1, ambiguous="-")
    for alphabet in (letters, "any"):
        kernel = random_kernel(rng, length, reverse_complement=False, alphabet=alphabet)
        expected = brute_force(kernel, texts, texts, letters + "-" * (alphabet == "any"))
        assert_close(kernel.set_params(algorithm="pairs")(texts), expected)
        assert_close(kernel(texts[:2], texts), expected[:2])
        assert_close(kernel.diag(texts), expected.diagonal())


@pytest.mark.parametrize("n", [63, 65, 129, 257, 512, 1030])
@pytest.mark.parametrize("half_life", [None, 4])
def test_the_routes_agree_on_both_sides_of_a_lane_boundary(isa, n, half_life):
    texts = related_sequences(np.random.default_rng(n), n, 30, shortest=4, ambiguous="N")
    kernel = GappedKmerKernel(5, 3, 2, half_life=half_life)
    by_pairs = kernel.set_params(algorithm="pairs")(texts)
    assert_close(kernel.set_params(algorithm="transform")(texts), by_pairs)
    assert_close(by_pairs.diagonal(), kernel.diag(texts))


@pytest.mark.parametrize("half_life", [None, 900])
def test_sequences_that_are_cut_into_pieces(isa, half_life):
    texts = related_sequences(np.random.default_rng(0), 2, 9000, shortest=4200, ambiguous="N")
    texts += [texts[0][100:400]]
    kernel = GappedKmerKernel(9, 7, 2, half_life=half_life, normalize=False, algorithm="pairs")
    by_pairs = kernel(texts)
    assert_close(kernel.diag(texts), by_pairs.diagonal())
    assert_close(kernel.set_params(algorithm="transform")(texts), by_pairs)
    assert_close(kernel.diag(texts), by_pairs.diagonal())


@pytest.mark.parametrize(("size", "algorithm"), [(70_000, "pairs"), (3_000_000, "auto")])
def test_a_long_repeat_overflows_no_counter(size, algorithm):
    kernel = GappedKmerKernel(weighting="counts", normalize=False, algorithm=algorithm)
    assert kernel.diag(["A" * size])[0] == pytest.approx(330 * (size - 10) ** 2, rel=1e-12)
    assert kernel.pair("A" * size, "T" * 30) == pytest.approx(330 * (size - 10) * 20, rel=1e-12)


@pytest.mark.parametrize("size", [2000, 200_000])
def test_a_solvers_product_stays_accurate_on_repeats(size):
    operator, rows = GappedKmerKernel().prepare(["A" * size, "AC" * (size // 2)]), np.arange(2)
    coef = np.array([[0.7], [0.9]])  # the two have no window in reach of each other
    assert_allclose(operator.multiply(rows, coef, rows, np.float32), coef, rtol=5e-5)


def test_the_largest_centre_weights_overflow_no_counter():
    kernel = GappedKmerKernel(half_life=200, max_weight=255, normalize=False, algorithm="pairs")
    assert_close(kernel(["A" * 500]), brute_force(kernel, ["A" * 500], ["A" * 500]))


@pytest.mark.parametrize("letters", ["ACGT", PROTEIN])
@pytest.mark.parametrize(("degree", "shifts"), [(1, 0), (3, 2), (20, 0), (6, 70), (100, 1)])
def test_weighted_degree_equals_brute_force(isa, degree, shifts, letters):
    rng = np.random.default_rng(degree)
    texts = related_sequences(rng, 3, 140, letters, shortest=60, ambiguous="X")
    texts += ["", texts[0][:65], texts[0][1:], texts[1][:1]]
    kernel = WeightedDegreeKernel(degree, shifts, alphabet=letters, normalize=False)
    rule = degree, shifts, letters
    expected = np.array([[oracles.weighted_degree(s, t, *rule) for t in texts] for s in texts[:2]])
    assert_close(kernel(texts)[:2], expected)
    assert_close(kernel(texts[:2], texts), expected)
    assert_close(kernel(texts, texts[:2]), expected.T)
    assert_close(kernel.diag(texts), kernel(texts).diagonal())


def test_weighted_degree_counts_runs_across_blocks(isa):
    (s,) = related_sequences(np.random.default_rng(0), 1, 8300, shortest=8300, ambiguous="N")
    texts = [s, s[2:], s[:4097], "ACGT"]
    expected = [oracles.weighted_degree(s, t, 4, 2, "ACGT") for t in texts]
    kernel = WeightedDegreeKernel(4, 2, normalize=False)
    assert_close(kernel(texts)[0], expected, 1e-11)
    assert_close(kernel.diag(texts)[0], expected[0], 1e-11)


@pytest.mark.parametrize(
    "kernel",
    [
        GappedKmerKernel(algorithm="pairs"),
        GappedKmerKernel(7, 4, half_life=20, algorithm="transform"),
        MismatchKernel(6, 2, algorithm="pairs"),
        WeightedDegreeKernel(5, 3),
    ],
    ids=repr,
)
def test_values_depend_on_neither_the_threads_nor_the_other_rows(kernel):
    rng = np.random.default_rng(0)
    texts, coef = related_sequences(rng, 600, 150, shortest=20), rng.normal(size=(600, 3))
    results = []
    for n_jobs in (1, 3):
        operator = kernel.set_params(n_jobs=n_jobs).prepare(texts)
        score = operator.matvec(coef)
        results.append((operator.squares, operator.gram(), score(operator)))
    for one, several in zip(*results, strict=True):
        assert_array_equal(one, several)
    alone = operator.encode(texts[5:6])
    assert alone.squares[0] == operator.squares[5]
    assert_close(score(alone)[0], results[0][2][5])


def test_a_table_gives_each_windows_sum(isa):
    texts, coef = related_sequences(np.random.default_rng(0), 3, 40, shortest=9), [1, -2, 0.5]
    for kernel in (GappedKmerKernel(5, 3, 2), GappedKmerKernel(4, 2, 2, reverse_complement=False)):
        operator, length = kernel.prepare(texts), kernel.length
        codes = np.arange(0, 4**length, 7)
        digits = [np.base_repr(code, 4).zfill(length) for code in codes]
        words = [word.translate(str.maketrans("0123", "ACGT")) for word in digits]
        table = WindowTable.of(operator.windows, operator.sequences, np.array(coef))
        assert_close(table.at(codes), brute_force(kernel, words, texts) @ coef)


def test_tables_that_do_not_fit_are_built_for_each_batch(monkeypatch):
    rng = np.random.default_rng(0)
    operator = GappedKmerKernel(6, 4, 2).prepare(related_sequences(rng, 20, 50))
    coef = rng.normal(size=(20, 4))
    kept = operator.matvec(coef)(operator)
    monkeypatch.setattr(operators, "MAX_TABLE_BYTES", 0)
    assert_array_equal(operator.matvec(coef)(operator), kept)
    assert_close(kept, operator.gram() @ coef)
