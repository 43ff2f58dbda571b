"""What passes between the steps. Lengths are in points; text runs to the right, and y grows downward."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Box = tuple[float, float, float, float]  # left, top, right, bottom


class TextStyle(NamedTuple):
    size: float
    font: str = ""
    bold: bool = False
    italic: bool = False
    mono: bool = False


class Word(NamedTuple):
    """Characters of one style, with no space among them."""

    left: float
    right: float
    y: float  # the baseline
    text: str
    style: TextStyle
    spaced: bool  # the file has a space before it
    tag: int = 0  # the level of the heading that the file's tags put it in
    owner: int | None = None  # pdfium's text object
    box: Box = (0, 0, 0, 0)  # on the page as stored, with y upward
    start: int = 0  # in the page's text


class Rule(NamedTuple):
    """A straight line that is drawn on the page, across or down."""

    at: float
    start: float
    end: float


@dataclass(slots=True)
class Cell:
    """The part of a line between wide gaps."""

    left: float
    right: float
    text: str
    order: int  # its place in the order stored


@dataclass(slots=True, eq=False)
class PdfLine:
    """Text on one baseline. A table stands among the lines as one with `rows`."""

    cells: list[Cell]
    left: float
    right: float
    top: float
    y: float
    style: TextStyle  # that of most of it; bold, italic or mono only if nearly all of it is
    order: int
    opening: TextStyle | None = None  # that of its first word
    tag: int = 0
    rows: list[list[str]] | None = None

    @property
    def text(self) -> str:
        return self.cells[0].text if len(self.cells) == 1 else " ".join([cell.text for cell in self.cells])


@dataclass(slots=True, eq=False)
class Plane:
    """The text of a page that runs in one direction, turned upright."""

    page: int
    lines: list[PdfLine]
    across: list[Rule]
    down: list[Rule]
    box: Box  # the page
    sideways: bool = False  # most of the page's text runs another way


@dataclass(slots=True, eq=False)
class PdfBlock:
    kind: Literal["paragraph", "item", "heading", "code", "table"]
    lines: list[PdfLine]
    page: int
    level: int = 0  # of a heading or an item, from 1
    marker: str = ""  # an item's bullet or number
    breaks: set[PdfLine] = field(default_factory=set)  # lines that the writer began on purpose
    opens_column: bool = False
    indent: float = 0.0  # from the edge of its column
    space_above: float = 0.0  # beyond that between lines, in ems
    ends_full: bool = False  # its last line reaches the margin

    @property
    def style(self) -> TextStyle:
        return self.lines[0].style

    @property
    def text(self) -> str:
        return " ".join([line.text for line in self.lines])


def stand_in(rows: list[list[str]], lines: Sequence[PdfLine]) -> PdfLine:
    """The line that takes the place of a table made of `lines`."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    top, bottom = min(line.top for line in lines), max(line.y for line in lines)
    order = min(line.order for line in lines)
    return PdfLine(
        [Cell(left, right, "", order)], left, right, top, bottom, lines[-1].style, order, rows=rows
    )
