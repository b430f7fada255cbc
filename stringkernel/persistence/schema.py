"""What a model file holds for each class. A change here is a change of the file format.

Files use the names in ``SCHEMAS``, so classes can move or be renamed without breaking them.
"""

from collections.abc import Callable
from inspect import signature
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import model_selection
from sklearn.base import BaseEstimator

import stringkernel as sk
from stringkernel.baselines.tfidf import NGrams
from stringkernel.features.ngrams.vocabulary import NGramVocabulary
from stringkernel.kernels.vector import VECTOR_KERNELS
from stringkernel.linear.scorer import Embedding
from stringkernel.multiclass import strategies
from stringkernel.multiclass.acceptance import Acceptance
from stringkernel.multiclass.class_trees import ClassTrees
from stringkernel.persistence.fields import Array, Omissible, check_fields, require
from stringkernel.text.corpus import KINDS
from stringkernel.text.familiarity import N_SLOTS, Familiarity
from stringkernel.text.inputs import as_texts

MIN_NGRAM_WEIGHT, MAX_NGRAM_WEIGHT = 1e-30, 1e20  # beyond these, a norm overflows float32


class Schema(NamedTuple):
    """A class, the attributes that it has once fitted, and a check of how they fit together."""

    cls: Any
    fitted: dict[str, Any] = {}  # noqa: RUF012
    check: Callable[[Any], object] = lambda _: None
    variant: "Schema | None" = None  # for a fit that has the variant's first attribute

    def for_state(self, fitted: dict[str, Any]) -> "Schema":
        """Return the schema, or its variant, that describes these attributes."""
        return self.variant if self.variant and next(iter(self.variant.fitted)) in fitted else self

    @property
    def parameters(self) -> list[str]:
        """The constructor's arguments, all of which are stored, so that no default can drift."""
        return list(signature(self.cls).parameters)

    def build(self, parameters: dict[str, Any], fitted: dict[str, Any]) -> Any:
        """Return the object, or raise ValueError if the state is not one that a fit can leave."""
        require(set(parameters) == set(self.parameters), f"the parameters of {self.cls.__name__}")
        built = self.cls(**parameters)
        if fitted := {name: value for name, value in fitted.items() if name in self.fitted}:
            check_fields(self.fitted, fitted)
            vars(built).update(fitted)
        if fitted or not isinstance(built, BaseEstimator):
            self.check(built)
        return built


def _check_kernel(kernel: Any) -> None:
    kernel.prepare([])  # which checks its parameters, and that it was fitted for them


def _check_counts(model: Any) -> None:
    model._vocabulary  # noqa: B018 (building it checks the document counts)
    require(not isinstance(model.document_counts_["purpose"], np.ndarray), "document_counts_")


def _check_nystroem(model: Any) -> None:
    _check_kernel(model.kernel_)
    require(len(as_texts(model.components_)) == len(model.normalization_) > 0, "components_")


def _check_support(model: Any) -> None:
    support = model.support_vectors_
    if isinstance(model.kernel_, sk.Kernel):
        _check_kernel(model.kernel_)
        require(len(as_texts(support)) == len(model.support_), "support_vectors_")
        require(hasattr(model, "familiarity_"), "familiarity_")
    elif model.kernel_ == "precomputed":
        require(model.support_.max() < model.n_features_in_, "support_")
    else:
        require(model.kernel_ in VECTOR_KERNELS, "kernel_")
        require({"gamma_", "degree_", "coef0_"} <= vars(model).keys(), "gamma_")
        require(support.shape == (len(model.support_), model.n_features_in_), "support_vectors_")
        require(support.dtype.kind == "f", "support_vectors_")


def _check_classifier(model: Any) -> None:
    _check_support(model)
    _check_decision(model)


