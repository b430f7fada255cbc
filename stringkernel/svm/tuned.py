"""Choose C, lengths and decay by cross-validation on shared kernel values."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import ParameterGrid

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.base import Training
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.multiclass.calibration import Fold, make_folds, probabilities
from stringkernel.multiclass.strategies import Strategy
from stringkernel.runtime.checks import check_number
from stringkernel.runtime.progress import progress
from stringkernel.solver.gram import SINGLE_RANGE, KernelValues, memory_budget
from stringkernel.svm.classifier import Job, Trial
from stringkernel.svm.svc import SVC

C_FACTORS = (0.1, 0.3, 1, 3, 10)


class TunedSVC(SVC):
    """An ``SVC`` that cross-validates its settings, and is then fitted with the best.

    All folds and values of ``C`` share one Gram matrix, and each ``C`` starts from the last one's
    solution. The lengths of a lone subsequence or spectrum kernel share one pass. Parameters not
    listed are those of ``SVC``.

    Parameters
    ----------
    C : list of float or "auto", default="auto"
        The costs to try. "auto" is 0.1, 0.3, 1, 3 and 10 times ``SVC``'s default.
    length : list, optional
        Values to try for the kernel's ``length``, such as ``[3, 5, range(2, 6)]``. In a combined
        kernel they go to the first part.
    decay : list of float, optional
        Values to try for the ``decay`` of every part of the kernel.
    cv : int, splitter or list of (train, test), default=5
        A number gives shuffled, stratified folds. For groups, pass the splitter's list of folds.
    scoring : str or scorer, default="accuracy"
        A scikit-learn scorer, such as "f1_macro".

    Attributes
    ----------
    best_params_, best_score_, best_index_, best_estimator_, cv_results_
        As in ``GridSearchCV``. Of equal settings, the first wins.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> texts = ["abab", "baba", "ababab", "aabb", "bbaa", "aaabbb"]
    >>> model = TunedSVC(SpectrumKernel(), C=[10], length=[1, 2], cv=3)
    >>> model.fit(texts, [0, 0, 0, 1, 1, 1]).best_params_
    {'C': 10.0, 'length': 2}
    """

    length: Any
    decay: Any
    cv: Any
    scoring: Any

    def __init__(
        self,
        kernel: Any = "auto",
        C: Any = "auto",
        *,
        length: Any = None,
        decay: Any = None,
        cv: Any = 5,
        scoring: Any = "accuracy",
        class_weight: Any = None,
        multiclass: str = "ovr",
        probability: bool = False,
        preprocess: Any = "auto",
        cache_size: float | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        decision_function_shape: str = "ovr",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._remember(locals())

    @property
    def best_estimator_(self) -> "TunedSVC":
        """The model itself, which is fitted with the best setting."""
        self._check_fitted()
        return self

    def _kernel_grid(self) -> dict[str, list[Any]]:
        given = {"decay": self.decay, "length": self.length}
        return {name: _listed(name, value) for name, value in given.items() if value is not None}

    def _adjust(self, kernel: Kernel) -> Kernel:
        """Start with the first decay and every length, which also checks each candidate."""
        grid = self._kernel_grid()
        if "length" in grid and isinstance(self.kernel, str):  # its weights suit its own lengths
            kernel.set_params(**{_keys(kernel, "length_weights")[0]: None})
        candidates = [_with(kernel, setting) for setting in ParameterGrid(grid)]
        for candidate in candidates:
            candidate.prepare([], fit=True)
        if "decay" in grid and not any(map(_depends_on_decay, candidates)):
            raise ValueError(
                "decay has no effect on this kernel, which weighs no gaps; leave it out, or "
                "tune a kernel with gaps, such as SubsequenceKernel(3, max_gap=2)"
            )
        widest = {name: values[0] for name, values in grid.items()}
        if "length" in grid:
            widest["length"] = sorted(
                {n for each in grid["length"] for n in _listed("length", each)}
            )
        return _with(kernel, widest)

    def _job(self, training: Training, codes: Indices) -> tuple[Job, Trial | None]:
        is_auto = isinstance(self.C, str) and self.C == "auto"
        costs = [training.C * factor for factor in C_FACTORS] if is_auto else _listed("C", self.C)
        costs = [check_number("C", C, 0) for C in costs]
        grid = self._kernel_grid()
        if grid and not self._reads_texts:
            raise ValueError(f"{' and '.join(grid)} can be tuned only for a kernel on texts")
        scorer = get_scorer(self.scoring or "accuracy")
        folds = make_folds(self.cv, codes, training.groups, training.rows, self.random_state)

        settings = list(ParameterGrid({"C": costs, **grid}))
        n_kernels = len(settings) // len(costs)
        scores = np.empty((len(settings), len(folds)))
        best: tuple[tuple[float, int], Any, Job, Trial] | None = None
        with progress("tuning", len(settings)) as advance:
            for k, (kernel, values) in enumerate(self._candidates(training, grid, n_kernels)):
                warm = None
                for c in np.argsort(costs).tolist():
                    job = Job(replace(training, basis=values.basis), codes, values, costs[c])
                    trial = self._cross_validate(job, folds, warm)
                    warm, index = trial.descents, c * n_kernels + k
                    scores[index] = self._score(scorer, job, trial)
                    merit = (_means(scores[[index]])[0], -index)
                    if best is None or merit > best[0]:
                        best = merit, kernel, job, replace(trial, descents=[])
                    advance(1)
                del values, job  # before the next kernel's values are computed

        assert best is not None
        (self.best_score_, order), self.kernel_, job, trial = best
        if self.best_score_ == -np.inf:
            raise ValueError(f"scoring={self.scoring!r} is undefined on these folds; use fewer")
        self.best_index_, self.best_params_, self.C_ = -order, settings[-order], job.C
        self.cv_results_ = _results(settings, scores)
        return job, trial

    def _candidates(
        self, training: Training, grid: dict[str, list[Any]], n_kernels: int
    ) -> Iterator[tuple[Any, KernelValues]]:
        """Yield each fitted kernel and its values, in the grid's order."""
        if not grid:
            yield self.kernel_, KernelValues.of(training.basis, self.cache_size)
            return
        gram_bytes = 4 * len(training.basis) ** 2
        lengths = self.kernel_.get_params().get("length") if len(grid.get("length", ())) > 1 else ()
        n_bytes = (len(lengths or ()) + 2) * gram_bytes
        budget = memory_budget(self.cache_size, 2 * n_bytes)
        is_shared = bool(lengths) and n_bytes <= budget
        megabytes = budget / min(2, n_kernels) / 2**20  # the best so far keeps its values too
        for decay in ParameterGrid({"decay": grid["decay"]} if "decay" in grid else {}):
            widest = _with(self.kernel_, decay)
            if is_shared:
                planes = widest.prepare(training.data, fit=True).grams_by_length(np.float32)
            for length in ParameterGrid({"length": grid["length"]} if "length" in grid else {}):
                kernel = _with(widest, length)
                basis, gram = kernel.prepare(training.data, fit=True), None
                if is_shared:
                    places = [lengths.index(n) for n in _listed("length", length["length"])]
                    gram = _mix(planes, places, basis)
                yield kernel, KernelValues.of(basis, megabytes, gram)
            planes = gram = np.empty(0)  # let go of them before the next pass

    def _score(self, scorer: Any, job: Job, trial: Trial) -> list[float]:
        temperatures = self._calibrate(job, trial) if self._needs_temperature else np.empty(0)
        replay = _Replay(self.classes_, self.strategy_, temperatures)
        weights = job.training.weights / self.class_weight_[job.codes]

        def score(fold: Fold, scores: Floats) -> float:
            test = fold[1]
            extra = {"sample_weight": weights[test]} if np.ptp(weights) > 1e-9 * weights[0] else {}
            return scorer(replay, scores, job.training.y[test], **extra)

        return list(map(score, trial.folds, trial.scores))


