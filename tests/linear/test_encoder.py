import sys
import types
import zlib
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stringkernel as sk
from stringkernel.linear import encoder
from tests.linear.test_default_model import noise
from tests.topics import TEST, TRAIN

TEXTS, LABELS = [text.title() for text in noise(300)], np.arange(300) % 3
MEANINGS = dict(zip(TEXTS, LABELS, strict=True))


def embed(texts):
    """Random vectors, which hold the class of any text that it knows as it was given."""
    rngs = [np.random.default_rng(zlib.crc32(text.encode())) for text in texts]
    known = [4 * np.eye(8)[MEANINGS[text]] if text in MEANINGS else np.zeros(8) for text in texts]
    return [rng.normal(size=8) + vector for rng, vector in zip(rngs, known, strict=True)]


@pytest.fixture
def library(monkeypatch, tmp_path):
    """A stand-in for sentence-transformers and its hub, which lists what it is asked to load."""
    loads = []

    def load(name, **options):
        loads.append((name, options))
        return types.SimpleNamespace(encode=lambda texts, **_: embed(texts))

    def download(name, file):
        if name != "sentence-transformers/small":
            raise RuntimeError("404")
        return tmp_path / "snapshots" / "c0ffee" / file

    for name, members in [
        ("sentence_transformers", {"SentenceTransformer": load, "__version__": "6.0.0"}),
        ("transformers", {"__version__": "5.100.0.dev0"}),
        ("huggingface_hub", {"hf_hub_download": download}),
    ]:
        monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(**members))
    encoder._load.cache_clear()
    return loads


def test_an_encoder_adds_what_the_characters_lack_and_is_explained_as_one_term():
    model = sk.SVC(encoder=embed).fit(TEXTS[:200], LABELS[:200])
    assert model.score(TEXTS[200:], LABELS[200:]) > 0.9
    why = model.explain(TEXTS[250])
    vector = np.ravel(embed(TEXTS[250:251])) - np.mean(embed(TEXTS[:200]), axis=0)
    wanted = vector / np.linalg.norm(vector) @ model.embedding_.coef[:, why.label]
    assert why.encoder == pytest.approx(wanted, abs=1e-4)
    assert f"encoder {wanted:+.3f}" in str(why)


def test_a_useless_encoder_gets_little_share():
    model = sk.SVC(encoder=embed).fit(*TRAIN)
    assert sum(share for term, share in model.recipe_.items() if "encoder" in term) < 0.15
    assert model.score(*TEST) > sk.SVC().fit(*TRAIN).score(*TEST) - 0.04


def test_each_text_is_embedded_once():
    seen = Counter()
    model = sk.SVC(encoder=lambda texts: seen.update(texts) or embed(texts), probability=True)
    model.fit_cross_validated(TEXTS * 2, np.tile(LABELS, 2))
    assert seen == Counter(TEXTS)


def test_a_file_names_the_encoder_at_its_revision_and_loads_none_of_its_code(library, tmp_path):
    model = sk.SVC(encoder="small").fit(TEXTS, LABELS)
    sk.save(model, tmp_path / "model")
    encoder._load.cache_clear()
    loaded = sk.load(tmp_path / "model")
    assert len(library) == 1
    assert_allclose(loaded.decision_function(TEXTS), model.decision_function(TEXTS))
    name, options = library[1]
    assert (name, options["revision"]) == ("sentence-transformers/small", "c0ffee")
    assert options["trust_remote_code"] is False
    safe = {"use_safetensors": True, "weights_only": True, "allow_all_kernels": False}
    assert options["model_kwargs"] == safe


@pytest.mark.parametrize("name", ["sentence_transformers", "transformers"])
def test_a_release_that_would_run_an_encoders_code_is_refused(library, name):
    model = sk.SVC(encoder="small").fit(TEXTS, LABELS)
    encoder._load.cache_clear()
    sys.modules[name].__version__ = "5.2.0"
    with pytest.raises(ImportError, match=rf"^{name} 5\.2\.0 is too old"):
        model.predict(TEXTS)


@pytest.mark.parametrize("name", ["model.safetensors", "vocab.txt", "pooling/config.json"])
def test_a_folder_is_saved_and_is_refused_once_it_has_changed(library, tmp_path, name):
    (folder := tmp_path / "encoder" / "pooling").mkdir(parents=True)
    for file in (folder.parent / "modules.json", changed := folder.parent / name):
        file.write_bytes(b"one")
    model = sk.SVC(encoder=folder.parent).fit(TEXTS, LABELS)
    sk.save(model, tmp_path / "model")
    assert_allclose(sk.load(tmp_path / "model").predict(TEXTS), model.predict(TEXTS))
    changed.write_bytes(b"two")
    encoder._load.cache_clear()
    with pytest.raises(OSError, match="not the one that was trained with"):
        model.predict(TEXTS)


def test_a_folder_cannot_stand_in_for_a_model_of_the_hub(library, tmp_path, monkeypatch):
    model = sk.SVC(encoder="small").fit(TEXTS, LABELS)
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "sentence-transformers" / "small").mkdir(parents=True)
    (folder / "config.json").touch()
    encoder._load.cache_clear()
    with pytest.raises(OSError, match="not the one that was trained with"):
        model.predict(TEXTS)


def test_odd_texts_with_an_encoder(library):
    model = sk.SVC(encoder="small").fit(TEXTS, LABELS)
    queries = [" ", "a \ud800", "你好"]
    with pytest.warns(sk.NoEvidenceWarning):
        explained = [model.explain(text).has_evidence for text in queries]
    assert explained == model.has_evidence(queries).tolist() == [False, True, True]
    assert sk.SVC(encoder="small").fit(["good", "bad"], [1, 0]).predict(["bad"]) == [0]


def test_a_missing_model_or_extra_is_named(library, monkeypatch, tmp_path):
    with pytest.raises(OSError, match=r"is missing: it has no modules\.json"):
        sk.SVC(encoder=tmp_path).fit(TEXTS, LABELS)
    with pytest.raises(OSError, match="cannot load the encoder 'nobody/nothing'"):
        sk.SVC(encoder="nobody/nothing").fit(TEXTS, LABELS)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ModuleNotFoundError, match="pip install sentence-transformers"):
        sk.SVC(encoder="small").fit(TEXTS, LABELS)


def test_a_function_cannot_be_saved(tmp_path):
    with pytest.raises(TypeError, match=r"model\.encoder"):
        sk.save(sk.SVC(encoder=embed).fit(TEXTS, LABELS), tmp_path / "model")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": 3}, "encoder must be"),
        ({"encoder": ""}, "encoder must be"),
        ({"encoder": lambda texts: np.ones(len(texts))}, "one finite vector"),
        ({"encoder": lambda texts: np.full((len(texts), 2), np.nan)}, "one finite vector"),
        ({"encoder": embed, "kernel": sk.SpectrumKernel()}, "kernel='auto'"),
    ],
)
def test_bad_encoders(options, message):
    with pytest.raises(ValueError, match=message):
        sk.SVC(**options).fit(TEXTS, LABELS)
