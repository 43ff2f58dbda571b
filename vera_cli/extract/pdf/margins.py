"""Removes running headers, footers, page numbers and line numbers."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from vera_cli.extract.pdf.types import Cell, PdfLine, Plane

_NUMBER = re.compile(r"(?<![\d^])\d{1,5}(?!\d)")
_FOLIO = re.compile(r"(?i)[-–—\[( ]*(?:page )?(\d{1,5}|[ivx]{1,6})(?: ?(?:/|of) ?\d+)?[-–—\]) ]*$")
# As in "Question 3", whose number may happen to keep step with the pages.
_THING = re.compile(r"(?i)(?!p[aá]g|seite|sid|str|стр|blad|sivu|sayfa|trang|slide)[^\W\d_]{3,} (?:no\. |#)?")
# A label and its value, as in "Patient: Ann Reed" or "Total 12.50".
_FIELD = re.compile(r"([^\d:]{2,40}?)(?:: |：| (?=[-−]?[$€£]?[\d,.]+[.,]\d\d$))(.+)")
_DEEPEST = 4  # rows from the edge
_SURE_MARGIN, _WIDEST_MARGIN = 0.11, 0.27  # shares of the page's height
_FEW_PAGES = 3
_Stack = list[tuple[PdfLine, Cell]]
_MOST_LINES = 150  # on a page
_FEWEST = {1: 12, 5: 4}  # by the step from one number to the next


class _EdgeRow(NamedTuple):
    """A row near the top or the bottom of a page."""

    lines: list[PdfLine]
    place: int
    keys: list[Hashable]  # what it would share with the same header on other pages
    set_apart: bool  # there is space between it and the rest of the page
    at_top: bool
    inset: float  # how far it is from the edge, as a share of the page's height

    @property
    def depth(self) -> int:
        """Grows toward the middle of the page."""
        return self.place if self.at_top else -self.place


def remove_running_text(sheets: Sequence[Plane], body_size: float) -> None:
    """A number that changes from page to page is content, unless it keeps step with the pages."""
    count = len({sheet.page for sheet in sheets})
    edges = [(sheet, edge) for sheet in sheets for edge in _edges(sheet, body_size)]
    pages_with: dict[tuple[Hashable, int], set[int]] = defaultdict(set)
    for sheet, edge in edges:
        for row in edge:
            for key in row.keys:
                pages_with[key, row.place].add(sheet.page)

    def repeats(row: _EdgeRow) -> bool:
        places = (row.place - 1, row.place, row.place + 1)
        found = (sum(len(pages_with.get((key, place), ())) for place in places) for key in row.keys)
        return any(pages >= 2 for pages in found)

    repeating = {id(row) for _, edge in edges for row in edge if repeats(row)}
    usual = Counter(_slot(row) for _, edge in edges for row in edge if id(row) in repeating and row.set_apart)
    steps = Counter(key for (key, _), pages in pages_with.items() for _ in pages if isinstance(key, int))

    in_body = _body_test([edge for _, edge in edges], repeating)

    filled_in = _changing_fields([row for _, edge in edges for row in edge])

    def is_running(row: _EdgeRow, sheet: Plane) -> bool:
        if id(row) in filled_in:
            return False
        if id(row) in repeating and not in_body(row):
            return True
        if row.inset < _SURE_MARGIN and usual[_slot(row)] >= max(4, count / 2):  # a short chapter's header
            return True
        folio = _FOLIO.match(row.lines[0].text) if len(row.lines) == 1 and count > 1 else None
        if not folio or not folio[1].isdecimal():
            return bool(folio) and count > _FEW_PAGES and row.lines[0].text != "X"  # a mark on a form
        return int(folio[1]) == sheet.page + 1 or steps[int(folio[1]) - sheet.page] >= 3

    running = []
    for sheet, edge in edges:
        depth = 0
        for at, row in enumerate(takewhile(partial(is_running, sheet=sheet), edge), 1):
            is_usual = id(row) in repeating and usual[_slot(row)] >= max(3, count / 2)
            depth = at if row.set_apart or is_usual else depth
        running.append((sheet, edge[:depth]))
    _remove(running, sheets, count)


def _changing_fields(rows: list[_EdgeRow]) -> set[int]:
    """The ids of rows with a label whose value is not the same on every page, nor the page's number."""
    fields: dict[tuple[str, bool], list[tuple[str, _EdgeRow]]] = defaultdict(list)
    for row in rows:
        texts = [cell.text for cell in _cells(row.lines)]
        if len(texts) == 2 and not _FOLIO.match(texts[1]) and ":" not in texts[0][:-1] + texts[1]:
            texts = [" ".join(texts)]  # the value stands apart from its label
        for text in texts:
            if field := _FIELD.match(text):
                fields[field[1], row.at_top].append((field[2], row))
    return {
        id(row)
        for found in fields.values()
        if len({value for value, _ in found}) > 1 and not set.intersection(*(set(r.keys) for _, r in found))
        for _, row in found
    }


