"""The SVM beside the usual baselines, on the same folds or test set."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.stats import binomtest
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import f1_score
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import LinearSVC

from stringkernel._typing import Floats, Indices, Seed
from stringkernel.base import NoEvidenceWarning
from stringkernel.baselines.logistic import LogisticRegression
from stringkernel.baselines.neighbors import KNeighborsClassifier, NearestCentroid
from stringkernel.baselines.tfidf import NGrams
from stringkernel.runtime.checks import check_choice
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import thread_limit
from stringkernel.selection.folds import Fold
from stringkernel.svm.svc import SVC
from stringkernel.text.cleaner import TextCleaner
from stringkernel.text.inputs import as_texts
from stringkernel.validation.rows import check_rows, count_rows, reusable, take
from stringkernel.validation.targets import check_labels
from stringkernel.validation.training_set import TrainingSet, validate

RESAMPLES = 200  # of a single test set, for the spread of macro-F1
SIGNIFICANCE = 0.05
MANY_CLASSES_WARNING = "The number of unique classes is greater than 50%"  # from scikit-learn
NETWORK_FEATURES = 4000
NETWORK_STEPS = 300  # about; a small set gets more passes than a large one
NETWORK_BATCH = 200


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. It prints as a table; ``result[name]`` is one model's row.

    Attributes
    ----------
    rows : list of dict
        For each model: ``model``, ``accuracy``, ``macro_f1``, ``macro_f1_std``, ``fit_seconds``,
        ``predict_seconds`` and ``p_value``. Scores and times are means over the folds. The p-value
        is McNemar's, of the model's errors against the SVM's, for which it is None. A row that
        several folds test counts in it once.
    labels : ndarray
        The true label of each row that was tested.
    predictions : dict
        Each model's label for those rows, by its name.
    method : str
        How the rows were split, in words.
    """

    rows: list[dict[str, Any]]
    labels: NDArray[Any]
    predictions: dict[str, NDArray[Any]]
    method: str

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> dict[str, Any]:
        return {row["model"]: row for row in self.rows}[name]

    def __repr__(self) -> str:
        width = max(len("model"), *(len(row["model"]) for row in self.rows))
        base = next(row for row in self.rows if row["p_value"] is None)
        heads = f"accuracy       macro-F1   fit (s)  predict (s)  against {base['model']}"
        lines = [f"{'model':{width}}  {heads}"]
        layout = (
            "{model:{width}}  {accuracy:8.3f}  {macro_f1:.3f} ± {macro_f1_std:.3f}  "
            "{fit_seconds:8.3f}  {predict_seconds:11.3f}  {verdict}"
        )
        lines += [
            layout.format(width=width, verdict=self._verdict(row, base), **row) for row in self.rows
        ]
        return "\n".join([*map(str.rstrip, lines), self.method])

    def _verdict(self, row: dict[str, Any], base: dict[str, Any]) -> str:
        if (p := row["p_value"]) is None:
            return ""
        own, other = (np.sum(self.predictions[r["model"]] == self.labels) for r in (row, base))
        word = "within noise" if p >= SIGNIFICANCE else "better" if own > other else "worse"
        return f"{word} (p = {p:.2g})"


def mcnemar(is_right: NDArray[np.bool_], is_other_right: NDArray[np.bool_]) -> float:
    """Return the exact, two-sided chance that equally good models would differ this much."""
    wins, differences = np.sum(is_right & ~is_other_right), np.sum(is_right != is_other_right)
    return float(binomtest(wins, differences).pvalue) if differences else 1.0


def _chi2_scores(X: Any, y: Any) -> Floats:
    return chi2(X, y)[0]


def _standard_models(X: Any, n_rows: int, preprocess: Any, random_state: Any) -> dict[str, Any]:
    """Return the standard models, by name, for texts or for vectors."""
    network = MLPClassifier(
        (64,),
        learning_rate_init=0.01,
        max_iter=int(np.clip(NETWORK_STEPS * NETWORK_BATCH / n_rows, 5, 100)),
        random_state=random_state,
    )
    if isinstance(X, list):
        bayes = make_pipeline(NGrams(preprocess, tfidf=False), MultinomialNB(alpha=0.3))
        before_network = [
            NGrams(preprocess),
            SelectKBest(_chi2_scores, k=NETWORK_FEATURES),
            Normalizer(),
        ]
    else:
        bayes = GaussianNB()
        if issparse(X):
            bayes = MultinomialNB() if X.min() >= 0 else BernoulliNB()
        before_network = [StandardScaler(with_mean=not issparse(X))]
    return {
        "SVM": SVC(preprocess=preprocess),
        "linear SVM": make_pipeline(before_network[0], LinearSVC(random_state=random_state)),
        "logistic regression": LogisticRegression(preprocess=preprocess),
        "naive Bayes": bayes,
        "kNN": KNeighborsClassifier(preprocess=preprocess),
        "centroid": NearestCentroid(preprocess=preprocess),
        "neural network": make_pipeline(*before_network, network),
    }