def _check_decision(model: Any) -> None:
    n_classes, n_svms = len(model.classes_), len(model.intercept_)
    tasks = model.strategy_.binary_tasks(sparse.csc_array(sparse.identity(n_classes)))
    require(sum(1 for _ in tasks) == n_svms, "strategy_")
    require(len(model.temperature_) in (0, 1, n_svms), "temperature_")
    require(len(model.temperature_) or not model.strategy_.needs_temperatures, "temperature_")
    require((model.temperature_ > 0).all(), "temperature_")
    require(isinstance(model.decision_function_shape, str), "decision_function_shape")
    require(not model.acceptance_ or len(model.acceptance_.floors) == n_classes, "acceptance_")


def _check_linear_model(model: Any) -> None:
    n_outputs = len(model.intercept_)
    require(len(model.classes_) >= 2 - model.multilabel_, "classes_")
    require(model.strategy_.is_explainable, "strategy_")
    _check_decision(model)
    parts = list(zip(model.kernel_.vocabularies_, model.view_coef_, strict=True))
    parts += [(model.embedding_.mean, model.embedding_.coef)] if model.embedding_ else []
    for features, coef in parts:
        check_fields({"coef": Array("f", (len(features), n_outputs))}, {"coef": coef})
        require(coef.dtype == np.float32 and coef.flags.c_contiguous, "coef")


def _check_cosines(model: Any) -> None:
    _check_support(model)
    require((model.row_weights_ > 0).all(), "row_weights_")
    require(np.isclose(np.abs(model.class_prior_).sum(), 1), "class_prior_")


def _count_features(model: Any) -> int:
    return model.features_.transform([]).shape[1] if model.features_ else model.n_features_in_


def _check_logistic(model: Any) -> None:
    n_classes = len(model.classes_)
    require(n_classes >= 2, "classes_")
    shape = 1 if n_classes == 2 else n_classes, _count_features(model)
    require(model.coef_.shape == shape, "coef_")


def _check_tree_model(model: Any) -> None:
    require(len(model.classes_) == model.trees_.n_classes, "classes_")
    n_features = _count_features(model) if model.features_ else vars(model).get("n_features_in_")
    parts = zip(model.trees_.partitions, model.estimators_, model.columns_, strict=True)
    for partition, estimator, columns in parts:
        require(hasattr(estimator, "predict_proba"), "estimators_")
        require(len(estimator.classes_) == len(partition), "estimators_")
        if columns is not None:
            field = Array("i", ("columns",), below=n_features or 0)
            check_fields({"columns_": field}, {"columns_": columns})
        n_given = n_features if columns is None else len(columns)
        require(vars(estimator).get("n_features_in_") == n_given, "columns_")


def _check_acceptance(acceptance: Acceptance) -> None:
    fields = dict.fromkeys(("slopes", "offsets", "floors"), Array("f", ("classes",)))
    check_fields(fields | {"width": float}, vars(acceptance))
    require(acceptance.width > 0, "width")


def _check_embedding(embedding: Embedding) -> None:
    fields = {"encoder": str, "revision": str, "mean": Array("f", ("dimensions",))}
    check_fields(fields, vars(embedding))


def _check_trees(trees: ClassTrees) -> None:
    classes = [c for partition in trees.partitions for branch in partition for c in branch]
    places = [k for tree in trees.trees for k in tree]
    require(set(classes) == set(range(min(trees.n_classes, len(classes) + 1))), "a partition")
    require(set(places) == set(range(len(trees.partitions))), "a tree")
    require(all(isinstance(n, Integral) for n in (trees.n_classes, *classes, *places)), "a tree")


def _check_familiarity(familiarity: Familiarity) -> None:
    fields = {"slots": Array("i", ("slots",), below=N_SLOTS), "threshold": float}
    check_fields(fields, vars(familiarity))


def _check_vocabulary(vocabulary: NGramVocabulary) -> None:
    fields = {
        "view": sk.View,
        "keys": Array("u", ("columns",)),
        "weights": Array("f", ("columns",)),
        "named_columns": Array("i", (len(vocabulary.column_names),), below="columns"),
        "column_names": list,
    }
    check_fields(fields, vars(vocabulary))
    sizes = np.abs(vocabulary.weights[vocabulary.weights != 0])
    require(((sizes > MIN_NGRAM_WEIGHT) & (sizes < MAX_NGRAM_WEIGHT)).all(), "weights")
    require(vocabulary.kind in (None, *KINDS.values()), "kind")
    require(set(map(type, vocabulary.column_names)) <= {str}, "column_names")
    vocabulary._lookup  # noqa: B018 (building it checks the types of the arrays, and the keys)


