import math
import pickle
from collections import Counter, defaultdict
from functools import partial
from unicodedata import normalize

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stringkernel import View
from stringkernel.features.ngrams import counts as counting, vocabulary as fitted
from stringkernel.features.ngrams.counts import count_ngrams
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.inputs import group_copies
from tests.oracles import random_texts

VIEWS = [
    View("char", (1, 2, 3, 4, 5)),
    View("char", (2, 8), strip_accents="both"),
    View("char", (3,), head=6, strip_accents=True),
    View("word", (1, 2), strip_accents=True),
    View("word", (1, 2, 3), head=5, strip_accents="both"),
]
PLAIN = str.maketrans("áđ", "ad")
RNG = np.random.default_rng(0)
TEXTS = random_texts(RNG, 60, 30, "aaáđd  👍")
TEXTS += [*TEXTS[:7], "a " * 400]
QUERIES = ["", " ", "a", *random_texts(RNG, 9, 40, "aáđdx  👍")]
CODES = RNG.choice([0, 2, 3], len(TEXTS))


def symbols_of(view, text):
    """Return each symbol with its positions in the text, between the two marks."""
    symbols = [(char, [at]) for at, char in enumerate(text)]
    if view.unit == "word":
        words = []
        for char, (at,) in symbols:
            if at and char.isalpha() and text[at - 1].isalpha():
                words[-1] = (words[-1][0] + char, [*words[-1][1], at])
            elif char != " ":
                words.append((char, [at]))
        symbols = words
    start, end = "<>" if view.unit == "word" else "  "
    return [(start, []), *symbols[: view.head], (end, [])]


def occurrences(view, text):
    """Yield each n-gram, led by whether it is read without accents, and its symbols' positions."""
    for is_plain in (False, True) if view.strip_accents == "both" else [view.strip_accents]:
        symbols = symbols_of(view, text.translate(PLAIN) if is_plain else text)
        for n in view.lengths:
            for found in (symbols[first : first + n] for first in range(len(symbols) - n + 1)):
                if places := [at for _, at in found if at]:
                    yield (is_plain, *(symbol for symbol, _ in found)), places


def raw_counts(view, text):
    return Counter(ngram for ngram, _ in occurrences(view, text))


def expected_weights(view, rows, sample_weights):
    """Follow the definition, with a full table of features and classes."""
    priors, held, texts_of = np.zeros(4), defaultdict(lambda: np.zeros(4)), defaultdict(set)
    distinct = {TEXTS[row] for row in rows}
    for row in rows:
        mass = sample_weights[row] * len(distinct) / sample_weights[rows].sum()
        priors[CODES[row]] += mass
        for ngram in raw_counts(view, TEXTS[row]):
            held[ngram][CODES[row]] += mass
            texts_of[ngram].add(TEXTS[row])
    present, weights = priors > 0, {}
    priors = priors[present] / priors.sum()
    for ngram, by_class in held.items():
        df = len(texts_of[ngram])
        if df > 1:
            p = (by_class[present] + counting.SMOOTHING * priors) / (
                by_class.sum() + counting.SMOOTHING
            )
            idf = math.log((1 + len(distinct)) / (1 + df)) + 1
            weights[ngram] = idf * max(p @ np.log(p / priors), counting.MIN_DIVERGENCE) ** 0.25
    return weights


def expected_rows(view, texts, weights):
    rows = np.zeros((len(texts), len(weights)))
    for row, text in zip(rows, texts, strict=True):
        found = raw_counts(view, text)
        row[:] = [w * min(c := found[u], 1 + math.log(max(c, 1))) for u, w in weights.items()]
        row /= np.linalg.norm(row) or 1
    return rows


def fit(view, texts=TEXTS, codes=CODES):
    counts = count_ngrams(view, texts, group_copies(texts))
    return counts, counts.vocabulary(counts.label_weights(None, codes))


