"""Trees of classes, and multiplying probabilities down them.

Classes are numbered from 0. A *partition* is an inner node of a tree: the classes under each of
its branches. Whoever owns the tree fits one model for each partition.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from stringkernel.runtime.checks import check_integer

Partition: TypeAlias = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class ClassTrees:
    """Trees over the same classes. Each lists its partitions by their place in ``partitions``."""

    n_classes: int
    partitions: tuple[Partition, ...]
    trees: tuple[tuple[int, ...], ...]

    def branches(self, partition: Partition, y: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
        """Return the branch that each row's class lies under, or -1 if it lies under none."""
        branch_of = np.full(self.n_classes, -1, np.int64)
        for branch, classes in enumerate(partition):
            branch_of[list(classes)] = branch
        return branch_of[y]

    def multiply(self, probabilities: Sequence[NDArray[Any]]) -> NDArray[np.float64]:
        """Return each class's product along its path, averaged over the trees.

        ``probabilities[s]`` has shape (rows, branches of ``partitions[s]``). The result has shape
        (rows, classes).
        """
        total = np.zeros((self.n_classes, len(probabilities[0])))
        for tree in self.trees:
            product = np.ones_like(total)
            for s in tree:
                for classes, probability in zip(
                    self.partitions[s], probabilities[s].T, strict=True
                ):
                    product[list(classes)] *= probability
            total += product
        return np.ascontiguousarray(total.T / len(self.trees))


def _build(n_classes: int, trees: Iterable[Any]) -> ClassTrees:
    """Make trees of nested lists of class numbers, keeping each distinct partition once."""
    places: dict[Partition, int] = {}

    def classes_under(node: Any, used: list[int]) -> tuple[int, ...]:
        if not isinstance(node, list):
            return (node,)
        partition = tuple(sorted(filter(None, [classes_under(child, used) for child in node])))
        if len(partition) > 1:
            used.append(places.setdefault(partition, len(places)))
        return tuple(sorted(c for branch in partition for c in branch))

    built = []
    for tree in trees:
        used: list[int] = []
        classes_under(tree, used)
        built.append(tuple(used))
    return ClassTrees(n_classes, tuple(places), tuple(built))


def random_dichotomies(n_classes: int, n_trees: int = 10, random_state: Any = None) -> ClassTrees:
    """Draw binary trees uniformly (Frank and Kramer, 2004).

    Each class in turn becomes the sibling of a node chosen uniformly from the tree so far. Every
    tree arises from exactly one sequence of choices, so the order of the classes does not matter.
    """
    rng = check_random_state(random_state)

    def draw() -> list[Any]:
        top: list[Any] = [0]
        slots = [(top, 0)]  # where each node hangs
        for new in range(1, n_classes):
            parent, side = slots[rng.randint(len(slots))]
            pair = parent[side] = [parent[side], new]
            slots += [(pair, 0), (pair, 1)]
        return top

    return _build(n_classes, [draw() for _ in range(check_integer("n_trees", n_trees, 1))])


def given_tree(tree: Any, classes: Sequence[Any]) -> ClassTrees:
    """Read a tree of nested dicts or lists whose leaves are labels; a dict's keys only name groups.

    Labels that are not among ``classes`` are pruned, since a fold may lack a rare class.
    """

    def is_group(node: Any) -> bool:
        return isinstance(node, Iterable) and not isinstance(node, str | bytes)

    numbers = {label: number for number, label in enumerate(classes)}
    seen = set()

    def numbered(node: Any) -> Any:
        if is_group(node):
            return list(map(numbered, node.values() if isinstance(node, Mapping) else node))
        if node in seen:
            raise ValueError(f"tree names the class {node!r} twice; give each class one place")
        seen.add(node)
        return numbers.get(node, [])

    if not is_group(tree):
        raise TypeError(
            "tree must be nested dicts or lists of labels, such as "
            f"{{'leisure': ['travel', 'food'], 'news': ['law', 'economy']}}; got {tree!r}"
        )
    nested = numbered(tree)
    if missing := [label for label in numbers if label not in seen]:
        raise ValueError(f"tree must name every class, but lacks {missing}")
    return _build(len(numbers), [nested])
