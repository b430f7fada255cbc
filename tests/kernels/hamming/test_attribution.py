from collections import Counter
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import stringkernel as sk
from stringkernel import GappedKmerKernel, MismatchKernel, RBFKernel, WeightedDegreeKernel
from tests.kernels.hamming.oracles import PROTEIN, other_strand, related_sequences, windows_of

HAN = "".join(map(chr, range(0x4E00, 0x4E05)))


def pair_shares(query, support, kernel, letters):
    """Return each letter's hypothetical scores, from every pair of windows in turn."""
    windows = kernel.prepare([]).windows
    length, h = windows.length, windows.weights
    centre = {name: getattr(kernel, name, None) for name in ("half_life", "max_weight")}
    theirs = windows_of(support, length, letters, **centre)
    theirs += [(other_strand(z), w) for z, w in theirs if windows.reverse_complement]
    own = [w for _, w in windows_of(letters[0] * len(query), length, letters, **centre)]
    out = np.zeros((len(query), len(letters)))
    for (i, weight), (z, other) in product(enumerate(own), theirs):
        u = query[i : i + length]
        if set(u) <= set(letters) and (m := sum(map(str.__ne__, u, z))) < len(h):
            for q in range(length):
                n = m - (u[q] != z[q])
                out[i + q, letters.index(z[q])] += weight * other * h[n] / (length - n)
                if m == length:
                    out[i + q, letters.index(u[q])] += weight * other * h[m] / length
    return out


def run_shares(query, support, kernel, letters):
    """Return the same for the weighted-degree kernel, by trying each letter in each place."""
    out, degree = np.zeros((len(query), len(letters))), kernel.degree
    for (p, given), (b, letter) in product(enumerate(query), enumerate(letters)):
        changed = query[:p] + letter + query[p + 1 :]
        for e, j in product(range(-kernel.shifts, kernel.shifts + 1), range(1, degree + 1)):
            for i in range(max(0, p - j + 1, -e), min(p, len(query) - j) + 1):
                run = changed[i : i + j]
                if run == support[i + e : i + e + j] and {given, *run} <= set(letters):
                    weight = 2 * (degree - j + 1) / (degree * (degree + 1))
                    out[p, b] += weight / j / (2 * abs(e) or 1)
    return out


def hypothetical(query, support, coef, kernel, letters="ACGT"):
    shares = run_shares if isinstance(kernel, WeightedDegreeKernel) else pair_shares
    raw = clone(kernel).set_params(normalize=False)
    total = np.zeros((len(query), len(letters)))
    for c, v in zip(coef, support, strict=True):
        norm = np.sqrt(raw.diag([query, v]).prod()) if kernel.normalize else 1
        total += c * shares(query, v, kernel, letters) / (norm or 1)
    return total


def own_column(scores, query, letters="ACGT"):
    return (scores * (np.array(list(query))[:, None] == list(letters))).sum(axis=1)


def case(letters="ACGT", ambiguous="N"):
    rng = np.random.default_rng(1)
    sequences = related_sequences(rng, 9, 34, letters, shortest=12, ambiguous=ambiguous)
    return [*sequences[:6], letters[0]], rng.normal(size=7), [*sequences[6:], letters[:2]]


WINDOW_KERNELS = [
    GappedKmerKernel(6, 3, 3),
    GappedKmerKernel(7, 4, 2, weighting="full", reverse_complement=False),
    GappedKmerKernel(5, 3, 2, weighting="counts", half_life=4, max_weight=9, normalize=False),
    GappedKmerKernel(3, 3, 0),
    GappedKmerKernel(1, 1, 0),
    MismatchKernel(5, 1),
    MismatchKernel(4, 2),
    MismatchKernel(3, 2),
]
DNA_KERNELS = [
    *(
        clone(kernel).set_params(algorithm=algorithm, alphabet="dna")
        for kernel, algorithm in product(WINDOW_KERNELS, ("transform", "pairs"))
    ),
    GappedKmerKernel(14, 8, 5),
    WeightedDegreeKernel(4, alphabet="dna"),
    WeightedDegreeKernel(3, 2, alphabet="dna", normalize=False),
]


