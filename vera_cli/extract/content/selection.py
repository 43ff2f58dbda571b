"""The blocks of a page that are kept so far, and the questions that the rules ask about them."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, compress
from operator import mul

from vera_cli.extract.content.blocks import HEADINGS, BlockTree, Box
from vera_cli.extract.content.subject import PageSubject

RUNNING_TEXT = HEADINGS | {"p", "pre", "li", "dt", "dd", "tr", "td", "th", "blockquote", "caption", "summary"}
LINE = 120  # a size of text
_MOST_QUOTATIONS = 300  # each is looked for in the whole text
_LOWEST_BAR, _HIGHEST_BAR = 0.25, 0.6


def span(box: Box) -> range:
    return range(box.start, box.end)


class Selection:
    """Which blocks of a page are kept, as the rules refine what the model found likely."""

    def __init__(self, layout: BlockTree, chances: list[float], subject: PageSubject) -> None:
        self.blocks, self.boxes = layout
        self.chances = chances
        self._quotations = 0
        self.subject = subject
        self.sizes = [block.size for block in self.blocks]
        self._size_before = [0, *accumulate(self.sizes)]
        self._linked_before = [0.0, *accumulate([block.size * block.linked for block in self.blocks])]
        bar = _bar(chances, self.sizes)
        self.kept = [chance > bar for chance in chances]

    def chosen(self) -> list[int]:
        return list(compress(range(len(self.kept)), self.kept))

    def mark(self, indexes: Iterable[int], keep: bool) -> None:
        for index in indexes:
            self.kept[index] = keep

    def size(self, box: Box) -> int:
        return self._size_before[box.end] - self._size_before[box.start]

    def link_share(self, box: Box) -> float:
        return (self._linked_before[box.end] - self._linked_before[box.start]) / self.size(box)

    def kept_size_before(self) -> list[int]:
        """Running totals, so that what is kept of a box is the difference of two entries."""
        return [0, *accumulate(map(mul, self.sizes, self.kept))]

    def is_prose(self, index: int) -> bool:
        return self.sizes[index] > LINE / 2 and self.blocks[index].linked < 0.5

    def is_quoted_from_the_page(self, box: Box) -> bool:
        """Whether its words are in the content anyway, as those of a pull quote or of a quoted post are."""
        self._quotations += 1
        longest = max(span(box), key=self.sizes.__getitem__)
        if self._quotations > _MOST_QUOTATIONS or self.sizes[longest] < LINE / 4:
            return False
        words = self.blocks[longest].text[3:-3]
        return any(
            words in block.text
            for block in compress(self.blocks, self.kept)
            if block is not self.blocks[longest]
        )

    def box_around(self, share: float) -> Box:
        """The innermost box around that share of what is kept."""
        totals = self.kept_size_before()
        wanted = share * totals[-1]
        return next(box for box in reversed(self.boxes) if totals[box.end] - totals[box.start] >= wanted)

    def ancestors(self, box: Box) -> Iterator[Box]:
        while box is not self.boxes[0]:
            yield (box := self.boxes[box.parent])


def _bar(chances: list[float], sizes: list[int]) -> float:
    """The chance that a block needs to be kept. The less sure the model is of a page, the lower it is.

    With exact chances the ideal is half of the best F1 that can be expected. A steeper curve scores better.
    """
    expected = sum(map(mul, chances, sizes))
    best = found = taken = 0.0
    for chance, size in sorted(zip(chances, sizes, strict=True), reverse=True):
        if chance <= best / 2:
            break
        found += chance * size
        taken += size
        best = 2 * found / (taken + expected)
    return max(_HIGHEST_BAR * best**2, _LOWEST_BAR)
