"""Writes search results and pages in each `--format`. A new one is a class, and an entry in `_FORMATS`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.pages.page import ONLY_IF_SET, Page
from vera_cli.runtime.output import NO_TERMINAL, Output
from vera_cli.search.results import TYPE_FIELDS, SearchResult, marked_fields
from vera_cli.text import printable
from vera_cli.wording import naming

Json = dict[str, Any]

_HIT_FIELDS = ("rank", "title", "url", "snippet", "published", "favicon", "providers", "page")
PAGE_FIELDS = (*Page("").to_dict(), *ONLY_IF_SET)
SEARCH_FIELDS = (
    *_HIT_FIELDS,
    *(name for names in TYPE_FIELDS.values() for name in names),
    *("id", "query", "provider"),
    *(f"page.{name}" for name in Page("").to_dict()),
)


class Layout(NamedTuple):
    """All that shapes an output besides its results. A journal stores it."""

    format: str
    kind: str = "search"  # or "page"
    fields: Sequence[str] = ()  # as the user chose them
    usual_fields: Sequence[str] = ()  # the columns where none are chosen
    is_list: bool = True
    has_header: bool = True
    only_news: bool = False
    is_file: bool = False
    marks_failure: bool = True  # in Markdown
    is_titled: bool = True
    read: int = 0  # how many hits are to have their pages
    names: Sequence[str] | None = None  # of the input's own columns, if it is a table
    keys: Sequence[str] = ()  # of the same, in a row
    delimiter: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"
    bom: bool = False
    sep_line: bool = False

    @property
    def is_sheet(self) -> bool:
        return self.format in ("csv", "tsv")


def search_layout(options: Mapping[str, Any]) -> Layout:
    fields = _parse_fields(options["fields"], SEARCH_FIELDS, {"content": "page.content"})
    if any(name.partition(".")[0] == "page" for name in fields) and not (
        options["read"] or options["metadata"]
    ):
        raise VeraError("usage", "the fields of a page need --read or --metadata")
    added = {"providers": "merge", "page.description": "metadata", "page.content": "read"}
    usual = [*_HIT_FIELDS[:5], *TYPE_FIELDS[options["type"]], *(one for one in added if options[added[one]])]
    return _layout(options, "json", "search", fields, usual)._replace(read=options["read"] or 0)


def page_layout(options: Mapping[str, Any], default: str) -> Layout:
    added = {"path": "output_dir", "status": "new", "changes": "new", "outline": "outline"}
    usual = ["url", "title", "description", "published", "content"]
    usual += (name for name, option in added.items() if options.get(option))
    layout = _layout(options, default, "page", _parse_fields(options["fields"], PAGE_FIELDS, {}), usual)
    return layout._replace(is_titled=not (options["text"] or options.get("offset")))


def _layout(
    options: Mapping[str, Any], default: str, kind: str, fields: list[str], usual: list[str]
) -> Layout:
    name, is_alert = options["format"] or default, options.get("new") is not None
    return Layout(name, kind, fields, usual, has_header=not options["no_header"], only_news=is_alert)


def _parse_fields(text: str | None, known: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    if text is None:
        return []
    fields = [aliases.get(name, name) for part in text.split(",") if (name := part.strip().lower())]
    if wrong := [name for name in fields or [text] if name not in known]:
        raise VeraError(
            "usage", naming("fields", after=f" has no {wrong[0]!r}"), f"It takes: {', '.join(known)}."
        )
    return fields


class Format:
    """Turns the results of one output into bytes. `terminal` gives its width, and whether it has colour."""

    def __init__(self, layout: Layout, terminal: Output = NO_TERMINAL) -> None:
        self.layout, self._terminal = layout, terminal
        self.has_begun = False  # whether the output has its header

    def render(self, result: Page | SearchResult) -> bytes:
        if isinstance(result, SearchResult):
            # A JSON file that is copied without its journal must still show that the query is done.
            is_record = self.layout.is_file and self.layout.format == "json" and self.layout.is_list
            is_silent = self.layout.only_news and not (result.results or result.failure or is_record)
            return b"" if is_silent else self._encoded(self._search(result))
        is_silent = self.layout.only_news and result.status == "unchanged"
        return b"" if is_silent else self._encoded(self._page(result))

    def end(self) -> bytes:
        """What a whole output needs after its last result."""
        return b""

    def _encoded(self, text: str) -> bytes:
        return text.encode(self.layout.encoding, "replace")

    def _search(self, found: SearchResult) -> str:
        raise NotImplementedError

    def _page(self, page: Page) -> str:
        raise NotImplementedError


class _JsonFormat(Format):
    def _search(self, found: SearchResult) -> str:
        return self._terminal.json(found.to_dict(self.layout.fields), one_line=self.layout.is_list)

    def _page(self, page: Page) -> str:
        data = page.to_dict()
        if fields := self.layout.fields:
            chosen = marked_fields({"page": data}, [f"page.{name}" for name in fields])
            row = {name: value for name, value in data.items() if name == "row" or name not in PAGE_FIELDS}
            data = {name.removeprefix("page."): value for name, value in chosen.items()} | row
        return self._terminal.json(data, one_line=self.layout.is_list or self.layout.format == "jsonl")


class _JsonLinesFormat(_JsonFormat):
    """A hit a line."""

    def _search(self, found: SearchResult) -> str:
        fields = self.layout.fields
        origin = {"id": found.id, "query": found.query} if self.layout.is_list and not fields else {}
        hits = found.rows(fields) if fields else [hit.to_dict() for hit in found.results]
        ending: Json = {"warnings": warnings} if not fields and (warnings := found.own_warnings()) else {}
        ending |= {} if found.row is None else {"row": found.row}
        if self.layout.names is not None:  # every row of a table is there
            hits, ending = hits or [{}], ending | {"error": found.error and found.error.to_dict()}
        return "".join(self._terminal.json(origin | hit | ending, one_line=True) for hit in hits)


class _UrlsFormat(Format):
    def _search(self, found: SearchResult) -> str:
        return "".join(f"{hit.url}\n" for hit in found.results)

    def _page(self, page: Page) -> str:
        return "" if page.error else f"{page.url}\n"


class _SheetFormat(Format):
    """csv and tsv. The header comes with the first result that is no failure."""

    def __init__(self, layout: Layout, terminal: Output = NO_TERMINAL) -> None:
        from vera_cli.formats.sheet import Sheet

        super().__init__(layout, terminal)
        self.sheet = Sheet(layout)

    def end(self) -> bytes:
        is_due = (self.layout.names is not None or self.layout.kind == "page") and not self.layout.only_news
        return self._encoded(self._headed("")) if is_due else b""

    def _search(self, found: SearchResult) -> str:
        rows = self.sheet.search_rows(found)
        return self._headed(rows) if rows or not found.error else ""

    def _page(self, page: Page) -> str:
        return self._headed(self.sheet.page_row(page))

    def _headed(self, rows: str) -> str:
        text, self.has_begun = rows if self.has_begun else self.sheet.top() + rows, True
        return printable(text) if self._terminal.is_terminal else text


class _MarkdownFormat(Format):
    def _search(self, found: SearchResult) -> str:
        from vera_cli.formats.markdown import search_markdown

        is_shown = self.layout.marks_failure or not found.error
        return search_markdown(found, self.layout.fields, self.layout.is_list) if is_shown else ""

    def _page(self, page: Page) -> str:
        from vera_cli.formats.page_text import fields_text, page_text

        if page.error and (self.layout.only_news or not self.layout.is_list):
            return ""
        if self.layout.fields:
            return fields_text(page, self.layout.fields, self.layout.is_list)
        is_named = self.layout.is_list or page.status == "changed"
        return page_text(page, self.layout.is_titled and not page.error, is_one_of_many=is_named)


class _TableFormat(Format):
    """For a person at a terminal."""

    def _search(self, found: SearchResult) -> str:
        from vera_cli.formats.terminal import search_table

        return "" if found.error else search_table(found, self.layout, self._terminal)

    def _page(self, page: Page) -> str:
        from vera_cli.formats.terminal import page_block

        return page_block(page, self.layout.fields or self.layout.usual_fields[:4], self._terminal)


_FORMATS: dict[str, type[Format]] = {
    "table": _TableFormat,
    "json": _JsonFormat,
    "jsonl": _JsonLinesFormat,
    "tsv": _SheetFormat,
    "csv": _SheetFormat,
    "urls": _UrlsFormat,
    "markdown": _MarkdownFormat,
}


def make_format(layout: Layout, terminal: Output = NO_TERMINAL) -> Format:
    return _FORMATS[layout.format](layout, terminal)


def rendered(layout: Layout, results: Sequence[Page | SearchResult]) -> bytes:
    return b"".join(map(make_format(layout).render, results))