class _Replay(ClassifierMixin, BaseEstimator):
    """What a scorer sees in place of a fold's model: it takes machine scores for its input."""

    def __init__(self, classes_: NDArray[Any], strategy: Strategy, temperatures: Floats) -> None:
        self.classes_, self.strategy, self.temperatures = classes_, strategy, temperatures

    def decision_function(self, scores: Floats) -> Floats:
        if self.strategy.name == "binary":
            return scores[:, 0]
        return self.strategy.class_scores(scores, self.temperatures)

    def predict(self, scores: Floats) -> NDArray[Any]:
        return self.classes_[self.strategy.class_scores(scores, self.temperatures).argmax(axis=1)]

    def predict_proba(self, scores: Floats) -> Floats:
        if not len(self.temperatures):
            raise ValueError("this scoring needs probability=True")
        return probabilities(self.strategy, scores, self.temperatures)


def _listed(name: str, value: Any) -> list[Any]:
    """Return the candidates of a parameter. A single value is a list of one."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    if not (values := value.tolist() if isinstance(value, np.ndarray) else list(value)):
        raise ValueError(f"{name} must list at least one value to try; got {value!r}")
    return values


def _keys(kernel: Kernel, name: str) -> list[str]:
    return [key for key in kernel.get_params() if key.rpartition("__")[2] == name]


def _depends_on_decay(kernel: Kernel) -> bool:
    parts = [part for part in (kernel, *kernel.get_params().values()) if hasattr(part, "decay")]
    return any(part.settings().depends_on_decay for part in parts)


def _with(kernel: Kernel, setting: dict[str, Any]) -> Kernel:
    """Return a copy whose first part has the setting's length, and every part its decay."""
    parameters, changes = kernel.get_params(), {}
    for name, value in setting.items():
        if not (keys := _keys(kernel, name)):
            raise ValueError(f"{kernel!r} has no {name} to tune")
        if name == "length" and parameters[keys[0] + "_weights"] is not None:
            raise ValueError("length cannot be tuned in a kernel that has length_weights")
        changes.update(dict.fromkeys(keys[:1] if name == "length" else keys, value))
    return clone(kernel).set_params(**changes)


