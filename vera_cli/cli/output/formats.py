"""Search results in each --format."""

import re
from typing import Any

from vera_cli.api import Page, SearchResult
from vera_cli.cli.output.console import Output
from vera_cli.cli.output.destination import Printing
from vera_cli.cli.output.page_text import hit_text
from vera_cli.errors import VeraError
from vera_cli.options import SearchOptions
from vera_cli.passages.headline import escaped
from vera_cli.text import one_line

_RESULT_FIELDS = ("rank", "title", "url", "snippet", "published", "favicon", "providers", "page")
FIELDS = (*_RESULT_FIELDS, "id", "query", "provider", *(f"page.{name}" for name in Page("").to_dict()))
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

Row = dict[str, Any]


def parse_fields(text: str | None) -> list[str]:
    if text is None:
        return []
    names = [name for part in text.split(",") if (name := part.strip().lower())]
    fields = ["page.content" if name == "content" else name for name in names]
    if wrong := [name for name in fields or [text] if name not in FIELDS]:
        raise VeraError("usage", f"--fields has no {wrong[0]!r}", f"It takes: {', '.join(FIELDS)}.")
    return fields


def make_formatter(printing: Printing, options: SearchOptions) -> "Formatter":
    fields = parse_fields(printing.fields)
    if any(name.startswith("page") for name in fields) and not (options["read"] or options["metadata"]):
        raise VeraError("usage", "the fields of a page need --read or --metadata")
    added = {
        "providers": options["merge"],
        "page.description": options["metadata"],
        "page.content": options["read"],
    }
    extras = [name for name, wanted in added.items() if wanted]
    return Formatter(printing.format_name, fields, extras, printing.batch is not None, not printing.no_header)


class Formatter:
    def __init__(self, name: str, fields: list[str], extras: list[str], batch: bool, header: bool) -> None:
        """`extras` are the fields that the search's options add to the usual columns."""
        self.name = name
        self.fields = fields
        self.batch = batch
        self._columns = fields or [*(("id", "query") if batch else ()), *_RESULT_FIELDS[:5], *extras]
        self._header_due = header

    def render(self, found: SearchResult, output: Output) -> str:
        if self.name == "json":
            return output.json(found.to_dict(self.fields), one_line=self.batch)
        if found.error:
            return ""
        if self.name == "jsonl":
            origin = {"id": found.id, "query": found.query} if self.batch else {}
            rows = found.rows(self.fields) if self.fields else [hit.to_dict() for hit in found.results]
            return "".join(output.json(row if self.fields else origin | row, one_line=True) for row in rows)
        if self.name == "urls":
            return "".join(f"{hit.url}\n" for hit in found.results)
        if self.name == "markdown":
            return self._markdown(found)
        return self._table(found, output) if self.name == "table" else self._sheet(found)

    def _sheet(self, found: SearchResult) -> str:
        rows = [[_cell(row, name) for name in row] for row in found.rows(self._columns)]
        if self._header_due:
            rows.insert(0, self._columns)
            self._header_due = False
        if self.name == "tsv":  # a leading quote would start a quoted cell, and hide a formula or a row's end
            return "".join("\t".join(_defuse(cell, '"') for cell in row) + "\n" for row in rows)
        return "".join((",".join(_quoted(_defuse(cell)) for cell in row) or '""') + "\n" for row in rows)

    def _table(self, found: SearchResult, output: Output) -> str:
        from vera_cli.cli.output import result_table, table

        if self.fields and found.results:
            rows = [{name: _cell(row, name) for name in row} for row in found.rows(self.fields)]
            body = table.columns(rows, output) + "\n"
        else:
            body = result_table.hit_list(found, output)
        text = body + result_table.footer(found, output)
        return f"{output.style(found.query, underline=True)}\n\n{text}\n" if self.batch else text

    def _markdown(self, found: SearchResult) -> str:
        blocks = [f"# {escaped(found.query)}"] if self.batch else []
        for rank, (hit, row) in enumerate(zip(found.results, found.rows(self.fields), strict=True), 1):
            target = re.sub(r"[()<>\\]", lambda mark: f"%{ord(mark[0]):02X}", hit.url)
            link = f"[{escaped(hit.title)}]({target})"
            if self.fields:
                cells = (f"<{target}>" if name == "url" else escaped(_cell(row, name)) for name in row)
                blocks.append(f"{rank}. {' · '.join(filter(None, cells))}")
            elif hit.page and hit.page.content:
                blocks.append(f"## {rank}. {link}\n\n{hit_text(hit.page)}")
            else:
                notes = filter(None, (hit.published, ", ".join(hit.providers)))
                snippet = f": {escaped(hit.snippet)}" if hit.snippet else ""
                blocks.append(f"{rank}. {link}{''.join(f' ({note})' for note in notes)}{snippet}")
        return "".join(f"{block.rstrip()}\n\n" for block in blocks)


def _cell(row: Row, name: str) -> str:
    value = row[name]
    if name == "providers":
        return ",".join(value or ())
    if isinstance(value, dict | list | bool):
        import json

        return one_line(json.dumps(value, ensure_ascii=False))
    return "" if value is None else one_line(str(value))


def _defuse(cell: str, *also: str) -> str:
    return f"'{cell}" if cell.startswith((*_FORMULA_STARTS, *also)) else cell


def _quoted(cell: str) -> str:
    """The csv module would leave a semicolon bare, and many spreadsheets start a new cell at one."""
    return '"' + cell.replace('"', '""') + '"' if re.search('[,;"]', cell) else cell
