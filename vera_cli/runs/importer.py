"""Reads results back from an output that has no journal, and from the journals of version 0.2.

People edit these files, so nothing in them is taken for granted. Failures are left out: they are tried again.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vera_cli.errors import NO_MATCH, VeraError
from vera_cli.formats import Layout, make_format
from vera_cli.formats.marks import NOT_READ
from vera_cli.formats.sheet import Sheet, undefused
from vera_cli.net.urls import web_url
from vera_cli.pages.page import Page
from vera_cli.runs.inputs.delimited import BrokenRow, Delimited
from vera_cli.runs.inputs.items import JSON_LINE, ItemMaker
from vera_cli.runs.journal import damaged
from vera_cli.sdk.responses import dig
from vera_cli.search.records import from_record, page_from
from vera_cli.search.results import Attempt, Hit, SearchResult

Json = dict[str, Any]
Result = Page | SearchResult

_OF_A_SEARCH = ("id", "query", "provider", "results", "attempts", "warnings", "error", "row", "filters")
_BOOKKEEPING = ("receipt", "replaces", "options", "gone")  # of version 0.2


def holds_json(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(JSON_LINE.match(file.read(100).lstrip()))


def read_output(path: Path, layout: Layout, maker: ItemMaker) -> Iterator[Result]:
    """The answers in the file. Raises if it is not vera's, or has no way to be matched with the input."""
    if layout.is_sheet:
        rows = _SheetRows(path, layout)
        return (
            _pages(rows, path, layout, maker)
            if layout.kind == "page"
            else _searches(rows, path, layout, maker)
        )
    if layout.format == "json" or (layout.format, layout.kind) == ("jsonl", "page"):
        return read_json_lines(path, layout, maker)
    if layout.format == "jsonl":
        return _searches(
            ((hit.get("row"), hit) for _, hit in _json_objects(path, layout)), path, layout, maker
        )
    raise _cannot_match(path, f"{layout.format} cannot be read back")


def read_json_lines(
    path: Path, layout: Layout, maker: ItemMaker, is_wanted: Callable[[bytes], bool] = bool
) -> Iterator[Result]:
    # A run of version 0.2 that was killed may have left a line beside the one that replaces it.
    replaced = Counter(str(data.get("replaces")) for _, data in _json_objects(path, layout, is_wanted))
    for line, data in _json_objects(path, layout, is_wanted):
        if replaced[digest := hashlib.sha256(line.strip()).hexdigest()[:16]]:
            replaced[digest] -= 1
        elif layout.kind == "page":
            yield from filter(None, [_page(data, data.get("row"), path, maker)])
        elif not data["error"]:
            yield _search(data)


def _json_objects(
    path: Path, layout: Layout, is_wanted: Callable[[bytes], bool] = bool
) -> Iterator[tuple[bytes, Json]]:
    is_search = (layout.kind, layout.format) == ("search", "json")
    usual = ("url", "final_url") if layout.kind == "page" else ("query",)
    keys = {"query", "results", "error"} if is_search else set(layout.fields or usual)
    starts = (b'{"query":', b'{"id":') if is_search else (b'{"',)
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not (line.strip() and is_wanted(line)):
                continue
            try:
                data = json.loads(line)
            except ValueError, RecursionError:
                is_start = any(line.startswith(start[: len(line)]) for start in starts)
                if number > 1 and is_start and not line.endswith(b"\n"):  # a kill has torn it
                    continue
                data = None
            if not (isinstance(data, dict) and keys <= data.keys()) or isinstance(data.get("error"), str):
                raise VeraError(
                    "usage",
                    f"line {number} of {path} is not a result of this command, so the file is left as it is",
                    "Remove that line, or choose another --output.",
                )
            yield line, data


def _search(line: Json) -> SearchResult:
    receipt = line["receipt"] if isinstance(line.get("receipt"), dict) else None
    shown = [one for one in _list(line["results"]) if isinstance(one, dict)]
    found = SearchResult(str(line["query"]), _hits(shown, receipt), id=line.get("id"))
    if line["error"]:
        found.error = VeraError(str(dig(line, "error", "kind")), str(dig(line, "error", "message")))
    found.warnings = list(map(str, _list(line.get("warnings"))))
    with suppress(TypeError):
        found.attempts = [Attempt(**one) for one in _list(line.get("attempts"))]
    found.row = line["row"] if isinstance(line.get("row"), dict) else None
    found.extra = {name: value for name, value in line.items() if name not in (*_OF_A_SEARCH, *_BOOKKEEPING)}
    # Version 0.1 ignored a line's filters. Its answers have none, and stand whatever the line's are.
    filters = (
        line.get("filters")
        if receipt is None
        else not receipt.get("unfiltered") and receipt.get("filters", {})
    )
    found.filters = filters if isinstance(filters, dict) else None
    return found


