"""Finds tables: between rules, or where the gaps of several lines stand under one another."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vera_cli.extract.pdf.columns import are_prose_columns
from vera_cli.extract.pdf.grid import column_edges, is_figure, make_grid, staggered_rows
from vera_cli.extract.pdf.lines import merge_rows
from vera_cli.extract.pdf.marks import CAPTION, LEADER, is_marker
from vera_cli.extract.pdf.types import PdfLine, Plane, Rule, stand_in

_NARROWEST = 60.0
_MOST_FRAMES = 30


def with_ruled_tables(sheet: Plane) -> list[PdfLine]:
    """The sheet's lines, with one in place of those of each table that has rules across it."""
    lines = sheet.lines
    taken: set[PdfLine] = set()
    for frame in _frames(sheet.across):
        left, right = frame[0].start - 4, frame[0].end + 4
        near = sorted(
            (line for line in lines if line.right > left and line.left < right), key=lambda line: line.y
        )
        down = [rule for rule in sheet.down if left + 10 < rule.at < right - 10]
        for inside in _stretches(frame, near, down):
            if not (inside := [line for line in inside if line not in taken]):
                continue
            inside = _with_outer_rows(inside, [line for line in near if line not in taken])
            top, bottom = inside[0].top, inside[-1].y
            walls = sorted(
                {r.at for r in down if min(r.end, bottom) - max(r.start, top) > (bottom - top) / 3}
            )
            rows = merge_rows(inside, walled=bool(walls))
            edges = column_edges(rows)
            is_boxed = len(walls) >= min(len(edges), max(2, len(edges) / 2)) and bool(walls)
            across = [r.at for r in sheet.across if top < r.at < bottom and _is_inner(r, left, right)]
            grid = make_grid(rows, walls if is_boxed else edges, across, is_boxed)
            if _is_table(grid):
                taken.update(inside)
                lines = [*(line for line in lines if line not in taken), stand_in(grid, inside)]
    return sorted(lines, key=lambda line: line.order)


def _with_outer_rows(inside: list[PdfLine], near: list[PdfLine]) -> list[PdfLine]:
    """A header may stand above the first rule, and totals under the last."""
    edges = column_edges(merge_rows(inside))

    def belongs(line: PdfLine, neighbour: PdfLine) -> bool:
        close = abs(line.y - neighbour.y) < 2.6 * line.style.size and not CAPTION.match(line.text)
        fits = abs(line.right - neighbour.right) < 1 or not _crosses(line, edges)
        return close and fits and _may_be_row(line) and line.cells[-1].left > edges[0]

    start, end = near.index(inside[0]), near.index(inside[-1]) + 1
    if edges and start and belongs(near[start - 1], near[start]):
        start -= 1
    while edges and end < len(near) and belongs(near[end], near[end - 1]):
        end += 1
    return near[start:end]


def _crosses(row: PdfLine, edges: list[float]) -> bool:
    return any(cell.left + 2 < x < cell.right for x in edges for cell in row.cells)


def _is_inner(rule: Rule, left: float, right: float) -> bool:
    return rule.start > left and rule.end < right and rule.end - rule.start > 0.5 * (right - left)


def _is_table(grid: list[list[str]]) -> bool:
    filled = [sum(map(bool, row)) for row in grid]
    return len(grid) > 1 and sum(count > 1 for count in filled) >= max(2, len(grid) / 3)


def _frames(across: Sequence[Rule]) -> list[list[Rule]]:
    """Sets of rules with the same ends, the widest first."""
    frames: list[list[Rule]] = []
    for rule in across:
        if rule.end - rule.start > _NARROWEST:
            same = (f for f in frames if abs(f[0].start - rule.start) < 4 and abs(f[0].end - rule.end) < 4)
            if frame := next(same, None):
                frame.append(rule)
            elif len(frames) < _MOST_FRAMES:
                frames.append([rule])
    return sorted(
        (frame for frame in frames if len(frame) > 1), key=lambda frame: frame[0].start - frame[0].end
    )


