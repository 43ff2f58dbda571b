"""Hits and pages as the rows of csv and tsv."""

import json
import re
from collections.abc import Sequence
from typing import Any

from vera_cli.errors import EMPTY, NO_MATCH
from vera_cli.formats import Layout
from vera_cli.formats.marks import allowing_more, note, page_failure, page_marks
from vera_cli.pages.page import Page
from vera_cli.quoting import quoted_marks
from vera_cli.search.results import SearchResult, chosen_fields
from vera_cli.text import one_line

FORMULA_STARTS = tuple("=+-@＝＋－＠")
_UNFILTERED = re.compile(r"\S+ cannot apply --[\w-]+$")

Json = dict[str, Any]


class Sheet:
    """The header and the rows of one layout."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._delimiter = "\t" if layout.format == "tsv" else layout.delimiter
        self._is_bare = self._delimiter == "\t" and layout.names is None  # no cell is quoted
        is_plain_batch = layout.kind == "search" and layout.is_list and layout.names is None
        self._fields = list(layout.fields or [*("id", "query") * is_plain_batch, *layout.usual_fields])
        has_error_column = layout.names is not None or layout.kind == "page"
        self.result_columns = (
            list(dict.fromkeys([*self._fields, "error"])) if has_error_column else self._fields
        )

    @property
    def header(self) -> list[str]:
        """Where the input has a column such as `url`, the result's is `result_url`."""
        header = list(self._layout.names or ())
        taken = {name.strip().casefold() for name in header}
        for name in self.result_columns:
            while name in taken:
                name = f"result_{name}"
            header.append(name)
        return header

    def top(self) -> str:
        """All that comes before the first row."""
        layout = self._layout
        sep_line = f"sep={self._delimiter}{layout.line_end}" * layout.sep_line
        return "\ufeff" * layout.bom + (sep_line + self._line(self.header)) * layout.has_header

    def search_rows(self, found: SearchResult) -> str:
        """A row for each hit. In a table, a search with none has a row too."""
        layout, hits = self._layout, [found.shared | hit.to_dict() for hit in found.results]
        if layout.names is None:
            return "".join(self._row(None, hit_cells(hit, self._fields)) for hit in hits)
        if layout.only_news and found.error and found.error.kind == EMPTY:
            return ""
        causes = [found.error.to_dict()["message"] if found.error else "", found.cut_short]
        causes += filter(_UNFILTERED.match, found.warnings)
        rows = []
        for at, hit in enumerate(hits or [found.shared]):
            is_owed = bool(hits) and at < layout.read and not found.results[at].imported
            why = "; ".join(filter(None, [*causes, _page_trouble(hit, is_owed)]))
            rows.append(
                self._row(found.row, [*hit_cells(hit, self._fields, has_error_column=True), one_line(why)])
            )
        return "".join(rows)

    def page_row(self, page: Page) -> str:
        is_silent = self._layout.only_news and page.error and page.error.kind == EMPTY
        return "" if is_silent else self._row(page.row, page_cells(page, self.result_columns))

    def _row(self, row: Json | None, cells: Sequence[str]) -> str:
        """The input's cells are the user's, so they stay as they were, with line breaks and leading signs."""
        values = map((row or {}).get, self._layout.keys)
        own = (one if isinstance(one, str) else "" if one is None else _json(one) for one in values)
        return self._line([*own, *map(self._defused, cells)])

    def _defused(self, text: str) -> str:
        # With no quoting, a leading quote would start a quoted cell, and hide a formula or a row's end.
        is_risky = text.startswith(FORMULA_STARTS) or (self._is_bare and text.startswith('"'))
        return f"'{text}" if is_risky else text

    def _line(self, cells: Sequence[str]) -> str:
        if self._is_bare:
            return "\t".join(cells) + self._layout.line_end
        return (self._delimiter.join(map(self._quoted, cells)) or '""') + self._layout.line_end

    def _quoted(self, text: str) -> str:
        """The csv module would leave a semicolon bare, and many spreadsheets start a new cell at one."""
        needs_quotes = self._delimiter in text or re.search(
            '^"|[\r\n]' if self._delimiter == "\t" else '[,;"\t\r\n]', text
        )
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def hit_cells(hit: Json, fields: Sequence[str], has_error_column: bool = False) -> list[str]:
    """These fields of a hit's JSON, each as one line. Content that is cut or missing says so."""
    values = chosen_fields(hit, fields)
    cells = {name: _cell(values, name) for name in fields}
    if isinstance(page := hit.get("page"), dict):
        if "page.content" in cells:
            content = quoted_marks(cells["page.content"], in_cell=True)
            cells["page.content"] = " ".join(
                [content, *page_marks(page | {"error": None}, allowing_more(page))]
            ).strip()
        if page.get("error") and not (has_error_column or {"page", "page.error"} & cells.keys()):
            of_page = [
                name for name in ("page.content", *cells) if name.startswith("page.") and name in cells
            ]
            for name in of_page[:1]:
                cells[name] = f"{cells[name]} {note(page_failure(page['error']))}".strip()
    return [cells[name] for name in fields]


def _cell(row: Json, name: str) -> str:
    value = row[name]
    if name == "providers" and not isinstance(value, str):
        return ",".join(value or ())
    if isinstance(value, dict | list | bool):
        return one_line(_json(value))
    return "" if value is None else one_line(str(value))


def page_cells(page: Page, fields: Sequence[str]) -> list[str]:
    """These fields of a page, each as one line. Content that is cut says so."""
    data = page.to_dict()
    cells = {name: _cell(dict.fromkeys(fields) | data, name) for name in fields}
    if "content" in cells and not page.imported:
        marks = page_marks(data | {"error": None}, f"Read on with --offset {page.next_offset}")
        cells["content"] = " ".join([quoted_marks(cells["content"], in_cell=True), *marks]).strip()
    if page.error and "error" in cells and isinstance(data["error"], dict):
        cells["error"] = one_line(f"{NO_MATCH}: " * (page.error.kind == NO_MATCH) + data["error"]["message"])
    return [cells[name] for name in fields]


def undefused(text: str) -> str:
    """A cell without the mark that kept it from being taken for a formula."""
    return text[1:] if text[:1] == "'" and text[1:].startswith((*FORMULA_STARTS, '"')) else text


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _page_trouble(hit: Json, is_owed: bool) -> str:
    if isinstance(page := hit.get("page"), dict):
        return page_failure(page["error"]) if page.get("error") else ""
    return hit.get("error") or ("the page has not been read yet" if is_owed else "")
