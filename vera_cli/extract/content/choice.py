"""Decides from each block's chance which blocks to keep, then mends what a reader would notice."""

import re
from collections import defaultdict
from itertools import accumulate, compress
from operator import mul

from vera_cli.extract.content.blocks import HEADINGS, Box, Layout
from vera_cli.extract.content.subject import Subject

_LOWEST_BAR, _HIGHEST_BAR = 0.1, 0.6
_PLAUSIBLE = 0.15
_SURE = 0.7
_MOSTLY = 0.7
_RUNNING_TEXT = HEADINGS | {"p", "pre", "li", "dt", "dd", "tr", "blockquote"}
_STRUCTURES = {"table", "dl", "ul", "ol"}
_BYLINE = re.compile(r"^time |byline|(?<![a-z])(?:author|date|timestamp)(?![a-z])")
_LINE = 120  # this and the next two are sizes of text
_SHORTEST_STORY = 250
_LONG_REPEAT = 800
_FEWEST_REPEATS = 5
_RUNAWAY_DEPTH = 80


def choose_blocks(layout: Layout, chances: list[float], subject: Subject) -> list[bool]:
    """For each block, whether to keep it."""
    choice = _Choice(layout, chances, subject)
    choice.keep_runaway_nesting()
    choice.keep_discussion()
    choice.complete_series()
    choice.fill_gaps()
    choice.complete_structures()
    choice.drop_second_copies()
    choice.complete_manual()
    choice.drop_footer()
    choice.drop_captions()
    choice.drop_byline()
    choice.drop_stray_controls()
    choice.trim_edges()
    choice.settle_headings()
    if subject.headline is not None:
        choice.kept[subject.headline] = False
    return choice.kept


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


def _classes(box: Box) -> str:
    return (box.element.attr("class") or "").lower()


