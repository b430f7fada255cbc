"""The C-support vector classifier."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from stringkernel._typing import Floats, Seed
from stringkernel.base import fit_kernel
from stringkernel.kernels.auto import is_sequence
from stringkernel.kernels.base import Kernel
from stringkernel.linear.encoder import Embedder
from stringkernel.linear.scorer import LinearScorer
from stringkernel.linear.training import LinearCandidate
from stringkernel.multiclass.strategies import Strategy
from stringkernel.runtime.checks import check_choice, check_number, is_auto
from stringkernel.selection.search import Selection
from stringkernel.solver.gram import memory_budget
from stringkernel.svm.candidate import CostFormulation, KernelCandidate
from stringkernel.svm.classifier import Search, SupportVectorClassifier
from stringkernel.svm.problems import LOSSES
from stringkernel.text.cleaner import TextCleaner
from stringkernel.text.familiarity import Familiarity
from stringkernel.validation.rows import Batch
from stringkernel.validation.training_set import TrainingSet

# Coordinate descent is as accurate at a tolerance of 0.1 as SMO is at 0.001, and works in float32.
# Its gradients start at 1, so a tolerance near that would stop it before it has learnt anything.
LINEAR_TOL_FACTOR, MIN_LINEAR_TOL, MAX_LINEAR_TOL = 100, 1e-4, 0.2
MAX_LINEAR_COST = 1e30
MAX_EPOCHS = 1000
# At the automatic costs, more epochs than this, divided by the tolerance, save no errors.
# A small corpus may still visit so many rows, which takes little time.
USEFUL_EPOCHS, CHEAP_VISITS = 2, 100_000


class SVC(SupportVectorClassifier):
    """A support vector classifier for texts, vectors or precomputed kernel values.

    Parameters
    ----------
    kernel : Kernel or {"auto", "precomputed", "linear", "poly", "rbf"}, default="auto"
        On texts, "auto" is the default model: linear SVMs and naive Bayes on n-grams, in shares
        that cross-validation chooses, and kept as weights. On DNA and proteins it is the gapped
        k-mer or weighted-degree kernel that cross-validates best. It is a subsequence kernel on
        other small alphabets and with another ``multiclass``, and "rbf" on vectors. Any other value
        gives the textbook SVM.
    C : float or "auto", default="auto"
        The cost of an error. "auto" is chosen with ``kernel="auto"``, and is otherwise 1.
    loss : {"auto", "hinge", "squared_hinge"}, default="auto"
        What an error costs: its distance from the margin, or the square of that. "auto" is the
        square for the default model, and otherwise the hinge.
    encoder : str or callable, optional
        Adds sentence embeddings to the default model: the name or folder of a
        sentence-transformers model (the ``embed`` extra), or a function from texts to vectors.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows.
    multiclass : {"ovr", "ovo", "end"}, default="ovr"
        One against the rest, one against one, or an ensemble of nested dichotomies.
    probability : bool, default=False
        Offer ``predict_proba``, from a temperature fitted out of fold.
    preprocess : "auto", None or TextCleaner, default="auto"
        What to apply to texts first. "auto" is ``TextCleaner()``; None is NFC alone.
    cache_size : float, optional
        The memory for kernel values, in MB; by default half of what is available. A Gram matrix
        that does not fit is computed piece by piece, which changes only the time.
    tol : float, default=1e-3
        The solver's tolerance, as in LIBSVM. The default model's solver uses 100 times this.
    max_iter : int, default=-1
        The most pair updates for each binary SVM. -1 is ten million plus 100 for each row. For
        the default model a pair is any two rows' updates, and -1 is 1,000 passes over the rows.
    gamma, degree, coef0
        The parameters of "poly" and "rbf", as in scikit-learn.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        With ``multiclass="ovo"``, "ovo" gives a score for each pair of classes.
    random_state : int, RandomState or None, default=0
        Shuffles the folds and draws the nested dichotomies.
    n_jobs : int, optional
        The number of threads; by default every usable core. Results do not depend on it.
    verbose : bool, default=False
        Print a line for each problem solved.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    kernel_ : Kernel or str
        The kernel used.
    C_ : float
        The cost used.
    recipe_ : dict
        For the default model, the share that each of its terms was given.
    support_, support_vectors_, n_support_
        For any other model, the rows that it keeps, their texts or vectors, and each class's count.
    dual_coef_ : ndarray of shape (binary SVMs, support)
    intercept_, n_iter_ : ndarray of shape (binary SVMs,)

    Examples
    --------
    >>> from stringkernel import SubsequenceKernel
    >>> model = SVC(SubsequenceKernel(2)).fit(["aaaa", "aaab", "bbbb", "bbba"], list("AABB"))
    >>> model.predict(["abaa", "bbab"]).tolist()
    ['A', 'B']
    """

    C: Any
    loss: str
    encoder: Any = None
    _takes_label_sets = True

    def __init__(
        self,
        kernel: Kernel | str = "auto",
        C: float | str = "auto",
        *,
        loss: str = "auto",
        encoder: str | Path | Callable[[list[str]], Any] | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        multiclass: str = "ovr",
        probability: bool = False,
        preprocess: TextCleaner | str | None = "auto",
        cache_size: float | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        decision_function_shape: str = "ovr",
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._set_parameters(locals())

    def _search(self, data: TrainingSet, strategy: Strategy) -> Search:
        C = None if is_auto(self.C) else check_number("C", self.C, 0)
        is_default = data.kind == "texts" and is_auto(self.kernel) and strategy.is_explainable
        if is_default and (self.encoder is not None or not is_sequence(data.X)):
            candidate = self._linear_candidate(data, C)
            return Search([candidate], calibration_folds=candidate.calibration_folds)
        if self.encoder is not None:
            raise ValueError("encoder needs texts, with kernel='auto' and multiclass='ovr'")
        kernel, suited = self._choose_kernel(data)
        formulation = CostFormulation(self._loss("hinge"), C or suited)
        trainer = self._trainer(fit_kernel(kernel, data), n_problems=self._count_problems(data))
        params = {"C": formulation.C}
        return Search([KernelCandidate(data, strategy, kernel, trainer, formulation, params)])

    def _linear_candidate(self, data: TrainingSet, C: float | None) -> LinearCandidate:
        tol, max_iter = self._solver_limits()
        memory_budget(self.cache_size, 0)  # which checks it, although no kernel value is stored
        if max(C or 1, 1) * max(float(data.weights.max()), 1) > MAX_LINEAR_COST:
            raise ValueError(f"C, the weights and their product must be below {MAX_LINEAR_COST:g}")
        tol = min(max(LINEAR_TOL_FACTOR * tol, MIN_LINEAR_TOL), MAX_LINEAR_TOL)
        max_epochs = MAX_EPOCHS if max_iter == -1 else 1 + 2 * max_iter // len(data)
        if self._stops_early():
            max_epochs = min(max_epochs, round(max(USEFUL_EPOCHS / tol, CHEAP_VISITS / len(data))))
        return LinearCandidate.of(
            data,
            C,
            None if self.encoder is None else Embedder.of(self.encoder),
            self.random_state,
            loss=self._loss("squared_hinge"),
            tol=tol,
            max_epochs=max_epochs,
        )

    def _stops_early(self) -> bool:
        return is_auto(self.C) and self.max_iter == -1

    def _loss(self, default: str) -> str:
        return default if is_auto(check_choice("loss", self.loss, ("auto", *LOSSES))) else self.loss

    def _store_best(self, data: TrainingSet, selection: Selection[Any]) -> None:
        if not isinstance(selection.best, LinearCandidate):
            self.C_ = selection.best.params["C"]
            return super()._store_best(data, selection)
        model = selection.best.train()
        if not (model.has_converged or self._stops_early()):
            message = "the solver stopped early; raise max_iter or tol, or lower C"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        self.C_, self.recipe_, self.intercept_ = model.C, model.recipe, model.intercept
        self.view_coef_, self.embedding_ = model.view_coef, model.embedding
        self.n_iter_ = np.full(len(model.intercept), model.n_epochs)
        self.cleaner_, self.familiarity_ = data.cleaner, Familiarity.of(data.X)
        if self.acceptance_ is None and model.held_out is not None:
            self._fit_acceptance(data, *model.held_out)
        self.kernel_ = model.kernel
        self._scorer  # noqa: B018 (built now, so that predicting leaves the model as it is)
        for term, share in self.recipe_.items() if self.verbose else ():
            print(f"{share:4.0%}  {term}")

    def _build_scorer(self) -> Any:
        if not hasattr(self, "view_coef_"):
            return super()._build_scorer()
        views = list(zip(self.kernel_.vocabularies_, self.view_coef_, strict=True))
        return LinearScorer(views, self.embedding_, len(self.intercept_))

    def _evidence(self, batch: Batch, products: Floats) -> Any:
        if getattr(self, "embedding_", None) is None:
            return super()._evidence(batch, products)
        return np.array(list(map(bool, batch.rows)), bool)  # an encoder knows other spellings
