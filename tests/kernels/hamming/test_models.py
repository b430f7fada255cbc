"""The sequence kernels in every model, and in files."""

import _thread
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import stringkernel as sk
from tests.kernels.hamming.oracles import PROTEIN, related_sequences


def with_motifs(letters, n=80):
    """Return random sequences, each with its class's motif near the middle, and their labels."""
    rng = np.random.default_rng(0)
    rows, motifs = rng.choice(list(letters), (n, 40)), rng.choice(list(letters), (2, 14))
    for k, row in enumerate(rows):
        row[(first := rng.integers(12, 14)) : first + 14] = motifs[k % 2]
    return ["".join(row) for row in rows], np.arange(n) % 2


GAPPED = sk.GappedKmerKernel(8, 6, 2)
KERNELS = {
    "gapped": (GAPPED, "ACGT"),
    "radial": (sk.RBFKernel(sk.GappedKmerKernel(8, 6, 2, half_life=10), 0.5), "ACGT"),
    "sum": (GAPPED + 0.5 * sk.MismatchKernel(), "ACGT"),
    "with subsequences": (GAPPED + sk.SubsequenceKernel(4), "acgt"),
    "mismatch": (sk.MismatchKernel(), PROTEIN),
    "degree": (sk.WeightedDegreeKernel(shifts=1), "ACGT"),
}
MODELS = {
    "SVC": lambda kernel: sk.SVC(kernel, probability=True),
    "NuSVC": lambda kernel: sk.NuSVC(kernel=kernel),
    "TunedSVC": lambda kernel: sk.TunedSVC(kernel, C=[1, 10], cv=2),
    "SVR": sk.SVR,
    "neighbors": lambda kernel: sk.KNeighborsClassifier(kernel=kernel),
    "centroid": lambda kernel: sk.NearestCentroid(kernel=kernel),
}
each_kernel = pytest.mark.parametrize(("kernel", "letters"), KERNELS.values(), ids=KERNELS)


def finest_scores(model, X):
    names = ("decision_function", "predict_proba", "predict")
    return next(getattr(model, name) for name in names if hasattr(model, name))(X)