@pytest.mark.parametrize("kernel", DNA_KERNELS, ids=repr)
def test_the_scores_of_dna_are_those_of_every_pair_in_turn(kernel):
    support, coef, queries = case()
    operator = kernel.prepare(support)
    attribute, together = operator.attributor(coef), operator.hypothetical_attributor(coef)(queries)
    for query, found, score in zip(queries, together, kernel(queries, support) @ coef, strict=True):
        expected = hypothetical(query, support, coef, kernel)
        assert_allclose(found, expected, atol=1e-9)
        assert_allclose(attribute(query), own_column(expected, query), atol=1e-9)
        assert attribute(query).sum() == pytest.approx(score, abs=1e-9)


@pytest.mark.parametrize(
    ("kernel", "letters", "ambiguous"),
    [
        (GappedKmerKernel(6, 3, 3, reverse_complement=False, alphabet="protein"), PROTEIN, "X"),
        (GappedKmerKernel(4, 3, 1, reverse_complement=False, alphabet="any"), HAN, ""),
        (GappedKmerKernel(4, 3, 1, reverse_complement=False, alphabet="any"), "wxyz", ""),
        (MismatchKernel(4, 1, alphabet="protein"), PROTEIN, "X"),
        (WeightedDegreeKernel(3, 8, alphabet="protein"), PROTEIN, "X"),
    ],
)
def test_other_alphabets_are_attributed_alike(kernel, letters, ambiguous):
    support, coef, queries = case(letters, ambiguous)
    attribute = kernel.prepare(support).attributor(coef)
    for query in queries:
        expected = own_column(hypothetical(query, support, coef, kernel, letters), query, letters)
        assert_allclose(attribute(query), expected, atol=1e-9)
    assert attribute(queries[0]).any()
    with pytest.raises(TypeError, match="need a model of DNA"):
        kernel.prepare(support).hypothetical_attributor(coef)(queries)


def test_a_letter_that_only_the_query_has_matches_nothing():
    kernel = GappedKmerKernel(2, 1, 1, reverse_complement=False, alphabet="any")
    found = kernel.prepare(["ab"]).attributor(np.ones(1))("a" + chr(ord("b") + 256))
    assert (found > 0).tolist() == [True, False]


def test_the_routes_agree_across_blocks_and_shards():
    rng = np.random.default_rng(0)
    support, coef = related_sequences(rng, 40, 400, ambiguous="N"), rng.normal(size=40)
    queries = ["".join(support) + "N" * 17_000 + support[0], "", *support]
    by_pairs, by_tables = (
        GappedKmerKernel(8, 5, 2, algorithm=each).prepare(support).hypothetical_attributor(coef)
        for each in ("pairs", "transform")
    )
    assert_allclose(np.vstack(by_pairs(queries)), np.vstack(by_tables(queries)), atol=1e-10)


def labelled(n=30):
    sequences = related_sequences(np.random.default_rng(2), n, 40, shortest=20)
    return [s[:5] + "GATTACA" * (k % 2) + s[5:] for k, s in enumerate(sequences)], np.arange(n) % 2


def test_an_rbf_kernel_scales_each_support_sequence_as_gkmexplain_does():
    inner, gamma, query = GappedKmerKernel(6, 4, 2, half_life=8), 2, "CCGATTACAGTTCAG"
    model = sk.SVC(RBFKernel(inner, gamma / 2), C=10).fit(*labelled())
    support = [sequence.upper() for sequence in model.support_vectors_]
    cosines = inner([query], support)[0]
    factors = (np.exp(gamma * (cosines - 1)) - np.exp(-gamma)) / cosines.clip(min=1e-300)
    expected = hypothetical(query, support, model.dual_coef_[0] * factors, inner)
    assert_allclose(sk.importance_scores(model, [query], hypothetical=True)[0], expected, atol=1e-9)
    found = model.explain(query, 1)
    assert_allclose(found.contributions, own_column(expected, query), atol=1e-9)
    assert found.intercept == pytest.approx(model.intercept_[0])


