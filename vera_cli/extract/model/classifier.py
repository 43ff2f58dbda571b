"""Gives each block its chance of being content: a linear first guess, then boosted trees that refine it."""

import json
import os
from functools import cache
from itertools import zip_longest
from typing import Any, NamedTuple

from vera_cli.extract.content.blocks import BlockTree
from vera_cli.extract.content.subject import PageSubject
from vera_cli.extract.model.features import Features, feature_names
from vera_cli.extract.model.forest import Forest, build_forest
from vera_cli.extract.model.linear import Linear

MODEL_PATH = os.path.join(os.path.dirname(__file__), "model.json")
_REACH = 30  # blocks
_LABEL = 60  # a size of text
_ALIKE, _SURE = 0.15, 0.8  # first chances


class Verdict(NamedTuple):
    chances: list[float]  # for each block, that it is content
    manual_score: float  # how much the page's markup looks like a manual's, in log-odds


class Model(NamedTuple):
    """Both stages, as `python -m training` fitted them."""

    linear: Linear
    forest: Forest

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Model:
        """The model in `data`. Raises ValueError if it was trained on other features than the code's."""
        for number, (trained, computed) in enumerate(zip_longest(data.get("features", ()), feature_names())):
            if trained != computed:
                raise ValueError(
                    f"Feature {number} is {trained!r} in the model and {computed!r} in the code. "
                    "Rebuild the model with `python -m training CORPUS`."
                )
        return cls(Linear(**data["linear"]), build_forest(**data["forest"]))

    def judge(self, layout: BlockTree, subject: PageSubject) -> Verdict:
        features = Features(layout, self.linear.guess(layout), subject)
        leaders = _leaders(features)
        features.candidates = [index for index, leader in leaders.items() if index == leader]
        judged = dict(
            zip(features.candidates, self.forest.chances(list(features.parts().values())), strict=True)
        )
        chances = [0.0] * len(layout.blocks)
        for index, leader in leaders.items():
            chances[index] = judged[leader]
        return Verdict(chances, features.guess.page_types["manual"])


def _leaders(features: Features) -> dict[int, int]:
    """For each candidate, the block whose verdict it shares: itself, or a like peer just before it.

    This halves the trees' work. Prose is judged on its own unless it is amid more of the surest kind.
    """
    blocks, chances, slots = features.blocks, [*features.guess.chances, 0.0, 0.0], features.slots
    latest: dict[int, int] = {}  # by slot
    leaders = {}
    for index in features.candidates:
        block, own = blocks[index], chances[index]
        leader = latest.get(slot := slots[block.box], -_REACH)
        if not (
            index - leader < _REACH
            and abs(own - chances[leader]) < _ALIKE
            and (block.size < _LABEL or min(own, chances[index + 1], chances[index + 2]) > _SURE)
        ):
            latest[slot] = leader = index
        leaders[index] = leader
    return leaders


@cache
def shipped_model() -> Model:
    """The model in `model.json`, loaded on first use."""
    with open(MODEL_PATH, encoding="utf-8") as file:
        return Model.from_json(json.load(file))
