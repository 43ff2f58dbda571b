"""The units chosen from one page so far: what they cost, and how they read."""

from collections.abc import Collection, Iterable, Iterator

from vera_cli.passages.layout import UnitLayout
from vera_cli.passages.structure import heading_text
from vera_cli.passages.types import ChosenPassages, Passage

GAP_MARK = "[…]"
_GAP = f"\n\n{GAP_MARK}\n\n"
_TIGHT_GAP = f"\n{GAP_MARK}\n"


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
