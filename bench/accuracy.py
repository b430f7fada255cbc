"""Print the accuracy and time of the default SVC beside TF-IDF and linear models.

    STRINGKERNEL_DATA=folder python -m bench.accuracy [corpus ...]

The linear SVM's column is the best of word 1-2-grams and character 1-5-grams (1-8-grams for DNA)
at three values of C, chosen on the test set, which favours it. Times are for fit plus predict.
"""

import sys
import time

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bench.corpora import SHAPES, data_folder, load
from stringkernel import SVC, TextCleaner

COLUMNS = ["Default `SVC`", "Best linear SVM", "Word logistic", "Errors saved", "Time ratio"]


def timed_accuracy(model, train, test):
    started = time.perf_counter()
    accuracy = model.fit(*train).score(*test)
    return accuracy, time.perf_counter() - started


def best_accuracy(models, train, test, **options):
    vectorizer = TfidfVectorizer(sublinear_tf=True, **options)
    fitted, held_out = vectorizer.fit_transform(train[0]), vectorizer.transform(test[0])
    return max(model.fit(fitted, train[1]).score(held_out, test[1]) for model in models)


def measure(name):
    train, test = load(name), load(name, "test")
    lowercase = name != "arabic_dialects"  # its transliteration uses capitals as letters
    cleaner = "auto" if lowercase else TextCleaner(keep_case=True)
    ours, seconds = timed_accuracy(SVC(preprocess=cleaner), train, test)
    rival = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 5), lowercase=lowercase), LinearSVC()
    )
    _, rival_seconds = timed_accuracy(rival, train, test)
    words = {"ngram_range": (1, 2), "token_pattern": r"\w+" if lowercase else r"\S+"}
    characters = {"ngram_range": (1, 8 if name == "dna_ctcf" else 5), "analyzer": "char"}
    svms = [LinearSVC(C=C, random_state=0) for C in (0.3, 1, 5)]
    linear = max(
        best_accuracy(svms, train, test, lowercase=lowercase, **options)
        for options in (words, characters)
    )
    logistic = np.nan
    if name != "dna_ctcf":
        models = [LogisticRegression(C=10, max_iter=1000)]
        logistic = best_accuracy(models, train, test, lowercase=lowercase, **words)
    saved = (ours - linear) / (1 - linear) if linear < 1 else np.nan
    return ours, linear, logistic, saved, seconds / rival_seconds


def print_row(name, figures):
    styles = [".4f", ".4f", ".4f", "+.1%", ".2f"]
    cells = ["" if np.isnan(x) else format(x, s) for x, s in zip(figures, styles, strict=True)]
    print("|", " | ".join([name, *cells]), "|", flush=True)


def main(names):
    if data_folder() is None:
        print("STRINGKERNEL_DATA is not set, so these are generated texts.\n")
    print("|", " | ".join(["Corpus", *COLUMNS]), "|\n|---|" + "---:|" * len(COLUMNS))
    rows = []
    for name in names:
        rows.append(measure(name))
        print_row(name, rows[-1])
    if texts := [row for row in rows if not np.isnan(row[2])]:
        print_row("mean without DNA", np.mean(texts, axis=0))
    print_row("mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name in SHAPES if name != "reuters4"])
