import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.exceptions import NotFittedError

import stringkernel as sk
from stringkernel.baselines import search
from stringkernel.runtime import memory
from tests.oracles import random_texts
from tests.topics import TEST, TRAIN

DNA = random_texts(np.random.default_rng(0), 70, 40, "ACGT", shortest=12)


@pytest.fixture(params=[(1000, 1 << 20), (16, 100), (7, 1)], ids=str)
def tiles(request, monkeypatch):
    monkeypatch.setattr(search, "MIN_QUERIES_FOR_BLOCKS", 10)
    monkeypatch.setattr(search, "BLOCK_ROWS", request.param[0])
    monkeypatch.setattr(search, "BATCH_VALUES", request.param[1])


@pytest.mark.usefixtures("tiles")
@pytest.mark.parametrize("k", [1, 6, 500])
@pytest.mark.parametrize(
    "kernel",
    [
        sk.SubsequenceKernel(3, normalize=False),
        sk.SubsequenceKernel(3, max_gap=1, dtype="float32") + sk.SpectrumKernel(2),
        sk.GappedKmerKernel(5, 3, 2),
    ],
    ids=["exact", "sum", "gapped"],
)
def test_neighbours_are_the_highest_cosines(kernel, k):
    texts, queries = DNA[:50], DNA[50:]
    model = sk.NearestNeighbors(k, kernel=kernel, preprocess=None).fit(texts)
    distances = 1 - kernel(DNA) / np.sqrt(np.outer(kernel.diag(DNA), kernel.diag(DNA)))
    np.fill_diagonal(distances, np.inf)
    for X, expected, n_rows in (
        (queries, distances[50:, :50], 50),
        (None, distances[:50, :50], 49),
    ):
        found, rows = model.kneighbors(X)
        assert_allclose(found, np.sort(expected)[:, : min(k, n_rows)], atol=1e-6)
        assert_allclose(found, np.take_along_axis(expected, rows, 1), atol=1e-6)
        assert all(len(set(row)) == len(row) for row in rows)


@pytest.mark.usefixtures("tiles")
def test_of_equally_near_texts_the_first_come_first_and_none_is_its_own():
    texts = random_texts(np.random.default_rng(0), 60, 1)
    model = sk.NearestNeighbors(20, kernel=sk.SpectrumKernel(1)).fit(texts)
    expected = [
        sorted(set(range(60)) - {i}, key=lambda j: (not text or texts[j] != text, j))[:20]
        for i, text in enumerate(texts)
    ]
    assert model.kneighbors(return_distance=False).tolist() == expected


@pytest.mark.usefixtures("tiles")
@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_on_vectors_the_graph_is_scikit_learns(mode):
    X = np.random.default_rng(0).normal(size=(60, 3))
    ours = sk.NearestNeighbors(35, kernel="linear").fit(X[:40])  # some cosines are negative
    theirs = neighbors.NearestNeighbors(n_neighbors=35, metric="cosine").fit(X[:40])
    for queries in (None, X[40:]):
        graphs = (each.kneighbors_graph(queries, mode=mode).toarray() for each in (ours, theirs))
        assert_allclose(*graphs, atol=1e-12)
    given = sk.NearestNeighbors(35, kernel="precomputed").fit(X[:40] @ X[:40].T)
    assert_array_equal(given.kneighbors(X[40:] @ X[:40].T)[1], theirs.kneighbors(X[40:])[1])
    with pytest.raises(ValueError, match="needs X"):
        given.kneighbors()


def test_the_default_finds_what_the_classifier_does_and_so_do_its_copies(tmp_path):
    model = sk.NearestNeighbors(3).fit(iter(TRAIN[0]))
    sk.save(model, tmp_path / "model")
    classifier = sk.KNeighborsClassifier(3).fit(*TRAIN)
    for other in (classifier, sk.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        for X in (None, TEST[0]):
            assert_allclose(other.kneighbors(X), model.kneighbors(X), atol=1e-6)
    distances, rows = model.kneighbors([TRAIN[0][7].upper()], 1)
    assert (distances.item(), rows.item()) == (pytest.approx(0, abs=1e-6), 7)
    assert model.has_evidence(["", TEST[0][0]]).tolist() == [False, True]


def test_dna_is_found_on_its_other_strand():
    other_strand = DNA[3][::-1].translate(str.maketrans("ACGT", "TGCA"))
    distances, rows = sk.NearestNeighbors(1).fit(DNA).kneighbors([other_strand])
    assert (distances.item(), rows.item()) == (pytest.approx(0, abs=1e-6), 3)


def test_a_kernel_that_could_use_labels_does_without():
    model = sk.NearestNeighbors(1, kernel=sk.NGramKernel()).fit(TRAIN[0])
    cosines = sk.NGramKernel().fit(texts := model.support_vectors_)(texts) / 2
    assert_allclose(model.kneighbors()[0][:, 0], 1 - np.sort(cosines)[:, -2], atol=1e-5)


def test_one_text_and_no_queries():
    model = sk.NearestNeighbors().fit(["một mình"])
    assert model.kneighbors()[1].shape == (1, 0)
    assert model.kneighbors([])[1].shape == (0, 1)
    assert model.kneighbors_graph().toarray().tolist() == [[0]]


def test_errors(monkeypatch):
    with pytest.raises(NotFittedError):
        sk.NearestNeighbors().kneighbors()
    with pytest.raises(ValueError, match="n_neighbors must be"):
        sk.NearestNeighbors(0).fit(DNA)
    model = sk.NearestNeighbors().fit(DNA * 20)
    with pytest.raises(ValueError, match="mode must be"):
        model.kneighbors_graph(mode="cosine")
    monkeypatch.setattr(memory, "available_bytes", lambda: 1e6)
    with pytest.raises(MemoryError, match="1,399 neighbours for each of 1,400"):
        model.kneighbors(n_neighbors=5000)
