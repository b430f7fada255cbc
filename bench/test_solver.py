"""``fit`` on a precomputed real Gram, beside scikit-learn (LIBSVM): one thread, the same tol."""

import numpy as np
import pytest
from scipy.stats import gmean
from sklearn import svm

import stringkernel as sk
from bench.conftest import best_time
from bench.corpora import load

EXACT = sk.SubsequenceKernel(range(2, 6), dtype=np.float32)
SPECTRUM = sk.SpectrumKernel(range(1, 6), dtype=np.float32)
GRAMS = [
    ("sms_spam", EXACT, (1000, 3000)),
    ("vsfc_sentiment", EXACT, (1000, 3000, 10_000)),
    ("arabic_dialects", SPECTRUM, (1000, 3000, 10_000)),
]
SETTINGS = [("SVC", {"C": C}) for C in (0.1, 1, 10, 100)] + [("NuSVC", {"nu": 0.2})]


def problem(corpus, kernel, n_rows):
    """Return a float64 Gram of shuffled rows, and the largest class against the rest."""
    texts, labels = load(corpus)
    rows = np.random.default_rng(0).permutation(len(texts))[:n_rows]
    y = np.unique(labels, return_inverse=True)[1][rows]
    return kernel([texts[row] for row in rows]).astype(np.float64), y == np.bincount(y).argmax()


def ratio(name, options, K, y):
    ours = getattr(sk, name)(kernel="precomputed", n_jobs=1, **options)
    theirs = getattr(svm, name)(kernel="precomputed", **options)
    rounds = 2 if len(y) > 3000 else 7
    seconds = [best_time(lambda model=model: model.fit(K, y), rounds) for model in (ours, theirs)]
    method = "predict" if name == "SVR" else "decision_function"
    found, wanted = (getattr(model, method)(K[:500]) for model in (ours, theirs))
    np.testing.assert_allclose(found, wanted, atol=0.02)
    return seconds[1] / seconds[0]


def test_classifiers(report):
    ratios = {}
    for corpus, kernel, sizes in GRAMS:
        whole, labels = problem(corpus, kernel, sizes[-1])
        for n_rows in sizes:
            K, y = np.ascontiguousarray(whole[:n_rows, :n_rows]), labels[:n_rows]
            for name, options in SETTINGS:
                ((key, value),) = options.items()
                ratios[f"{corpus} {n_rows} {key}={value}"] = ratio(name, options, K, y)
    for figure, value in ratios.items():
        report(figure, value)
    report("× LIBSVM, geometric mean", gmean(list(ratios.values())), at_least=9)
    report("× LIBSVM, the least", min(ratios.values()), at_least=4)


@pytest.mark.parametrize(("name", "options"), [("SVR", {"C": 1}), ("OneClassSVM", {"nu": 0.3})])
def test_other_svms(report, name, options):
    K, y = problem("vsfc_sentiment", EXACT, 3000)
    report("× LIBSVM", ratio(name, options, K, y.astype(float)), at_least=2)


@pytest.mark.parametrize("C", [0.1, 1, 100])
@pytest.mark.parametrize(("corpus", "kernel"), [g[:2] for g in GRAMS], ids=[g[0] for g in GRAMS])
def test_the_optimum_is_libsvms(report, corpus, kernel, C):
    K, y = problem(corpus, kernel, 1500)
    models = [each.SVC(kernel="precomputed", C=C, tol=1e-6).fit(K, y) for each in (sk, svm)]

    def objective(model):
        coef, rows = model.dual_coef_[0], model.support_
        return np.abs(coef).sum() - coef @ K[np.ix_(rows, rows)] @ coef / 2

    ours, theirs = map(objective, models)
    report("relative error of the objective", abs(ours / theirs - 1), at_most=1e-6)
    error = np.abs(np.subtract(*(model.decision_function(K) for model in models))).max()
    report("greatest error of a score", error, at_most=1e-3)