def _hits(shown: list[Json], receipt: Json | None = None) -> list[Hit]:
    """Each keeps the fields that the file has. A receipt of version 0.2 may have the ranks and the URLs."""

    def column(name: str) -> list[Any]:
        stated = _list(dig(receipt, f"{name}s"))
        return stated if len(stated) == len(shown) else [one.get(name) for one in shown]

    ranks = [int(text) for rank in column("rank") if (text := str(rank)[:9]).isdecimal()]
    ranks = ranks if len(set(ranks)) == len(shown) else list(range(1, len(shown) + 1))
    hits = []
    for fields, rank, url in zip(shown, ranks, column("url"), strict=True):
        url = web_url(url or fields.get("page.url") or dig(fields, "page", "url")) or ""
        texts = {name: str(fields.get(name) or "") for name in ("title", "snippet", "favicon")}
        hit = Hit(url=url, published=None, rank=rank, imported=fields, **texts)  # type: ignore[arg-type]
        with suppress(LookupError, TypeError, AttributeError):
            hit = hit._replace(page=fields["page"] and page_from(fields["page"]))
        hits.append(hit)
    return hits


def _page(fields: Json, row: object, path: Path, maker: ItemMaker) -> Page | None:
    error = fields.get("error")
    if error and NO_MATCH not in (dig(error, "kind"), str(error).partition(":")[0]):
        return None
    url = maker.item(row).text if isinstance(row, dict) else fields.get("url")
    if not isinstance(url, str):
        raise _cannot_match(path, "it lacks the URLs")
    texts: Json = {
        name: value for name, value in fields.items() if isinstance(value, str) and name in Page._fields
    }
    texts = {name: value for name, value in texts.items() if Page._field_defaults.get(name) is None}
    known: Json = {"url": url, "row": row, "passages": None, "outline": None, "entries": None}
    failure = VeraError(NO_MATCH, str(dig(error, "message") or error)) if error else None
    return Page(**texts | known)._replace(error=failure, imported=fields)


class _SheetRows:
    """Each row's own cells, if it is a table's, and the cells of its result."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self._layout, self._sheet = layout, Sheet(layout)
        self._text = _delimited(path, layout)
        if not (layout.has_header and has_header(path, layout)):
            raise VeraError(
                "usage",
                f"{path} has no journal, nor the header of this run, so it is left as it is",
                "Give the input and options that wrote it, or choose another --output.",
            )

    def __iter__(self) -> Iterator[tuple[Json | None, Json]]:
        """A row that a kill has torn comes with the error `torn`."""
        keys, names, last = self._layout.keys, self._sheet.result_columns, None
        rows = (cells for _, cells in self._text.rows() if any(cells))
        next(rows)
        is_torn = not self._text.ends_with_line_end
        try:
            for cells in rows:
                if last:
                    yield last
                cells += [""] * (len(keys) + len(names))  # Excel leaves out empty cells at the end
                own = None if self._layout.names is None else dict(zip(keys, cells, strict=False))
                last = own, dict(zip(names, map(undefused, cells[len(keys) :]), strict=False))
        except BrokenRow as error:
            if "unexpected end of data" not in error.message:
                raise
            is_torn = True
        if last:
            yield last[0], last[1] | ({"error": "torn", "is_torn": True} if is_torn else {})


def _pages(rows: _SheetRows, path: Path, layout: Layout, maker: ItemMaker) -> Iterator[Page]:
    return filter(None, (_page(cells, own, path, maker) for own, cells in rows))


def _searches(
    rows: Iterable[tuple[Json | None, Json]], path: Path, layout: Layout, maker: ItemMaker
) -> Iterator[SearchResult]:
    """From a row for each hit."""
    group: list[tuple[Json | None, Json]] = []
    for own, hit in rows:
        if own is None and "query" not in hit:
            raise _cannot_match(path, "it lacks the queries")
        if group and not _goes_on(group[0], own, hit):
            yield from _answer(group, maker)
            group = []
        group.append((own, hit))
    if group and not group[-1][1].get("is_torn"):  # a torn row may be one more hit of the last answer
        yield from _answer(group, maker)


def _goes_on(first: tuple[Json | None, Json], own: Json | None, hit: Json) -> bool:
    """Whether a row is a further hit of the search that began with `first`, and no repeat of it."""
    if hit.get("is_torn") and not any(
        value for name, value in hit.items() if name not in ("error", "is_torn")
    ):
        return "".join((first[0] or {}).values()).startswith("".join((own or {}).values()))
    is_same_search = own == first[0] and all(hit.get(name) == first[1].get(name) for name in ("id", "query"))
    return is_same_search and hit != first[1] and str(hit.get("rank")) != "1"


def _answer(group: list[tuple[Json | None, Json]], maker: ItemMaker) -> Iterator[SearchResult]:
    own, first = group[0]
    shared = ("id", "query", "provider", "row", "warnings")
    hits = [
        # A page that is still owed must not pass for one that was read.
        {
            name: "" if str(one).startswith(f"[vera: {NOT_READ}") else one
            for name, one in hit.items()
            if name not in shared
        }
        for _, hit in group
    ]
    hits = [hit for hit in hits if any(value for name, value in hit.items() if name != "error")]
    if hits or not first.get("error"):
        query = first.get("query") or maker.item(own).text
        found = SearchResult(query, _hits(hits), [Attempt(first.get("provider") or "", "ok")], row=own)
        found.id = first.get("id") or None
        yield found


def has_header(path: Path, layout: Layout) -> bool:
    """Whether the file begins with the sheet's header, however a spreadsheet has saved it since."""
    with suppress(VeraError):
        cells = next((cells for _, cells in _delimited(path, layout).rows() if any(cells)), [])
        return _joined(map(str.strip, cells)) == _joined(map(str.strip, Sheet(layout).header))
    return False


