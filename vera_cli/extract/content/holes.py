"""Fills the holes in the content. Inside it, the burden of proof is on dropping."""

from collections import Counter

from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.furniture import is_furniture
from vera_cli.extract.content.selection import LINE, RUNNING_TEXT, Selection, span
from vera_cli.extract.content.wholes import is_structure

_NEVER_FURNITURE = {"div", "pre", "table"}  # as structures: tabs, code and data
_STRUCTURES = _NEVER_FURNITURE | {"blockquote", "dl", "ol", "ul"}
_QUOTATION = "blockquote, aside, [class*=quote i]"
_RULED_OUT, _PLAUSIBLE = 0.02, 0.15  # chances
_SHORTEST_FLOW = 200  # a size of text


def fill_holes(page: Selection) -> None:
    """Keeps what was dropped from among kept paragraphs, unless something speaks against it."""
    if any(page.kept):
        _Holes(page).fill()


class _Holes:
    """A *hole* is an outermost box of which nothing is kept. A *flow* has kept paragraphs as its children."""

    def __init__(self, page: Selection) -> None:
        self.page = page
        self.totals = page.kept_size_before()

    def fill(self) -> None:
        page, totals = self.page, self.totals
        flows, body = self._flows(), page.box_around(0.8)
        is_dense = totals[body.end] - totals[body.start] > 0.6 * page.size(body)
        for number, hole in enumerate(page.boxes):
            parent = page.boxes[hole.parent]
            if totals[hole.start] < totals[hole.end] or totals[parent.start] == totals[parent.end]:
                continue
            in_flow = parent in flows
            if (in_flow or (is_dense and self._is_amid(hole, body))) and not self._only_quotes(hole):
                self._fill(
                    number, in_flow, in_flow and self._is_amid(hole, parent) and self._reads_as_text(hole)
                )

    def _fill(self, number: int, in_flow: bool, is_text: bool) -> None:
        """Keeps the hole's structures, or all of it if it is text, but nothing that is named as furniture."""
        page, boxes = self.page, self.page.boxes
        hole, settled = boxes[number], 0
        page.mark(span(hole), is_text)
        for inner in range(number, len(boxes)):
            if (box := boxes[inner]).start >= hole.end:
                break
            if box.start < settled:
                continue
            if is_furniture(box.element):
                page.mark(span(box), False)
                settled = box.end
            elif box.tag in _STRUCTURES and is_structure(page, box):
                page.mark(span(box), is_text or self._belongs(box, in_flow))
                settled = box.end

    def _belongs(self, structure: Box, in_flow: bool) -> bool:
        page = self.page
        if page.link_share(structure) < (0.25 if structure.tag == "div" else 0.5) or structure.tag == "pre":
            return in_flow or structure.tag in _NEVER_FURNITURE
        # Links are teasers on a dated page, unless the text leads up to them.
        before = structure.start - 1
        if not (in_flow and before >= 0 and page.kept[before] and page.is_prose(before)):
            return False
        return page.blocks[before].text.endswith((":", "：")) or not page.subject.has_date

    def _is_amid(self, hole: Box, outer: Box) -> bool:
        totals = self.totals
        return totals[outer.start] < totals[hole.start] and totals[hole.end] < totals[outer.end]

    def _reads_as_text(self, hole: Box) -> bool:
        page = self.page
        blocks = page.blocks[hole.start : hole.end]
        if page.link_share(hole) > 0.5 or hole.element.select_one("button, form"):
            return False
        if blocks[0].after_image and len(blocks) <= 3 and hole.element.select_one("img"):
            return False  # a caption
        if sum(block.linked > 0.9 for block in blocks) > 1:
            return False  # teasers
        chance = max(page.chances[hole.start : hole.end])
        if all(block.tag in RUNNING_TEXT for block in blocks):
            return chance > _RULED_OUT or page.size(hole) > LINE / 2
        return chance > _PLAUSIBLE or max(block.size for block in blocks) > LINE / 2

    def _only_quotes(self, hole: Box) -> bool:
        return hole.element.matches(_QUOTATION) and self.page.is_quoted_from_the_page(hole)

    def _flows(self) -> set[Box]:
        page = self.page
        prose: Counter[Box] = Counter()
        for index in filter(page.is_prose, page.chosen()):
            box = page.boxes[page.blocks[index].box]
            while box.end - box.start == 1 and box is not page.boxes[0]:
                box = page.boxes[box.parent]
            prose[box] += page.sizes[index]
        kept = self.totals
        return {
            box
            for box, size in prose.items()
            if size > _SHORTEST_FLOW
            and (size > 0.3 * page.size(box) or kept[box.end] - kept[box.start] > 0.7 * page.size(box))
        }
