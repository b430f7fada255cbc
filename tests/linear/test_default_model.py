import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

import stringkernel as sk
from stringkernel.linear import choice, stacking, terms
from stringkernel.solver.linear import SparseRows
from tests.oracles import random_texts
from tests.topics import LABELS, TEST, TEXTS, TRAIN

pytestmark = pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")

LETTERS = "abcdefghijklmnopqrstuvwxyz     "


def noise(count, size=40, seed=0):
    return random_texts(np.random.default_rng(seed), count, size, LETTERS, shortest=size)


def planted(labels, size=40, seed=0):
    """Random texts, each with a word of its own class."""
    words = [word.replace(" ", "x") for word in noise(max(labels) + 1, 6, seed=99)]
    return [
        f"{words[y]} {text}" for y, text in zip(labels, noise(len(labels), size, seed), strict=True)
    ]


@pytest.mark.parametrize("n_classes", [2, 4, 40])
def test_the_terms_are_scikit_learns_svm_and_naive_bayes(n_classes):
    codes = np.arange(240) % n_classes
    matrix = sk.NGramKernel().fit_transform(planted(codes), codes)
    weights = np.random.default_rng(0).uniform(0.5, 2, 240)
    trainer = terms.Terms(n_classes, (0.4, 5.0), "squared_hinge", 1.0, 1e-4, 1000)
    pieces = list(trainer.train(SparseRows.from_csr(matrix), codes, weights, [False, True, True]))
    svm, bayes = (np.hstack([piece.coefs[k] for piece in pieces]) for k in range(2))
    rival = LinearSVC(C=5, tol=1e-8, max_iter=10**5).fit(matrix, codes, weights)
    assert_allclose(svm, rival.coef_.T, atol=1e-3)
    rival = MultinomialNB(alpha=terms.SMOOTHING * matrix.data.mean())
    logs = rival.fit(matrix, codes, weights / weights.mean()).feature_log_prob_.T
    assert_allclose(bayes, np.diff(logs) / 2 if n_classes == 2 else logs, atol=1e-4)


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_stacking_recovers_known_factors_and_drops_a_misleading_term(n_outputs):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 20_000, n_outputs)).astype(np.float32)
    logits = 2 * scores[0] + 0.5 * scores[1] - scores[2]
    logits = np.hstack([0 * logits, logits]) if n_outputs == 1 else logits
    codes = (log_softmax(logits, axis=1) + rng.gumbel(size=logits.shape)).argmax(axis=1)
    factors = stacking.fit_stack(scores, codes, np.ones(20_000)).factors
    assert factors[2] == 0
    assert factors[0] / factors[1] == pytest.approx(4, rel=0.1)
    assert 1.5 < factors[0] < 2  # the term that is left out acts as noise


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_are_linear_in_the_exported_features_and_are_log_odds(n_classes):
    labels = np.unique(TRAIN[1], return_inverse=True)[1] % n_classes
    model = sk.SVC(probability=True).fit(TRAIN[0], labels)
    features = model.kernel_.vectorizer().transform(model.cleaner_.transform(TEST[0]))
    scores = features @ np.vstack(model.view_coef_) + model.intercept_
    assert_allclose(model.decision_function(TEST[0]).reshape(scores.shape), scores, atol=1e-4)
    logits = np.hstack([0 * scores, scores]) if n_classes == 2 else scores
    assert_allclose(model.predict_proba(TEST[0]), softmax(logits, axis=1), atol=1e-4)
    for label in range(n_classes):
        why = model.explain(TEST[0][0], label)
        assert why.contributions.sum() + why.intercept == pytest.approx(why.score, abs=1e-4)


def test_it_shows_what_it_chose_and_obeys_a_given_cost():
    model = sk.SVC().fit(*TRAIN)
    assert sum(model.recipe_.values()) == pytest.approx(1)
    assert f"C={model.C_:g}" in " ".join(term for term, share in model.recipe_.items() if share)
    model = sk.SVC(C=0.07).fit(*TRAIN)
    assert model.C_ == 0.07
    assert {term.partition("C=")[2] for term in model.recipe_} == {"0.07", ""}


def test_a_view_that_only_misleads_gets_little_share():
    """The class lies in the order of two words, which are too long for any character n-gram."""
    labels = np.arange(600) % 2
    pairs = ["aaaaaxbbbbb aaaaaybbbbb", "aaaaaybbbbb aaaaaxbbbbb"]
    texts = [f"{text} {pairs[y]} {text}" for text, y in zip(noise(600), labels, strict=True)]
    model = sk.SVC().fit(texts[:400], labels[:400])
    assert model.score(texts[400:], labels[400:]) > 0.97
    assert sum(share for term, share in model.recipe_.items() if "words" in term) > 0.8