def _remove(running: list[tuple[Plane, list[_EdgeRow]]], sheets: Sequence[Plane], count: int) -> None:
    """What may be more than a header, such as a letterhead or an invoice's bank details, is kept once."""
    length = sum(len(line.text) for _, rows in running for row in rows for line in row.lines)
    is_much = length > sum(len(line.text) for sheet in sheets for line in sheet.lines) / 3
    shown = {""}
    for sheet, rows in running:
        gone = {line for row in rows for line in row.lines}
        if count <= _FEW_PAGES or is_much or len(rows) > 2:
            texts = {line: _without_folio(line) for line in gone}
            gone = {line for line, text in texts.items() if text in shown}
            shown.update(texts.values())
        if gone:
            sheet.lines = [line for line in sheet.lines if line not in gone]


def _without_folio(line: PdfLine) -> str:
    """A bare number beside other text may be a sum, so it counts."""
    cells = (cell.text for cell in line.cells)
    is_alone = len(line.cells) == 1
    return " ".join(text for text in cells if not _FOLIO.match(text) or (text.isdecimal() and not is_alone))


def _body_test(edges: list[list[_EdgeRow]], repeating: set[int]) -> Callable[[_EdgeRow], bool]:
    """Text that recurs where most pages have their own text is a coincidence, such as "Examples"."""
    repeats = Counter(row.place for edge in edges for row in edge if id(row) in repeating)
    owns = [next((row for row in edge if id(row) not in repeating), None) for edge in edges]
    depths = {top: sorted(row.depth for row in owns if row and row.at_top == top) for top in (True, False)}

    def in_body(row: _EdgeRow) -> bool:
        near = sum(repeats[row.place + step] for step in (-1, 0, 1))
        return near < 0.4 * bisect_right(depths[row.at_top], row.depth + 1)

    return in_body


def _slot(row: _EdgeRow) -> tuple[int, float]:
    return row.place, row.lines[0].style.size


