import numpy as np
import pytest

from stringkernel import SVC, ScaledKernel, SumKernel, load, save
from stringkernel.kernels import auto
from stringkernel.kernels.auto import choose_kernel
from tests.oracles import random_texts

LETTERS = "abcdefghijklmnopqrstuvwxyz"
HAN = "".join(map(chr, range(0x4E00, 0x5200)))


def texts_of(alphabet, size, count=400):
    return random_texts(np.random.default_rng(0), count, size, alphabet, shortest=size)


def parts_of(kernel):
    if isinstance(kernel, SumKernel):
        return parts_of(kernel.k1) + parts_of(kernel.k2)
    return [kernel.kernel if isinstance(kernel, ScaledKernel) else kernel]


def outline(texts):
    kernel, C = choose_kernel(texts)
    parts = parts_of(kernel)
    return [(k.unit, k.settings().lengths[-1], k.max_gap) for k in parts], C


@pytest.mark.parametrize(
    ("alphabet", "size", "count", "signs"),
    [
        (LETTERS + "     ", 60, 400, (" cold not hot ", " hot not cold ")),
        (LETTERS + "     ", 300, 400, (" cold not hot ", " hot not cold ")),
        (LETTERS + "     ", 60, 100, (" winter ", " summer ")),
        (LETTERS, 7, 400, ("ov", "vo")),
        (HAN, 20, 400, ("一丁七", "七丁一")),
        ("acgt", 100, 400, ("gattacagg", "ggacattag")),
    ],
    ids=["sentences", "documents", "few", "names", "chinese", "dna"],
)
def test_each_kind_of_text_gets_a_kernel_that_finds_what_was_planted(alphabet, size, count, signs):
    labels = np.arange(count + 100) % 2
    texts = texts_of(alphabet, size, len(labels))
    texts = [text[:3] + signs[y] + text[3:] for text, y in zip(texts, labels, strict=True)]
    model = SVC().fit(texts[:count], labels[:count])
    assert model.score(texts[count:], labels[count:]) > 0.9


def test_tokens_and_bytes():
    dna = texts_of("acgt", 100)
    assert outline([list(t) for t in dna]) == outline([t.encode() for t in dna]) == outline(dna)
    assert outline([list(text) for text in texts_of(HAN, 40)]) == ([("word", 2, 2)], 2)
    assert outline([t.encode() for t in texts_of(LETTERS + "     ", 60)]) == ([("char", 6, 0)], 2)


def test_a_large_corpus_lists_no_gaps(monkeypatch):
    monkeypatch.setattr(auto, "GAPPED_SYMBOLS", 1000)
    assert outline(texts_of("acgt", 100)) == ([("char", 9, 0)], 2)


@pytest.mark.parametrize(
    "texts",
    [["a", "b"], ["a" * 90, "b" * 90], [b"\0", b"\1"], [[1], [2]], ["a b", "c d"]],
)
def test_the_smallest_corpora_are_learnt(texts):
    assert SVC().fit(texts, [0, 1]).predict(texts).tolist() == [0, 1]


def test_a_planted_motif_is_found():
    texts, labels = texts_of("acgt", 60, 300), np.arange(300) % 2
    texts = [t[:20] + "gattaca" + t[27:] if y else t for t, y in zip(texts, labels, strict=True)]
    assert SVC().fit(texts[:200], labels[:200]).score(texts[200:], labels[200:]) > 0.9


def test_a_model_of_documents_is_explained_and_saved(tmp_path):
    texts = texts_of(LETTERS + "     ", 300, 300)
    model = SVC().fit(texts, np.arange(300) % 2)
    found = model.explain(texts[0], label=1)
    score = model.decision_function(texts[:1])[0]
    assert found.contributions.sum() + found.intercept == pytest.approx(score, abs=1e-4)
    save(model, tmp_path / "model")
    assert load(tmp_path / "model").decision_function(texts[:1])[0] == score
