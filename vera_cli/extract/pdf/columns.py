"""Cuts a sheet into columns, in reading order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from vera_cli.extract.pdf.bidi import is_right_to_left
from vera_cli.extract.pdf.marks import MARKER
from vera_cli.extract.pdf.types import Cell, PdfLine

_GUTTERS_TRIED = 6
_MOST_CUTS = 40
_Cut = tuple[list[PdfLine], list[PdfLine], list[PdfLine], list[PdfLine]]  # above, first, second, below


def find_columns(lines: list[PdfLine]) -> list[list[PdfLine]]:
    columns, pending, cuts = [], [_part_rows(lines)], 0
    while pending:
        region = pending.pop()
        if cuts < _MOST_CUTS and (cut := _best_cut(region)):
            cuts += 1
            pending += filter(None, reversed(cut))
        elif region:
            columns.append(region)
    return columns


def are_prose_columns(rows: Sequence[Sequence[Cell]]) -> bool:
    """Whether rows with the same number of cells are really the lines of columns that stand side by side."""
    widths = []
    for column in zip(*rows, strict=True):
        spans = sorted(cell.right - cell.left for cell in column)
        runs_on = sum(not cell.text[0].isupper() and cell.text[0].isalpha() for cell in column)
        if median(len(cell.text) for cell in column) < 22 or median(spans) < 0.78 * spans[-1]:
            return False
        if runs_on < len(column) / 3:
            return False
        widths.append(spans[-1])
    return len(rows) >= 3 and min(widths) > 0.7 * max(widths)


def _part_rows(lines: list[PdfLine]) -> list[PdfLine]:
    """Some programs store columns row by row, so that each line runs across all of them."""
    gutters: list[float] = []
    for count, group in groupby(lines, key=lambda line: len(line.cells)):
        run = list(group)
        if 2 <= count <= 4 and not run[0].style.mono and are_prose_columns([line.cells for line in run]):
            found = [min(line.cells[at].left for line in run) for at in range(1, count)]
            if all(line.cells[at].right < x for at, x in enumerate(found) for line in run):
                gutters = found
                break
    if not gutters:
        return lines
    parted: list[PdfLine] = []
    for line in lines:
        if line.rows or any(cell.left < x - 2 < cell.right for x in gutters for cell in line.cells):
            parted.append(line)
            continue
        for side, part in groupby(line.cells, key=lambda cell: sum(cell.left > x - 2 for x in gutters)):
            cells = list(part)
            order = line.order + side * (lines[-1].order + 1)
            parted.append(replace(line, cells=cells, left=cells[0].left, right=cells[-1].right, order=order))
    return parted


def _best_cut(lines: list[PdfLine]) -> _Cut | None:
    if len(lines) < 4:
        return None
    narrowest = min(line.right for line in lines)
    starts: Counter[int] = Counter()
    for line in lines:
        if line.left > narrowest:
            starts[int(line.left)] += int(line.right - line.left)
    lines = sorted(lines, key=lambda line: line.top)
    best, most = None, 0.0
    for start, _ in starts.most_common(_GUTTERS_TRIED):
        # A column's edge is left of its indented lines.
        x = min((other for other in starts if start - 25 < other <= start), default=start) - 1
        for gutter in {x, start - 1}:
            for begin, end in _open_stretches(lines, gutter):
                left = [line for line in lines[begin:end] if line.left < gutter]
                right = [line for line in lines[begin:end] if line.left >= gutter]
                worth = min(_ink(left), _ink(right)) + _ink(left + right) / 10
                if left and right and worth > most and (cut := _cut(left, right)):
                    best, most = (lines[:begin] + cut[0], cut[1], cut[2], cut[3] + lines[end:]), worth
    return best


def _ink(lines: list[PdfLine]) -> float:
    return sum([(line.right - line.left) * (line.y - line.top) for line in lines])


def _open_stretches(lines: list[PdfLine], x: float) -> Iterator[tuple[int, int]]:
    crossing = [at for at, line in enumerate(lines) if line.left < x < line.right]
    for before, after in pairwise([-1, *crossing, len(lines)]):
        if after - before > 3:
            yield before + 1, after


def _cut(left: list[PdfLine], right: list[PdfLine]) -> _Cut | None:
    """Sides are columns if the file stores one after the other, and they are not labels and their values."""
    turned = is_right_to_left("".join(line.text for line in left[:3] + right[:3]))
    first, second = (right, left) if turned else (left, right)
    top, bottom = max(left[0].top, right[0].top), min(left[-1].y, right[-1].y)
    if top >= bottom:
        return None
    begins = min(line.order for line in first if line.y > top)
    ends = max(line.order for line in second if line.top < bottom)
    above = [line for line in second if line.y < top and line.order < begins]
    below = [line for line in first if line.top > bottom and line.order > ends]
    if above and below:  # stored back to front
        above = below = []
    if above:
        above += [line for line in first if line.y < above[-1].y]
    moved = {*above, *below}
    first, second = ([line for line in side if line not in moved] for side in (first, second))
    if not first or not second:
        return None
    sides = sorted([(line.order, 0) for line in first] + [(line.order, 1) for line in second])
    turns = sum(a[1] != b[1] for a, b in pairwise(sides))
    fewer, more = sorted((first, second), key=len)
    if any(line.rows for line in first + second):
        return above, first, second, below
    lengths = [median(len(line.text) for line in side) for side in (first, second)]
    if turns > 1 + len(fewer) / 4 or (len(fewer) < 2 and min(lengths) < 25):
        return None
    baselines = {round(line.y / 3) + near for line in more for near in (-1, 0, 1)}
    level = sum(round(line.y / 3) in baselines for line in fewer) > 0.8 * len(fewer)
    if (
        level
        and not MARKER.match(second[0].text)
        and min(lengths) < 20
        and (len(fewer) < 25 or min(lengths) < 10)
    ):
        return None
    return above, first, second, below
