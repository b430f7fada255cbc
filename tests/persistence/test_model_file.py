import contextlib
import io
import json
import os
import pickle
import random
import warnings
import zipfile

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import stringkernel as sk
from stringkernel.linear.scorer import Embedding
from tests.datasets.samples import LABELS, TEXTS
from tests.datasets.test_read import damage
from tests.persistence.stored import HERE, QUERIES, fitted_models, scores, store, stored_scores

FOLDER = HERE / "format1"
SCORES = stored_scores()
STORED = sorted({path.stem for path in SCORES})
ROUNDS = int(os.environ.get("STRINGKERNEL_FUZZ", 1))

pytestmark = pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")


@pytest.fixture(scope="module")
def models():
    return fitted_models()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.model"


def copy(model, path):
    sk.save(model, path)
    return sk.load(path)


def members(name, choose=min):
    with zipfile.ZipFile(choose(HERE.glob(f"format*/{name}.model"))) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def pack(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in contents.items():
            archive.writestr(member, data)
    return path


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("name", STORED)
def test_a_loaded_model_gives_identical_scores(models, path, name):
    loaded = copy(models[name], path)
    np.testing.assert_array_equal(scores(name, loaded), scores(name, models[name]))
    assert repr(clone(loaded)) == repr(models[name])


@pytest.mark.parametrize("file", SCORES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_stored_models_keep_their_scores(file):
    np.testing.assert_allclose(scores(file.stem, sk.load(file)), SCORES[file], 1e-5, 1e-4)


def test_a_stored_model_is_never_replaced(models, tmp_path):
    store(tmp_path, "svc", models["svc"])
    written = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(FileExistsError):
        store(tmp_path, "svc", models["logistic"])
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == written


def test_every_public_estimator_has_a_stored_model():
    stored = b"".join(members(name)["model.json"] for name in STORED).decode()
    public = {name: getattr(sk, name) for name in sk.__all__ if name[0].isupper()}
    classes = [name for name, value in public.items() if issubclass(value, BaseEstimator)]
    assert [name for name in classes if f'"class":"{name}"' not in stored] == ["Kernel"]


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [-1, 2**62],
        [1.0, 2.0],
        np.array([3, 200], np.uint8),
        ["\ud83d", "a\0b"],
        np.array(["x\0", "\ud83d\ude00"], object),
    ],
    ids=["bool", "int", "float", "uint8", "str", "object"],
)
def test_labels_keep_their_type_and_value(path, labels):
    model = sk.SVC(class_weight={labels[0]: 2}).fit(TEXTS[:2], labels)
    loaded = copy(model, path)
    assert loaded.classes_.dtype == model.classes_.dtype
    assert loaded.predict(TEXTS[:2]).tolist() == list(labels)
    assert loaded.class_weight == {labels[0]: 2}


@pytest.mark.parametrize(
    "texts",
    [
        ["a\ud83d\ude00\0", "a\U0001f600\0\0"],
        [b"ab\0\xff", b"ba\0"],
        [["a", 1, np.int64(2)], ("b", "1", 2)],
    ],
    ids=["surrogates", "bytes", "tokens"],
)
def test_support_texts_are_kept_exactly(path, texts):
    model = sk.SVC(sk.SubsequenceKernel((1, 2), idf="symbol"), preprocess=None).fit(texts, [0, 1])
    loaded = copy(model, path)
    assert loaded.support_vectors_ == model.support_vectors_
    np.testing.assert_array_equal(loaded.decision_function(texts), model.decision_function(texts))


@pytest.mark.parametrize(
    "texts", [[b"ab\0", b"ba"], [["a", 1], ["b", "a"]]], ids=["bytes", "tokens"]
)
def test_kernels_and_transformers_of_other_kinds_of_text_load(path, texts):
    kernel = sk.SpectrumKernel(1, idf="symbol").fit(texts)
    np.testing.assert_array_equal(copy(kernel, path)(texts), kernel(texts))
    for model in (sk.Nystroem(kernel).fit(texts), sk.SubsequenceVectorizer(1).fit(texts)):
        assert abs(copy(model, path).transform(texts) - model.transform(texts)).max() == 0
    model = sk.LogisticRegression().fit(texts, [0, 1])
    assert copy(model, path).predict(texts).tolist() == [0, 1]


