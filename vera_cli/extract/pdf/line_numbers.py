"""Removes the numbers that a manuscript or a legal paper has in the margin beside its lines."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from vera_cli.extract.pdf.types import Cell, PdfLine, Plane

_Stack = list[tuple[PdfLine, Cell]]
_MOST_LINES = 150  # on a page
_FEWEST = {1: 12, 5: 4}  # by the step from one number to the next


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
