"""Finds a page's likeliest story from its shape alone, for pages whose names and language say nothing."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from vera_cli.extract.model.totals import Totals

_BENEFIT_OF_DOUBT = 0.1  # added to the first chance of prose
_WORTH_KEEPING = 0.4  # a first chance
_BLOCK_COST = 8  # a size of text, which makes a run of short doubtful lines costly


class Story(NamedTuple):
    """The group that holds the most prose as its own children, and the blocks that this prose spans."""

    group: int
    start: int
    end: int
    prose: dict[int, float]  # by group, each weighed by its first chance


def find_story(totals: Totals, chances: list[float], groups: list[int]) -> Story:
    """`groups` has the innermost group around each block."""
    indexes = [index for index, size in enumerate(totals.prose) if size]
    if not indexes:
        return Story(0, 0, 1, {0: 1.0})
    prose: dict[int, float] = defaultdict(float)
    for index in indexes:
        prose[groups[index]] += totals.prose[index] * (chances[index] + _BENEFIT_OF_DOUBT)
    group = max(prose, key=prose.__getitem__)
    own = [index for index in indexes if groups[index] == group]
    return Story(group, own[0], own[-1] + 1, prose)


class Runs:
    """What unbroken stretches of blocks are worth, where likely text counts for them and the rest against."""

    def __init__(self, totals: Totals, chances: list[float]) -> None:
        self.worth = [
            size * (chance - _WORTH_KEEPING) - _BLOCK_COST * (1 - chance)
            for size, chance in zip(totals.sizes, chances, strict=True)
        ]
        self.before = _best_ending_before(self.worth)  # the best stretch that ends just before each block
        self.after = _best_ending_before(reversed(self.worth))[-2::-1]
        self.best = max(self.before) + 1


def _best_ending_before(worth: Iterable[float]) -> list[float]:
    best = 0.0
    return [0.0, *[best := own + best if own + best > 0 else 0.0 for own in worth]]