class _Choice:
    """The blocks kept so far, and the rules that repair that choice."""

    def __init__(self, layout: Layout, chances: list[float], subject: Subject) -> None:
        self.blocks, self.boxes = layout
        self.chances = chances
        self.subject = subject
        self.sizes = [block.size for block in self.blocks]
        bar = _bar(chances, self.sizes)
        self.kept = [chance > bar for chance in chances]

    def keep_runaway_nesting(self) -> None:
        """Unclosed tags put each paragraph inside the one before, deeper than any page that the model saw."""
        depths = [0]
        for box in self.boxes[1:]:
            depths.append(depths[box.parent] + 1)
        if max(depths) > _RUNAWAY_DEPTH:
            for index, block in enumerate(self.blocks):
                self.kept[index] |= depths[block.box] > _RUNAWAY_DEPTH / 8 and block.linked < 0.5

    def keep_discussion(self) -> None:
        """Comments are the content of a page that has no story of its own."""
        blocks = self.blocks
        comments = self.subject.comments
        story = [
            block.size
            for block, keep, comment in zip(blocks, self.kept, comments, strict=True)
            if keep and not comment and block.size > _LINE / 2
        ]
        if sum(story) < _SHORTEST_STORY:
            for index in compress(range(len(blocks)), comments):
                block = blocks[index]
                if block.linked < 0.5 and (block.size > _LINE / 2 or block.tag in ("p", "pre")):
                    self.kept[index] = True

    def complete_series(self) -> None:
        """Where most posts or cards of one make are kept, so are the rest."""
        series = defaultdict(list)
        for index, block in enumerate(self.blocks):
            if self.chances[index] > _LOWEST_BAR / 2:
                box = self.boxes[block.box]
                series[block.tag, _classes(box), _classes(self.boxes[box.parent])].append((index, box.parent))
        for (_, own, outer), members in series.items():
            holders = {parent for index, parent in members if self.kept[index]}
            if (own or outer) and len(holders) >= max(3, _MOSTLY * len({parent for _, parent in members})):
                for index, parent in members:
                    self.kept[index] |= parent not in holders

    def fill_gaps(self) -> None:
        """A doubtful paragraph between two kept blocks is kept too."""
        kept = self.kept
        for index, block in enumerate(self.blocks[1:-1], 1):
            if kept[index - 1] and not kept[index] and kept[index + 1]:
                plausible = self.chances[index] > _PLAUSIBLE and block.linked < 0.5 and not block.after_image
                kept[index] = plausible and block.tag in _RUNNING_TEXT

    def complete_structures(self) -> None:
        """A list or table with a few entries missing would mislead."""
        totals = [0, *accumulate(self.kept)]
        for box in self.boxes:
            count = box.end - box.start
            if box.tag in _STRUCTURES and _MOSTLY * count <= totals[box.end] - totals[box.start] < count:
                for index in range(box.start, box.end):
                    self.kept[index] |= self.blocks[index].tag in _RUNNING_TEXT

    def drop_second_copies(self) -> None:
        """Some pages hold their text once for each width of screen."""
        containers: dict[str, int] = {}
        runs: list[list[int]] = [[]]
        for index in compress(range(len(self.blocks)), self.kept):
            block = self.blocks[index]
            container = self.boxes[block.box].parent
            if containers.setdefault(block.text, container) != container:
                runs[-1].append(index)
            elif runs[-1]:
                runs.append([])
        for run in runs:
            if (
                len({self.blocks[index].text for index in run}) >= _FEWEST_REPEATS
                and sum(self.sizes[index] for index in run) > _LONG_REPEAT
            ):
                for index in run:
                    self.kept[index] = False

    def complete_manual(self) -> None:
        """Code inside the content is always content, and so is all the running text of a reference page."""
        blocks, boxes = self.blocks, self.boxes
        technical = [
            index
            for index, block in enumerate(blocks)
            if block.tag == "pre" or (block.tag == "dt" and boxes[block.box].element.attr("id"))
        ]
        core = self._core() if technical else range(0)
        if not any(index in core for index in technical):
            return
        is_reference = not self.subject.has_author
        for index in core:
            block = blocks[index]
            is_text = block.tag in _RUNNING_TEXT and (block.linked < 0.9 or block.tag != "li")
            if not self.subject.comments[index] and (block.tag == "pre" or (is_reference and is_text)):
                self.kept[index] = True

    def _core(self) -> range:
        """The blocks of the innermost element around nearly all that is kept, if it holds little else."""
        boxes = self.boxes
        totals = [0, *accumulate(map(mul, self.sizes, self.kept))]
        core = next(
            box for box in reversed(boxes) if totals[box.end] - totals[box.start] >= 0.95 * totals[-1]
        )
        while core.tag == boxes[core.parent].tag == "section":
            core = boxes[core.parent]
        return (
            range(core.start, core.end)
            if 2 * totals[-1] > sum(self.sizes[core.start : core.end])
            else range(0)
        )

    def drop_footer(self) -> None:
        """On a page with little to say, the small print after the main landmark can pass for prose."""
        landmark = self.boxes[0].element.select_one("main, [role=main]")
        main = next((box for box in self.boxes if box.element == landmark), None) if landmark else None
        if main and any(self.kept[main.start : main.end]):
            for box in self.boxes:
                if box.start >= main.end and (box.tag == "footer" or "footer" in _classes(box).split()):
                    self.kept[box.start : box.end] = [False] * (box.end - box.start)

    def drop_captions(self) -> None:
        """Pictures are left out, so their captions go too, unless they are much of what the page says."""
        captions: set[int] = set()
        for box in self.boxes:
            if self.blocks[box.start].after_image and box.end - box.start <= 3:
                classes = _classes(box)
                if box.tag == "figcaption" or "caption" in classes or "credit" in classes:
                    captions.update(index for index in range(box.start, box.end) if self.kept[index])
        if sum(self.sizes[index] for index in captions) < sum(compress(self.sizes, self.kept)) / 3:
            for index in captions:
                self.kept[index] = False

    def drop_byline(self) -> None:
        """Even where the story is too short to count as prose. In a listing, every entry has one."""
        chosen = list(compress(range(len(self.blocks)), self.kept))
        if any(self._is_byline(index) for index in chosen[:2]):
            bylines = [index for index in chosen if self._is_byline(index)]
            if len(bylines) == 1 < len(chosen):
                self.kept[bylines[0]] = False

    def _is_byline(self, index: int) -> bool:
        classes = _classes(self.boxes[self.blocks[index].box])
        return self.sizes[index] < _LINE and bool(_BYLINE.search(classes))

    def drop_stray_controls(self) -> None:
        """A link such as "Reply" that recurs, and was dropped in most places, is dropped in all."""
        copies = defaultdict(list)
        for index, block in enumerate(self.blocks):
            if block.linked > 0.9 and block.tag not in _RUNNING_TEXT:
                copies[block.text].append(index)
        for indexes in copies.values():
            if len(indexes) > 2 and 2 * sum(self.kept[index] for index in indexes) < len(indexes):
                for index in indexes:
                    self.kept[index] = False

    def trim_edges(self) -> None:
        """Prose does not begin or end with a byline or with doubtful links."""
        chosen = list(compress(range(len(self.blocks)), self.kept))
        prose = [index for index in chosen if self.sizes[index] > _LINE and self.blocks[index].linked < 0.5]
        if sum(self.sizes[index] for index in prose) <= _MOSTLY * sum(compress(self.sizes, self.kept)):
            return
        for index in chosen:
            if not prose[0] <= index <= prose[-1]:
                block = self.blocks[index]
                box = self.boxes[block.box]
                parent = self.boxes[box.parent]
                names = (
                    f"{box.tag} {_classes(box)} {_classes(parent) if parent.end - parent.start < 5 else ''}"
                )
                is_link = (
                    block.linked > 0.9 and self.chances[index] < _SURE and block.tag not in _RUNNING_TEXT
                )
                if is_link or (box.end - box.start < 3 and _BYLINE.search(names)):
                    self.kept[index] = False

    def settle_headings(self) -> None:
        """A heading goes with the text under it."""
        blocks, kept = self.blocks, self.kept
        for index in reversed(range(len(blocks) - 1)):
            if blocks[index].tag in HEADINGS or blocks[index].tag == "dt":
                if (
                    kept[index + 1]
                    and self.chances[index] > _PLAUSIBLE
                    and blocks[index + 1].tag not in HEADINGS
                ):
                    kept[index] = True
                elif not any(kept[index + 1 : index + 5]):
                    kept[index] = False
