"""The C-support vector classifier."""

from typing import Any

from stringkernel.base import fit_kernel
from stringkernel.multiclass.strategies import Strategy
from stringkernel.runtime.checks import check_choice, check_number, is_auto
from stringkernel.selection.search import Selection
from stringkernel.svm.candidate import CostFormulation, KernelCandidate
from stringkernel.svm.classifier import Search, SupportVectorClassifier
from stringkernel.svm.problems import LOSSES
from stringkernel.validation.training_set import TrainingSet


class SVC(SupportVectorClassifier):
    """A support vector classifier for texts, vectors or precomputed kernel values.

    Parameters
    ----------
    kernel : Kernel or {"auto", "precomputed", "linear", "poly", "rbf"}, default="auto"
        "auto" chooses a subsequence kernel from the training texts, and is "rbf" on vectors.
    C : float or "auto", default="auto"
        The cost of an error. "auto" suits the kernel that ``kernel="auto"`` chose, or else is 1.
    loss : {"hinge", "squared_hinge"}, default="hinge"
        What an error costs: its distance from the margin, or the square of that.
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
        The solver's tolerance, as in LIBSVM.
    max_iter : int, default=-1
        The most pair updates for each binary SVM. -1 is ten million plus 100 for each row.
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
    support_, support_vectors_, n_support_
        The rows that the model keeps, their cleaned texts or vectors, and each class's count.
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

    def __init__(
        self,
        kernel: Any = "auto",
        C: Any = "auto",
        *,
        loss: str = "hinge",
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
        self._set_parameters(locals())

    def _search(self, data: TrainingSet, strategy: Strategy) -> Search:
        kernel, C = self._choose_kernel(data)
        C = C if is_auto(self.C) else check_number("C", self.C, 0)
        formulation = CostFormulation(check_choice("loss", self.loss, (*LOSSES,)), C)
        trainer = self._trainer(fit_kernel(kernel, data))
        return Search([KernelCandidate(data, strategy, kernel, trainer, formulation, {"C": C})])

    def _report(self, selection: Selection[Any]) -> None:
        self.C_ = selection.best.params["C"]