def _choose(models: Any, standard: dict[str, Any]) -> dict[str, Any]:
    if models is None:
        return standard
    if not isinstance(models, Mapping):
        models = dict.fromkeys(models if isinstance(models, list | tuple) else [models])
    if not models:
        raise ValueError(f"models must name at least one of {', '.join(standard)}")
    return {
        str(name): standard[check_choice("models", name, (*standard,))] if model is None else model
        for name, model in models.items()
    }


def _is_alone(data: TrainingSet) -> NDArray[np.bool_]:
    """Mark the rows that are their class's only one, or copies of it."""
    return np.bincount(np.unique([data.codes, data.groups], axis=1)[0])[data.codes] == 1


def _folds(data: TrainingSet, cv: Any, random_state: Any) -> list[Fold]:
    """Return folds. The only row of a class is never held out, since nothing could learn it."""
    folds = data.folds(cv, random_state)
    is_alone = _is_alone(data)
    folds = [
        (np.union1d(train, test[is_alone[test]]), test[~is_alone[test]]) for train, test in folds
    ]
    if not (folds := [fold for fold in folds if len(fold[1])]):
        raise ValueError(
            "every class has just one row, so none can be held out; give more rows, or a test set"
        )
    return folds


def _resampled_f1(truth: Indices, guess: Indices, n_classes: int) -> Floats:
    """Return the macro-F1 of each resample of a test set.

    A resample is a count for each pair of a true and a predicted class. Each is given classes of
    its own, so that one call scores them all; a call for each would take longer than most fits.
    """
    pairs, counts = np.unique([truth, guess], axis=1, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(truth), counts / len(truth), RESAMPLES)
    codes = (pairs[:, None] + n_classes * np.arange(RESAMPLES)[:, None]).reshape(2, -1)
    f1 = f1_score(*codes, sample_weight=draws.ravel(), average=None, zero_division=np.nan)
    return np.nanmean(f1.reshape(RESAMPLES, n_classes), axis=1)


def _scores(truths: list[Any], guesses: list[Any]) -> dict[str, float]:
    """Return the mean scores of some folds, and the spread over them or over resamples of one."""
    classes = np.unique(np.concatenate(truths + guesses))
    pairs = [np.searchsorted(classes, pair) for pair in zip(truths, guesses, strict=True)]
    f1 = [f1_score(*pair, average="macro") for pair in pairs]
    varied = f1 if len(pairs) > 1 else _resampled_f1(pairs[0][0], pairs[0][1], len(classes))
    return {
        "accuracy": float(np.mean([np.mean(truth == guess) for truth, guess in pairs])),
        "macro_f1": float(np.mean(f1)),
        "macro_f1_std": float(np.std(varied)),
    }


def _evaluate(
    model: Any, trials: list[tuple[Any, ...]], advance: Callable[[float], object]
) -> tuple[dict[str, float], NDArray[Any]]:
    """Fit a fresh copy for each (X, y, X_test, y_test). Return its figures and its predictions."""
    guesses, times = [], []
    for X, y, X_test, _ in trials:
        started = time.perf_counter()
        copy = clone(model).fit(X, y)
        fitted = time.perf_counter()
        guesses.append(np.asarray(copy.predict(X_test)))
        times.append((fitted - started, time.perf_counter() - fitted))
        del copy
        advance(1)
    seconds = zip(("fit_seconds", "predict_seconds"), np.mean(times, axis=0).tolist(), strict=True)
    return _scores([trial[3] for trial in trials], guesses) | dict(seconds), np.concatenate(guesses)


