"""The lines of a batch's input, as work to do."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.options import FilterOptions, checked, declared
from vera_cli.sdk.types import Filters
from vera_cli.search.batch.receipt import SavedLine
from vera_cli.search.query import check_query, parse_filters
from vera_cli.text import one_line

_JSON_DOCUMENT = re.compile(r'[\[{]|\[\s*\{\s*".*|\[\s*"[^"]*"\s*(,.*|\])')
_FILTERS = tuple(declared(FilterOptions))
_LISTS = ("site", "exclude_site")


class Item(NamedTuple):
    """One query of a batch."""

    query: str
    id: object = None
    error: VeraError | None = None  # why the line cannot be searched
    filters: Filters = Filters()  # its own, each of which takes the place of the batch's
    saved: SavedLine | None = None  # its answer from an earlier run, which lacks only pages
    owed_pages: Mapping[int, bool] = {}  # their ranks, and whether each is wanted with content

    def filters_over(self, general: Filters) -> Filters:
        own = self._filters_in_use()
        return general._replace(**own, period=(self.filters if "since" in own else general).period)

    def filters_as_json(self) -> dict[str, Any]:
        """Equal for lines that mean the same, on any day."""
        own = self._filters_in_use()
        if "since" in own:
            own["since"] = self.filters.period or own["since"].isoformat()
        return {name: sorted(value) if name in _LISTS else value for name, value in own.items()}

    def _filters_in_use(self) -> dict[str, Any]:
        return {name: getattr(self.filters, name) for name in self.filters.in_use()}


def parse_items(lines: Iterable[tuple[int, str]]) -> Iterator[Item]:
    for index, (number, line) in enumerate(lines):
        if not index and _JSON_DOCUMENT.fullmatch(line):  # each fragment would be bought as a query
            raise VeraError(
                "usage", "the batch is a JSON document", "Give one query a line; `jq -c '.[]'` does that."
            )
        yield parse_item(number, line)


def parse_item(number: int, line: str) -> Item:
    """A line that is wrong gives an item with an error, so that it costs only itself."""
    try:
        is_json = re.match(r'\{\s*["}]', line)  # `{{ name }} in jinja` is a query
        item = as_item(_json_object(line) if is_json else line)
    except VeraError as error:
        item = Item("", error=error)
    if not item.error:
        return item
    numbered = item.error.reworded(lambda message: f"line {number}: {message}")
    return item._replace(query=item.query or one_line(line), error=numbered)


def as_item(given: object) -> Item:
    """The item for a query, or for a mapping of columns. What is wrong with it is its `error`."""
    if isinstance(given, Item):
        return given
    row = given if isinstance(given, Mapping) else {"query": given}
    columns = {str(name).strip().lower().replace("-", "_"): value for name, value in row.items()}
    query = columns.get("query")
    try:
        if not isinstance(query, str):
            raise VeraError("query", 'it needs a "query" that is a string')
        return Item(check_query(query), columns.get("id"), filters=_own_filters(columns))
    except VeraError as error:
        # A column goes by its name, as a keyword does, and not by its flag.
        plain = VeraError(error.kind, error.message, error.hint or "")
        return Item(one_line(query) if isinstance(query, str) else "", columns.get("id"), plain)


def _json_object(line: str) -> dict[str, object]:
    try:
        columns: dict[str, object] = json.loads(line)
        json.dumps([[columns]], allow_nan=False)  # the ID must survive being echoed
    except (ValueError, RecursionError):
        raise VeraError(
            "query", "this starts like JSON but is not valid JSON", "Put one object on a line."
        ) from None
    return columns


def _own_filters(columns: dict[str, object]) -> Filters:
    given = {name: columns[name] for name in _FILTERS if columns.get(name) not in (None, "", [])}
    return parse_filters(checked(FilterOptions, given)) if given else Filters()
