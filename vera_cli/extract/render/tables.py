"""Tells a table of data from one that lays a page out, and writes the first kind as rows."""

from collections.abc import Callable

from turbohtml import Element

Rows = list[list[Element]]

_LONGEST_CELL = 1500
_LONGEST_CELL_UNDER_HEADER = 6000
_LONGEST_REPEATED = 200
_WIDEST_SPAN = 100
# Spans and short rows add cells that the page did not pay for.
_MOST_ADDED_CELLS = 20  # for each real one


def data_rows(table: Element) -> Rows:
    """The table's rows of cells, or none if it only lays things out."""
    if table.attr("role") in ("presentation", "none") or table.select_one("h1, :scope table table"):
        return []
    rows = [cells for row in _own_rows(table) if (cells := _children(row, ("td", "th")))]
    has_header = any(sum(cell.tag == "th" for cell in cells) > 1 for cells in rows[:2]) or (
        len(rows) > 1 and all(cells[0].tag == "th" for cells in rows[-2:])
    )
    if not has_header and table.select_one("table, h2" if len(rows) > 2 else "table, h2, pre, blockquote"):
        return [] if len(rows) < 3 or not _is_regular(rows) else rows
    longest = _LONGEST_CELL_UNDER_HEADER if has_header else _LONGEST_CELL
    has_columns = False
    for cells in rows:
        texts = [cell.text.strip() for cell in cells]
        if len(cells) > 1 and any(
            len(text) > longest and len(" ".join(text.split())) > longest for text in texts
        ):
            return []
        has_columns = has_columns or len(texts) - texts.count("") > 1 or (has_header and len(texts) > 1)
    if not has_header and any(len(cells) == 1 and len(cells[0].text) > 2 * _LONGEST_CELL for cells in rows):
        return []
    return rows if has_columns else []


def _is_regular(rows: Rows) -> bool:
    """Whether all rows have the same columns, and only short cells."""
    return len({*map(len, rows)}) == 1 < len(rows[0]) and all(
        len(cell.text) <= _LONGEST_CELL and not cell.select_one("h2") for cells in rows for cell in cells
    )


def _children(element: Element, tags: tuple[str, ...]) -> list[Element]:
    return [child for child in element if type(child) is Element and child.tag in tags]


def _own_rows(table: Element) -> list[Element]:
    parts = _children(table, ("thead", "tbody", "tfoot", "tr"))
    parts.sort(key=lambda part: (part.tag != "thead") + (part.tag == "tfoot"))
    return [row for part in parts for row in ([part] if part.tag == "tr" else _children(part, ("tr",)))]


def grid_of(rows: Rows, write_cell: Callable[[Element], str]) -> list[list[str]]:
    """The text in each row and column. A cell that spans several says the same in each."""
    grid = []
    spare = _MOST_ADDED_CELLS * sum(map(len, rows))
    hanging: dict[int, tuple[int, str]] = {}  # by column, the last row that a cell reaches and its text
    group = None
    for number, cells in enumerate(rows):
        if hanging and _group(cells) != group:
            hanging.clear()
        line: list[str] = []
        has_own_text = False
        for cell in cells:
            if hanging:
                spare -= _fill(line, hanging, number, spare)
            text = write_cell(cell)
            has_own_text = has_own_text or bool(text)
            if not cell.attr("colspan") and not cell.attr("rowspan"):
                line.append(text)
                continue
            again = text if len(text) <= _LONGEST_REPEATED else ""
            width = max(1, min(_span(cell, "colspan") or 1, _WIDEST_SPAN, spare))
            spare -= width - 1
            # What starts a row and spans columns is its label, and needs saying once.
            texts = [text] + [again if line else ""] * (width - 1)
            if (height := _span(cell, "rowspan")) != 1:
                group, last = _group(cells), number + (height or len(rows)) - 1
                hanging |= {len(line) + n: (last, said and (again or "↑")) for n, said in enumerate(texts)}
            line += texts
        if hanging:
            spare -= _fill(line, hanging, number, spare)
        if has_own_text:
            grid.append(line)
    return _without_empty_columns(grid)


def _group(cells: list[Element]) -> object:
    return cells[0].closest("thead, tbody, tfoot, table")


def _span(cell: Element, name: str) -> int:
    stated = (cell.attr(name) or "").strip()
    return int(stated) if stated.isdecimal() and len(stated) < 6 else 1


def _fill(line: list[str], hanging: dict[int, tuple[int, str]], number: int, spare: int) -> int:
    """Adds the cells that reach down from above at this point of the line, and returns how many."""
    start = len(line)
    while (above := hanging.get(len(line))) and above[0] >= number and len(line) - start < spare:
        line.append(above[1])
    return len(line) - start


def _without_empty_columns(grid: list[list[str]]) -> list[list[str]]:
    used = {column for line in grid for column, text in enumerate(line) if text}
    if len(used) == max(map(len, grid), default=0):
        return grid
    return [[text for column, text in enumerate(line) if column in used] for line in grid]


def as_text(grid: list[list[str]]) -> str:
    return "\n".join("\t".join(line).rstrip() for line in grid)


def as_markdown(grid: list[list[str]], rows: Rows) -> str:
    width = max(map(len, grid))
    # Markdown needs a header, but the first of a column of labels and values is none.
    is_labelled = all([cell.tag for cell in cells] == ["th", "td"] for cells in rows[:2])
    header, body = ([], grid) if is_labelled and len(rows) > 1 else (grid[0], grid[1:])
    lines = [header + [""] * (width - len(header)), ["---"] * width]
    lines += [line + [""] * (width - len(line)) if width <= _MOST_ADDED_CELLS else line for line in body]
    return "\n".join(f"| {' | '.join([_escaped(text) for text in line])} |" for line in lines)


def _escaped(text: str) -> str:
    return text.replace("|", r"\|")
