"""The scores of ``SVC()`` on real DNA and proteins."""

import time

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bench import corpora
from stringkernel import SVC, GappedKmerKernel

pytestmark = [
    pytest.mark.skipif(corpora.data_folder() is None, reason="needs the real corpora"),
    pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning"),
]

RELEASE_PROTEIN_AUC = 0.667  # the mean of SVC() in stringkernel 0.1.0


def default_score(report, name):
    """Return the AUC on the test set, or with more than two classes the accuracy."""
    (texts, labels), started = corpora.load(name), time.perf_counter()
    model = SVC().fit(texts, labels)
    report(f"{name}: fit, s", time.perf_counter() - started)
    queries, truth = corpora.load(name, "test")
    if len(model.classes_) > 2:
        return model.score(queries, truth)
    return roc_auc_score(truth, model.decision_function(queries))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("dna_ctcf", 0.975),
        ("dna_splice", 0.95),
        ("dna_ep300", None),
        ("dna_nanog", None),
        ("dna_gata4_pooled", None),
    ],
)
def test_dna(report, name, target):
    report("AUC or accuracy", default_score(report, name), at_least=target)


def test_proteins(report):
    scores = [default_score(report, name) for name in ("scop_1_1", "scop_2_19", "scop_3_25")]
    report("mean AUC", np.mean(scores), at_least=RELEASE_PROTEIN_AUC)


def test_lsgkms_defaults_give_its_published_auc(report):
    model = SVC(GappedKmerKernel(), C=1).fit(*corpora.load("dna_nanog"))
    queries, truth = corpora.load("dna_nanog", "test")
    auc = roc_auc_score(truth, model.decision_function(queries))
    report("AUC", auc, at_least=0.8305, at_most=0.8307)
