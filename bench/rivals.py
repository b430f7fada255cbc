"""The rivals: strkernels for exact kernel values, and TF-IDF and fastText for the default model."""

import re
import tempfile

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from strkernels import SubsequenceStringKernel
from threadpoolctl import threadpool_limits

from stringkernel import SVC, SubsequenceKernel, TextCleaner
from stringkernel.kernels.auto import choose_kernel


def strkernels_gram(texts, length, others=None, n_threads=1):
    """Return strkernels' matrix: lengths 1 to ``length`` over UTF-8 bytes, normalised once."""
    X = np.array(texts)
    with threadpool_limits(n_threads, user_api="openmp"):
        kernel = SubsequenceStringKernel(maxlen=length, ssk_lambda=0.5)
        return kernel(X, X if others is None else np.array(others))


def like_strkernels(length, **options):
    """Return our kernel with the same values as ``strkernels_gram``."""
    return SubsequenceKernel(range(1, length + 1), normalize="total", unit="byte", **options)


def cells(texts):
    """Return the pairs of byte positions in one triangle of a Gram, with its diagonal."""
    sizes = np.array([len(text.encode()) for text in texts], float)
    return (sizes.sum() ** 2 + (sizes**2).sum()) / 2


WORDS = {"ngram_range": (1, 2), "token_pattern": r"\w+"}
CHARACTERS = {"ngram_range": (1, 5), "analyzer": "char"}


def tfidf_svm(**options):
    """Return sublinear TF-IDF with a linear SVM, which is what most users run today."""
    return make_pipeline(TfidfVectorizer(sublinear_tf=True, **options), LinearSVC(random_state=0))


class FastText:
    """fastText on one thread: word pairs, 25 epochs, and texts in lower case split into words."""

    def _lines(self, texts):
        return [" ".join(re.findall(r"\w+", text.lower())) + "\n" for text in texts]

    def fit(self, texts, labels):
        import fasttext

        self.classes, codes = np.unique(labels, return_inverse=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(map("__label__{} {}".format, codes, self._lines(texts)))
            file.flush()
            options = {"wordNgrams": 2, "epoch": 25, "lr": 1.0, "thread": 1, "verbose": 0}
            self.model = fasttext.train_supervised(file.name, **options)
        return self

    def score(self, texts, labels):
        found = self.model.predict([line.strip() for line in self._lines(texts)])[0]
        codes = [int(each[0].removeprefix("__label__")) for each in found]
        return np.mean(self.classes[codes] == labels)


def subsequence_svm(texts, **options):
    """Return the SVM on the automatic subsequence kernel, which was the default model of 0.1.0."""
    return SVC(*choose_kernel(TextCleaner().transform(texts)), **options)
