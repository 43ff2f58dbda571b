"""Running totals over a page's blocks, and the likeliest story that they show."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from vera_cli.extract.content.blocks import Block

ELLIPSIS, DIGIT, COLON_OR_QUOTE, FULL_STOP = -1, 1, 2, 3
ENDINGS = {  # by a text's last character; any other is 0
    **dict.fromkeys("…]›→>", ELLIPSIS),
    **dict.fromkeys("0123456789", DIGIT),
    **dict.fromkeys(':："”“»」)', COLON_OR_QUOTE),
    **dict.fromkeys(".!?。！？؟।", FULL_STOP),
}
_SHORTEST_PROSE = 80  # a size of text
_HOPELESS = 0.05  # a first chance
_KEYWORD_SAMPLE = 160  # characters
_BENEFIT_OF_DOUBT = 0.1  # added to the first chance of prose
_WORTH_KEEPING = 0.4  # a first chance
_BLOCK_COST = 8  # a size of text, which makes a run of short doubtful lines costly


class Totals:
    """Lets a feature sum up any stretch of a page's blocks in constant time.

    Each `x_before[index]` sums the blocks before that one, so a stretch is the difference of two entries.

    A block's *mass* is its size times its first chance: the amount of content that it is expected to hold.
    *Prose* is the size of the blocks that are long and mostly not links.
    *Candidates* are the blocks worth judging: prose, and any other that the first guess gives some hope.
    """

    def __init__(self, blocks: list[Block], chances: list[float], keywords: frozenset[str]) -> None:
        texts = [block.text for block in blocks]
        prose = [block.size if block.size > _SHORTEST_PROSE and block.linked < 0.5 else 0 for block in blocks]
        first_copy = dict(zip(reversed(texts), reversed(range(len(texts))), strict=True))

        self.prose = prose
        self.sizes = sizes = [block.size for block in blocks]
        self.masses = list(map(mul, chances, sizes))
        self.since_first_copy = [index - first_copy[text] for index, text in enumerate(texts)]
        self.candidates = [
            index for index, chance in enumerate(chances) if chance > _HOPELESS or prose[index]
        ]
        self.keyword_counts = counts = [0] * len(blocks)
        for index in self.candidates:
            counts[index] = len(keywords.intersection(texts[index][:_KEYWORD_SAMPLE].lower().split()))

        self.size_before = [0, *accumulate(sizes)]
        self.mass_before = [0.0, *accumulate(self.masses)]
        self.prose_before = [0, *accumulate(prose)]
        self.linked_before = [0.0, *accumulate([block.size * block.linked for block in blocks])]
        self.repeated_before = [0, *accumulate(map(mul, sizes, map(bool, self.since_first_copy)))]
        self.images_before = [0, *accumulate([block.after_image for block in blocks])]
        self.full_stops_before = [0, *accumulate([ENDINGS.get(text[-1]) == FULL_STOP for text in texts])]
        self.keywords_before = [0, *accumulate(counts)]

        # These are divided by, so none may be zero.
        self.page_size = self.size_before[-1]
        self.page_mass = self.mass_before[-1] + 1e-6
        self.page_prose = self.prose_before[-1] + 1
        self.page_keywords = self.keywords_before[-1] + 1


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
