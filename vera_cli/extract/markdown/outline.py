"""Sets finished blocks one after another, inside their lists and quotations."""

import re

from turbohtml import Element

_DEEPEST = 16  # deeper lists are set flat, since each level widens every line
_NUMBER = re.compile(r"\s*(-?\d{1,9})")
_LIST_STYLE = re.compile(r"(lower|upper)-?(alpha|latin|roman)")
_NO_MARKERS = re.compile(r"list-style(?:-type)?\s*:\s*none", re.I)
_NUMERALS = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"),
    (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip


class Numbering:
    """Gives the items of one list their markers."""

    def __init__(self, element: Element | None) -> None:
        self.is_started = False
        self.width = 0  # of the last marker
        self._kind, self._next, self._step = "", 1, 1
        if element and element.tag == "ol" and not _NO_MARKERS.search(element.attr("style") or ""):
            self._kind = element.attr("type") or "1"
            if named := _LIST_STYLE.search(f"{element.attr('style')} {element.attr('class')}"):
                letter = "i" if named[2] == "roman" else "a"
                self._kind = letter.upper() if named[1] == "upper" else letter
            if "reversed" in element.attrs:
                self._next, self._step = len(element.select(":scope > li")), -1
            self._next = _stated(element, "start", self._next)

    def marker(self, item: Element) -> str:
        if not self._kind:
            return "- "
        number = _stated(item, "value", self._next)
        self._next = number + self._step
        # Markdown counts only in digits, and from zero up.
        if self._kind in ("a", "A") and 0 < number <= 26:
            return f"- {chr(ord(self._kind) + number - 1)}. "
        if self._kind in ("i", "I") and 0 < number < 4000:
            return f"- {_roman(number).upper() if self._kind == 'I' else _roman(number)}. "
        # A viewer would count upward from the first number.
        return f"{number}. " if number >= 0 and self._step > 0 else f"- {number}. "


def _stated(element: Element, name: str, otherwise: int) -> int:
    found = _NUMBER.match(element.attr(name) or "")
    return int(found[1]) if found else otherwise


def _roman(number: int) -> str:
    numeral = ""
    for value, letters in _NUMERALS:
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral


class _Level:
    __slots__ = ("indent", "marker", "numbering")

    def __init__(self, marker: str, indent: str, numbering: Numbering | None) -> None:
        self.marker = marker  # until the level's first line has taken it
        self.indent = indent
        self.numbering = numbering


class Outline:
    """Nests finished blocks in lists and quotations, each of which shows only once it has a block."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._levels: list[_Level] = []

    def enter(self, marker: str, indent: str, numbering: Numbering | None = None) -> None:
        self._levels.append(_Level(marker, indent, numbering))

    def leave(self) -> None:
        self._levels.pop()

    def add(self, block: str, is_paragraph: bool = False) -> None:
        if not self._levels:
            self._parts += ("\n\n", block)
            return
        levels = self._levels[:_DEEPEST]
        gap, first, rest = "", "", ""
        for level in levels:
            if level.marker and not gap:
                gap = "\n" if self._follows_closely(level, rest) else f"\n{rest.rstrip()}\n"
            first += level.marker or level.indent
            rest += level.indent
        if not is_paragraph and levels[-1].marker[:2] == "- " != levels[-1].marker:
            block = f"\n\n{block}"  # after a letter, a fence would not start its line
        for level in levels:
            level.marker = ""
            if level.numbering:
                level.numbering.is_started, level.numbering.width = True, len(level.indent)
        head, *lines = block.split("\n")
        self._parts += (gap or f"\n{rest.rstrip()}\n", first, head)
        self._parts += [f"\n{rest}{line}" if line else f"\n{rest.rstrip()}" for line in lines]

    @staticmethod
    def _follows_closely(level: _Level, indent: str) -> bool:
        if not level.numbering:
            return False
        # A list may start straight after a paragraph only with a bullet or a 1.
        return level.numbering.is_started or (indent.endswith("  ") and level.marker[:2] in ("- ", "1."))

    def text(self) -> str:
        return "".join(self._parts[1:])


class OneLine(Outline):
    """An outline for a cell or a heading, which cannot have line breaks."""

    def add(self, block: str, is_paragraph: bool = False) -> None:
        marker = ""
        for level in self._levels[-_DEEPEST:]:
            if level.numbering:
                marker += "• " if level.marker == "- " else level.marker.removeprefix("- ")
            level.marker = ""
        # Two numbers with a space between could be read as one.
        runs_on = self._parts and self._parts[-1][-1].isdigit() and block[0].isdigit() and not marker
        self._parts += ("; " if runs_on else " ", marker + block)
