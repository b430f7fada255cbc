"""Groups and several labels a text, beside the obvious way to get each."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

import stringkernel as sk
from bench.corpora import load

pytestmark = pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")


@pytest.mark.parametrize("corpus", ["vntc10", "vnexpress6"])
def test_grouped_folds_agree_with_scikit_learns(report, corpus):
    """Each of 400 articles is cut into rows of 300 characters."""
    texts, labels = load(corpus)
    rows = np.random.default_rng(0).choice(len(texts), 400, replace=False)
    cuts = [(k, start) for k in rows for start in range(0, min(len(texts[k]), 2400), 300)]
    X, groups = [texts[k][start : start + 300] for k, start in cuts], [k for k, _ in cuts]
    y = np.array(labels)[groups]
    cv = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    theirs = cross_val_score(sk.SVC(), X, y, groups=groups, cv=cv).mean()
    report("accuracy without groups", np.mean(sk.SVC().fit_cross_validated(X, y) == y))
    ours = np.mean(sk.SVC().fit_cross_validated(X, y, groups=groups) == y)
    report("accuracy with groups", ours)
    report("points from scikit-learn's folds", 100 * abs(ours - theirs), at_most=2)


def tagged(corpus, split, n_rows):
    """Return texts that each join one to three of a corpus, and the matrix of their labels."""
    (texts, labels), rng = load(corpus, split), np.random.default_rng(0)
    parts = [rng.integers(len(texts), size=size) for size in rng.integers(1, 4, n_rows)]
    classes = sorted(set(load(corpus)[1]))
    Y = np.array([np.isin(classes, [labels[k] for k in some]) for some in parts])
    return [" ".join(texts[k][:600] for k in some) for some in parts], Y


@pytest.mark.parametrize("corpus", ["vi_news25", "ohsumed"])
@pytest.mark.parametrize(
    "kernel", ["auto", sk.SpectrumKernel(range(3, 6))], ids=["default", "kernel"]
)
def test_several_labels_beside_a_model_for_each(race, report, corpus, kernel):
    (X, Y), (queries, truth) = tagged(corpus, "train", 2000), tagged(corpus, "test", 1000)
    model, found = sk.SVC(kernel), {}

    def together():
        found["together"] = model.fit(X, Y).decision_function(queries)

    def apart():
        found["apart"] = np.array(
            [clone(model).fit(X, y).decision_function(queries) for y in Y.T]
        ).T

    race(together, apart, "a model for each label", at_least=3, rounds=1)
    ours, theirs = (f1_score(truth, found[k] > 0, average="micro") for k in ("together", "apart"))
    report("micro-F1", ours)
    report("micro-F1 less theirs", ours - theirs, at_least=-0.02)
    if kernel != "auto":
        report(
            "largest gap in a score", np.abs(found["together"] - found["apart"]).max(), at_most=0.01
        )
