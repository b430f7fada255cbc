import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from stringkernel import SVC, SVR, NGramKernel, SpectrumKernel, View, gram, load, save
from stringkernel.kernels.auto import choose_views, is_sequence
from tests import samples

X, Y = samples.texts(90, 3)
VIEWS = [View("char", (1, 2, 3)), View("char", (2,), head=9)]
KERNEL = NGramKernel(VIEWS).fit(X[:60], Y[:60])
PROSE = ["Vịnh Hạ Long đẹp nhất vào mùa thu", "Giá vàng tăng mạnh trong tuần qua"]


def test_values_are_products_of_the_exported_features(isa):
    features = KERNEL.vectorizer().transform([*X, ""])
    expected = (features @ features.T).toarray()
    assert_allclose(KERNEL([*X, ""]), expected, atol=1e-6)
    assert_allclose(KERNEL(X[:5], X), expected[:5, :-1], atol=1e-6)
    assert KERNEL.diag([X[0], ""]).tolist() == [2, 0]
    names = KERNEL.get_feature_names_out()
    assert len(set(names)) == len(names) == features.shape[1]
    assert "characters 1-3__ab" in names
    assert any("__#" in name for name in names)


def test_a_sum_with_another_kernel_is_exported_too():
    kernel = clone(KERNEL) + 0.5 * SpectrumKernel(2)
    features = kernel.vectorizer().fit_transform(X, Y)
    assert_allclose((features @ features.T).toarray(), kernel.fit(X, Y)(X), atol=1e-6)


def test_only_classes_change_the_weights():
    plain = clone(KERNEL).fit(X)(X)
    for y in (np.zeros(len(X)), np.linspace(0, 1, len(X))):
        assert_array_equal(clone(KERNEL).fit(X, y)(X), plain)
    assert np.abs(clone(KERNEL).fit(X, Y)(X) - plain).max() > 0.05
    assert_allclose(clone(KERNEL).fit(X, Y, np.arange(len(X)) < 60)(X), KERNEL(X), atol=1e-6)


@pytest.mark.parametrize("model", [SVC(clone(KERNEL)), SVR(clone(KERNEL))], ids=["SVC", "SVR"])
def test_a_model_explains_itself_and_survives_a_file(model, tmp_path):
    save(model.fit(X, Y), tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_array_equal(loaded.predict(X), model.predict(X))
    explanation = loaded.explain(X[0])
    total = explanation.contributions.sum() + explanation.intercept
    assert total == pytest.approx(explanation.score, abs=1e-5)
    assert loaded.top_features() == model.top_features()


def test_top_features_hold_the_letter_that_a_class_favours():
    top = SVC(clone(KERNEL)).fit(X, Y).top_features(k=1)
    assert [letter in next(iter(top[c])) for c, letter in enumerate("abc")] == [True] * 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda v: {"keys": v.keys * 0},
        lambda v: {"keys": v.keys.astype(np.uint64)},
        lambda v: {"weights": v.weights[1:]},
        lambda v: {"weights": v.weights * np.nan},
        lambda v: {"named_columns": v.named_columns + len(v)},
        lambda v: {"column_names": v.column_names[1:]},
        lambda v: {"view": "char"},
        lambda v: {"kind": "other"},
    ],
)
def test_a_damaged_vocabulary_is_refused(damage, tmp_path):
    kernel = clone(KERNEL).fit(X)
    vars(kernel.vocabularies_[0]).update(damage(kernel.vocabularies_[0]))
    save(kernel, tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")


def test_other_labels_are_another_gram(tmp_path):
    gram(KERNEL, X, out=tmp_path / "k.npy")
    assert_allclose(
        gram(clone(KERNEL).fit(X[:60], Y[:60]), X, out=tmp_path / "k.npy"), KERNEL(X), atol=1e-6
    )
    with pytest.raises(FileExistsError):
        gram(clone(KERNEL).fit(X[:60], Y[30:]), X, out=tmp_path / "k.npy")


def test_errors():
    with pytest.raises(NotFittedError):
        NGramKernel()(X)
    for views in ("words", [], VIEWS[0]):
        with pytest.raises(ValueError, match="views must be"):
            NGramKernel(views).fit(X)
    with pytest.raises(ValueError, match="89 labels for 90 texts"):
        NGramKernel().fit(X, Y[1:])
    with pytest.raises(ValueError, match="sample_weight must"):
        NGramKernel().fit(X, Y, -np.ones(len(X)))


def test_vietnamese_typed_without_accents_matches_by_default():
    texts = [*PROSE, *(f"{text}." for text in PROSE)]
    values = NGramKernel().fit(texts)(["Gia vang tang manh"], ["Giá vàng tăng mạnh"])
    assert values[0, 0] == pytest.approx(0.5**0.5 + 1)  # half of the words' features, all letters
    assert not any(
        view.strip_accents for view in choose_views(["un été dans le jardin", "el niño y su perro"])
    )


def test_only_the_start_of_documents_is_read_as_characters():
    documents = [f"{PROSE[n % 2]} {n} " * 10 for n in range(20_000)]
    assert list(map(str, choose_views(documents))) == [
        "words 1-2, with and without accents",
        "characters 3-5, of the first 300, without accents",
        "characters 4, of the first 300, without accents",
    ]
    assert choose_views([text.split() for text in PROSE]) == [View("word", (1, 2))]


def test_dna_is_a_sequence_and_prose_is_not():
    assert is_sequence(["ACGTTGCA" * 9, "GATTACA"])
    assert not is_sequence(PROSE)
    assert not is_sequence([["a", "b"], ["c"]])
