"""Print the accuracy tables of docs/benchmarks.md.

    STRINGKERNEL_DATA=folder python -m bench.accuracy [corpora] [few-rows] [queries] [encoder]

Without an argument it prints the first three. The last needs the ``embed`` extra.
"""

import sys
import time
import unicodedata
import warnings

import numpy as np
from scipy.sparse import hstack
from scipy.stats import binomtest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import LinearSVC

from bench.corpora import TEXT_CORPORA, VIETNAMESE, data_folder, load
from bench.rivals import CHARACTERS, WORDS, subsequence_svm, tfidf_svm
from stringkernel import SVC, NoEvidenceWarning, TextCleaner
from stringkernel.linear.encoder import Embedder

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CASED = "arabic_dialects"  # its transliteration uses capitals and punctuation as letters


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---|" + "---:|" * (len(cells) - 1))


def errors_saved(ours, theirs):
    return (ours - theirs) / (1 - theirs) if theirs < 1 else 0.0


def cleaner_for(name):
    return TextCleaner(keep_case=name == CASED)


def head(name, n_rows, split="train"):
    return [column[:n_rows] for column in load(name, split)]


def tfidf_answers(name):
    """Return the answers from words, characters and both, and the seconds that characters took."""
    (texts, labels), queries = load(name), load(name, "test")[0]
    words = WORDS | {"token_pattern": r"\S+"} if name == CASED else WORDS
    answers, parts = {}, []
    for kind, options in ("words", words), ("characters", CHARACTERS):
        started = time.perf_counter()
        (_, vectorizer), (_, svm) = tfidf_svm(lowercase=name != CASED, **options).steps
        parts.append((vectorizer.fit_transform(texts), vectorizer.transform(queries)))
        answers[kind] = svm.fit(parts[-1][0], labels).predict(parts[-1][1])
        seconds = time.perf_counter() - started
    X, held_out = (hstack(pair, "csr") for pair in zip(*parts, strict=True))
    return answers | {"both": svm.fit(X, labels).predict(held_out)}, seconds


def corpora():
    print_header("Corpus", "`SVC()`", "Best TF-IDF", "Errors saved", "McNemar's p", "Time")
    saved = {}
    for name in TEXT_CORPORA:
        train, (queries, truth) = load(name), load(name, "test")
        started = time.perf_counter()
        ours = SVC(preprocess=cleaner_for(name), n_jobs=1).fit(*train).predict(queries) == truth
        seconds = time.perf_counter() - started
        answers, rival_seconds = tfidf_answers(name)
        theirs = max((found == truth for found in answers.values()), key=np.sum)
        saved[name] = errors_saved(ours.mean(), theirs.mean())
        p = binomtest(np.sum(ours > theirs), max(np.sum(ours != theirs), 1)).pvalue
        figures = f"{ours.mean():.4f} {theirs.mean():.4f} {saved[name]:+.1%} {p:.3f}"
        print_row(name, *figures.split(), f"{seconds / rival_seconds:.2f}")
    for label, names in ("Mean of the Vietnamese", VIETNAMESE), ("Mean of all", TEXT_CORPORA):
        print_row(f"**{label}**", "", "", f"**{np.mean([saved[n] for n in names]):+.1%}**", "", "")


def few_rows():
    print_header("Training rows", "`SVC()`", "The default of 0.1.0")
    for n_rows in 100, 300:
        accuracies = []
        for name in TEXT_CORPORA:
            train, test = head(name, n_rows), head(name, 1000, "test")
            models = SVC(), subsequence_svm(train[0])
            models = [model.set_params(preprocess=cleaner_for(name)) for model in models]
            accuracies.append([model.fit(*train).score(*test) for model in models])
        print_row(str(n_rows), *(f"{mean:.3f}" for mean in np.mean(accuracies, axis=0)))


def without_accents(text):
    letters = unicodedata.normalize("NFD", text).replace("đ", "d").replace("Đ", "D")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def queries():
    train, (articles, truth) = head("vnexpress6", 1200), load("vnexpress6", "test")
    titles = [article.partition("\n")[0] for article in articles]
    kinds = [articles, [*map(without_accents, articles)], titles, [*map(without_accents, titles)]]
    print_header("Model", "Articles", "Without accents", "Titles", "Titles without accents")
    for name, model in {
        "`SVC()`": SVC(),
        "The default of 0.1.0": subsequence_svm(train[0]),
        "Word TF-IDF": tfidf_svm(**WORDS),
    }.items():
        model.fit(*train)
        print_row(name, *(f"{model.score(texts, truth):.3f}" for texts in kinds))


def encoder():
    print_header("Corpus", "`SVC()`", "Embeddings alone", "With `encoder`", "Errors saved")
    embed = Embedder.of(ENCODER)
    alone = make_pipeline(StandardScaler(with_std=False), Normalizer(), LinearSVC(random_state=0))
    short, rows = ["vsfc_sentiment", "vi_news25", "mr", "thucnews_titles"], {}
    for name in [*short, "vntc10", "vnexpress6"]:
        train, test = head(name, 1500), head(name, 1000, "test")
        vectors = dict(zip(texts := train[0] + test[0], embed(texts), strict=True))
        look_up = lambda texts, vectors=vectors: [vectors[text] for text in texts]  # noqa: E731
        without, both = (SVC(encoder=e).fit(*train).score(*test) for e in (None, look_up))
        only = alone.fit(look_up(train[0]), train[1]).score(look_up(test[0]), test[1])
        rows[name] = without, only, both, errors_saved(both, without)
    rows["**Mean of the first four**"] = np.mean([rows[name] for name in short], axis=0)
    for name, (*accuracies, saved) in rows.items():
        print_row(name, *(f"{accuracy:.3f}" for accuracy in accuracies), f"{saved:+.1%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", NoEvidenceWarning)
    if data_folder() is None:
        print("STRINGKERNEL_DATA is not set, so these are generated texts.")
    tables = {"corpora": corpora, "few-rows": few_rows, "queries": queries, "encoder": encoder}
    for table in sys.argv[1:] or list(tables)[:3]:
        tables[table]()
