"""The lines or rows of a run's input, as work to do."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.formats import Layout
from vera_cli.options import FilterOptions, checked, declared
from vera_cli.runs.inputs.template import Template
from vera_cli.text import one_line

if TYPE_CHECKING:
    from vera_cli.runs.inputs.table import TableHeader
    from vera_cli.sdk.types import Filters

JSON_LINE = re.compile(r'\{\s*["}]')  # `{{ name }} in jinja` is a query

_FILTERS = tuple(declared(FilterOptions))


class TableRow(dict[str, str]):
    """A row of a table. Its cells are data, even under a name such as `country` or `id`."""


class Item(NamedTuple):
    """One query, URL or document of a run."""

    text: str
    id: object = None
    error: VeraError | None = None  # why the line cannot be used
    filters: Filters | None = None  # a query's own, each of which takes the place of the batch's
    row: dict[str, Any] | None = None  # what the text was made from
    is_row: bool = False  # of a table, and not just a JSON line with further keys
    document: Any = None  # to extract, of which `text` is only the name
    is_found: bool = False  # in a folder, and not named by the user
    version: str = ""  # of a file: differs once that may have changed

    @property
    def filters_json(self) -> dict[str, Any]:
        return self.filters.as_json() if self.filters else {}


@dataclass(eq=False)
class Task:
    """An item on its way through a run, with what the journal has of it."""

    item: Item
    key: str = ""  # empty for what answers no item, such as an alert's stored news
    position: int | None = None
    id: int | None = None  # of its entry
    record: dict[str, Any] | None = None  # from an earlier run
    terms: dict[str, Any] = field(default_factory=dict)  # the options under which the work was done
    is_done: bool = False
    is_delivered: bool = False
    is_saved_work: bool = False  # this run had nothing to do for it


class BatchFile(NamedTuple):
    """The file of `--batch`, which may be a list, JSON lines or a table."""

    path: str
    encoding: str | None = None
    as_list: bool = False


class Input(NamedTuple):
    """All that a run works through."""

    items: Iterable[Item]
    total: int | None = None  # if it is known beforehand
    heading: TableHeader | None = None  # of a table
    notices: Iterable[str] = ()
    is_named_tsv: bool = False
    is_list: bool = True

    def shaping(self, layout: Layout, for_terminal: bool) -> Layout:
        """For a table, each row begins with the input's columns, and is written as the input was."""
        if not self.heading:
            return layout
        names, keys, dialect = self.heading
        if for_terminal:
            dialect = type(dialect)(dialect.delimiter)
        if (
            dialect.delimiter == "\t"
            and layout.format == "csv"
            and (self.is_named_tsv or dialect.encoding == "utf-8")
        ):
            # Only UTF-16 is split at tabs in a .csv. Elsewhere, text after a comma could run as a formula.
            dialect = dialect._replace(delimiter=",", encoding="utf-8", sep_line=False)
        return layout._replace(names=names, keys=keys, **dialect._asdict() if layout.is_sheet else {})


class ItemMaker:
    """Makes a run's items from strings and rows. `column` is `query` or `url`, and names `template` too."""

    def __init__(self, column: str, template: str | None = None) -> None:
        self.column = column
        self.template = None if template is None else Template(template, column)
        self.used = self.template or Template(f"{{{column}}}", column)

    def input_of(self, given: Iterable[object]) -> Input:
        """A template that fits no row is refused at once."""
        if hasattr(given, "headed_by"):
            from vera_cli.runs.inputs.source import table_input

            return table_input(given, self)  # type: ignore[arg-type]
        count = len(given) if isinstance(given, Sized) else None
        if self.template and isinstance(given, Sequence):
            from vera_cli.runs.inputs.table import TableHeader

            keys = self._checked_keys(given)
            return Input(map(self.item, given), count, TableHeader(keys, keys))
        return Input(self._as_they_come(given), count, is_list=count != 1 or self.column == "query")

    def item(self, given: object) -> Item:
        """For a string, or a mapping of columns. What is wrong with it is its `error`."""
        if isinstance(given, Mapping):
            row = {str(name): value for name, value in given.items()}
            return (
                self._item({}, row, self.used)
                if self.template or isinstance(given, TableRow)
                else self._object(row)
            )
        if self.template:
            return Item(
                one_line(str(given)),
                error=VeraError("query", f"it has no columns to make a {self.column} from"),
                row={},
            )
        return self._item({"query": given}, None, None) if self.column == "query" else Item(str(given))

    def from_line(self, number: int, line: str) -> Item:
        """A line that is wrong gives an item with an error, so that it costs only itself."""
        try:
            item = self._object(json_object(line)) if JSON_LINE.match(line) else self.item(line)
        except VeraError as error:
            item = Item("", error=error)
        if not item.error:
            return item
        numbered = item.error.reworded(lambda message: f"line {number}: {message}")
        return item._replace(
            text=item.text or ("" if self.template and item.row else one_line(line)), error=numbered
        )

    def _as_they_come(self, given: Iterable[object]) -> Iterator[Item]:
        for position, row in enumerate(given):
            self._checked_keys([] if position else [row])
            yield self.item(row)

    def _checked_keys(self, rows: Sequence[object]) -> list[str]:
        keys = list({str(name): 0 for row in rows if isinstance(row, Mapping) for name in row})
        if rows and self.template:
            self.template.check(keys, "the input")
        return keys

    def _object(self, row: dict[str, Any]) -> Item:
        """A JSON line can have an ID and filters. With a template it is a row, whose keys are data."""
        settings = {name.strip().lower().replace("-", "_"): value for name, value in row.items()}
        if self.template:
            return self._item({"id": settings.get("id")}, row, self.template)
        own = {"query", "id", *_FILTERS} if self.column == "query" else {"url"}
        return self._item(settings, row if settings.keys() - own else None, None)

    def _item(self, settings: dict[str, Any], row: dict[str, Any] | None, template: Template | None) -> Item:
        text = None
        try:
            text = template.fill(row or {}) if template else settings.get(self.column)
            if not isinstance(text, str):
                raise VeraError("query", f'it needs a "{self.column}" that is a string')
            if self.column != "query":
                return Item(text, row=row, is_row=bool(template))
            from vera_cli.search.query import check_query, parse_filters

            given = {name: settings[name] for name in _FILTERS if settings.get(name) not in (None, "", [])}
            filters = parse_filters(checked(FilterOptions, given)) if given else None
            return Item(check_query(text), settings.get("id"), None, filters, row, bool(template))
        except VeraError as error:
            # A column goes by its name, as a keyword does, and not by its flag.
            plain = VeraError(error.kind, error.message, error.hint or "")
            return Item(one_line(text) if isinstance(text, str) else "", settings.get("id"), plain, row=row)


def json_object(line: str) -> dict[str, object]:
    try:
        columns: dict[str, object] = json.loads(line)
        json.dumps([[columns]], allow_nan=False)  # the ID and the row must survive being echoed
    except ValueError, RecursionError:
        raise VeraError(
            "query", "this starts like JSON but is not valid JSON", "Put one object on a line."
        ) from None
    return columns
