"""Write the stored models of format 1, and their scores: ``python -m tests.io.write_format1``.

Every later release must open these files and give these scores. Once a release has shipped them,
add new ones beside them and leave these as they are.
"""

import json
from pathlib import Path

import numpy as np
from scipy import sparse

import stringkernel as sk
from tests.io.samples import LABELS, TEXTS

FOLDER = Path(__file__).with_name("format1")
QUERIES = ["Đà Lạt mùa thu", "ghi bàn ở trận cuối", "lãi suất và giá vàng"]
VECTORS = np.array([[0, 1], [3, 0], [5, 5], [0, 2], [4, 0], [6, 5.0]])


def fitted_models():
    """Return a small model of every class that can be saved, by name."""
    exact = sk.SubsequenceKernel(range(2, 4), dtype=np.float32)
    words = sk.SpectrumKernel(1, unit="word", idf="symbol")
    curved = sk.RBFKernel(0.5 * exact + sk.PolynomialKernel(words))
    cleaner = sk.TextCleaner(strip_accents=True, stop_words={"ở"})
    tree = {"vui": ["du lịch", "thể thao"], "tiền": "kinh tế"}
    classifiers = {
        "svc": sk.SVC(probability=True),
        "svc_exact": sk.SVC(exact, multiclass="ovo", preprocess=cleaner, class_weight="balanced"),
        "nu_svc": sk.NuSVC(dict.fromkeys(LABELS, 0.5), curved, multiclass="end"),
        "tuned_svc": sk.TunedSVC(words, C=[1, 10], cv=2),
        "logistic": sk.LogisticRegression(),
        "neighbors": sk.KNeighborsClassifier(kernel=words, n_neighbors=3),
        "centroid": sk.NearestCentroid(kernel=exact),
        "dichotomies": sk.NestedDichotomies(n_trees=1),
        "hierarchy": sk.TopicHierarchy(tree),
    }
    return {name: model.fit(TEXTS, LABELS) for name, model in classifiers.items()} | {
        "svr": sk.SVR(exact).fit(TEXTS, range(6)),
        "one_class": sk.OneClassSVM(words).fit(TEXTS),
        "vectorizer": sk.SubsequenceVectorizer(1, unit="word", max_gap=0).fit(TEXTS[:2]),
        "nystroem": sk.Nystroem(exact, 4, random_state=0).fit(TEXTS),
        "kernel": words.fit(TEXTS),
        "vectors": sk.SVC().fit(VECTORS, LABELS),
        "vectors_sparse": sk.SVC("linear").fit(sparse.csr_matrix(VECTORS), LABELS),
        "precomputed": sk.SVC("precomputed").fit(VECTORS @ VECTORS.T, LABELS),
    }


def scores(model):
    """Return a model's finest answers to fixed queries."""
    n_features = getattr(model, "n_features_in_", None)
    X = {None: QUERIES, 2: VECTORS + 0.5, 6: (VECTORS + 0.5) @ VECTORS.T}[n_features]
    for method in ("predict_proba", "decision_function", "predict", "transform", "__call__"):
        if hasattr(model, method):
            result = getattr(model, method)(X)
            return result.toarray() if sparse.issparse(result) else result


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    lines = []
    for name, model in fitted_models().items():
        sk.save(model, FOLDER / f"{name}.model")
        lines.append(f'"{name}": {json.dumps(scores(model).astype(float).round(7).tolist())}')
    (FOLDER / "scores.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
