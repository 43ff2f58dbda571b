"""Search results as the rows of csv and tsv."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from vera_cli.cli.output.marks import allowing_more, note, page_failure, page_marks
from vera_cli.quoting import quoted_marks
from vera_cli.search.results import chosen_fields
from vera_cli.text import one_line

FORMULA_STARTS = tuple("=+-@＝＋－＠")
# A search that a failure ended early has its first hits, and only this warning.
_CUT_SHORT = re.compile(r"\S+ stopped at \d+ of \d+ results, after page \d+: (?!it has no further pages)")
_UNFILTERED = re.compile(r"\S+ cannot apply --[\w-]+$")

Json = dict[str, Any]


class Sheet(NamedTuple):
    """The layout of a sheet. Its rows are made from the JSON of a search, which may have been saved."""

    fields: Sequence[str]
    has_header: bool = True
    only_news: bool = False
    names: Sequence[str] | None = None  # of the input's own columns, if it is a table
    keys: Sequence[str] = ()  # of the same, in a row
    delimiter: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"
    bom: bool = False
    sep_line: bool = False
    has_marks: bool = True  # version 0.2 wrote none, and its files must be known as unedited

    @property
    def header(self) -> list[str]:
        """Where the input has a column such as `url`, the result's is `result_url`."""
        if self.names is None:
            return list(self.fields)
        header, taken = list(self.names), {name.strip().casefold() for name in self.names}
        for name in (*self.fields, "error"):
            while name in taken:
                name = f"result_{name}"
            header.append(name)
        return header

    def top(self) -> str:
        """All that comes before the first row."""
        sep_line = f"sep={self.delimiter}{self.line_end}" * self.sep_line
        return "\ufeff" * self.bom + (sep_line + self._line(self.header)) * self.has_header

    def rows(self, record: Json) -> str:
        hits: list[Json] = record["results"]
        if self.names is None:
            return "".join(self._line(self._hit_cells(record, hit)) for hit in hits)
        if record.get("gone"):
            return ""
        error = record["error"] and record["error"]["message"]
        if not hits and self.only_news and (not error or record["error"]["kind"] == "empty"):
            return ""
        from vera_cli.search.batch.receipt import results_by_rank

        own = self.own_cells(record.get("row") or {})
        causes = [error, *filter(_CUT_SHORT.match, record.get("warnings", ()))]
        causes += filter(_UNFILTERED.match, record.get("warnings", ()) if self.has_marks else ())
        ranked = results_by_rank(hits, record.get("receipt")) or {1: {}}
        results = [
            [
                *self._hit_cells(record, hit),
                "; ".join(filter(None, [*causes, _page_trouble(record, hit, rank)])),
            ]
            for rank, hit in ranked.items()
        ]
        return "".join(self._line([*own, *cells, self._defused(one_line(why))]) for *cells, why in results)

    def own_cells(self, row: Json) -> list[str]:
        """They are the user's, so they stay as they were, line breaks and leading signs included."""
        values = (row.get(key) for key in self.keys)
        return [
            value
            if isinstance(value, str)
            else ""
            if value is None
            else json.dumps(value, ensure_ascii=False)
            for value in values
        ]

    def encoded(self, text: str) -> bytes:
        return text.encode(self.encoding, "replace")

    def _hit_cells(self, record: Json, hit: Json) -> list[str]:
        shared = {name: record.get(name) for name in ("id", "query", "provider")}
        cells = hit_cells(shared | hit, self.fields, self.has_marks, has_error_column=self.names is not None)
        return list(map(self._defused, cells))

    def _defused(self, text: str) -> str:
        # With no quoting, a leading quote would start a quoted cell, and hide a formula or a row's end.
        is_risky = text.startswith(FORMULA_STARTS) or (self.is_bare and text.startswith('"'))
        return f"'{text}" if is_risky else text

    @property
    def is_bare(self) -> bool:
        """Whether no cell is quoted."""
        return self.delimiter == "\t" and self.names is None

    def _line(self, cells: Sequence[str]) -> str:
        if self.is_bare:
            return "\t".join(cells) + self.line_end
        return (self.delimiter.join(map(self._quoted, cells)) or '""') + self.line_end

    def _quoted(self, text: str) -> str:
        """The csv module would leave a semicolon bare, and many spreadsheets start a new cell at one."""
        needs_quotes = self.delimiter in text or re.search(
            '^"|[\r\n]' if self.delimiter == "\t" else '[,;"\t\r\n]', text
        )
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def hit_cells(
    hit: Json, fields: Sequence[str], marked: bool = True, has_error_column: bool = False
) -> list[str]:
    """These fields of a hit's JSON, each as one line. Content that is cut or missing says so."""
    values = chosen_fields(hit, fields) | hit  # a saved hit may have `page.NAME` as it is
    cells = {name: _cell(values, name) for name in fields}
    if marked and isinstance(page := hit.get("page"), dict):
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
        return one_line(json.dumps(value, ensure_ascii=False))
    return "" if value is None else one_line(str(value))


def _page_trouble(record: Json, hit: Json, rank: int) -> str:
    if isinstance(page := hit.get("page"), dict):
        return page_failure(page["error"]) if page.get("error") else ""
    is_owed = hit and rank in (record.get("receipt", {}).get("owed") or ())
    return hit.get("error") or ("the page has not been read yet" if is_owed else "")
