"""Sorts the cells of a table's lines into columns and rows."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from vera_cli.extract.pdf.bidi import is_right_to_left
from vera_cli.extract.pdf.types import Cell, PdfLine

_MOST_COLUMNS = 60
_TALLEST_CELL = 6  # lines
_FIGURE = re.compile(r"[(+−–-]?[$€£]?\d[\d,.]*%?\)?(?<![,.])")


def is_figure(text: str) -> bool:
    return _FIGURE.fullmatch(text) is not None


def staggered_rows(rows: Sequence[PdfLine]) -> set[PdfLine]:
    """The lines that stand beside a neighbour but half a line off, as those of centred cells do."""
    return {
        row
        for above, below in pairwise(rows)
        if below.y - above.y < 0.9 * below.style.size
        and (below.left > above.right or below.right < above.left)
        for row in (above, below)
    }


def column_edges(rows: Sequence[PdfLine]) -> list[float]:
    """Where each column after the first begins. A cell that spans columns has no say."""
    spans: list[tuple[float, float]] = []
    staggered = staggered_rows(rows)
    for row in sorted(rows, key=lambda row: -len(row.cells)):
        for cell in row.cells if len(row.cells) > 1 or row in staggered else ():
            first = bisect_right(spans, cell.left, key=lambda span: span[1])
            last = bisect_left(spans, cell.right, key=lambda span: span[0])
            if first == last:
                spans.insert(first, (cell.left, cell.right))
            elif last - first == 1:
                spans[first] = min(spans[first][0], cell.left), max(spans[first][1], cell.right)
    # A gap that only a stretched line has is no column's edge.
    edges = []
    for (_, end), (start, _) in pairwise(spans[:_MOST_COLUMNS]):
        crossing = sum(cell.left < end and cell.right > start for row in rows for cell in row.cells)
        if crossing <= sum(row.cells[-1].left >= start - 1 for row in rows) / 2:
            edges.append(start - 0.5)
    return edges


def make_grid(
    lines: Sequence[PdfLine], edges: Sequence[float], rules: Sequence[float] = (), is_boxed: bool = False
) -> list[list[str]]:
    """`lines` are from the top down. A cell of several lines has line feeds between them."""
    bands: list[list[PdfLine]] = []
    last = -1
    for line in lines:
        band = bisect_left(rules, (line.top + line.y) / 2)
        if band != last:
            bands.append([])
        bands[-1].append(line)
        last = band
    rows = [row for band in bands for row in _rows(band, edges, len(bands) > 3, is_boxed)]
    grid = []
    for row in rows:
        texts = [""] * (len(edges) + 1)
        for line in row:
            previous = -1
            for cell in line.cells:
                column = _column(cell, edges)
                joint = "" if not texts[column] else " " if column == previous else "\n"
                texts[column] += joint + cell.text
                previous = column
        grid.append(texts)
    used = [column for column in zip(*grid, strict=True) if any(column)]
    if not is_boxed:
        used = _under_their_headers(used)
    if is_right_to_left("".join(grid[0])):
        used.reverse()
    return [list(row) for row in zip(*used, strict=True)]


def _under_their_headers(columns: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """A header set to the left and its figures set to the right do not overlap, yet are one column."""
    joined: list[tuple[str, ...]] = []
    for column in columns:
        if joined and not column[0] and not any(joined[-1][1:]):
            joined[-1] = (joined[-1][0], *column[1:])
        else:
            joined.append(column)
    return joined


def _column(cell: Cell, edges: Sequence[float]) -> int:
    return bisect_right(edges, cell.left + min(2.0, (cell.right - cell.left) / 2))


def _rows(band: list[PdfLine], edges: Sequence[float], is_ruled: bool, is_boxed: bool) -> list[list[PdfLine]]:
    """The rows among the lines between two rules. `is_ruled` says that the table has many rules."""
    full = sum(
        len(line.cells) > max(1, len(edges) / 2) and not _column(line.cells[0], edges) for line in band
    )
    if is_ruled:
        stored = sorted((cell.order, _column(cell, edges)) for line in band for cell in line.cells)
        runs_right = all(first[1] <= second[1] for first, second in pairwise(stored))
        if (is_boxed and full < 2) or (runs_right and full <= _TALLEST_CELL):
            return [band]
    # A file that stores a row cell by cell shows where the row ends: nothing above is stored later.
    orders = [[cell.order for cell in line.cells] for line in band]
    latest = accumulate(map(max, orders), max)
    earliest = list(accumulate(map(min, reversed(orders)), min))[-2::-1]
    rows = _grouped(band, edges, [below < above for above, below in zip(latest, earliest, strict=False)])
    # Stored column by column, which a table with many empty cells shows by its figures.
    if len(rows) <= 2 and (
        full > (_TALLEST_CELL if is_ruled else len(rows) + 1)
        or (not is_ruled and _stacks_figures(rows, edges))
    ):
        return _grouped(band, edges, [False] * (len(band) - 1))
    return rows


def _stacks_figures(rows: list[list[PdfLine]], edges: Sequence[float]) -> bool:
    places = [
        (at, column)
        for at, row in enumerate(rows)
        for line in row
        for column in {_column(cell, edges) for cell in line.cells if is_figure(cell.text)}
    ]
    return len(set(places)) < len(places)


def _grouped(band: list[PdfLine], edges: Sequence[float], tied: list[bool]) -> list[list[PdfLine]]:
    rows = [[band[0]]]
    for line, is_tied in zip(band[1:], tied, strict=True):
        if is_tied or _runs_on(line, rows[-1], edges):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _runs_on(line: PdfLine, row: list[PdfLine], edges: Sequence[float]) -> bool:
    """Whether a line only holds the ends of cells that begin above it."""
    above = row[-1]
    step = (line.y - above.y) / line.style.size
    if step < 0.8:
        return True
    columns = {_column(cell, edges) for cell in line.cells}
    if step > 1.5 or len(columns) > max(1, len(edges) / 2 + 0.5):
        return False
    figures = {_column(cell, edges) for cell in above.cells if is_figure(cell.text)}
    if columns <= figures and all(is_figure(cell.text) and cell.text[0] != "(" for cell in line.cells):
        return False  # a figure does not wrap
    opening = line.cells[0].text[0]
    if 0 in columns:
        return len(columns) == 1 and (opening.islower() or opening == "(") and len(row[0].cells) > 1
    return len(columns) == 1 or all(cell.text[0].islower() or cell.text[0] == "(" for cell in line.cells)
