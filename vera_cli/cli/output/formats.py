"""Search results in each --format."""

from typing import TYPE_CHECKING, Any

from vera_cli.api import Page, SearchResult
from vera_cli.cli.output.console import Output
from vera_cli.cli.output.destination import Printing
from vera_cli.cli.output.sheet import Sheet, hit_cells
from vera_cli.errors import VeraError
from vera_cli.options import SearchOptions
from vera_cli.search.results import TYPE_FIELDS
from vera_cli.text import printable

if TYPE_CHECKING:
    from vera_cli.search.batch.source import Source

_RESULT_FIELDS = ("rank", "title", "url", "snippet", "published", "favicon", "providers", "page")
FIELDS = (
    *_RESULT_FIELDS,
    *(name for names in TYPE_FIELDS.values() for name in names),
    *("id", "query", "provider"),
    *(f"page.{name}" for name in Page("").to_dict()),
)

Row = dict[str, Any]


def parse_fields(text: str | None) -> list[str]:
    if text is None:
        return []
    names = [name for part in text.split(",") if (name := part.strip().lower())]
    fields = ["page.content" if name == "content" else name for name in names]
    if wrong := [name for name in fields or [text] if name not in FIELDS]:
        raise VeraError("usage", f"--fields has no {wrong[0]!r}", f"It takes: {', '.join(FIELDS)}.")
    return fields


def make_formatter(printing: Printing, options: SearchOptions) -> Formatter:
    fields = parse_fields(printing.fields)
    if any(name.partition(".")[0] == "page" for name in fields) and not (
        options["read"] or options["metadata"]
    ):
        raise VeraError("usage", "the fields of a page need --read or --metadata")
    added = {
        "providers": options["merge"],
        "page.description": options["metadata"],
        "page.content": options["read"],
    }
    extras = [*TYPE_FIELDS[options["type"]], *(name for name, wanted in added.items() if wanted)]
    # An alert's output is its news, and a file that holds only a failure would block the next run.
    marks_failure = options["new"] is None and options["exec"] is None and printing.output is None
    batch, header = printing.batch is not None, not printing.no_header
    return Formatter(printing.format_name, fields, extras, batch, header, marks_failure)


class Formatter:
    """Turns results into text, which is to be written in `encoding`."""

    def __init__(
        self,
        name: str,
        fields: list[str],
        extras: list[str],
        batch: bool,
        header: bool,
        marks_failure: bool = False,
    ) -> None:
        """`extras` are the fields that the search's options add to the usual columns."""
        self.name = name
        self.fields = fields
        self.batch = batch
        self._usual = [*_RESULT_FIELDS[:5], *extras]
        columns = fields or [*(("id", "query") if batch else ()), *self._usual]
        self.sheet = Sheet(columns, header, delimiter="\t" if name == "tsv" else ",")
        self._has_begun = False
        self._marks_failure = batch or marks_failure

    @property
    def is_sheet(self) -> bool:
        return self.name in ("csv", "tsv")

    @property
    def encoding(self) -> str:
        return self.sheet.encoding if self.is_sheet else "utf-8"

    def follow(self, source: Source, only_news: bool, for_terminal: bool) -> None:
        """If the input is a table, begin each row with its columns, and write as the input was written."""
        self.sheet = self.sheet._replace(only_news=only_news)
        if not source.heading:
            return
        names, keys, dialect = source.heading
        if for_terminal:
            dialect = type(dialect)(dialect.delimiter)
        if self.name == "tsv":
            dialect = dialect._replace(delimiter="\t")
        elif dialect.delimiter == "\t" and (source.is_named_tsv or dialect.encoding == "utf-8"):
            # Only UTF-16 is split at tabs in a .csv. Elsewhere, text after a comma could run as a formula.
            dialect = dialect._replace(delimiter=",", encoding="utf-8", sep_line=False)
        fields = self.fields or self._usual
        self.sheet = self.sheet._replace(fields=fields, names=names, keys=keys, **dialect._asdict())

    def begin(self) -> str:
        """The top of a sheet, the first time that it is asked for."""
        is_due, self._has_begun = not self._has_begun, True
        return self.sheet.top() if is_due and self.is_sheet else ""

    def render(self, found: SearchResult, output: Output) -> str:
        if self.name == "json":
            return output.json(self._record(found), one_line=self.batch)
        if self.is_sheet:
            rows = self.sheet.rows(found.to_dict())
            is_silent = not rows and (found.error or self.sheet.only_news)
            text = "" if is_silent else self.begin() + rows
            return printable(text) if output.is_terminal else text
        if self.name == "jsonl":
            return "".join(output.json(line, one_line=True) for line in self._json_lines(found))
        if self.name == "markdown" and (self._marks_failure or not found.error):
            from vera_cli.cli.output.result_markdown import markdown

            return markdown(found, self.fields, self.batch)
        if found.error:
            return ""
        if self.name == "urls":
            return "".join(f"{hit.url}\n" for hit in found.results)
        return self._table(found, output)

    def _record(self, found: SearchResult) -> Row:
        if not self.batch:
            return found.to_dict(self.fields)
        from vera_cli.search.batch.receipt import batch_record

        return batch_record(found, self.fields)

    def _json_lines(self, found: SearchResult) -> list[Row]:
        origin = {"id": found.id, "query": found.query} if self.batch and not self.fields else {}
        hits = found.rows(self.fields) if self.fields else [hit.to_dict() for hit in found.results]
        if not self.fields and (warnings := found.own_warnings()):
            hits = [hit | {"warnings": warnings} for hit in hits]
        if self.sheet.names is None:
            return [origin | hit | ({} if found.row is None else {"row": found.row}) for hit in hits]
        ending = {"row": found.row, "error": found.error and found.error.to_dict()}
        return [origin | hit | ending for hit in hits or [{}]]  # every row of a table is there

    def _table(self, found: SearchResult, output: Output) -> str:
        from vera_cli.cli.output import result_table, table

        if self.fields and found.results:
            cells = (hit_cells(found.shared | hit.to_dict(), self.fields) for hit in found.results)
            rows = [dict(zip(self.fields, row, strict=True)) for row in cells]
            body = table.columns(rows, output) + "\n"
        else:
            body = result_table.hit_list(found, output)
        text = body + result_table.footer(found, output)
        return f"{output.style(found.query, underline=True)}\n\n{text}\n" if self.batch else text