def is_within(earlier: Path, later: Path, layout: Layout) -> bool:
    """Whether every row of one sheet, failures aside, is in another."""

    def rows(path: Path) -> set[int]:
        return {
            hash((*(own or {}).values(), *cells.values()))
            for own, cells in _SheetRows(path, layout)
            if not cells.get("is_torn")
            and not (cells.get("error") and (layout.kind == "page" or sum(map(bool, cells.values())) == 1))
        }

    with suppress(VeraError):
        return rows(earlier) <= rows(later)
    return False


def read_journal_0_2(
    path: Path, name: Path
) -> tuple[Layout, Iterator[tuple[SearchResult, Json | None, bool]]]:
    """The layout of its sheet, and each answer with its options and whether it is left out of that sheet."""

    def answers() -> Iterator[tuple[SearchResult, Json | None, bool]]:
        with path.open("rb") as file:
            file.readline()
            for line in filter(lambda line: line.endswith(b"\n"), file):
                try:
                    found = _search(data := json.loads(line))
                except ValueError, LookupError, TypeError:
                    raise damaged(name) from None
                yield found, data.get("options"), bool(data.get("gone"))

    with path.open("rb") as file, suppress(ValueError, LookupError, TypeError):
        stated = json.loads(file.readline())
        if stated["vera_sheet"] == 1:
            layout = Layout("tsv" if stated["layout"]["delimiter"] == "\t" else "csv", is_file=True)
            return layout._replace(
                **{name: one for name, one in stated["layout"].items() if name in Layout._fields}
            ), answers()
    raise damaged(name)


def is_as_0_2_wrote(path: Path, layout: Layout, records: Iterable[Json]) -> bool:
    """Whether it is the start of what the records give, but for the marks that cells have gained since."""
    whole = b"".join(map(make_format(layout).render, map(from_record, records)))
    with suppress(VeraError):
        theirs, ours = ([cells for _, cells in _delimited(one, layout).rows()] for one in (path, whole))
        return len(theirs) <= len(ours) and all(
            len(old) <= len(new) and all(map(str.startswith, new, old))
            for old, new in zip(theirs, ours, strict=False)
        )
    return False


def _delimited(sheet: Path | bytes, layout: Layout) -> Delimited:
    data, name = (sheet, "") if isinstance(sheet, bytes) else (sheet.read_bytes(), str(sheet))
    return Delimited(
        data, name, layout.delimiter, Sheet(layout).header[-1], errors="replace"
    )  # it may be torn


def _cannot_match(path: Path, why: str) -> VeraError:
    return VeraError(
        "usage", f"{path} has no journal, and {why}, so it is left as it is", "Choose another --output."
    )


def _joined(cells: Iterable[str]) -> str:
    return "\0".join(cells).rstrip("\0")


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
