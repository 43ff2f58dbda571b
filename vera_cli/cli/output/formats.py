"""Search outcomes in each --format."""

import re
from typing import Any

from vera_cli.cli.output.console import Output
from vera_cli.errors import VeraError
from vera_cli.pages.page import Page, cut_mark
from vera_cli.sdk.replies import dig
from vera_cli.search.results import SearchResult
from vera_cli.text import one_line

_RESULT_FIELDS = ("rank", "title", "url", "snippet", "published", "favicon", "providers", "page")
_FIELDS = (*_RESULT_FIELDS, "id", "query", "provider", *(f"page.{name}" for name in Page("").to_dict()))
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

Row = dict[str, Any]


def parse_fields(text: str | None) -> list[str]:
    if text is None:
        return []
    names = [name for part in text.split(",") if (name := part.strip().lower())]
    fields = ["page.content" if name == "content" else name for name in names]
    if wrong := [name for name in fields or [text] if name not in _FIELDS]:
        raise VeraError("usage", f"--fields has no {wrong[0]!r}. It takes: {', '.join(_FIELDS)}.")
    return fields


class Formatter:
    def __init__(self, name: str, fields: list[str], extras: list[str], batch: bool, header: bool) -> None:
        """`extras` are the fields that the search's options add to the usual columns."""
        self.name = name
        self.fields = fields
        self.batch = batch
        self._columns = fields or [*(("id", "query") if batch else ()), *_RESULT_FIELDS[:5], *extras]
        self._header_due = header

    def to_dict(self, outcome: SearchResult) -> dict[str, Any]:
        return outcome.to_dict() | ({"results": _rows(outcome, self.fields)} if self.fields else {})

    def render(self, outcome: SearchResult, output: Output) -> str:
        if self.name == "json":
            return output.json(self.to_dict(outcome), one_line=self.batch)
        if outcome.error:
            return ""
        if self.name == "jsonl":
            origin = {"id": outcome.id, "query": outcome.query} if self.batch else {}
            rows = _rows(outcome, self.fields) if self.fields else outcome.to_dict()["results"]
            return "".join(output.json(row if self.fields else origin | row, one_line=True) for row in rows)
        if self.name == "urls":
            return "".join(f"{hit.url}\n" for hit in outcome.results)
        if self.name == "markdown":
            return self._markdown(outcome)
        return self._table(outcome, output) if self.name == "table" else self._sheet(outcome)

    def _sheet(self, outcome: SearchResult) -> str:
        rows = [[_cell(value) for value in row.values()] for row in _rows(outcome, self._columns)]
        if self._header_due:
            rows.insert(0, self._columns)
            self._header_due = False
        if self.name == "tsv":  # a leading quote would start a quoted cell, and hide a formula or a row's end
            return "".join("\t".join(_defuse(cell, '"') for cell in row) + "\n" for row in rows)
        import csv
        import io

        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([_defuse(cell) for cell in row] for row in rows)
        return text.getvalue()

    def _table(self, outcome: SearchResult, output: Output) -> str:
        from vera_cli.cli.output import result_table, table

        if self.fields and outcome.results:
            rows = [
                {name: _cell(value) for name, value in row.items()} for row in _rows(outcome, self.fields)
            ]
            body = table.columns(rows, output) + "\n"
        else:
            body = result_table.hit_list(outcome, output)
        text = body + result_table.footer(outcome, output)
        return f"{output.style(outcome.query, underline=True)}\n\n{text}\n" if self.batch else text

    def _markdown(self, outcome: SearchResult) -> str:
        blocks = [f"# {_escape(outcome.query)}"] if self.batch else []
        for rank, (hit, row) in enumerate(zip(outcome.results, _rows(outcome, self.fields), strict=True), 1):
            target = re.sub(r"[()<>\\]", lambda mark: f"%{ord(mark[0]):02X}", hit.url)
            link = f"[{_escape(hit.title)}]({target})"
            if self.fields:
                cells = (f"<{target}>" if name == "url" else _escape(_cell(row[name])) for name in row)
                blocks.append(f"{rank}. {' · '.join(filter(None, cells))}")
            elif hit.page and hit.page.article.content:
                blocks.append(
                    f"## {rank}. {link}\n\n{hit.page.article.content.rstrip()}\n{cut_mark(hit.page)}"
                )
            else:
                notes = filter(None, (hit.published, ", ".join(hit.providers)))
                snippet = f": {_escape(hit.snippet)}" if hit.snippet else ""
                blocks.append(f"{rank}. {link}{''.join(f' ({note})' for note in notes)}{snippet}")
        return "".join(f"{block.rstrip()}\n\n" for block in blocks)


def _rows(outcome: SearchResult, fields: list[str]) -> list[Row]:
    shared = {"id": outcome.id, "query": outcome.query, "provider": outcome.provider}
    rows = [shared | hit.to_dict(rank) for rank, hit in enumerate(outcome.results, 1)]
    return [{name: dig(row, *name.split(".")) for name in fields} for row in rows]


def _cell(value: object) -> str:
    if isinstance(value, dict | list | bool):
        import json

        return one_line(json.dumps(value, ensure_ascii=False))
    return one_line(",".join(value) if isinstance(value, tuple) else "" if value is None else str(value))


def _defuse(cell: str, *also: str) -> str:
    return f"'{cell}" if cell.startswith((*_FORMULA_STARTS, *also)) else cell


def _escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>]|&(?=#?\w+;)", r"\\\g<0>", text)
