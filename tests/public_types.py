"""What a user's type checker sees. mypy checks this file, and nothing in it is run."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import assert_type

    import stringkernel as sk

    texts, labels = sk.read_dataset("texts.csv")
    assert_type(texts, list[str])
    assert_type(sk.SubsequenceKernel().pair("car", "cat"), float)
    assert_type(sk.SVC().fit(texts, labels), sk.SVC)
    assert_type(sk.SVC().explain("car"), sk.Explanation)
    assert_type(sk.NearestCentroid().fit(texts, labels), sk.NearestCentroid)
    assert_type(sk.TopicHierarchy().fit(texts, labels), sk.TopicHierarchy)
    assert_type(sk.compare(texts, labels).method, str)
    assert_type(sk.plot_confusion(labels, labels), Axes)

    # mypy reports an ignore that is not needed, so each of these lines must be an error.
    sk.KNeighborsClassifier(kernel=3)  # type: ignore[arg-type]
    sk.LogisticRegression(preprocess=str.lower)  # type: ignore[arg-type]
    sk.SVC(kernel=3)  # type: ignore[arg-type]
    sk.SVR(preprocess=str.lower)  # type: ignore[arg-type]
    sk.NoSuchModel()  # type: ignore[attr-defined]
