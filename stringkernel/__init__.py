"""Classify text and sequences with an SVM over the string subsequence kernel.

Public names load on first use, so that the command line starts without scikit-learn.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "SubsequenceKernel": "kernels.subsequence.kernel",
    "SpectrumKernel": "kernels.subsequence.kernel",
    "Kernel": "kernels.base",
    "KernelOperator": "kernels.operator",
    "SumKernel": "kernels.combined",
    "ScaledKernel": "kernels.combined",
    "PolynomialKernel": "kernels.combined",
    "RBFKernel": "kernels.combined",
    "SubsequenceVectorizer": "features.vectorizer",
    "Nystroem": "kernels.nystroem",
    "gram": "kernels.gram.tiled",
    "TextCleaner": "text.cleaner",
    "SVC": "svm.svc",
    "NuSVC": "svm.nu",
    "SVR": "svm.svr",
    "OneClassSVM": "svm.one_class",
    "TunedSVC": "svm.tuned",
    "LogisticRegression": "baselines.logistic",
    "sigmoid": "baselines.logistic",
    "logistic": "baselines.logistic",
    "KNeighborsClassifier": "baselines.neighbors",
    "NearestCentroid": "baselines.neighbors",
    "NestedDichotomies": "baselines.hierarchies",
    "TopicHierarchy": "baselines.hierarchies",
    "Explanation": "explain.explanation",
    "NoEvidenceWarning": "base",
    "DataWarning": "datasets.streams",
    "compare": "evaluation.comparison",
    "save": "persistence.archive",
    "load": "persistence.archive",
    "read_dataset": "datasets.read",
    "plot_gram": "plots",
    "plot_confusion": "plots",
    "plot_tuning": "plots",
    "plot_boundary": "plots",
    "plot_loss": "plots",
    "show_config": "runtime.config",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stringkernel' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"stringkernel.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