def _stretches(frame: list[Rule], lines: list[PdfLine], down: list[Rule]) -> Iterator[list[PdfLine]]:
    """The lines of each run of bands between the frame's rules that look like parts of a table."""
    run: list[PdfLine] = []
    places = [line.y - 0.2 * line.style.size for line in lines]
    for upper, lower in pairwise(frame):
        band = lines[bisect_left(places, upper.at) : bisect_left(places, lower.at)]
        if not band:
            continue
        rows, middle = merge_rows(band), (upper.at + lower.at) / 2
        is_walled = any(rule.start < upper.at + 3 < middle < rule.end for rule in down)
        end = upper.end + (100 if is_walled else 12)  # text may overflow its cell
        fits = all(line.left > upper.start - 6 and line.right < end and not line.rows for line in band)
        fits = fits and not CAPTION.match(rows[0].text) and not _is_running_text(band, rows)
        if fits and (is_walled or _has_cells(rows, upper)):
            run += band
        elif run:
            yield run
            run = []
    if run:
        yield run


def _is_running_text(band: list[PdfLine], rows: list[PdfLine]) -> bool:
    """Rules at the head and foot of a page enclose its columns too."""
    prose = sum(len(line.cells) == 1 and len(line.text) > 35 for line in band)
    return len(rows) > 14 and prose > 0.7 * len(rows) and prose > 0.6 * len(band)


def _has_cells(rows: list[PdfLine], rule: Rule) -> bool:
    width = rule.end - rule.start
    staggered = staggered_rows(rows)
    split = [row for row in rows if len(row.cells) > 1 + is_marker(row.cells[0].text) or row in staggered]
    if not split or all(row.style.mono for row in rows) or any(CAPTION.match(row.text) for row in rows):
        return False
    wide = [
        row
        for row in rows
        if row.cells[0].left < rule.start + 0.1 * width and row.cells[0].right > rule.start + 0.7 * width
    ]
    pairs = [row.cells for row in split if len(row.cells) == 2]
    if len(pairs) > len(split) / 2 and are_prose_columns(pairs):
        return False
    return len(wide) <= len(split) / 3 and len(split) >= len(rows) / 6


def with_aligned_tables(rows: list[PdfLine]) -> list[PdfLine]:
    """The rows of a column, with one in place of those of each table that has no rules."""
    found: list[PdfLine] = []
    at = 0
    while at < len(rows):
        run = rows[at : _end_of_run(rows, at)]
        split = [row for row in run if len(row.cells) > 1]
        if len(split) > 1 and (edges := column_edges(run)) and _are_aligned(split, edges):
            grid = make_grid(run, edges)
            if _is_table(grid):
                found.append(stand_in(grid, run))
                at += len(run)
                continue
        found += run
        at += len(run)
    return found


def _may_be_row(row: PdfLine) -> bool:
    cells = row.cells
    return len(cells) > 1 + is_marker(cells[0].text) and not LEADER.search(row.text)


def _end_of_run(rows: list[PdfLine], start: int) -> int:
    if not _may_be_row(rows[start]):
        return start + 1
    end, second = start + 1, rows[start].cells[1].left
    for at in range(start + 1, len(rows)):
        row, em = rows[at], rows[at].style.size
        if row.rows or row.y - rows[at - 1].y > 2.8 * em or at - end > 6:
            break
        if len(row.cells) > 1 and not LEADER.search(row.text):
            end, second = at + 1, row.cells[1].left
        elif row.left > second - em and row.y - rows[at - 1].y < 1.5 * em:
            end = at + 1 if end == at else end
        elif is_figure(row.text) and row.left > rows[start].cells[0].right:
            continue  # a row with one value, if the table goes on
        elif row.right > second or at > end:
            break
    return end


def _are_aligned(rows: list[PdfLine], edges: list[float]) -> bool:
    has_header = not (rows[0].style.mono or (rows[0].opening and rows[0].opening.mono))
    is_code = not has_header and sum(row.style.mono for row in rows) > 0.7 * len(rows)
    if is_code or len(rows) + len(edges) < 4:
        return False
    crossing = sum(_crosses(row, edges) for row in rows)
    return crossing <= len(rows) / 4