def _test_set(reader: BaseEstimator, X: Any, y: Any, X_test: Any, y_test: Any) -> tuple[Any, Any]:
    if X_test is None or y_test is None:
        raise ValueError("give both X_test and y_test, or neither")
    if isinstance(X, list):
        X_test = as_texts(X_test, "X_test")
    else:
        X_test = check_rows(reader, X_test, "vectors")
    y_test = check_labels(y_test, count_rows(X_test))
    if not set(y.tolist()) & set(y_test.tolist()):
        raise ValueError(
            f"y_test has none of the classes of y: {np.unique(y_test).tolist()!r:.60} "
            f"against {np.unique(y).tolist()!r:.60}"
        )
    return X_test, y_test


def compare(
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    cv: int | BaseCrossValidator | BaseShuffleSplit | Iterable[Any] = 5,
    groups: Any = None,
    models: Sequence[str] | Mapping[str, BaseEstimator | None] | None = None,
    preprocess: TextCleaner | str | None = "auto",
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
) -> Comparison:
    """Score the SVM and the baselines on the same folds or test set, and print the table.

    Parameters
    ----------
    X, y
        Texts or vectors, and their labels.
    X_test, y_test : optional
        A test set to use instead of cross-validation.
    cv : int, splitter or list of (train, test), default=5
        The folds. A number gives shuffled, stratified ones.
    groups : array-like, optional
        A name for each row. Rows of one name stay in one fold.
    models : list of str, or dict, optional
        Some of "SVM", "linear SVM", "logistic regression", "naive Bayes", "kNN", "centroid" and
        "neural network"; by default all. A dict maps names to your own classifiers, or to None for
        the standard model of that name. Without "SVM", the others are tested against the first.
    preprocess : "auto", None or TextCleaner, default="auto"
        The cleaning that all the standard models share.
    random_state : int, RandomState or None, default=0
        Decides the folds and the network's start.
    n_jobs : int, optional
        The number of threads. Models run one after another, so that their times are their own.
    verbose : bool, default=True
        Print the table.
    """
    reader = BaseEstimator()  # remembers the columns of X, to check those of X_test
    data = validate(reader, X := reusable(X), y, preprocess=preprocess, groups=groups)
    X, y = as_texts(X) if data.kind == "texts" else data.X, data.y  # each model cleans for itself
    if X_test is None and y_test is None:
        folds = _folds(data, cv, random_state)
        trials = [(take(X, fit), y[fit], take(X, at), y[at]) for fit, at in folds]
        tested = np.concatenate([test for _, test in folds])
        method = f"{len(folds)} folds of {len(y):,} rows" if len(folds) > 1 else "One split"
        if n_alone := np.count_nonzero(_is_alone(data)):
            method += f"; {n_alone:,} left untested as the only row of a class"
    else:
        X_test, y_test = _test_set(reader, X, y, X_test, y_test)
        trials, tested = [(X, y, X_test, y_test)], np.arange(len(y_test))
        method = f"{len(y):,} training and {len(y_test):,} test rows"
    method += f"; ± is the standard deviation over {'folds' if trials[1:] else 'resampled tests'}."

    models = _choose(models, _standard_models(X, len(trials[0][1]), preprocess, random_state))
    rows: list[dict[str, Any]] = []
    predictions, order = {}, np.argsort(tested, kind="stable")
    with (
        warnings.catch_warnings(),
        config_context(transform_output="default"),
        thread_limit(n_jobs),
        progress("comparing", len(models) * len(trials)) as advance,
    ):
        # The network has a budget of passes and of features; a blank text is scored like any.
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural")
        warnings.filterwarnings("ignore", r"k=\d+ is greater than n_features")
        warnings.filterwarnings("ignore", MANY_CLASSES_WARNING)
        warnings.simplefilter("ignore", NoEvidenceWarning)
        for name, model in models.items():
            figures, guesses = _evaluate(model, trials, advance)
            rows.append({"model": name, **figures})
            predictions[name] = guesses[order]
    labels = np.concatenate([trial[3] for trial in trials])[order]
    base = "SVM" if "SVM" in models else next(iter(models))
    firsts = np.unique(tested[order], return_index=True)[1]  # testing a row again adds no evidence
    for row in rows:
        pair = ((predictions[name] == labels)[firsts] for name in (row["model"], base))
        row["p_value"] = None if row["model"] == base else mcnemar(*pair)
    result = Comparison(rows, labels, predictions, method)
    if verbose:
        print(result)
    return result