def test_an_unfitted_model_keeps_unusual_parameters(path):
    model = sk.SVC(C=np.float32(2), tol=float("inf"), random_state=np.random.RandomState(3))
    loaded = copy(model, path)
    assert (type(loaded.C), loaded.C, loaded.tol) == (np.float32, 2, float("inf"))
    assert loaded.random_state.rand() == model.random_state.rand()


def test_only_the_support_texts_are_stored(path):
    texts = ["aaaa", "aaaa one", "bbbb", "bbbb two"]
    model = sk.SVC(sk.SubsequenceKernel(2)).fit(texts, list("AABB"), sample_weight=[1, 0, 1, 0])
    sk.save(model, path)
    stored = zipfile.ZipFile(path).read("model.json")
    assert [text for text in texts if f'"{text}"'.encode() in stored] == ["aaaa", "bbbb"]


def test_foreign_estimators_are_refused_and_the_old_file_stays(path):
    path.write_bytes(b"old")
    impostor = type("SVC", (sk.SVC,), {})()
    for model, message in [
        (make_pipeline(sk.SVC()), r"model, which is a sklearn\.pipeline\.Pipeline"),
        (sk.NestedDichotomies(MultinomialNB()), r"model\.estimator, which is a .*MultinomialNB"),
        (impostor, "only stringkernel's own"),
        ([sk.SVC()], "one of stringkernel's estimators"),
    ]:
        with pytest.raises(TypeError, match=message):
            sk.save(model, path)
    assert path.read_bytes() == b"old"


def test_only_a_model_is_replaced(models, path):
    path.write_text("text,label")
    with pytest.raises(FileExistsError, match="not a model"):
        sk.save(models["svc"], path)
    assert path.read_text() == "text,label"


def test_a_newer_format_asks_for_an_upgrade(path):
    header = json.dumps({"format": "stringkernel-model", "version": 3})
    with pytest.raises(ValueError, match=r"format 3.*upgrade"):
        sk.load(pack(path, {"format.json": header}))


@pytest.mark.parametrize(
    "change",
    [
        {"arrays/0.npy": npy(np.array([print], object))},
        {"arrays/0.npy": npy(np.zeros(3)).replace(b"(3,), }      ", b"(999999999,)}")},
        {"model.json": '{"type":"estimator","class":"load","parameters":{"type":"dict"}}'},
        {"model.json": "[" * 100_000},
        {"model.json": "[]"},
        {"format.json": '{"format":"other","version":1}'},
    ],
    ids=["pickle", "size", "function", "deep", "list", "format"],
)
def test_files_that_are_not_ours_are_refused(path, change):
    with pytest.raises(ValueError, match=r"a\.model is damaged or is not a stringkernel model"):
        sk.load(pack(path, members("svc") | change))


def test_a_pickle_is_never_opened(path):
    path.write_bytes(pickle.dumps(sk.SVC().fit(TEXTS, LABELS)))
    with pytest.raises(ValueError, match="not a stringkernel model"):
        sk.load(path)


def test_damaged_bytes_are_refused_or_change_nothing(path):
    rng, data = random.Random(0), (FOLDER / "svc_exact.model").read_bytes()
    for _ in range(100 * ROUNDS):
        path.write_bytes(damage(data, rng))
        try:
            loaded = sk.load(path)
        except ValueError:
            continue
        expected = SCORES[FOLDER / "svc_exact.model"]
        np.testing.assert_allclose(scores("svc_exact", loaded), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("view_coef_", lambda coefs: coefs[:-1]),
        ("view_coef_", lambda coefs: [coef[:-1] for coef in coefs]),
        ("view_coef_", lambda coefs: [coef[:, :-1] for coef in coefs]),
        ("view_coef_", lambda coefs: [coef.ravel() for coef in coefs]),
        ("view_coef_", lambda coefs: [coef.astype(float) for coef in coefs]),
        ("view_coef_", lambda coefs: [coef * np.nan for coef in coefs]),
        ("view_coef_", lambda coefs: list(map(np.asfortranarray, coefs))),
        ("intercept_", lambda intercept: intercept[:-1]),
        ("classes_", lambda classes: classes[:-1]),
        ("temperature_", np.negative),
        ("kernel_", clone),
        ("kernel_", lambda kernel: kernel.vocabularies_[0].weights.fill(3e38) or kernel),
        ("kernel_", lambda kernel: kernel.vocabularies_[0].weights.fill(1e-45) or kernel),
        ("embedding_", lambda _: Embedding("a/b", "c", np.ones(2, "f"), np.ones((3, 3), "f"))),
        ("embedding_", lambda _: Embedding("a/b", None, np.ones(2, "f"), np.ones((2, 3), "f"))),
    ],
)
def test_a_default_model_whose_parts_disagree_is_refused(path, name, change):
    model = sk.SVC(probability=True).fit(TEXTS, LABELS)
    setattr(model, name, change(getattr(model, name)))
    with pytest.raises(ValueError, match=r"a\.model is damaged"):
        copy(model, path)