def dense(rows, n_columns):
    return rows.as_matrix(n_columns).toarray()


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_a_fold_follows_the_definition_and_never_sees_other_rows(view):
    counts = count_ngrams(view, TEXTS, group_copies(TEXTS))
    rows, sample_weights = np.arange(len(TEXTS))[::-1][:55], np.linspace(0.5, 2, len(TEXTS))
    rows = np.append(rows, [0, 1])
    weights = counts.label_weights(rows, CODES, sample_weights)
    expected = expected_weights(view, rows, sample_weights)
    assert_allclose(np.sort(weights[weights > 0]), sorted(expected.values()), rtol=1e-5)

    training, columns = counts.weighted(weights, rows)
    asked = counts.vocabulary(weights).transform(QUERIES)
    products = dense(asked, len(columns)) @ dense(training, len(columns)).T
    X, Z = (expected_rows(view, texts, expected) for texts in (TEXTS, QUERIES))
    assert_allclose(products, Z @ X[rows].T, atol=1e-6)


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_the_vocabulary_gives_the_training_rows(view):
    counts, _ = fit(view)
    weights = counts.label_weights(np.arange(40), CODES)
    copied, _ = counts.weighted(weights, np.arange(len(TEXTS)))
    in_place, _ = counts.weighted(weights, None)
    again = pickle.loads(pickle.dumps(counts.vocabulary(weights))).transform(TEXTS)
    for arrays in zip(copied, in_place, again, strict=True):
        assert_array_equal(arrays[0], arrays[1])
        assert_array_equal(arrays[0], arrays[2])


@pytest.mark.parametrize("outputs", [1, 3, 37])
def test_scores_are_products_with_the_rows(outputs):
    _, vocabulary = fit(VIEWS[0])
    coef = RNG.normal(size=(len(vocabulary), outputs)).astype(np.float32)
    expected = dense(vocabulary.transform(QUERIES), len(vocabulary)) @ coef
    assert_allclose(vocabulary.score(QUERIES, coef), expected, atol=1e-5)
    assert_allclose(vocabulary.score(QUERIES * 400, coef), np.tile(expected, (400, 1)), atol=1e-5)
    with pytest.raises(ValueError, match="coef must have"):
        vocabulary.score(QUERIES, coef[1:])


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_a_term_is_shared_among_its_occurrences_and_their_characters(view):
    _, vocabulary = fit(view)
    weights = expected_weights(view, range(len(TEXTS)), np.ones(len(TEXTS)))
    dual = RNG.normal(size=len(TEXTS))
    coef = (dual @ dense(vocabulary.transform(TEXTS), len(vocabulary))).astype(np.float32)
    all_terms = expected_rows(view, QUERIES, weights) * (dual @ expected_rows(view, TEXTS, weights))
    for text, terms in zip(QUERIES, all_terms, strict=True):
        terms, totals = dict(zip(weights, terms, strict=True)), raw_counts(view, text)
        expected = np.zeros(len(text))
        for ngram, places in occurrences(view, text):
            for at in places:
                expected[at] += terms.get(ngram, 0) / totals[ngram] / len(places) / len(at)
        assert_allclose(vocabulary.attribute(text, coef), expected, atol=1e-5)
        decomposed = vocabulary.attribute(normalize("NFD", text), coef)
        assert len(decomposed) == len(normalize("NFD", text))
        assert decomposed.sum() == pytest.approx(expected.sum(), abs=1e-5)


def test_threads_and_shards_change_nothing(monkeypatch):
    texts = random_texts(np.random.default_rng(1), 400, 300, "abcdefg ") + ["abc" * 9000] * 9
    texts = ["a"] * 300 + texts  # so that the first shards promise too little
    codes = np.arange(len(texts)) % 3
    counts, vocabulary = fit(VIEWS[0], texts, codes)
    monkeypatch.setattr(counting, "SHARD_OCCURRENCES", 2000)
    monkeypatch.setattr(fitted, "SHARD_OCCURRENCES", 2000)
    with thread_limit(3):
        other, again = fit(VIEWS[0], texts, codes)
        ours = [*other.rows, again.keys, again.weights, *again.transform(texts)]
    theirs = [*counts.rows, vocabulary.keys, vocabulary.weights, *vocabulary.transform(texts)]
    for a, b in zip(ours, theirs, strict=True):
        assert_array_equal(a, b)


def test_the_order_of_the_columns_tells_nothing_of_the_texts():
    forwards, backwards = (fit(VIEWS[3], TEXTS[::step], CODES[::step])[1] for step in (1, -1))
    assert_array_equal(forwards.keys, backwards.keys)