def test_cross_validation_equals_separate_fits_and_random_labels_score_as_chance():
    folds = KFold(4, shuffle=True, random_state=0)
    found = sk.SVC().fit_cross_validated(TEXTS, LABELS, cv=folds)
    assert_array_equal(found, cross_val_predict(sk.SVC(), TEXTS, LABELS, cv=folds))
    texts, labels = noise(600), np.random.default_rng(1).integers(2, size=600)
    model = sk.SVC(probability=True)
    assert np.mean(model.fit_cross_validated(texts, labels) == labels) < 0.56
    for fitted in (model, sk.SVC(probability=True).fit(texts, labels)):
        assert fitted.predict_proba(noise(200, seed=2)).max(axis=1).mean() < 0.6


def test_a_held_out_class_is_never_predicted():
    assert not (sk.SVC().fit_cross_validated(TEXTS[:60], range(60)) == range(60)).any()


def test_words_that_no_fold_can_judge_do_not_make_the_model_sure():
    words = [word.replace(" ", "x") for word in noise(200, 7)]
    texts = [f"{words[k // 2]} {words[100 + k]}" for k in range(60)]
    model = sk.SVC().fit(texts, np.random.default_rng(0).integers(2, size=60))
    assert np.abs(model.decision_function(words[:30])).max() < 10


def test_a_weight_of_two_is_the_row_twice():
    (X, y), weights = TRAIN, [2] * 20 + [1] * 100
    weighted, repeated = sk.SVC().fit(X, y, weights), sk.SVC().fit(X + X[:20], y + y[:20])
    assert_array_equal(weighted.decision_function(TEXTS), repeated.decision_function(TEXTS))


@pytest.mark.parametrize("texts", [["good", "bad"], ["0900000122", "0911111131"] * 20])
def test_short_words_and_codes_are_not_taken_for_dna(texts):
    model = sk.SVC().fit(texts, np.arange(len(texts)) % 2)
    assert model.predict([text[:-1] for text in texts[:2]]).tolist() == [0, 1]
    assert not hasattr(model, "support_vectors_")


def test_a_large_corpus_is_calibrated_on_a_model_of_its_own_size(monkeypatch):
    monkeypatch.setattr(choice, "MAX_SAMPLE", 30)
    monkeypatch.setattr("stringkernel.linear.training.MAX_SAMPLE", 200)
    labels = np.arange(1500) % 10
    texts = planted(labels, 80)
    model = sk.SVC(probability=True).fit(texts[:1000], labels[:1000])
    confidence = model.predict_proba(texts[1000:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(texts[1000:], labels[1000:]), abs=0.07)
    assert model.temperature_[0] != 1


def test_many_classes_are_learnt_from_shares_that_some_of_them_chose():
    labels = np.arange(900) % 150
    texts = planted(labels, 10)
    assert sk.SVC().fit(texts[:750], labels[:750]).score(texts[750:], labels[750:]) > 0.95


def test_a_rare_class_is_not_given_up():
    labels = (np.arange(1600) % 100 == 0).astype(int)
    texts = planted(labels)
    assert sk.SVC().fit(texts[:1000], labels[:1000]).score(texts[1000:], labels[1000:]) == 1


def test_queries_may_lack_their_accents():
    model, plain = sk.SVC().fit(*TRAIN), sk.TextCleaner(strip_accents=True).transform(TEST[0])
    assert model.score(plain, TEST[1]) > model.score(*TEST) - 0.08 > 0.6


def test_threads_change_nothing():
    one, three = (sk.SVC(n_jobs=n).fit(TEXTS * 3, LABELS * 3) for n in (1, 3))
    assert_array_equal(one.decision_function(TEXTS), three.decision_function(TEXTS))


def test_the_iteration_cap_warns():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        sk.SVC(max_iter=3).fit(*TRAIN)


def test_a_stored_model_holds_no_text_and_no_rare_word(tmp_path):
    secret = "gửi mật khẩu zebra7741quartz cho số 0000123456"
    model = sk.SVC().fit([*TEXTS, *[secret] * 5], [*LABELS, *LABELS[:1] * 5])
    sk.save(model, tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        stored = b"".join(map(archive.read, archive.namelist())) + pickle.dumps(model)
    pieces = [*sk.TextCleaner().transform(TEXTS), "zebra", "7741", "quart", "00001", "3456"]
    assert not [piece for piece in pieces if piece.encode() in stored]
    loaded = sk.load(tmp_path / "model")
    assert "khách" in loaded.top_features("du lịch", 50)
    assert loaded.top_features() == model.top_features()
    assert_array_equal(loaded.explain(secret).contributions, model.explain(secret).contributions)


def test_naming_its_kernel_keeps_the_support_texts():
    model = sk.SVC(sk.NGramKernel()).fit(*TRAIN)
    assert model.support_vectors_ == model.cleaner_.transform(np.array(TRAIN[0])[model.support_])
    assert model.score(*TEST) > 0.6
