"""Turns tables that are built of other elements into tables."""

import re

from turbohtml import Element

from vera_cli.extract.plain.inventory import (
    HIDDEN,
    Inventory,
    by_parent,
    children_of,
    class_of,
    has_text,
    parent_of,
)

_ARIA_TABLES = "table, [role=table], [role=grid], [role=treegrid]"
_ARIA_CELLS = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"
_ROW_STYLE = re.compile(r"display\s*:\s*table-row\s*(?:;|!|$)")
_ROW_CLASS = re.compile(r"(?:.*[_-]|div|r)?(?:table|tbl|specs?|attribute)[_-]*row", re.I)
_HEADER = re.compile(r"head|\bth\b", re.I)
# Javadoc lays its cells out in a grid, with no element for a row.
_COLUMNS = {"two-column-summary": 2, "three-column-summary": 3, "four-column-summary": 4}
_LONGEST_CELL = 500


def make_tables(page: Inventory) -> None:
    for grid in page.with_role("table", "grid", "treegrid"):
        if grid.tag != "table":
            rows = [row for row in grid.select("[role=row]") if row.closest(_ARIA_TABLES) == grid]
            _make_table([(row, _aria_cells(row)) for row in rows])
    names = page.classes_like("row", _ROW_CLASS) | page.classes_like("Row", _ROW_CLASS) | {"tr", "rt-tr"}
    candidates = page.styled(_ROW_STYLE) + page.with_class(names)
    for rows in by_parent(row for row in candidates if row.tag in ("div", "li", "p")).values():
        cells = [children_of(row) for row in rows]
        if len({*map(len, cells)}) == 1 and all(_holds_only_cells(row) for row in rows):
            _make_table(list(zip(rows, cells, strict=True)))
    for grid in page.with_class(_COLUMNS.keys()):
        _make_rows(grid, next(count for name, count in _COLUMNS.items() if grid.has_class(name)))


def _aria_cells(row: Element) -> list[Element]:
    return [cell for cell in row.select(_ARIA_CELLS) if cell.closest("[role=row]") == row]


def _holds_only_cells(row: Element) -> bool:
    return not row.select_one("h1, h2, h3, table, pre") and all(
        len(child.text.strip()) <= _LONGEST_CELL if type(child) is Element else not has_text(child)
        for child in row
    )


def _make_table(rows: list[tuple[Element, list[Element]]]) -> None:
    """Gathers the rows in a table where the first one is."""
    rows = [(row, cells) for row, cells in rows if cells and HIDDEN not in row.attrs]
    if len(rows) < 2 or all(len(cells) < 2 for _, cells in rows) or not parent_of(rows[0][0]):
        return
    table = rows[0][0].wrap(Element("table"))
    for row, cells in rows:
        table.append(row)
        row.tag = "tr"
        for cell in cells:
            row.append(cell)
            _make_cell(cell)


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
