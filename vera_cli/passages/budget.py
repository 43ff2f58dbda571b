"""Spends a budget of characters on the best units of one or more pages."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from math import inf

from vera_cli.passages.cutting import last_pause
from vera_cli.passages.layout import INTRODUCING, UnitLayout
from vera_cli.passages.scoring import Matches
from vera_cli.passages.structure import heading_text
from vera_cli.passages.types import ChosenPassages, Passage

_TOKEN = re.compile(
    r"[^\W_](?:(?<![\x00-\u0dff])|[a-z0-9\xe0-\u02af\u0370-\u0963]*)"
)  # in Chinese, one character
_RUN = 3
_SAME = 0.85  # high, so that a sentence in which a figure has changed is new
GAP_MARK = "[…]"
_GAP = f"\n\n{GAP_MARK}\n\n"
_TIGHT_GAP = f"\n{GAP_MARK}\n"
_OPENING_SHARE = 0.08
_PARAGRAPH_SHARE = 0.06  # a paragraph this cheap is not worth cutting up
_ANNOUNCED_SHARE = 0.25
_BEST_EXAMPLE_SHARE = 0.6
_LONGEST_ANNOUNCEMENT = 80
_MOST_MISFITS = 12  # after these, what still fits is scraps
_RANK_STEP = 0.05  # between equals, the page listed first wins


class Repeats:
    """The runs of words given so far, each with the first page that gave it."""

    def __init__(self) -> None:
        self._said_by: dict[tuple[str, ...], int] = {}

    def is_repeat(self, words: str, page: int) -> bool:
        """Whether other pages gave nearly all of `words`."""
        runs = _runs(words)
        return sum(self._said_by.get(run, page) != page for run in runs) >= _SAME * len(runs)

    def note(self, words: str, page: int) -> None:
        """Remember that this page gave `words`."""
        for run in _runs(words):
            self._said_by.setdefault(run, page)


def _runs(words: str) -> list[tuple[str, ...]]:
    tokens = _TOKEN.findall(words)
    return list(zip(*(tokens[shift:] for shift in range(_RUN)), strict=False)) or [tuple(tokens)]


class Draft:
    """A selection in the making. `size` is never less than the length of its text."""

    def __init__(self, layout: UnitLayout) -> None:
        self.layout = layout
        self.size = 0
        self.chosen: set[int] = set()
        self._wanted: set[int] = set()  # chosen for their own sake, and not as another's context

    def add(self, wanted: Collection[int], context: Iterable[int], room: int) -> bool:
        """Take units, what they need and their context, if that adds no more than `room` characters."""
        needs = (need for index in wanted for need in self.layout.units[index].needs)
        fresh = {*wanted, *needs, *context} - self.chosen
        cost = self._cost(fresh)
        if cost > room:
            return False
        self.size += cost
        self.chosen |= fresh
        self._wanted.update(wanted)
        return True

    def gaps(self) -> list[int]:
        """The units that are a whole gap by themselves."""
        bounds = self.chosen | {-1, len(self.layout.units)} if self.chosen else set()
        return sorted(index + 1 for index in bounds if index + 1 not in bounds and index + 2 in bounds)

    def _cost(self, fresh: set[int]) -> int:
        """How much longer these units, none of them chosen yet, would make the text."""
        units, chosen = self.layout.units, self.chosen
        cost = 0 if chosen else len(_GAP) + len(self._closing_mark())
        for index in fresh:
            unit = units[index]
            cost += unit.end - unit.start + len(_GAP)
            if index == 0:
                cost -= len(_GAP)
            elif index - 1 in chosen or index - 1 in fresh:
                cost += unit.start - units[index - 1].end - len(_GAP)
            if index + 1 == len(units):
                cost -= len(_GAP)
            elif index + 1 in chosen:
                cost += units[index + 1].start - unit.end - len(_GAP)
        return cost

    def selection(self, matched: bool) -> ChosenPassages:
        """The chosen units in page order, with the gaps marked."""
        if not self.chosen:
            return ChosenPassages("", (), matched)
        units, content = self.layout.units, self.layout.text.content
        titles = {heading.offset: heading.text for heading in self.layout.text.headings or ()}
        parts: list[str] = []
        passages = []
        last = -1
        for first, following in self._runs():
            if first:
                parts.append(self._gap(last, first) if parts else _GAP.lstrip())
            last = following - 1
            start, end = units[first].start, units[last].end
            parts.append(content[start:end])
            if not self._wanted.isdisjoint(range(first, following)):
                passages.append(Passage(start, end - start, self._title(first, following, titles)))
        if self.layout.unclosed and units[last].end > self.layout.unclosed[0]:
            parts.append(self._closing_mark())
        if last + 1 < len(units):
            parts.append(_GAP.rstrip())
        return ChosenPassages("".join(parts), tuple(passages), matched)

    def _runs(self) -> Iterator[tuple[int, int]]:
        ordered = sorted(self.chosen)
        firsts = (index for index in ordered if index - 1 not in self.chosen)
        return zip(firsts, (index + 1 for index in ordered if index + 1 not in self.chosen), strict=True)

    def _gap(self, last: int, first: int) -> str:
        """Inside a table or a fence, blank lines would read as the page's own."""
        kinds = {self.layout.units[last].kind, self.layout.units[first].kind}
        inside = kinds in ({"frame", "row"}, {"row"}, {"frame", "code"}, {"code"})
        return _TIGHT_GAP if inside else _GAP

    def _title(self, first: int, following: int, titles: dict[int, str]) -> str | None:
        units = self.layout.units
        body = next((index for index in range(first, following) if units[index].kind != "heading"), first)
        heading = self.layout.heading_over(body)
        if heading is None:
            return None
        source = self.layout.text.content[heading.start : heading.end]
        return titles.get(heading.start, source.strip()) if titles else heading_text(source) or None

    def _closing_mark(self) -> str:
        return f"\n{self.layout.unclosed[1]}" if self.layout.unclosed else ""


