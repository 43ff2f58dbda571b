"""Tells a table of data from one that lays a page out, and writes the first kind as rows."""

from collections.abc import Callable

from turbohtml import Element

Rows = list[list[Element]]

_LONGEST_CELL = 1500
_LONGEST_CELL_UNDER_HEADER = 6000
_LONGEST_NAME = 100
_WIDEST_SPAN = 100
# Spans and short rows add cells that the page did not pay for.
_MOST_ADDED_CELLS = 20  # for each real one


def data_rows(table: Element) -> Rows:
    """The table's rows of cells, or none if it only lays things out."""
    if table.attr("role") in ("presentation", "none") or table.select_one("h1, :scope table table"):
        return []
    rows = [cells for row in _own_rows(table) if (cells := _children(row, ("td", "th")))]
    body = [cells for cells in rows if not is_heading(cells)]
    has_header = any(sum(cell.tag == "th" for cell in cells) > 1 for cells in body[:2]) or (
        len(body) > 1 and all(cells[0].tag == "th" for cells in body[-2:])
    )
    if not has_header and _holds_pages(table, body):
        return []
    longest = _LONGEST_CELL_UNDER_HEADER if has_header else _LONGEST_CELL
    is_titled = has_header or len(body) < len(rows)
    has_columns, is_brief = False, not table.select_one("img")
    for cells in body:
        sizes = [len(cell.text.strip()) or is_callout(cell) for cell in cells]
        if max(sizes) > longest and max(len(" ".join(cell.text.split())) for cell in cells) > longest:
            return []
        has_columns = has_columns or len(sizes) - sizes.count(0) > 1 or (is_titled and len(sizes) > 1)
        is_brief = is_brief and len(sizes) > 1 and max(sizes) <= _LONGEST_NAME
    return rows if has_columns or (is_brief and body) else []


def is_callout(cell: Element) -> bool:
    """Whether the cell has DocBook's picture of a number, which leads to a line of a code sample."""
    image = cell.select_one("a[href^='#'] > img[alt]")
    return bool(image and (image.attr("alt") or "").isdigit())


def is_heading(cells: list[Element]) -> bool:
    """Whether the row is a heading that divides the table."""
    return len(cells) == 1 and cells[0].select_one("h2, h3, h4") is not None


def _holds_pages(table: Element, rows: Rows) -> bool:
    """Whether cells hold what the parts of a page would, in a table that is not plainly a grid."""
    if not table.select_one("table, h2, pre, blockquote, p + p + p"):
        return False
    if any(cell.select_one("h2") for cells in rows for cell in cells):
        return True
    is_regular = len({*map(len, rows)}) == 1
    if table.select_one("table"):
        return len(rows) < 3 or not is_regular
    return len(rows) < 2 or (len(rows) < 4 and not is_regular and table.select_one("p + p + p") is not None)


def _children(element: Element, tags: tuple[str, ...]) -> list[Element]:
    return [child for child in element if type(child) is Element and child.tag in tags]


def _own_rows(table: Element) -> list[Element]:
    parts = _children(table, ("thead", "tbody", "tfoot", "tr"))
    parts.sort(key=lambda part: (part.tag != "thead") + (part.tag == "tfoot"))
    return [row for part in parts for row in ([part] if part.tag == "tr" else _children(part, ("tr",)))]


def grid_of(rows: Rows, write_cell: Callable[[Element], str]) -> list[list[str]]:
    """The text in each row and column. Where a cell spans several, the others point to it."""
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
            width = max(1, min(_span(cell, "colspan") or 1, _WIDEST_SPAN, spare))
            spare -= width - 1
            # What starts a row and spans columns is its label, and no value of theirs.
            texts = [text] + ["←" if text and line else ""] * (width - 1)
            if (height := _span(cell, "rowspan")) != 1:
                group, last = _group(cells), number + (height or len(rows)) - 1
                hanging |= {len(line) + n: (last, said and "↑") for n, said in enumerate(texts)}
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