def _mix(planes: Matrix, places: list[int], basis: KernelOperator) -> Matrix | None:
    """Return the Gram matrix of ``basis`` from its lengths' terms in a kernel of more lengths.

    Whatever the normalisation, the two differ by a factor for each text, which the diagonal
    reveals. The result is None if float32 lost a term.
    """
    wanted, found = basis.diagonal(), np.diagonal(planes, 0, 1, 2)[places].sum(axis=0, dtype=float)
    if not (np.isfinite(found) & ((found > 1 / SINGLE_RANGE) | (wanted == 0))).all():
        return None
    factors = np.sqrt(wanted / np.maximum(found, 1 / SINGLE_RANGE)).astype(np.float32)
    gram = planes[places[0]].copy()
    for place in places[1:]:
        gram += planes[place]
    gram *= factors
    gram *= factors[:, None]
    return gram


def _means(scores: Floats) -> Floats:
    return np.nan_to_num(scores.mean(axis=1), nan=-np.inf, neginf=-np.inf)


def _results(settings: list[dict[str, Any]], scores: Floats) -> dict[str, Any]:
    return {
        "params": settings,
        **{f"param_{name}": [setting[name] for setting in settings] for name in settings[0]},
        **{f"split{k}_test_score": column.copy() for k, column in enumerate(scores.T)},
        "mean_test_score": scores.mean(axis=1),
        "std_test_score": scores.std(axis=1),
        "rank_test_score": rankdata(-_means(scores), method="min").astype(np.int32),
    }
