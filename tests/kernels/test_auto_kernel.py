import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import stringkernel as sk
from tests.oracles import random_texts
from tests.topics import TEST, TRAIN

TEXTS, QUERIES = TRAIN[0], [text.upper() for text in TEST[0][:10]]
DNA = random_texts(np.random.default_rng(0), 40, 60, "ACGT", shortest=40)


@pytest.mark.parametrize("preprocess", ["auto", None, sk.TextCleaner(strip_accents=True)], ids=str)
@pytest.mark.parametrize(("texts", "queries"), [(TEXTS, QUERIES), (DNA[:30], DNA[30:])])
def test_it_is_the_models_kernel_on_cleaned_texts(texts, queries, preprocess):
    model = sk.OneClassSVM(preprocess=preprocess).fit(texts)
    clean = model.cleaner_.transform if model.cleaner_ else list
    kernel = sk.AutoKernel(preprocess).fit(iter(texts))
    assert_allclose(kernel(texts), model.kernel_(clean(texts)), atol=1e-6)
    assert_allclose(kernel(queries, texts), model.kernel_(clean(queries), clean(texts)), atol=1e-6)
    assert_allclose(kernel.diag(queries), model.kernel_.diag(clean(queries)), atol=1e-6)


def test_features_and_nystroem_vectors_have_its_inner_products():
    expected = sk.AutoKernel().fit(TEXTS)(QUERIES, TEXTS)
    vectorizer = sk.AutoKernel().fit(TEXTS).vectorizer().fit(TEXTS)
    products = vectorizer.transform(QUERIES) @ vectorizer.transform(TEXTS).T
    assert_allclose(products.toarray(), expected, atol=1e-5)
    nystroem = sk.Nystroem("auto").fit(TEXTS)
    assert_allclose(nystroem.transform(QUERIES) @ nystroem.transform(TEXTS).T, expected, atol=1e-4)


def test_copies_and_gram_files_keep_the_cleaning(tmp_path):
    kernel = sk.AutoKernel(sk.TextCleaner(strip_accents=True, stop_words={"và", "ở"})).fit(TEXTS)
    sk.save(kernel, tmp_path / "kernel")
    for copy in (sk.load(tmp_path / "kernel"), pickle.loads(pickle.dumps(kernel))):
        assert_array_equal(copy(QUERIES), kernel(QUERIES))
        assert_allclose(sk.gram(copy, QUERIES, out=tmp_path / "k.npy"), kernel(QUERIES), atol=1e-6)
    kernel.cleaner_.set_params(strip_accents=False)
    with pytest.raises(FileExistsError):
        sk.gram(kernel, QUERIES, out=tmp_path / "k.npy")


def test_a_model_explains_the_text_as_given():
    text = "  KHÁCH   SẠN gần biển"
    model = sk.SVC(sk.AutoKernel(), preprocess=None).fit(*TRAIN)
    expected = sk.SVC(model.kernel_.kernel_).fit(*TRAIN).explain(text)
    assert_allclose(model.explain(text).contributions, expected.contributions, atol=1e-3)


def test_errors():
    for call in (lambda k: k(TEXTS), sk.AutoKernel.vectorizer):
        with pytest.raises(NotFittedError):
            call(sk.AutoKernel())
    with pytest.raises(ValueError, match="no texts"):
        sk.AutoKernel().fit([])
    with pytest.raises(ValueError, match="preprocess must be"):
        sk.AutoKernel("lower").fit(TEXTS)