@pytest.mark.parametrize("kind", [sk.SVC, sk.SVR, sk.OneClassSVM])
@pytest.mark.parametrize(
    "kernel",
    [
        GappedKmerKernel(6, 4, 2),
        RBFKernel(MismatchKernel(normalize=False), 1e-4),
        0.5 * RBFKernel(GappedKmerKernel(6, 4, 2)) + WeightedDegreeKernel(),
        sk.PolynomialKernel(RBFKernel(GappedKmerKernel(6, 4, 2))),
    ],
    ids=["plain", "rbf", "sum", "nested"],
)
def test_an_explanation_adds_up_to_the_score(kind, kernel):
    model, query = kind(kernel).fit(*labelled()), " ccgattACA GUNCAGGCTAGT\n"
    found = model.explain(query)
    assert found.contributions.sum() + found.intercept == pytest.approx(found.score, abs=1e-9)
    assert found.contributions[1:9].all()
    assert not found.contributions[[0, 10, 13, -1]].any()
    (by_base,) = sk.importance_scores(model, [query], found.label)
    assert_allclose(by_base.sum(axis=1), found.contributions, atol=1e-9)


@pytest.mark.parametrize("algorithm", ["transform", "pairs"])
@pytest.mark.parametrize("half_life", [None, 3])
def test_top_windows_have_the_weight_that_they_add(algorithm, half_life):
    kernel = GappedKmerKernel(5, 3, 2, algorithm=algorithm, half_life=half_life)
    support, coef, _ = case()
    words = ["".join(letters) for letters in product("ACGT", repeat=5)]
    norms = np.sqrt(clone(kernel).set_params(normalize=False).diag(words))
    scores = kernel(words, support) @ coef * norms / (50 if half_life else 1)
    weights = dict(zip(words, scores, strict=True))
    top = kernel.prepare(support).top_features(coef, 8)
    assert top == pytest.approx({word: weights[word] for word in top})
    assert list(top.values()) == sorted(top.values(), reverse=True)
    if algorithm == "transform":
        listed = [word for word in words if word <= other_strand(word)]
    else:
        listed = {z for v in np.array(support)[coef > 0] for z, _ in windows_of(v, 5, "ACGT")}
    assert list(top.values()) == pytest.approx(sorted(map(weights.get, listed))[:-9:-1])


def test_top_runs_are_named_with_their_positions():
    support, coef, _ = case()
    kernel, weights = WeightedDegreeKernel(3, 1, normalize=False), Counter()
    runs = [
        (v[i : i + j], i + 1, c * (4 - j) / 6)
        for (v, c), j, i in product(zip(support, coef, strict=True), (1, 2, 3), range(40))
        if i + j <= len(v) and "N" not in v[i : i + j]
    ]
    for (run, at, weight), shift in product(runs, (-1, 0, 1)):
        weights[f"{run} at {at + shift}"] += weight / (1 + abs(shift))
    own = {name: weights[name] for name in (f"{run} at {at}" for run, at, _ in runs)}
    top = kernel.prepare(support, fit=True).top_features(coef, 1000)
    assert top == pytest.approx({name: weight for name, weight in own.items() if weight > 0})


def test_a_planted_motif_comes_first():
    model = sk.SVC(GappedKmerKernel(7, 5, 2)).fit(*labelled(60))
    assert list(model.top_features(1, 1)) == ["GATTACA"]
    assert "GATTAC" in model.explain("CCGCGTCCGATTACAGCCGGC", 1).top(1)[0].text
