"""Running totals over a page's blocks, from which the features sum up any stretch of it in constant time."""

from itertools import accumulate
from operator import mul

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
