"""Evaluates boosted trees without a numeric library.

Every leaf is one bit of a long integer. A test that a row fails rules out the leaves on its left, and in each
tree the row's leaf is the leftmost that remains (QuickScorer, Lucchese et al., 2015). So a row costs one
binary search and one AND for each feature, all inside C loops, however many trees there are.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import reduce
from operator import and_, getitem
from typing import NamedTuple

from vera_cli.extract.model.linear import chance

Part = dict[str, float]  # some of a row's features, by name


class Forest(NamedTuple):
    """Boosted trees, laid out as bit masks by `build_forest`."""

    thresholds: list[list[float]]  # for each feature, ascending
    survivors: list[list[int]]  # for each feature, the leaves left when it exceeds that many thresholds
    leaves: int  # all of them
    first_leaves: int  # the lowest bit of each tree
    value_planes: list[int]  # for each binary digit of a value, highest first, the leaves that have it
    step: float  # a leaf's value is a whole number of steps
    base: float

    def chances(self, columns: list[list[Part]]) -> list[float]:
        """The trees' verdict on each row.

        Each column has one part of every row, and the features are numbered across the parts. A part that
        several rows share, as one object, is looked up once.
        """
        if not columns[0]:
            return []
        remaining = [-1] * len(columns[0])
        offset = 0
        for column in columns:
            end = offset + len(column[0])
            thresholds, survivors = self.thresholds[offset:end], self.survivors[offset:end]
            identities = list(map(id, column))
            left_by = {
                identity: reduce(
                    and_, map(getitem, survivors, map(bisect_left, thresholds, part.values())), self.leaves
                )
                for identity, part in dict(zip(identities, column, strict=True)).items()
            }
            remaining = list(map(and_, remaining, map(left_by.__getitem__, identities)))
            offset = end
        reached = [left ^ (left & (left - self.first_leaves)) for left in remaining]
        steps = [0] * len(reached)
        for plane in self.value_planes:
            steps = [
                2 * total + (leaves & plane).bit_count() for total, leaves in zip(steps, reached, strict=True)
            ]
        return [chance(self.base + self.step * total) for total in steps]


class Split(NamedTuple):
    """One test in a tree.

    Leaves `start` to `end` are on the side where the feature is at most the threshold.
    """

    feature: int
    threshold: float
    start: int
    end: int


def build_forest(splits: Iterable[Split], trees: list[list[int]], step: float, base: float) -> Forest:
    """Lays out the trees of a model file for evaluation.

    `trees` has each tree's leaf values. Leaves are numbered from left to right across all trees.
    """
    values = [value for tree in trees for value in tree]
    ordered = sorted(splits)
    features = range(ordered[-1][0] + 1 if ordered else 1)
    thresholds: list[list[float]] = [[] for _ in features]
    leaves = (1 << len(values)) - 1
    survivors = [[leaves] for _ in features]
    for feature, threshold, start, end in ordered:
        if thresholds[feature][-1:] != [threshold]:
            thresholds[feature].append(threshold)
            survivors[feature].append(survivors[feature][-1])
        survivors[feature][-1] &= ~((1 << end) - (1 << start))
    first_leaves = 0
    for tree in reversed(trees):
        first_leaves = first_leaves << len(tree) | 1
    # Each value is written in binary, and each column of digits read back as one number.
    width = max(values).bit_length() or 1
    digits = "".join([f"{value:0{width}b}" for value in reversed(values)])
    planes = [int(digits[column::width], 2) for column in range(width)]
    return Forest(thresholds, survivors, leaves, first_leaves, planes, step, base)