class Budget:
    """Shares characters out among pages: at most `page_limit` for each, and `total_limit` in all."""

    def __init__(self, pages: Sequence[Matches], page_limit: int, total_limit: int) -> None:
        self._pages = pages
        self._drafts = [Draft(page.layout) for page in pages]
        self._page_limit = page_limit
        self._left = total_limit
        self._fair_share = min(page_limit, total_limit // len(pages))
        self._repeats = Repeats() if len(pages) > 1 else None

    def take_best(self, scores: dict[int, list[float]]) -> None:
        """Take units in order of their scores, which are given by page, while there is room."""
        ranked = sorted(
            (_RANK_STEP * page - score, page, index)
            for page, page_scores in scores.items()
            for index, score in enumerate(page_scores)
            if score > -inf
        )
        misfits = dict.fromkeys(scores, 0)
        for _, page, index in ranked:
            if page in misfits and self._is_worth_taking(page, index) and not self._take_match(page, index):
                misfits[page] += 1
                if misfits[page] > _MOST_MISFITS or self._has_missed_its_turn(page):
                    del misfits[page]
            if not misfits:
                break

    def take_top(self, page: int) -> None:
        """Take a page from its start, as far as there is room."""
        headings: list[int] = []  # wait for the text under them
        for index, unit in enumerate(self._pages[page].layout.units):
            if unit.kind in INTRODUCING:
                headings.append(index)
            elif not self._is_repeat(page, index) and self._take(page, [index], headings):
                headings = []
            else:
                break

    def close_gaps(self) -> None:
        """Spend what is left on gaps of a single unit, which saves their marks."""
        for page, draft in enumerate(self._drafts):
            for index in draft.gaps():
                layout = draft.layout
                leads_on = layout.is_label(index) or layout.is_scrap(index)
                if layout.units[index].kind == "frame" or (leads_on and index + 1 not in draft.chosen):
                    continue
                if not self._is_repeat(page, index):
                    self._take(page, [index], layout.context(index))

    def selections(self) -> list[ChosenPassages]:
        """What was taken from each page."""
        selections = [self._selection(page) for page in range(len(self._pages))]
        if not any(selection.content for selection in selections):
            selections[0] = self._bare_top(self._pages[0])
        return selections

    def _has_missed_its_turn(self, page: int) -> bool:
        """A page whose best unit found no room beside the others is not opened for a lesser one."""
        return not self._drafts[page].chosen and any(draft.chosen for draft in self._drafts)

    def _is_worth_taking(self, page: int, index: int) -> bool:
        layout = self._pages[page].layout
        if index in self._drafts[page].chosen or layout.only_introduces(index):
            return False
        if (layout.is_label(index) or layout.is_scrap(index)) and not self._has_match(page, index):
            return False
        return not self._is_repeat(page, index)

    def _has_match(self, page: int, index: int) -> bool:
        return any(index in units for units in self._pages[page].hits.values())

    def _take_match(self, page: int, index: int) -> bool:
        draft, layout = self._drafts[page], self._pages[page].layout
        context, is_first = layout.context(index), not draft.chosen
        paragraph = layout.paragraph(index, int(_PARAGRAPH_SHARE * self._fair_share))
        if self._only_announces(page, index):
            self._take_with_example(page, index, _ANNOUNCED_SHARE)
            return True  # passing it over says nothing of the room that is left
        last = paragraph[-1]
        if self._only_announces(page, last):
            paragraph = paragraph[:-1]
        whole = len(paragraph) > 1 and not any(self._is_repeat(page, other) for other in paragraph)
        if not (whole and self._take(page, paragraph, context)):
            if not self._take_alone(page, index, context):
                return False
            last = index
        if is_first:
            self._take_best_example(page, index)
        self._take_with_example(page, last, _ANNOUNCED_SHARE)
        if is_first:
            self._take_opening(page)
        return True

    def _only_announces(self, page: int, index: int) -> bool:
        """Whether a unit is like "For example:", which is worth nothing without the example."""
        layout = self._pages[page].layout
        is_short = layout.units[index].end - layout.units[index].start <= _LONGEST_ANNOUNCEMENT
        return is_short and layout.announced(index) is not None and not self._has_match(page, index)

    def _take_with_example(self, page: int, index: int, share: float) -> bool:
        layout = self._pages[page].layout
        example = layout.announced(index)
        if example is None or self._is_repeat(page, example):
            return False
        return self._take(page, [index, example], layout.context(index), int(share * self._fair_share))

    def _take_best_example(self, page: int, index: int) -> None:
        """The code that the best paragraph leads up to may cost more than any other example."""
        layout = self._pages[page].layout
        last = layout.paragraph(index, self._fair_share)[-1]
        example = layout.announced(last)
        if example is not None and layout.units[example].kind == "code":
            self._take_with_example(page, last, _BEST_EXAMPLE_SHARE)

    def _take_alone(self, page: int, index: int, context: list[int]) -> bool:
        """Take a unit without its paragraph. The best unit of all may go without its headings too."""
        fewest = len(context) if any(draft.chosen for draft in self._drafts) else 0
        return any(self._take(page, [index], context[:kept]) for kept in range(len(context), fewest - 1, -1))

    def _take_opening(self, page: int) -> None:
        """Take the title and the first sentences, as far as they are cheap."""
        draft, layout = self._drafts[page], self._pages[page].layout
        limit = draft.size + int(_OPENING_SHARE * self._fair_share)
        has_title = layout.units[0].kind == "heading" or not layout.is_label(0)
        for index in chain([0] if has_title else [], layout.running_text()):
            if self._is_repeat(page, index):
                break
            if not self._take(page, [index], layout.context(index), limit - draft.size):
                break

    def _take(
        self, page: int, wanted: Sequence[int], context: Sequence[int], most: int | None = None
    ) -> bool:
        draft = self._drafts[page]
        before = draft.size
        room = min(self._page_limit - before, self._left, self._left if most is None else most)
        if not draft.add(wanted, context, room):
            return False
        self._left -= draft.size - before
        if self._repeats:
            for index in wanted:
                self._repeats.note(self._words(page, index), page)
        return True

    def _is_repeat(self, page: int, index: int) -> bool:
        return self._repeats is not None and self._repeats.is_repeat(self._words(page, index), page)

    def _words(self, page: int, index: int) -> str:
        unit = self._pages[page].layout.units[index]
        return self._pages[page].folded[unit.start : unit.end]

    def _selection(self, page: int) -> ChosenPassages:
        return self._drafts[page].selection(self._pages[page].matched)

    def _bare_top(self, page: Matches) -> ChosenPassages:
        """For a budget too small for any unit and its gap marks."""
        room, words = min(self._page_limit, self._left), page.layout.words
        end = last_pause(words, 0, room) if room < len(words) else len(words)
        return ChosenPassages(
            page.layout.text.content[:end], (Passage(0, end, None),) if end else (), page.matched
        )
