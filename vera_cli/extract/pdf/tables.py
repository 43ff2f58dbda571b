"""Finds tables: between rules, or where the gaps of several lines stand under one another."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vera_cli.extract.pdf.columns import are_prose_columns
from vera_cli.extract.pdf.grid import column_edges, make_grid
from vera_cli.extract.pdf.lines import merge_rows
from vera_cli.extract.pdf.marks import CAPTION, LEADER, is_marker
from vera_cli.extract.pdf.types import Line, Rule, Sheet, stand_in

_NARROWEST = 60.0
_MOST_FRAMES = 30


def with_ruled_tables(sheet: Sheet) -> list[Line]:
    """The sheet's lines, with one in place of those of each table that has rules across it."""
    lines = sheet.lines
    for frame in _frames(sheet.across):
        left, right = frame[0].start - 4, frame[0].end + 4
        near = sorted((line for line in lines if line.right > left and line.left < right), key=lambda line: line.y)
        down = [rule for rule in sheet.down if left + 10 < rule.at < right - 10]
        for inside in _stretches(frame, near, down):
            top, bottom = inside[0].top, inside[-1].y
            rows = merge_rows(inside)
            walls = sorted({r.at for r in down if min(r.end, bottom) - max(r.start, top) > (bottom - top) / 3})
            edges = column_edges(rows)
            if len(walls) >= len(edges) / 2 and len(walls) > 1 or len(walls) >= len(edges):
                edges = walls
            across = [r.at for r in sheet.across if top < r.at < bottom and _is_inner(r, left, right)]
            grid = make_grid(rows, edges, across)
            if _is_table(grid):
                taken = set(inside)
                lines = [*(line for line in lines if line not in taken), stand_in(grid, inside)]
    return sorted(lines, key=lambda line: line.order)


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
    return sorted((frame for frame in frames if len(frame) > 1), key=lambda frame: frame[0].start - frame[0].end)


def _stretches(frame: list[Rule], lines: list[Line], down: list[Rule]) -> Iterator[list[Line]]:
    """The lines of each run of bands between the frame's rules that look like parts of a table."""
    run: list[Line] = []
    doubtful: list[Line] = []  # single lines, which belong if more of the table follows
    places = [line.y - 0.2 * line.style.size for line in lines]
    for upper, lower in pairwise(frame):
        band = lines[bisect_left(places, upper.at) : bisect_left(places, lower.at)]
        if not band:
            continue
        rows, middle = merge_rows(band), (upper.at + lower.at) / 2
        fits = all(line.left > upper.start - 6 and line.right < upper.end + 12 and not line.rows for line in band)
        fits = fits and not CAPTION.match(rows[0].text)
        if fits and (any(r.start < upper.at + 3 < middle < r.end for r in down) or _has_cells(rows, upper)):
            run += doubtful + band
            doubtful = []
        elif fits and run and len(rows) <= 2 and len(doubtful) < 3 and lower.at - upper.at < 3.2 * band[0].style.size:
            doubtful += band
        elif run:
            yield run
            run, doubtful = [], []
    if run:
        yield run


def _has_cells(rows: list[Line], rule: Rule) -> bool:
    width = rule.end - rule.start
    split = [row for row in rows if len(row.cells) > 1 and not (len(row.cells) == 2 and is_marker(row.cells[0].text))]
    if not split or all(row.style.mono for row in rows) or any(CAPTION.match(row.text) for row in rows):
        return False
    wide = [row for row in rows if row.cells[0].left < rule.start + 0.1 * width and row.cells[0].right > rule.start + 0.7 * width]
    pairs = [row.cells for row in split if len(row.cells) == 2]
    if len(pairs) > len(split) / 2 and are_prose_columns(pairs):
        return False
    prose = sum(cell.right - cell.left > 0.27 * width and len(cell.text) > 30 for row in rows for cell in row.cells)
    return len(wide) <= len(split) / 3 and len(split) >= len(rows) / 6 and not (len(rows) > 12 and prose > 1.1 * len(rows))


def with_aligned_tables(rows: list[Line]) -> list[Line]:
    """The rows of a column, with one in place of those of each table that has no rules."""
    found: list[Line] = []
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


def _may_be_row(row: Line) -> bool:
    cells = row.cells
    return len(cells) > 1 + is_marker(cells[0].text) and not LEADER.search(row.text)


def _end_of_run(rows: list[Line], start: int) -> int:
    if not _may_be_row(rows[start]):
        return start + 1
    end, second = start + 1, rows[start].cells[1].left
    for at in range(start + 1, len(rows)):
        row, em = rows[at], rows[at].style.size
        if row.rows or row.y - rows[at - 1].y > 2.8 * em or at - end > 6:
            break
        if len(row.cells) > 1 and not LEADER.search(row.text):
            if row.cells[0].right > rows[end - 1].cells[-1].left > row.cells[0].left + 20 * em:
                break
            end, second = at + 1, row.cells[1].left
        elif row.left > second - em and row.y - rows[at - 1].y < 1.5 * em:
            end = at + 1 if end == at else end
        elif row.right > second or at > end:
            break
    return end


def _are_aligned(rows: list[Line], edges: list[float]) -> bool:
    if sum(row.style.mono for row in rows) > 0.7 * len(rows) or len(rows) + len(edges) < 4:
        return False
    crossing = sum(any(cell.left + 2 < x < cell.right for x in edges for cell in row.cells) for row in rows)
    return crossing <= len(rows) / 4