def _check_vocabularies(kernel: Any) -> None:
    require(set(map(type, kernel.vocabularies_)) <= {NGramVocabulary}, "vocabularies_")


_NONE = type(None)
_INPUT = {
    "n_features_in_": Omissible(int),
    "feature_names_in_": Omissible(np.ndarray),
    "text_columns_": Omissible(list),
    "label_column_": Omissible(str | list | _NONE),
}
_CLASSES = _INPUT | {"classes_": Array("biufSUMmO", ("classes",))}
_COUNTS = {"document_counts_": dict}
_ALPHABET = {"alphabet_": str}
_CHOICE = {"kernel_": sk.Kernel, "cleaner_": sk.TextCleaner | _NONE}
_KERNEL_MODEL = _INPUT | {
    "kernel_": sk.Kernel | str,
    "cleaner_": sk.TextCleaner | _NONE,
    "familiarity_": Omissible(Familiarity),
    "gamma_": Omissible(float),
    "degree_": Omissible(int),
    "coef0_": Omissible(float),
    "support_": Array("i", ("support",), below=2**31),
    "support_vectors_": list | np.ndarray | sparse.csr_matrix | sparse.csr_array,
}
_SVM = _KERNEL_MODEL | {
    "dual_coef_": Array("f", ("svms", "support")),
    "intercept_": Array("f", ("svms",)),
    "n_iter_": int,
    "n_support_": np.ndarray,
}
_SVM_CLASSIFIER = {
    **_SVM,
    **_CLASSES,
    "class_weight_": Array("f", ("classes",)),
    "strategy_": strategies.Strategy,
    "acceptance_": Omissible(Acceptance),
    "temperature_": Array("f", ("temperatures",)),
    "n_iter_": Array("i", ("svms",)),
}
_LINEAR_MODEL = {
    "view_coef_": list,
    **_CLASSES,
    "kernel_": sk.NGramKernel,
    "embedding_": Embedding | _NONE,
    "cleaner_": sk.TextCleaner | _NONE,
    "familiarity_": Familiarity,
    "class_weight_": Array("f", ("classes",)),
    "strategy_": strategies.Strategy,
    "acceptance_": Omissible(Acceptance),
    "temperature_": Array("f", ("temperatures",)),
    "intercept_": Array("f", ("outputs",)),
    "n_iter_": Array("i", ("outputs",)),
    "recipe_": dict,
    "C_": float,
}
_SEARCH = {"best_index_": int, "best_params_": dict, "best_score_": float, "cv_results_": dict}
_NEIGHBORS = _KERNEL_MODEL | {"row_scales_": Array("f", ("support",))}
_COSINES = {
    **_NEIGHBORS,
    **_CLASSES,
    "class_prior_": Array("f", ("classes",)),
    "row_classes_": Array("i", ("support",), below="classes"),
    "row_weights_": Array("f", ("support",)),
}
_LOGISTIC = _CLASSES | {
    "features_": NGrams | _NONE,
    "coef_": Array("f", ("outputs", "features")),
    "intercept_": Array("f", ("outputs",)),
    "loss_curve_": list,
    "loss_": float,
    "n_iter_": int,
}
_TREE_MODEL = _CLASSES | {
    "features_": NGrams | _NONE,
    "trees_": ClassTrees,
    "estimators_": list,
    "columns_": list,
}
_NYSTROEM = {
    "kernel_": sk.Kernel,
    "components_": list,
    "component_indices_": Array("i", ("components",)),
    "normalization_": Array("f", ("components", "components")),
}
_NGRAMS = {"cleaner_": sk.TextCleaner | _NONE, "vectorizer_": sk.SubsequenceVectorizer}

