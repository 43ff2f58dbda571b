"""The lines of a batch's input, as work to do."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.sdk.types import Filters
from vera_cli.search.batch.receipt import SavedLine
from vera_cli.search.query import FILTER_NAMES, check_query, parse_filters
from vera_cli.text import one_line

_JSON_DOCUMENT = re.compile(r'[\[{]|\[\s*\{\s*".*|\[\s*"[^"]*"\s*(,.*|\])')
_LISTS = ("site", "exclude_site")


class Item(NamedTuple):
    query: str
    id: object = None
    error: VeraError | None = None  # why the line cannot be searched
    filters: Filters = Filters()  # its own, each of which takes the place of the batch's
    saved: SavedLine | None = None  # its answer from an earlier run, which lacks only pages

    def filters_over(self, general: Filters) -> Filters:
        own = {name: getattr(self.filters, name) for name in self.filters.in_use()}
        return general._replace(**own, period=(self.filters if "since" in own else general).period)

    def filters_as_json(self) -> dict[str, Any]:
        """Equal for lines that mean the same, on any day."""
        own = {name: getattr(self.filters, name) for name in self.filters.in_use()}
        if "since" in own:
            own["since"] = self.filters.period or own["since"].isoformat()
        return {name: sorted(value) if name in _LISTS else value for name, value in own.items()}


def parse_items(lines: Iterable[tuple[int, str]]) -> Iterator[Item]:
    for index, (number, line) in enumerate(lines):
        if not index and _JSON_DOCUMENT.fullmatch(line):  # each fragment would be bought as a query
            raise VeraError(
                "usage", "the batch is a JSON document. Give one query a line; `jq -c '.[]'` does that."
            )
        yield parse_item(number, line)


def parse_item(number: int, line: str) -> Item:
    """A line that is wrong gives an item with an error, so that it costs only itself."""
    query: object = line
    columns: dict[str, object] = {}
    try:
        if re.match(r'\{\s*["}]', line):  # `{{ name }} in jinja` is a query
            columns = {
                name.strip().lower().replace("-", "_"): value for name, value in _json_object(line).items()
            }
            query = columns.get("query")
        if not isinstance(query, str):
            raise VeraError("query", 'a JSON line needs a "query" that is a string')
        return Item(check_query(query), columns.get("id"), filters=_own_filters(columns))
    except VeraError as error:
        shown = one_line(query if isinstance(query, str) else line)
        return Item(shown, columns.get("id"), VeraError(error.kind, f"line {number}: {error}"))


def _json_object(line: str) -> dict[str, object]:
    try:
        columns: dict[str, object] = json.loads(line)
        json.dumps([[columns]], allow_nan=False)  # the ID must survive being echoed
    except (ValueError, RecursionError):
        raise VeraError(
            "query", "this starts like JSON but is not valid JSON. Put one object on a line."
        ) from None
    return columns


def _own_filters(columns: dict[str, object]) -> Filters:
    given: dict[str, Any] = {}
    for name in FILTER_NAMES:
        value = columns.get(name)
        if value in (None, "", []):  # an empty cell
            continue
        texts = value if name in _LISTS and isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            expected = "a string or a list of strings" if name in _LISTS else "a string"
            raise VeraError("usage", f'"{name}" takes {expected}')
        given[name] = texts if name in _LISTS else value
    try:
        return parse_filters(**given) if given else Filters()
    except VeraError as error:  # it names the option, and here that is a column
        column = re.sub(r"^--(\S+)", lambda option: f'"{option[1].replace("-", "_")}"', error.message)
        raise VeraError(error.kind, column) from None