@each_kernel
@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_every_model_learns_a_motif_and_scores_the_same_from_a_file(
    kernel, letters, make, tmp_path
):
    X, y = with_motifs(letters)
    model = make(kernel).fit(X[:60], y[:60])
    assert np.mean(np.round(model.predict(X[60:])) == y[60:]) >= 0.85
    sk.save(model, tmp_path / "model")
    for other in (sk.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(finest_scores(other, X), finest_scores(model, X))


@each_kernel
def test_novelty_approximation_and_folds(kernel, letters):
    X, y = with_motifs(letters)
    scores = sk.OneClassSVM(kernel).fit(X[:60:2]).decision_function(X[60:])
    assert scores[::2].min() > scores[1::2].max()
    linear = make_pipeline(sk.Nystroem(kernel, 30, random_state=0), sk.LogisticRegression())
    assert cross_val_score(linear, X, y, cv=2).min() >= 0.85


@each_kernel
@pytest.mark.parametrize("cache_size", [None, 0.01])
def test_an_svm_equals_libsvm_on_the_gram_matrix(kernel, letters, cache_size):
    X, y = with_motifs(letters, 150)
    ours = sk.SVC(kernel, C=1, tol=1e-7, cache_size=cache_size).fit(X, y)
    theirs = svm.SVC(kernel="precomputed", tol=1e-7).fit(gram := kernel(X), y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(gram), atol=1e-5)


@each_kernel
def test_a_gram_file_holds_the_kernels_values(kernel, letters, tmp_path):
    X, _ = with_motifs(letters, 300)
    assert_allclose(sk.gram(kernel, X, out=tmp_path / "a.npy"), kernel(X), atol=1e-12)
    assert_allclose(sk.gram(kernel, X[:9], X, tmp_path / "b.npy"), kernel(X[:9], X), atol=1e-12)


@pytest.mark.parametrize("wrap", [lambda k: k, lambda k: sk.RBFKernel(2 * k)], ids=["bare", "rbf"])
def test_an_unfitted_kernel_recognises_the_alphabet_from_rows_and_columns(wrap, tmp_path):
    X, Y = ["MKLVEEACGTPQ", "WWDEFHIK"], ["ACGTACGT", "GGCATT"]  # alone, Y would be DNA
    kernel, of_proteins = (
        wrap(sk.GappedKmerKernel(3, 2, 1, reverse_complement=False, alphabet=alphabet))
        for alphabet in ("auto", "protein")
    )
    assert_allclose(kernel(X, Y), of_proteins(X, Y), atol=1e-12)
    assert_allclose(sk.gram(kernel, X, Y, tmp_path / "a.npy"), of_proteins(X, Y), atol=1e-12)


def test_a_gram_file_is_not_taken_for_that_of_other_parameters(tmp_path):
    X, _ = with_motifs("ACGT")
    sk.gram(sk.GappedKmerKernel(), X, out=tmp_path / "a.npy")
    sk.gram(sk.GappedKmerKernel(algorithm="pairs", n_jobs=1), X, out=tmp_path / "a.npy")
    with pytest.raises(FileExistsError):
        sk.gram(sk.GappedKmerKernel(half_life=50), X, out=tmp_path / "a.npy")


@pytest.mark.parametrize(
    "kernel",
    [GAPPED, sk.GappedKmerKernel(8, 6, 2, algorithm="pairs"), sk.RBFKernel(GAPPED), 2 * GAPPED],
    ids=["transform", "pairs", "radial", "scaled"],
)
@pytest.mark.parametrize("preprocess", ["auto", None])
def test_a_sequence_has_evidence_if_it_has_a_window(kernel, preprocess):
    X, y = with_motifs("ACGT")
    X[0], X[1] = "ACGT", "N" * 40
    model = sk.SVC(kernel, preprocess=preprocess).fit(X, y)
    forms = [X[2], X[2].lower(), X[2].replace("T", "U"), "N" * 500 + X[2]]
    queries = [*forms, "ACGTACG", "", "N" * 30, "ACGTACGNACGTACG"]
    assert model.has_evidence(queries).tolist() == [True] * 4 + [False] * 4
    assert [model.explain(text).has_evidence for text in queries[3:5]] == [True, False]
    with pytest.warns(sk.NoEvidenceWarning, match="rows 4, 5, 6, 7"):
        scores = model.decision_function(queries)
    assert_allclose(scores[:4], scores[0])
    assert_allclose(scores[4:], model.intercept_[0], atol=1e-9)


def test_a_kernel_can_read_just_the_sequences_that_have_a_norm():
    texts = related_sequences(np.random.default_rng(0), 300, 30, "ACGTN")
    assert_array_equal(GAPPED.can_read(texts), GAPPED.diag(texts) > 0)
    assert (GAPPED + sk.SubsequenceKernel()).can_read(texts) is None


def test_tuning_the_window():
    X, y = with_motifs("ACGT")
    model = sk.TunedSVC(sk.MismatchKernel(5, 0), C=[1], length=[1, 7], cv=2).fit(X, y)
    assert model.kernel_.length == 7


def test_many_threads_score_with_one_model():
    X, y = with_motifs("ACGT")
    model = sk.SVC(GAPPED).fit(X, y)
    with ThreadPoolExecutor(8) as pool:
        cold = pickle.loads(pickle.dumps(model))
        found = list(pool.map(cold.decision_function, [[x] for x in X]))
    assert_array_equal(np.ravel(found), model.decision_function(X))


@pytest.mark.parametrize(
    "work",
    [
        lambda X: sk.GappedKmerKernel(algorithm="pairs").diag(["".join(X) * 2]),
        lambda X: sk.GappedKmerKernel(algorithm="pairs")(X),
        lambda X: sk.GappedKmerKernel(12, 8, algorithm="transform")(X),
        lambda X: sk.WeightedDegreeKernel(100, 1000)(X),
    ],
    ids=["norms", "pairs", "transform", "degree"],
)
def test_ctrl_c_stops_work_of_minutes(work):
    X = related_sequences(np.random.default_rng(0), 1, 800, shortest=800) * 6000
    n_threads = threading.active_count()
    (timer := threading.Timer(0.4, _thread.interrupt_main)).start()
    with pytest.raises(KeyboardInterrupt):
        work(X)
    timer.join()
    assert threading.active_count() == n_threads