# scikit-learn's splitters whose attributes are their parameters, for ``TunedSVC(cv=...)``.
_SPLITTERS = (
    "KFold PredefinedSplit ShuffleSplit StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit"
)

SCHEMAS = {
    "SVC": Schema(
        sk.SVC,
        _SVM_CLASSIFIER | {"C_": float},
        _check_classifier,
        variant=Schema(sk.SVC, _LINEAR_MODEL, _check_linear_model),
    ),
    "TunedSVC": Schema(sk.TunedSVC, _SVM_CLASSIFIER | {"C_": float} | _SEARCH, _check_classifier),
    "NuSVC": Schema(
        sk.NuSVC, _SVM_CLASSIFIER | {"nu_": Array("f", ("svms", 2))}, _check_classifier
    ),
    "SVR": Schema(sk.SVR, _SVM | {"C_": float}, _check_support),
    "OneClassSVM": Schema(sk.OneClassSVM, _SVM, _check_support),
    "NearestNeighbors": Schema(sk.NearestNeighbors, _NEIGHBORS, _check_support),
    "KNeighborsClassifier": Schema(sk.KNeighborsClassifier, _COSINES, _check_cosines),
    "NearestCentroid": Schema(sk.NearestCentroid, _COSINES, _check_cosines),
    "LogisticRegression": Schema(sk.LogisticRegression, _LOGISTIC, _check_logistic),
    "NestedDichotomies": Schema(sk.NestedDichotomies, _TREE_MODEL, _check_tree_model),
    "TopicHierarchy": Schema(sk.TopicHierarchy, _TREE_MODEL, _check_tree_model),
    "SubsequenceKernel": Schema(sk.SubsequenceKernel, _COUNTS, _check_counts),
    "SpectrumKernel": Schema(sk.SpectrumKernel, _COUNTS, _check_counts),
    "GappedKmerKernel": Schema(sk.GappedKmerKernel, _ALPHABET, _check_kernel),
    "MismatchKernel": Schema(sk.MismatchKernel, _ALPHABET, _check_kernel),
    "WeightedDegreeKernel": Schema(sk.WeightedDegreeKernel, _ALPHABET, _check_kernel),
    "NGramKernel": Schema(sk.NGramKernel, {"vocabularies_": list}, _check_vocabularies),
    "NGramVocabulary": Schema(NGramVocabulary, check=_check_vocabulary),
    "View": Schema(sk.View),
    "AutoKernel": Schema(sk.AutoKernel, _CHOICE, _check_kernel),
    "SumKernel": Schema(sk.SumKernel),
    "ScaledKernel": Schema(sk.ScaledKernel),
    "PolynomialKernel": Schema(sk.PolynomialKernel),
    "RBFKernel": Schema(sk.RBFKernel),
    "SubsequenceVectorizer": Schema(
        sk.SubsequenceVectorizer, _COUNTS | {"symbol_counts_": dict | _NONE}, _check_counts
    ),
    "Nystroem": Schema(sk.Nystroem, _NYSTROEM, _check_nystroem),
    "TextCleaner": Schema(sk.TextCleaner),
    "NGrams": Schema(NGrams, _NGRAMS),
    "Embedding": Schema(Embedding, check=_check_embedding),
    "Familiarity": Schema(Familiarity, check=_check_familiarity),
    "ClassTrees": Schema(ClassTrees, check=_check_trees),
    "Binary": Schema(strategies.Binary),
    "OneVsRest": Schema(strategies.OneVsRest),
    "MultiLabel": Schema(strategies.MultiLabel),
    "Acceptance": Schema(Acceptance, check=_check_acceptance),
    "OneVsOne": Schema(strategies.OneVsOne),
    "Dichotomies": Schema(strategies.Dichotomies),
    **{name: Schema(getattr(model_selection, name)) for name in _SPLITTERS.split()},
}
NAMES = {schema.cls: name for name, schema in SCHEMAS.items()}
