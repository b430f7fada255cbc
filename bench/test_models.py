"""The SVM on real text: end to end, tuning, probabilities and one sentence at a time."""

import numpy as np
import pytest
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss

import stringkernel as sk
from bench.conftest import best_time
from bench.corpora import data_folder, load
from bench.isolated import fit_and_score
from bench.rivals import cells, like_strkernels, strkernels_gram
from stringkernel.runtime.threads import thread_count

pytestmark = pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")

EXACT = sk.SubsequenceKernel(range(2, 6))
TRAIN, TEST = load("vsfc_sentiment"), load("vsfc_sentiment", "test")


def test_end_to_end(report):
    sample = TRAIN[0][:: len(TRAIN[0]) // 300]
    rival = best_time(lambda: strkernels_gram(sample, 5, n_threads=thread_count()), 1)
    rival *= cells(TRAIN[0]) / cells(sample)
    accuracy, seconds, peak = fit_and_score(sk.SVC(EXACT), TRAIN, TEST)
    report("seconds to fit and predict", seconds)
    report("accuracy", accuracy, at_least=0.885 if data_folder() else None)
    report("peak memory, GB", peak, at_most=1)
    report("× strkernels' Gram alone", rival / seconds, at_least=80)


def test_tuning_costs_at_most_two_fits(report):
    tuned = sk.TunedSVC(EXACT, [0.1, 0.3, 1, 3, 10], cv=5)
    one, all_of_them = (best_time(lambda m=m: m.fit(*TRAIN), 1) for m in (sk.SVC(EXACT), tuned))
    report("5 folds × 5 costs / one fit", all_of_them / one, at_most=2)


@pytest.mark.parametrize("multiclass", ["ovr", "ovo", "end"])
@pytest.mark.parametrize("corpus", ["vsfc_sentiment", "arabic_dialects"])
def test_log_loss(report, corpus, multiclass):
    (X, y), (queries, truth) = ([part[::3] for part in load(corpus, s)] for s in ("train", "test"))
    kernel = sk.SpectrumKernel(range(1, 6))
    K, T = kernel(X), kernel(queries, X)
    ours = sk.SVC("precomputed", multiclass=multiclass, probability=True)
    theirs = CalibratedClassifierCV(svm.SVC(kernel="precomputed"), ensemble=False)
    found, wanted = (log_loss(truth, m.fit(K, y).predict_proba(T)) for m in (ours, theirs))
    report("log loss / CalibratedClassifierCV's", found / wanted, at_most=1.05)


@pytest.mark.parametrize("kernel", ["auto", like_strkernels(5)], ids=["auto", "exact"])
def test_one_sentence(race, report, kernel):
    """The exact model equals the rival. The default one differs, so it must be as accurate."""
    X, y, queries = TRAIN[0][:2000], TRAIN[1][:2000], TEST[0][:10]
    # The rival's Gram would take minutes, and ours has the same values.
    rival = svm.SVC(kernel="precomputed").fit(like_strkernels(5)(X), y)
    model = sk.SVC(kernel, preprocess=None, multiclass="ovo" if kernel != "auto" else "ovr")
    model.fit(X, y)

    def theirs():
        return [rival.predict(strkernels_gram([q], 5, X, thread_count()))[0] for q in queries]

    def ours():
        return [model.predict([query])[0] for query in queries]

    wanted, found = rival.predict(like_strkernels(5)(TEST[0], X)), model.predict(TEST[0])
    assert theirs() == wanted[: len(queries)].tolist()
    assert ours() == found[: len(queries)].tolist()
    if kernel == "auto":
        report("accuracy", np.mean(found == TEST[1]), at_least=np.mean(wanted == TEST[1]) - 0.01)
    else:  # both solvers stop within a tolerance, so a near tie may fall either way
        report("agreement", np.mean(found == wanted), at_least=0.999)
    race(ours, theirs, "strkernels, 10 calls", at_least=100, rounds=20, rival_rounds=1)
