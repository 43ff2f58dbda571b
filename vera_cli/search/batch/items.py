"""The lines or rows of a batch's input, as work to do."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.options import FilterOptions, checked, declared
from vera_cli.sdk.types import Filters
from vera_cli.search.batch.receipt import SavedLine
from vera_cli.search.batch.table import Table, TableRow
from vera_cli.search.batch.template import Template, folded, listed
from vera_cli.search.query import check_query, parse_filters
from vera_cli.text import one_line
from vera_cli.wording import by_audience

JSON_LINE = re.compile(r'\{\s*["}]')  # `{{ name }} in jinja` is a query

_QUERY_COLUMN = Template("{query}")
_FILTERS = tuple(declared(FilterOptions))


class Item(NamedTuple):
    """One query of a batch."""

    query: str
    id: object = None
    error: VeraError | None = None  # why the line cannot be searched
    filters: Filters = Filters()  # its own, each of which takes the place of the batch's
    row: dict[str, Any] | None = None  # what the query was made from
    is_row: bool = False  # of a table, and not just a JSON line with further keys
    saved: SavedLine | None = None  # its answer from an earlier run, which may lack pages
    owed_pages: Mapping[int, bool] = {}  # their ranks, and whether each is wanted with content


def as_items(given: Iterable[object], template: Template | None) -> Iterator[Item]:
    """The items for a table, or for queries and mappings. A template that fits no row is refused at once."""
    if isinstance(given, Table):
        table = fitted(given, template)
        return (as_item(row, template) for row in table)
    if template and isinstance(given, Sequence):
        _check_rows(given, template)
        return (as_item(row, template) for row in given)
    return _as_they_come(given, template)


def fitted(table: Table, template: Template | None) -> Table:
    """The table under the header that has the template's columns, or without one, a `query` column."""
    used = template or _QUERY_COLUMN
    table = table.headed_by(used.names, are_stated=bool(template))
    if not (table.columns and (template or "query" in map(folded, table.columns))):
        raise _no_query(table)
    used.check(_names_or_keys(table, used), table.name)
    return table


def parse_item(number: int, line: str, template: Template | None = None) -> Item:
    """A line that is wrong gives an item with an error, so that it costs only itself."""
    try:
        item = _from_object(json_object(line), template) if JSON_LINE.match(line) else as_item(line, template)
    except VeraError as error:
        item = Item("", error=error)
    if not item.error:
        return item
    numbered = item.error.reworded(lambda message: f"line {number}: {message}")
    return item._replace(
        query=item.query or ("" if template and item.row else one_line(line)), error=numbered
    )


def as_item(given: object, template: Template | None = None) -> Item:
    """The item for a query, or for a mapping of columns. What is wrong with it is its `error`."""
    if isinstance(given, Item):
        return given
    if not isinstance(given, Mapping):
        if template:
            error = VeraError("query", "it has no columns to make a query from")
            return Item(one_line(str(given)), error=error, row={})
        return _from_object({"query": given}, None)
    row = {str(name): value for name, value in given.items()}
    if template or isinstance(given, TableRow):
        return _item({}, row, template or _QUERY_COLUMN)
    return _from_object(row, None)


def _as_they_come(given: Iterable[object], template: Template | None) -> Iterator[Item]:
    for position, row in enumerate(given):
        if template and not position:
            _check_rows([row], template)
        yield as_item(row, template)


def _check_rows(rows: Sequence[object], template: Template) -> None:
    if rows and not isinstance(rows[0], Item):
        template.check({name: 0 for row in rows if isinstance(row, Mapping) for name in row}, "the input")


def _names_or_keys(table: Table, template: Template) -> list[str]:
    """The keys, but with a repeated name as it stands if the template uses it, so that it is refused."""
    heading = table.heading
    return [
        name if template.uses(name) else key for name, key in zip(heading.names, heading.keys, strict=True)
    ]


def _no_query(table: Table) -> VeraError:
    if not table.columns:
        return VeraError("usage", f"{table.name} is empty, with not even a header")
    example = repr(f"{{{table.column_of_words[:60]}}} official site")
    return VeraError(
        "usage",
        f"{table.name} has no `query` column, only: {listed(table.columns)}",
        by_audience(
            f"Say what to search for, as in --query {example}. If it is a plain list, pass --list.",
            f"Say what to search for, as in query={example}.",
            "",
        ),
    )


def _from_object(row: dict[str, Any], template: Template | None) -> Item:
    """A JSON line can have an ID and filters. With a template it is a table's row, whose keys are data."""
    settings = {name.strip().lower().replace("-", "_"): value for name, value in row.items()}
    if template:
        return _item({"id": settings.get("id")}, row, template)
    return _item(settings, row if settings.keys() - {"query", "id", *_FILTERS} else None, None)


def _item(settings: dict[str, Any], row: dict[str, Any] | None, template: Template | None) -> Item:
    query = None
    try:
        query = template.fill(row or {}) if template else settings.get("query")
        if not isinstance(query, str):
            raise VeraError("query", 'it needs a "query" that is a string')
        return Item(check_query(query), settings.get("id"), None, _own_filters(settings), row, bool(template))
    except VeraError as error:
        # A column goes by its name, as a keyword does, and not by its flag.
        plain = VeraError(error.kind, error.message, error.hint or "")
        return Item(one_line(query) if isinstance(query, str) else "", settings.get("id"), plain, row=row)


def json_object(line: str) -> dict[str, object]:
    try:
        columns: dict[str, object] = json.loads(line)
        json.dumps([[columns]], allow_nan=False)  # the ID and the row must survive being echoed
    except ValueError, RecursionError:
        raise VeraError(
            "query", "this starts like JSON but is not valid JSON", "Put one object on a line."
        ) from None
    return columns


def _own_filters(columns: dict[str, object]) -> Filters:
    given = {name: columns[name] for name in _FILTERS if columns.get(name) not in (None, "", [])}
    return parse_filters(checked(FilterOptions, given)) if given else Filters()
