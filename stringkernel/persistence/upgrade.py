"""Turn what an older format holds into what the current one would."""

from typing import Any, NamedTuple

from stringkernel.multiclass.class_trees import ClassTrees
from stringkernel.text.familiarity import Familiarity

# The parameters that format 1 lacks, with the values that give its behaviour.
_ADDED_IN_2: dict[str, dict[str, Any]] = {
    "TextCleaner": {"keep_variants": True},
    "SubsequenceVectorizer": {"min_df": 0, "head": None},
    "SVC": {"loss": "auto", "encoder": None},
    "TunedSVC": {"loss": "auto"},
}


class Stored(NamedTuple):
    """An object as a file describes it. Any objects inside it have been built."""

    name: str
    parameters: dict[str, Any]
    fitted: dict[str, Any]


def upgrade_from_1(stored: Stored) -> Stored:
    """Return the format 2 description of an object of format 1."""
    name, parameters, fitted = stored
    if name == "Forest":
        if not parameters["trees"]:  # a strategy without trees listed its tasks here
            return Stored("OneVsOne", {"n_classes": parameters["n_classes"]}, {})
        parameters["partitions"] = parameters.pop("splits")
        return Stored("ClassTrees", parameters, {})
    if name == "Strategy":
        if isinstance(forest := parameters["forest"], ClassTrees):
            return Stored("Dichotomies", {"trees": forest}, {})
        if parameters["name"] == "ovo":
            return Stored("OneVsOne", {"n_classes": forest.n_classes}, {})
        return Stored({"binary": "Binary", "ovr": "OneVsRest"}[parameters["name"]], {}, {})
    if name == "SubsequenceVectorizer" and fitted:
        kernel = fitted["kernel_"]  # whose parameters were the ones in use
        parameters = {key: getattr(kernel, key) for key in parameters}
        fitted["symbol_counts_"] = kernel.document_counts_ if kernel.idf == "symbol" else None
    if name == "NGrams" and fitted and parameters["tfidf"]:  # it pruned and normalised by itself
        min_df = 1 if fitted["columns_"] is None else 2
        fitted["vectorizer_"].set_params(normalize="total", min_df=min_df)
    if "forest_" in fitted:
        fitted["trees_"] = fitted.pop("forest_")
    if isinstance(fitted.get("support_vectors_"), list):
        fitted["familiarity_"] = Familiarity.of(fitted["support_vectors_"])
    return Stored(name, _ADDED_IN_2.get(name, {}) | parameters, fitted)