@pytest.mark.parametrize(
    ("stored", "name", "change"),
    [
        ("logistic", "coef_", lambda coef: coef[:, 1:]),
        ("logistic", "classes_", lambda classes: classes[1:]),
        ("hierarchy", "classes_", lambda classes: classes[1:]),
        ("hierarchy", "estimators_", lambda estimators: estimators[1:]),
        ("hierarchy", "estimators_", lambda estimators: [1] * len(estimators)),
        ("hierarchy", "columns_", lambda columns: [some + 10**6 for some in columns]),
        ("hierarchy", "columns_", lambda columns: [some[1:] for some in columns]),
        ("neighbors", "row_weights_", np.negative),
        ("neighbors", "row_weights_", np.float16),
        ("neighbors", "class_prior_", np.zeros_like),
        ("nu_svc", "temperature_", lambda temperatures: temperatures[:0]),
        ("nystroem", "components_", lambda texts: texts[1:]),
        ("vectors", "support_vectors_", np.bool_),
    ],
)
def test_another_model_whose_parts_disagree_is_refused(path, stored, name, change):
    model = sk.load(FOLDER / f"{stored}.model")
    setattr(model, name, change(getattr(model, name)))
    with pytest.raises(ValueError, match=r"a\.model is damaged"):
        copy(model, path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("stored", "name", "value"),
    [
        ("default_svr", "dual_coef_", 1.7e308),
        ("default_logistic", "coef_", 1.7e308),
        ("default_tuned", "temperature_", 5e-324),
    ],
)
def test_scores_that_overflow_are_an_error(path, stored, name, value):
    model = sk.load(FOLDER / f"{stored}.model")
    getattr(model, name).fill(value)
    with pytest.raises(OverflowError, match="scores overflow"):
        scores(stored, copy(model, path))


def edit_value(data, rng):
    """Replace one value somewhere in a JSON document."""
    top, slots = [json.loads(data)], []

    def collect(node):
        for key in node if isinstance(node, dict) else range(min(len(node), 30)):
            slots.append((node, key))
            if isinstance(node[key], dict | list):
                collect(node[key])

    collect(top)
    (node, key), (other, other_key) = rng.sample(slots, 2)
    odd = [None, True, -1, 0, 1, 7, 2**31, 2**70, 0.5, 1e308, "", "word", [], [[]], [-1]]
    node[key] = rng.choice([*odd, *[json.loads(json.dumps(other[other_key]))] * 5])
    return json.dumps(top[0])


def edit_array(data, rng):
    array = np.load(io.BytesIO(data))
    if array.size and array.dtype.kind in "iuf" and rng.random() < 0.6:
        odd = np.array([-1, 0, 1, 1000, 2**31 - 1, 2**62]).astype(array.dtype)
        array.flat[rng.randrange(array.size)] = rng.choice(odd)
        return npy(array)
    flat = array.ravel()
    return npy(rng.choice([flat[:-1], flat[::-1], array[None], array.T, flat[:0], np.ones(3)]))


@pytest.mark.parametrize("name", STORED)
def test_edited_models_are_refused_or_run_without_a_crash(path, name):
    """Well-formed files with impossible contents. STRINGKERNEL_FUZZ multiplies the rounds."""
    rng, formats, refusals = random.Random(name), [members(name), members(name, max)], []
    for original in formats * 8 * ROUNDS:
        member = rng.choice(["model.json", rng.choice(list(original))])
        edit = edit_array if member.endswith(".npy") else edit_value
        pack(path, original | {member: edit(original[member], rng)})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                model = sk.load(path)
            except (ValueError, MemoryError) as error:
                refusals.append(str(error))
                continue
            for use in (
                lambda m: scores(name, m),
                lambda m: m.explain(QUERIES[0]),
                lambda m: m.top_features(),
            ):
                with contextlib.suppress(Exception):  # any Python error is better than a crash
                    use(model)
    assert refusals
    assert all(path.name in message for message in refusals)