def test_only_features_of_several_distinct_texts_are_named_and_as_most_texts_write_them():
    texts = ["biến động", "đi biển a", "đi biển b", "đi biển c", "đi Huế"] + ["mật khẩu 123"] * 5
    counts, vocabulary = fit(View("word", (1, 2), strip_accents=True), texts, None)
    assert set(vocabulary.names()[1]) == {"đi", "biển", "đi biển"}
    assert counts.n_features == 4  # those, and "đi" at the start of a text
    _, letters = fit(View("char", (2,)), [b"\xffa", b"\xffb", b"\xffc"], None)
    assert letters.names()[1] == [" \\xff"]


@pytest.mark.parametrize(
    ("unit", "form", "n_texts", "n_features"),
    [("char", str, 19, 19), ("word", list, 19, 19), ("word", str, 19, 0), ("char", str, 20, 0)],
)
def test_only_a_tiny_corpus_keeps_the_symbols_of_one_text(unit, form, n_texts, n_features):
    texts = [form(letter) for letter in "abcdefghijklmnopqrst"[:n_texts]] * 2
    assert len(fit(View(unit, (1, 2)), texts, None)[1]) == n_features


def test_token_lists_have_the_features_of_the_same_words():
    _, vocabulary = fit(VIEWS[3], ["đi ra biển 7", "đi làm ra 7 x"], None)
    string, tokens, number = dense(
        vocabulary.transform(["di ra 7", ("đi", "ra", "7"), ["đi", "ra", np.int64(7)]]),
        len(vocabulary),
    )
    assert_array_equal(string, tokens)
    assert np.count_nonzero(number) == np.count_nonzero(tokens) - 1
    with pytest.raises(TypeError, match="cannot compare"):
        vocabulary.transform([b"di"])


def test_keys_follow_their_documented_formula():
    """Model files hold keys, so a change here loses every stored default model."""

    def mix(hashed, *symbols):
        for symbol in symbols:
            hashed = ((hashed << 27 | hashed >> 37) ^ symbol) * 0x9E3779B97F4A7C15 % 2**64
        return hashed

    def key(*symbols, plain=0):
        return mix(0xA4093822299F31D0 + plain, *symbols) >> 35 << 3 | len(symbols) - 1

    assert set(fit(View("char", (1, 2)), ["ộ", "ộộ"], None)[1].keys) == {
        key(0x1ED9), key(32, 0x1ED9), key(0x1ED9, 32),
    }  # fmt: skip
    word, number = mix(0x243F6A8885A308D3, *b"di"), mix(0x13198A2E03707344, *b"12")
    key = partial(key, plain=1)
    keys = fit(VIEWS[3], [["đi", 12], ["di", 12]], None)[1].keys
    assert set(keys) == {key(word), key(number), key(2, word), key(word, number), key(number, 3)}


@pytest.mark.parametrize("texts", [[], [""], [" ", ""]])
def test_texts_without_features(texts):
    counts, vocabulary = fit(VIEWS[3], texts, np.zeros(len(texts), np.int64))
    assert counts.n_features == len(vocabulary) == 0
    assert vocabulary.score(["a b"], np.zeros((0, 2), np.float32)).tolist() == [[0, 0]]
    assert vocabulary.attribute("a b", np.zeros(0, np.float32)).tolist() == [0, 0, 0]


def test_counts_that_cannot_fit_are_refused_after_the_first_shard(monkeypatch):
    monkeypatch.setattr(counting, "SHARD_OCCURRENCES", 2000)
    monkeypatch.setattr("stringkernel.runtime.memory.UNCHECKED_BYTES", 0)
    monkeypatch.setattr("stringkernel.runtime.memory.available_bytes", lambda: 10**6)
    with pytest.raises(MemoryError, match="The list of features"):
        fit(VIEWS[0], TEXTS * 200)


@pytest.mark.parametrize(
    "arguments",
    [("byte", (1,)), ("char", ()), ("char", (9,)), ("word", (2,), 4, "all"), ("char", 1, 0)],
)
def test_a_view_checks_its_fields(arguments):
    with pytest.raises(ValueError, match="must"):
        View(*arguments)
