"""Turns tables that are built of other elements into tables."""

import re
from collections.abc import Set
from itertools import takewhile

from turbohtml import Element, Node

from vera_cli.extract.normalize.inventory import (
    HIDDEN,
    Inventory,
    by_parent,
    children_of,
    class_of,
    has_text,
)

_ARIA_TABLES = "table, [role=table], [role=grid], [role=treegrid]"
_ARIA_CELLS = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"
_ROW_STYLE = re.compile(r"display\s*:\s*table-row\s*(?:;|!|$)")
_ROW_CLASS = re.compile(r"(?:.*[_-]|div|r)?(?:table|tbl|specs?|attribute)[_-]*row", re.I)
_HEADER = re.compile(r"(?<!over)(?<!a)head(?!line|count)|\bth\b", re.I)
# Javadoc lays its cells out in a grid, with no element for a row.
_COLUMNS = {"two-column-summary": 2, "three-column-summary": 3, "four-column-summary": 4}
_LONGEST_CELL = 500


def make_tables(page: Inventory) -> None:
    for grid in page.with_role("table", "grid", "treegrid"):
        if grid.tag != "table":
            rows = [row for row in grid.select("[role=row]") if row.closest(_ARIA_TABLES) == grid]
            _make_tables(grid, {row: _aria_cells(row) for row in rows})
    names = page.classes_like("row", _ROW_CLASS) | page.classes_like("Row", _ROW_CLASS) | {"tr", "rt-tr"}
    candidates = page.styled(_ROW_STYLE) + page.with_class(names)
    for parent, rows in by_parent(row for row in candidates if row.tag in ("div", "li", "p")).items():
        cells = [children_of(row) for row in rows]
        if len({*map(len, cells)}) == 1 and all(_holds_only_cells(row) for row in rows):
            _make_tables(parent, dict(zip(rows, cells, strict=True)))
    for grid in page.with_class(_COLUMNS.keys()):
        _make_rows(grid, next(count for name, count in _COLUMNS.items() if grid.has_class(name)))


def _aria_cells(row: Element) -> list[Element]:
    """What has words is a cell even if it does not say so."""
    cells, waiting = [], list(row)[::-1]
    while waiting:
        node = waiting.pop()
        if type(node) is not Element:
            cells += [node.wrap(Element("div"))] if has_text(node) else []
        elif node.matches(_ARIA_CELLS):
            cells.append(node)
        elif node.attr("role") == "row" or HIDDEN in node.attrs:
            continue
        elif node.select_one(_ARIA_CELLS):
            waiting += list(node)[::-1]
        elif has_text(node):
            cells.append(node)
    return cells


def _holds_only_cells(row: Element) -> bool:
    return not row.select_one("h1, h2, h3, table, pre") and all(
        len(child.text.strip()) <= _LONGEST_CELL if type(child) is Element else not has_text(child)
        for child in row
    )


def _make_tables(holder: Element, rows: dict[Element, list[Element]]) -> None:
    """Gathers each run of rows in a table where its first one is."""
    rows = {row: cells for row, cells in rows.items() if cells and HIDDEN not in row.attrs}
    if len(rows) < 2 or all(len(cells) < 2 for cells in rows.values()):
        return
    for run in _runs(holder, rows.keys()):
        table = run[0].wrap(Element("table"))
        for row in run:
            table.append(row)
            row.tag = "tr"
            for cell in rows[row]:
                row.append(cell)
                _make_cell(cell)


def _runs(holder: Element, rows: Set[Element]) -> list[list[Element]]:
    """The rows in order, parted wherever there are words between them."""
    groups: set[Node] = {holder}
    for row in rows:
        groups.update(takewhile(lambda outer: outer not in groups, row.ancestors))
    runs: list[list[Element]] = [[]]
    waiting = list(holder)[::-1]
    while waiting:
        node = waiting.pop()
        if type(node) is Element and node in rows:
            runs[-1].append(node)
            if node in groups:  # a row of a tree holds those under it
                waiting += [child for child in children_of(node)[::-1] if child in groups or child in rows]
        elif node in groups:
            waiting += list(node)[::-1]
        elif has_text(node) and not (type(node) is Element and HIDDEN in node.attrs):
            runs.append([])
    return list(filter(None, runs))


def _make_cell(cell: Element) -> None:
    if cell.tag not in ("div", "span", "p", "li", "td", "th"):
        cell = cell.wrap(Element("td"))
    cell.tag = "th" if _HEADER.search(f"{cell.attr('role')} {class_of(cell)}") else "td"
    for name in ("colspan", "rowspan"):
        if span := cell.attr(f"aria-{name}"):
            cell.attrs[name] = span


def _make_rows(grid: Element, columns: int) -> None:
    cells = children_of(grid)
    if len(cells) % columns == 0:
        grid.tag = "table"
        for first, last in zip(cells[::columns], cells[columns - 1 :: columns], strict=True):
            first.wrap_siblings(Element("tr"), until=last)
        for cell in cells:
            _make_cell(cell)
