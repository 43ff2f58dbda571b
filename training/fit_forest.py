"""Fits the boosted trees."""

import random
from collections.abc import Iterable
from typing import Any, NamedTuple

import lightgbm
import numpy as np
from numpy.typing import NDArray

from training.examples import Example
from vera_cli.extract.model.features import Features
from vera_cli.extract.model.forest import Split
from vera_cli.extract.model.linear import Linear

TREES = 120
SETTINGS = {
    "objective": "cross_entropy",
    "num_leaves": 20,
    "learning_rate": 0.12,
    "max_bin": 63,
    "feature_fraction": 0.25,
    "min_sum_hessian_in_leaf": 1,
    "lambda_l2": 2,
    "use_missing": False,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_LEAF_LEVELS = 127
_LIGHTEST = 0.006  # a block's weight


class Table(NamedTuple):
    """A row of features, a target and a weight for each candidate block."""

    rows: NDArray[np.float32]
    targets: NDArray[np.float64]
    weights: NDArray[np.float64]


def tabulate(guessed: Iterable[tuple[Example, Linear]]) -> Table:
    """The table that the trees are fitted to.

    No linear model must have seen its page, or the trees would learn to trust it too far.
    """
    rows, targets, weights = [], [], []
    chooser = random.Random(0)
    for (_, _, layout, subject, labels), linear in guessed:
        features = Features(layout, linear.guess(layout), subject)
        # Most blocks weigh next to nothing, and a sample of them stands for all.
        features.candidates = [
            index for index in features.candidates if chooser.random() * _LIGHTEST < labels.weights[index]
        ]
        if features.candidates:
            columns = ([list(part.values()) for part in column] for column in features.parts().values())
            rows.append(np.hstack([np.array(column, np.float32) for column in columns]))
            targets += [labels.targets[index] for index in features.candidates]
            weights += [max(labels.weights[index], _LIGHTEST) for index in features.candidates]
    return Table(np.concatenate(rows), np.array(targets), np.array(weights))


def fit_forest(tables: list[Table]) -> dict[str, Any]:
    """Fits the trees, and returns them as the arguments of `build_forest`."""
    rows, targets, weights = map(np.concatenate, zip(*tables, strict=True))
    booster = lightgbm.train(SETTINGS, lightgbm.Dataset(rows, targets, weight=weights), TREES)
    splits: list[Split] = []
    leaves: list[float] = []

    def visit(node: dict[str, Any]) -> None:
        if "leaf_value" in node:
            leaves.append(node["leaf_value"])
            return
        start = len(leaves)
        visit(node["left_child"])
        splits.append(Split(node["split_feature"], float(f"{node['threshold']:.6g}"), start, len(leaves)))
        visit(node["right_child"])

    trees = []
    for tree in booster.dump_model()["tree_info"]:
        start = len(leaves)
        visit(tree["tree_structure"])
        trees.append(np.array(leaves[start:]))
    step = float(max(np.ptp(tree) for tree in trees)) / _LEAF_LEVELS
    return {
        "splits": splits,
        "trees": [np.rint((tree - np.min(tree)) / step).astype(int).tolist() for tree in trees],
        "step": step,
        "base": float(sum(np.min(tree) for tree in trees)),
    }
