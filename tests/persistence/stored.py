"""Stored models, which every later release must open with the same scores.

``python -m tests.persistence.stored`` writes those that the current format still lacks, each
with its scores. It never replaces a file.
"""

import json
import random
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

import stringkernel as sk
from stringkernel.cli import main
from stringkernel.persistence.archive import VERSION
from tests.datasets.samples import LABELS, TEXTS, table, write

HERE = Path(__file__).parent
QUERIES = ["Đà Lạt mùa thu", "ghi bàn ở trận cuối", "lãi suất và giá vàng"]
VECTORS = np.array([[0, 1], [3, 0], [5, 5], [0, 2], [4, 0], [6, 5.0]])

# Spellings on which the rules of cleaning differ between releases.
SPELLINGS = ["𝐠𝐢á 𝐯à𝐧𝐠 ở İstanbul", "ภาษา\u200bไทย ｇｈｉ bàn", "istanbul ภาษาไทย Đà Lạt"]


def shuffled_words(count, n_words):
    """Return texts whose words come mostly from their own class, and their labels."""
    rng, rows = random.Random(0), [k % len(TEXTS) for k in range(count)]
    words = [(TEXTS[k] + " " + TEXTS[k - 1][:12]).split() for k in rows]
    return [" ".join(rng.choices(some, k=n_words)) for some in words], [LABELS[k] for k in rows]


def trained_by_the_command():
    with tempfile.TemporaryDirectory() as folder:
        rows = [("text", "label"), *zip(TEXTS + SPELLINGS, LABELS + LABELS[:3], strict=True)]
        data, path = write(Path(folder, "texts.csv"), table(rows)), Path(folder, "topics.model")
        assert main(["train", str(data), "-o", str(path)]) == 0
        return sk.load(path)


def as_tokens(texts):
    return [text.lower().split() for text in texts]


def as_bytes(texts):
    return [text.encode() for text in texts]


def as_dna(texts):
    return ["".join("ACGT"[byte % 4] for byte in text.encode()) for text in texts]


@cache
def fitted_models():
    """Return a small model of every class that can be saved, and of every default, by name."""
    exact = sk.SubsequenceKernel(range(2, 4), dtype=np.float32)
    words = sk.SpectrumKernel(1, unit="word", idf="symbol")
    curved = sk.RBFKernel(0.5 * exact + sk.PolynomialKernel(words))
    aligned = sk.WeightedDegreeKernel(3, shifts=2)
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
    sentences, topics = shuffled_words(60, 5)
    tags = [{topic, topics[k // 2]} for k, topic in enumerate(topics)]
    spelt = TEXTS + SPELLINGS, LABELS + LABELS[:3]
    return {name: model.fit(TEXTS, LABELS) for name, model in classifiers.items()} | {
        "svr": sk.SVR(exact).fit(TEXTS, range(6)),
        "one_class": sk.OneClassSVM(words).fit(TEXTS),
        "vectorizer": sk.SubsequenceVectorizer(1, unit="word", max_gap=0).fit(TEXTS[:2]),
        "nystroem": sk.Nystroem(exact, 4, random_state=0).fit(TEXTS),
        "kernel": words.fit(TEXTS),
        "ngram_kernel": sk.NGramKernel().fit(*spelt),
        "dna_gapped": sk.SVC(sk.GappedKmerKernel(6, 4, 2, half_life=9)).fit(as_dna(TEXTS), LABELS),
        "dna_sum": sk.SVR(aligned + sk.MismatchKernel(4)).fit(as_dna(TEXTS), range(6)),
        "vectors": sk.SVC().fit(VECTORS, LABELS),
        "vectors_sparse": sk.SVC("linear").fit(sparse.csr_matrix(VECTORS), LABELS),
        "precomputed": sk.SVC("precomputed").fit(VECTORS @ VECTORS.T, LABELS),
        "default_documents": sk.SVC().fit(*shuffled_words(300, 75)),
        "default_sentences": sk.SVC().fit(*shuffled_words(300, 5)),
        "default_tokens": sk.SVC().fit(as_tokens(TEXTS), LABELS),
        "default_bytes": sk.SVC().fit(as_bytes(TEXTS), LABELS),
        "default_dna": sk.SVC().fit(as_dna(TEXTS), LABELS),
        "default_svr": sk.SVR().fit(spelt[0], np.arange(9) * 20),
        "default_one_class": sk.OneClassSVM().fit(spelt[0]),
        "default_neighbors": sk.KNeighborsClassifier(3).fit(*spelt),
        "default_search": sk.NearestNeighbors(3).fit(spelt[0]),
        "default_nystroem": sk.Nystroem("auto", 4).fit(spelt[0]),
        "default_centroid": sk.NearestCentroid().fit(*spelt),
        "default_logistic": sk.LogisticRegression().fit(*spelt),
        "default_tuned": sk.TunedSVC(cv=2, multiclass="ovo", probability=True).fit(*spelt),
        "default_tags": sk.SVC(probability=True).fit(sentences, tags),
        "default_decisions": sk.SVC().fit(*shuffled_words(60, 5)),
        "default_command": trained_by_the_command(),
    }


def queries(name, model):
    """Return the fixed input of the stored model with this name."""
    if n_features := getattr(model, "n_features_in_", None):
        return VECTORS + 0.5 if n_features == 2 else (VECTORS + 0.5) @ VECTORS.T
    if name.startswith("dna_"):
        return as_dna(QUERIES)
    if not name.startswith("default_"):
        return QUERIES
    forms = {"default_tokens": as_tokens, "default_bytes": as_bytes, "default_dna": as_dna}
    return forms.get(name, list)(QUERIES + SPELLINGS)


def scores(name, model):
    """Return a model's finest answers to its fixed queries."""
    if name == "default_decisions":
        return model.accept_proba(queries(name, model))
    if name == "default_search":
        return model.kneighbors(queries(name, model))[0]
    for method in ("predict_proba", "decision_function", "predict", "transform", "__call__"):
        if hasattr(model, method):
            result = getattr(model, method)(queries(name, model))
            return result.toarray() if sparse.issparse(result) else result


def stored_scores():
    """Return the scores that each stored model gave when it was written, by its path."""
    return {
        listing.with_name(f"{name}.model"): values
        for listing in sorted(HERE.glob("format*/*.json"))
        for name, values in json.loads(listing.read_text()).items()
    }


def store(folder, name, model):
    """Write a model and its scores, or raise FileExistsError if either is there."""
    path = folder / f"{name}.model"
    path.touch(exist_ok=False)
    with path.with_suffix(".json").open("x") as file:
        print(json.dumps({name: scores(name, model).astype(float).round(7).tolist()}), file=file)
    sk.save(model, path)


if __name__ == "__main__":
    folder = HERE / f"format{VERSION}"
    folder.mkdir(exist_ok=True)
    for name, model in fitted_models().items():
        if not (folder / f"{name}.model").exists():
            store(folder, name, model)
            print(f"wrote {folder.name}/{name}.model")
