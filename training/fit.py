"""Fits both stages of the model."""

from typing import Any

from training.corpus import FOLDS, MEASURED_ONLY, Page
from training.examples import prepare, shortened_copy
from training.fit_forest import fit_forest, tabulate
from training.fit_linear import LinearProblem
from training.handicaps import with_handicaps
from vera_cli.extract.model.features import feature_names
from vera_cli.extract.model.linear import Linear


class Trainer:
    """Fits models to one corpus, sharing the work that they have in common."""

    def __init__(self, pages: list[Page]) -> None:
        examples = prepare([page for page in pages if page.collection != MEASURED_ONLY])
        self.problem = LinearProblem(examples)
        examples = examples + list(filter(None, map(shortened_copy, examples)))
        self.folds = [[example for example in examples if example.page.fold == fold] for fold in range(FOLDS)]
        self.linear_models: dict[frozenset[int], Linear] = {}

    def fit(self, held_out: int | None = None) -> dict[str, Any]:
        """The contents of a model file. Neither stage sees a label from the fold that is held out."""
        folds = frozenset(range(FOLDS)) - {held_out}
        tables = [
            tabulate(with_handicaps(self.folds[fold], self._linear(folds - {fold}))) for fold in sorted(folds)
        ]
        return {
            "features": feature_names(),
            "linear": self._linear(folds)._asdict(),
            "forest": fit_forest(tables),
        }

    def _linear(self, folds: frozenset[int]) -> Linear:
        if folds not in self.linear_models:
            self.linear_models[folds] = self.problem.fit(set(folds))
        return self.linear_models[folds]
