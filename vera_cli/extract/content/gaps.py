"""Fills the gaps in the content. Inside it, the burden of proof is on dropping."""

import re
from collections import Counter
from functools import cached_property
from itertools import islice

from vera_cli.extract.content.blocks import HEADINGS, Box
from vera_cli.extract.content.furniture import is_admonition, is_furniture
from vera_cli.extract.content.selection import LINE, RUNNING_TEXT, Selection, span
from vera_cli.extract.content.structures import is_structure

_NEVER_FURNITURE = {"div", "pre", "table"}  # as structures: tabs, code and data
_STRUCTURES = _NEVER_FURNITURE | {"blockquote", "details", "dl", "figure", "ol", "ul"}
_QUOTATION = "blockquote, aside, [class*=quote i]"
_DIGIT = re.compile(r"\d")
_RULED_OUT, _CONCEIVABLE, _PLAUSIBLE = 0.02, 0.05, 0.15  # chances
_SHORTEST_FLOW = 200  # a size of text


def fill_gaps(page: Selection) -> None:
    """Keeps what was dropped from among kept paragraphs, unless something speaks against it."""
    if any(page.kept):
        _Gaps(page).fill()


class _Gaps:
    """Decides on each *gap*, an outermost box of which nothing is kept. A *flow* holds kept paragraphs."""

    def __init__(self, page: Selection) -> None:
        self.page = page
        self.totals = page.kept_size_before()

    def fill(self) -> None:
        page, totals = self.page, self.totals
        flows, body = self._flows(), self._body()
        start = max(body.start, page.subject.headline or 0) if body else 0
        for number, gap in enumerate(page.boxes):
            parent = page.boxes[gap.parent]
            if totals[gap.start] < totals[gap.end] or totals[parent.start] == totals[parent.end]:
                continue
            in_flow = parent in flows
            in_body = body is not None and start <= gap.start and gap.end <= body.end
            if not (in_flow or in_body or self._is_led_up_to(gap)) or self._only_quotes(gap):
                continue
            if in_body and (is_admonition(gap.element) or self._labels_an_entry(gap, parent)):
                page.mark(span(gap), True)
                continue
            is_amid = self._is_amid(gap, parent)
            is_part = in_flow or (page.blocks[gap.start].tag in HEADINGS and self._is_plausible(gap))
            self._fill(number, in_flow, is_amid and is_part and self._reads_as_text(gap))
        self._fill_loose_lines(flows)

    def _fill_loose_lines(self, flows: set[Box]) -> None:
        """Where only line breaks part the paragraphs, a dropped one has no box of its own."""
        page, totals = self.page, self.totals
        for index, block in enumerate(page.blocks):
            if not page.kept[index] and block.linked < 0.5 and (flow := page.boxes[block.box]) in flows:
                is_amid = totals[flow.start] < totals[index] < totals[flow.end]
                page.kept[index] = is_amid and page.chances[index] > _RULED_OUT

    def _body(self) -> Box | None:
        """The box around the content, and around its headline if that is near. None if it holds much else."""
        page, totals = self.page, self.totals
        body, headline = page.box_around(0.8), page.subject.headline or 0
        around = (box for box in page.ancestors(body) if box.start <= headline < body.start)
        for box in (*islice(around, 1), body):
            if totals[box.end] - totals[box.start] > 0.6 * page.size(box):
                return box
        return None

    def _fill(self, number: int, in_flow: bool, is_text: bool) -> None:
        """Keeps the gap's structures, or all of it if it is text, but nothing that is named as furniture."""
        page, boxes = self.page, self.page.boxes
        gap, settled = boxes[number], 0
        page.mark(span(gap), is_text)
        for inner in range(number, len(boxes)):
            if (box := boxes[inner]).start >= gap.end:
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
        if structure.tag == "pre" or self._is_led_up_to(structure):
            return True
        if page.link_share(structure) < (0.25 if structure.tag == "div" else 0.5):
            is_conceivable = min(page.chances[structure.start : structure.end]) > _CONCEIVABLE
            return in_flow or structure.tag in _NEVER_FURNITURE or is_conceivable
        return in_flow and not page.subject.has_date and self._is_plausible(structure)  # else teasers

    def _is_led_up_to(self, box: Box) -> bool:
        before = self.page.blocks[box.start - 1]
        return (
            box.start > 0
            and self.page.kept[box.start - 1]
            and before.size > LINE / 4
            and before.text[-1] in ":："
        )

    def _is_plausible(self, box: Box) -> bool:
        return min(self.page.chances[box.start : box.end]) > _PLAUSIBLE

    def _labels_an_entry(self, gap: Box, entry: Box) -> bool:
        """The version in a list of changes, or the time in a live report."""
        block = self.page.blocks[gap.start]
        if gap.start != entry.start or gap.end - gap.start > 1 or block.linked or block.size > LINE / 4:
            return False
        make = entry.parent, entry.tag, entry.element.attr("class")
        return _DIGIT.search(block.text) is not None and self._makes[make] > 2

    @cached_property
    def _makes(self) -> Counter[tuple[int, str, str | None]]:
        return Counter(
            (box.parent, box.tag, box.element.attr("class"))
            for box in self.page.boxes
            if box.end - box.start > 1
        )

    def _is_amid(self, gap: Box, outer: Box) -> bool:
        totals = self.totals
        return totals[outer.start] < totals[gap.start] and totals[gap.end] < totals[outer.end]

    def _reads_as_text(self, gap: Box) -> bool:
        page = self.page
        blocks = page.blocks[gap.start : gap.end]
        if page.link_share(gap) > 0.5 or gap.element.select_one("button, form"):
            return False
        if blocks[0].after_image and len(blocks) <= 3 and gap.element.select_one("img"):
            return False  # a caption
        if sum(block.linked > 0.9 for block in blocks) > 1:
            return False  # teasers
        chance = max(page.chances[gap.start : gap.end])
        if all(block.tag in RUNNING_TEXT for block in blocks):
            return chance > _RULED_OUT or page.size(gap) > LINE / 2
        return chance > _PLAUSIBLE or max(block.size for block in blocks) > LINE / 2

    def _only_quotes(self, gap: Box) -> bool:
        return gap.element.matches(_QUOTATION) and self.page.is_quoted_from_the_page(gap)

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
