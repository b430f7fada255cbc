import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import stringkernel as sk
from tests.topics import TRAIN

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.fixture(autouse=True)
def _no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_gram_is_ordered_by_class_and_labels_are_not_formulas():
    gram = np.arange(9.0).reshape(3, 3)
    ax = sk.plot_gram(gram, ["b", r"$\oops$", "b"])
    ax.figure.canvas.draw()
    assert ax.images[0].get_array().tolist() == [[4, 3, 5], [1, 0, 2], [7, 6, 8]]
    assert ticks(ax.yaxis) == [r"\$\oops\$", "b"]


@pytest.mark.parametrize(("size", "shown"), [(1, 1), (30_000, 1000)])
def test_gram_of_any_size(size, shown):
    ax = sk.plot_gram(np.broadcast_to(1.0, (size, size)))
    assert ax.images[0].get_array().shape == (shown, shown)


def test_confusion():
    ax = sk.plot_confusion(["a", "a", "b"], ["a", "c", "b"])
    assert ax.images[0].get_array().tolist() == [[1, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert ticks(ax.xaxis) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "search",
    [
        sk.TunedSVC(sk.SubsequenceKernel(), C=[0.1, 1, 10], length=[2, 3], decay=[0.5], cv=2),
        GridSearchCV(
            sk.SVC(sk.SubsequenceKernel()), {"C": [0.1, 1, 10], "kernel__length": [2, 3]}, cv=2
        ),
    ],
)
def test_tuning_frames_the_best(search):
    ax = sk.plot_tuning(search.fit(*TRAIN))
    grid = ax.images[0].get_array()
    column, row = (int(edge + 0.5) for edge in ax.patches[0].get_xy())
    assert grid.shape == (2, 3)
    assert grid[row, column] == search.best_score_
    assert ticks(ax.xaxis) == ["0.1", "1", "10"]


@pytest.mark.parametrize("labels", [[0, 0, 0, 1], ["a", "b", "b", "c"]])
@pytest.mark.parametrize("X", [GATE, pd.DataFrame(GATE, columns=["p", "q"])])
def test_boundary(X, labels):
    ax = sk.plot_boundary(sk.LogisticRegression().fit(X, labels), X, labels)
    assert [text.get_text() for text in ax.get_legend().texts] == sorted(set(map(str, labels)))
    assert ax.collections[-1].get_offsets().tolist() == [[1, 1]]
    assert ax.get_xlim() == pytest.approx((-0.2, 1.2), abs=0.01)


def test_loss():
    model = sk.LogisticRegression("absolute", max_iter=5).fit(GATE, [0, 0, 0, 1])
    assert list(sk.plot_loss(model, label="run").lines[0].get_ydata()) == model.loss_curve_


def test_bad_input(monkeypatch):
    with pytest.raises(ValueError, match="square"):
        sk.plot_gram(np.ones((2, 3)))
    with pytest.raises(ValueError, match="two columns"):
        sk.plot_boundary(sk.LogisticRegression().fit(*TRAIN), *TRAIN)
    with pytest.raises(TypeError, match="fitted"):
        sk.plot_loss(sk.LogisticRegression())
    with pytest.raises(TypeError, match="fitted"):
        sk.plot_tuning(sk.SVC())
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"pip install matplotlib"):
        sk.plot_gram(np.eye(2))