def _edges(sheet: Plane, body_size: float) -> Iterator[list[_EdgeRow]]:
    """The rows at the top from the top down, and those at the bottom from the bottom up."""
    rows: list[list[PdfLine]] = []
    for line in sorted(sheet.lines, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < 0.4 * line.style.size:
            rows[-1].append(line)
        else:
            rows.append([line])
    _, top, _, bottom = sheet.box
    for inward in (rows, rows[::-1]):
        edge = []
        for at, lines in enumerate(inward[:_DEEPEST]):
            size = max(line.style.size for line in lines)
            inset = (lines[0].y - top if inward is rows else bottom - lines[0].y) / max(bottom - top, 1)
            keys = _keys(lines, sheet.page)
            if size > 1.25 * body_size:  # slides repeat their titles, but not with the page's number
                keys = [key for key in keys if isinstance(key, tuple) and inset < _SURE_MARGIN]
            if not keys or size > 1.6 * body_size or inset > _WIDEST_MARGIN:
                break
            if at + 1 < len(inward):
                set_apart = abs(inward[at + 1][0].y - lines[0].y) > 1.65 * size
                set_apart = set_apart and not _is_table_row(inward[at : at + 3])
            elif not (set_apart := sheet.sideways or (at > 0 and bool(_FOLIO.match(lines[0].text)))):
                break
            edge.append(_EdgeRow(lines, round(lines[0].y / 2), keys, set_apart, inward is rows, inset))
        yield edge


def _is_table_row(rows: list[list[PdfLine]]) -> bool:
    """Whether the first of three rows is cut and spaced like the others, as a table's repeated header is."""
    if len(rows) < 3:
        return False
    first, second, third = (sum(len(line.cells) for line in row) for row in rows)
    even = abs(rows[1][0].y - rows[0][0].y) < 1.3 * abs(rows[2][0].y - rows[1][0].y)
    return even and 1 < first <= second + 1 and min(second, third) > 1


def _cells(lines: list[PdfLine]) -> list[Cell]:
    return sorted((cell for line in lines for cell in line.cells), key=lambda cell: cell.left)


def _keys(lines: list[PdfLine], page: int) -> list[Hashable]:
    cells = _cells(lines)
    text = " ".join(cell.text for cell in cells)
    keys: list[Hashable] = [text]
    for number in islice(_NUMBER.finditer(text), 12):
        counts_things = len(cells) == 1 and _THING.fullmatch(text, 0, number.start())
        if not counts_things and (int(number[0]) <= page + 50 or "|" in text):  # nor an invoice's number
            keys.append((text[: number.start()], text[number.end() :], int(number[0]) - page))
    for cell in {id(cell): cell for cell in (cells[0], cells[-1])}.values() if len(cells) <= 3 else ():
        if (folio := _FOLIO.match(cell.text)) and folio[1].isdecimal():
            keys.append(int(folio[1]) - page)
    return keys


def remove_line_numbers(sheets: Sequence[Plane]) -> None:
    """Pages of prose show where the numbers stand, which finds them on pages of tables and lists too."""
    stacks = [(sheet, place, stack) for sheet in sheets for place, stack in _stacks(sheet).items()]
    # Years count up too, but from a number that so few pages could not have reached.
    sure = [
        int(stack[0][1].text) <= _MOST_LINES * (sheet.page + 1) and _counts_lines(stack, sheet.lines)
        for sheet, _, stack in stacks
    ]
    usual = Counter(place for (_, place, _), counts in zip(stacks, sure, strict=True) if counts)
    for (sheet, place, stack), counts in zip(stacks, sure, strict=True):
        if counts or (usual[place] >= max(2, len(sheets) / 5) and _step(stack) in _FEWEST):
            gone = {id(cell) for _, cell in stack}
            rests = ((line, [cell for cell in line.cells if id(cell) not in gone]) for line in sheet.lines)
            sheet.lines = [
                replace(line, cells=cells, left=cells[0].left, right=cells[-1].right)
                for line, cells in rests
                if cells
            ]


def _stacks(sheet: Plane) -> dict[int, _Stack]:
    """The numbers at either end of a line, from the top down, by where they stand."""
    stacks = defaultdict(list)
    for line in sorted(sheet.lines, key=lambda line: line.y):
        for cell in line.cells[:: max(len(line.cells) - 1, 1)]:
            if cell.text.isdecimal() and len(cell.text) < 6:
                stacks[round(cell.right / 20)].append((line, cell))
    return stacks


def _step(stack: _Stack) -> int:
    """What each number adds to the one above, or 0 if that varies."""
    steps = {int(lower.text) - int(upper.text) for (_, upper), (_, lower) in pairwise(stack)}
    return steps.pop() if len(steps) == 1 else 0


def _counts_lines(stack: _Stack, lines: list[PdfLine]) -> bool:
    """The rows of a table are numbered too, but there no sentence runs on from one row to the next."""
    if len(stack) < _FEWEST.get(_step(stack), len(stack) + 1):
        return False
    numbers, edge = {id(cell) for _, cell in stack}, stack[0][1]
    beside = [line for line in lines if stack[0][0].top <= line.y <= stack[-1][0].y]
    texts = [cells for line in beside if (cells := [cell for cell in line.cells if id(cell) not in numbers])]
    if any(cell.left < edge.right and cell.right > edge.left for cells in texts for cell in cells):
        return False
    prose = [cells[0].text for cells in texts if len(cells) == 1 and len(cells[0].text) > 40]
    running_on = sum(text[0].islower() for text in prose)
    return running_on > len(texts) / 5 and any(text[0].isupper() for text in prose)
