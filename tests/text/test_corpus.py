from unicodedata import normalize

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stringkernel.text.corpus import UNITS, pack, spread_over_characters
from tests.oracles import random_texts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (normalize("NFD", "tiếng  Việt"), ["tiếng", "Việt"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("می\u200cروم", ["می\u200cروم"]),
        ("học_sinh, 10đ?!", ["học_sinh", ",", "10đ", "?", "!"]),
        ("a❤\ufe0fb\0\ud800", ["a", "❤\ufe0f", "b", "\0", "\ud800"]),
        ("\ufeffa\u200bb\xa0c\n", ["a", "b", "c"]),
        (" ", []),
    ],
    ids=range(7),
)
def test_words(text, words):
    corpus = pack([text], "word")
    assert [corpus.name_of([symbol]) for symbol in corpus.symbols] == words


def test_many_strings_get_the_numbers_of_their_token_lists(monkeypatch):
    monkeypatch.setattr("stringkernel.text.corpus.SHARD_SECONDS", 1e-4)
    rng = np.random.default_rng(0)
    texts = [
        text
        for letters in ("abcdef ", "abộ ", "a𝐛 ")
        for text in random_texts(rng, 200, 600, letters)
    ]
    known = pack(["ab zz"], "word")
    ours, listed = (pack(X, "word", known) for X in (texts, [text.split() for text in texts]))
    assert ours.token_list == listed.token_list
    assert ours.symbols.tolist() == listed.symbols.tolist()
    assert ours.offsets.tolist() == listed.offsets.tolist()


def test_characters_and_bytes():
    texts = [normalize("NFD", "ộ\0"), "", "\ud800"]
    assert pack(texts, "char").symbols.tolist() == [0x1ED9, 0, 0xD800]
    assert pack(texts, "char").offsets.tolist() == [0, 2, 2, 3]
    assert pack(texts, "byte").sizes.tolist() == [4, 0, 3]
    assert pack([b"\xff\0"], "word").symbols.tolist() == [255, 0]


def test_new_tokens_leave_the_known_ones_alone():
    known = pack([["a b", 1], (np.int64(1), "1")], "char")
    assert known.symbols.tolist() == [0, 1, 1, 2]
    assert pack([["x", 1, "x"]], "char", known).symbols.tolist() == [3, 1, 3]
    assert known.token_list == ["a b", 1, "1"]


@pytest.mark.parametrize(
    ("one", "other", "unit"), [("a", ["a"], "char"), ("a", b"a", "char"), (b"a", [97], "byte")]
)
def test_kinds_that_cannot_be_compared(one, other, unit):
    with pytest.raises(TypeError, match="cannot compare"):
        pack([one, other], unit)
    with pytest.raises(TypeError, match="cannot compare"):
        pack([one], unit, pack([other], unit))


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize(
    "text", ["", normalize("NFD", " Việt, 한국 "), "a\u0301\u0323 \u0958", b"ab"]
)
def test_spreading_keeps_the_sum(text, unit):
    values = np.random.default_rng(0).normal(size=len(pack([text], unit).symbols))
    spread = spread_over_characters(values, text, unit)
    assert len(spread) == len(text)
    assert_allclose(spread.sum(), values.sum())


def test_spreading_lands_on_the_right_characters():
    text = "e\u0301a b"
    assert_allclose(spread_over_characters(np.array([2.0, 3, 4, 5]), text, "char"), [1, 1, 3, 4, 5])
    assert_allclose(spread_over_characters(np.array([6.0, 7]), text, "word"), [2, 2, 2, 0, 7])
    assert_allclose(spread_over_characters(np.array([1.0, 2, 4]), "éa", "byte"), [3, 4])
