"""Fits the linear model."""

from collections import defaultdict
from collections.abc import Callable
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from training.examples import Example
from vera_cli.extract.model.linear import (
    NEAR_DECAY,
    PAGE_TYPES,
    Linear,
    Weights,
    box_names,
    markup_clues,
    shape_clue,
    text_clues,
)

Vector = NDArray[np.float64]

_MERGED_TYPES = {"collection": "listing", "documentation": "manual"}
FEWEST_SITES = 8  # a clue seen on fewer would be a rule for particular sites
PENALTIES = {"near": 0.2, "far": 0.4, "text": 0.12, "shape": 0.05}
_PAGE_TYPE_PENALTY = 0.02
_SMALLEST_WEIGHT = 0.03
_SMALLEST_PAGE_TYPE_WEIGHT = 0.3
_STEPS = 60


class ClueTable:
    """Rows of clues as a sparse matrix, scaled as the run-time model scales them."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.sites: defaultdict[str, set[str]] = defaultdict(set)
        self.cells: list[int] = []
        self.row_ends = [0]

    def add(self, clues: list[str], site: str) -> int:
        for clue in clues:
            self.cells.append(self.columns.setdefault(clue, len(self.columns)))
            self.sites[clue].add(site)
        self.row_ends.append(len(self.cells))
        return len(self.row_ends) - 2

    def finish(self) -> None:
        lengths = np.diff(self.row_ends)
        values = np.repeat([1 / sqrt(length or 1) for length in lengths], lengths)
        self.clues = [clue for clue in self.columns if len(self.sites[clue]) >= FEWEST_SITES]
        whole = sparse.csr_matrix((values, self.cells, self.row_ends))
        self.matrix = whole[:, [self.columns[clue] for clue in self.clues]]

    def weights(self, values: Vector, sites: set[str]) -> Weights:
        return {
            clue: round(float(value), 2)
            for clue, value in zip(self.clues, values, strict=True)
            if abs(value) >= _SMALLEST_WEIGHT and len(self.sites[clue] & sites) >= FEWEST_SITES
        }


class LinearProblem:
    """The corpus as matrices of clues: built once, then fitted to any choice of its folds."""

    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        self.markup, self.text, self.shape, self.pages = (ClueTable() for _ in range(4))
        rows, columns, nearness, labels = [], [], [], []
        for page, _, (blocks, boxes), _, (targets, weights) in examples:
            site, fold = page.site, page.fold
            names = box_names(boxes)
            clues = {name: markup_clues(name) for name in dict.fromkeys(names)}
            name_rows = {name: self.markup.add(own, site) for name, own in clues.items()}
            self.pages.add(sorted({clue for own in clues.values() for clue in own}), site)
            for block, target, weight in zip(blocks, targets, weights, strict=True):
                if not weight:
                    continue
                row = self.text.add(text_clues(block.text), site)
                self.shape.add([shape_clue(block)], site)
                labels.append((target, weight, fold))
                box, factor = block.box, 1.0
                while box >= 0:
                    rows.append(row)
                    columns.append(name_rows[names[box]])
                    nearness.append(factor)
                    box, factor = boxes[box].parent if box else -1, factor * NEAR_DECAY
        for table in (self.markup, self.text, self.shape, self.pages):
            table.finish()
        shape = (len(labels), self.markup.matrix.shape[0])
        self.near = sparse.csr_matrix((nearness, (rows, columns)), shape)
        self.far = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), shape)
        self.targets, self.costs, self.folds = np.array(labels).T

    def fit(self, folds: set[int]) -> Linear:
        chosen = np.isin(self.folds, list(folds))
        near, far, markup = self.near[chosen], self.far[chosen], self.markup.matrix
        text, shape = self.text.matrix[chosen], self.shape.matrix[chosen]
        tables = (self.markup, self.markup, self.text, self.shape)
        widths = [len(table.clues) for table in tables]
        cuts = np.cumsum(widths)[:-1]

        def scores(weights: Vector) -> Vector:
            parts = np.split(weights, cuts)
            around = near @ (markup @ parts[0]) + far @ (markup @ parts[1])
            return np.asarray(around + text @ parts[2] + shape @ parts[3])

        def gradient(errors: Vector) -> Vector:
            return np.concatenate(
                [errors @ near @ markup, errors @ far @ markup, errors @ text, errors @ shape]
            )

        penalties = np.repeat(list(PENALTIES.values()), widths)
        fitted = _regress(scores, gradient, self.targets[chosen], self.costs[chosen], penalties)
        sites = {example.page.site for example in self.examples if example.page.fold in folds}
        nears, fars, texts, shapes = (
            table.weights(part, sites) for table, part in zip(tables, np.split(fitted, cuts), strict=True)
        )
        pairs = {clue: [nears.get(clue, 0), fars.get(clue, 0)] for clue in nears | fars}
        return Linear(
            pairs, texts, shapes, {name: self._fit_page_type(name, folds, sites) for name in PAGE_TYPES}
        )

    def _fit_page_type(self, page_type: str, folds: set[int], sites: set[str]) -> Weights:
        pages = [example.page for example in self.examples]
        chosen = np.array([page.fold in folds for page in pages])
        types = [page.truth.get("type", "article") for page in pages]
        targets = np.array([_MERGED_TYPES.get(own, own) == page_type for own in types], float)[chosen]
        matrix = self.pages.matrix[chosen]
        penalties = np.full(matrix.shape[1], _PAGE_TYPE_PENALTY)
        fitted = _regress(matrix.dot, matrix.T.dot, targets, np.ones(len(targets)), penalties)
        return self.pages.weights(fitted * (abs(fitted) > _SMALLEST_PAGE_TYPE_WEIGHT), sites)


def _regress(
    scores: Callable[[Vector], Vector],
    gradient: Callable[[Vector], Vector],
    targets: Vector,
    costs: Vector,
    penalties: Vector,
) -> Vector:
    """Ridge logistic regression. The matrix comes as two functions, since it is a large product."""
    # Scaling each weight by its curvature makes rare and common clues converge together.
    scale = 1 / np.sqrt(0.1 * gradient(costs) + penalties)

    def loss(scaled: Vector) -> tuple[float, Vector]:
        weights = scaled * scale
        log_odds = scores(weights)
        value = costs @ (np.logaddexp(0, log_odds) - targets * log_odds) + penalties @ weights**2 / 2
        return value, (gradient(costs * (special.expit(log_odds) - targets)) + penalties * weights) * scale

    start = np.zeros(len(penalties))
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return np.asarray(found.x * scale)
