"""The `receipt` in each JSON line of a batch, which says what has been done and what is still owed."""

from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from vera_cli.net.urls import web_url
from vera_cli.sdk.replies import dig
from vera_cli.search.batch.template import EMPTY
from vera_cli.search.results import PAGE_MARKS, UNREAD, Hit, SearchResult, marked_fields, unread_warning

Json = dict[str, Any]

_EXTRA = {"owed": None, "extra": True}


def batch_record(found: SearchResult, fields: Sequence[str] = ()) -> Json:
    """The JSON line for any result of a batch, even an alert's extra one that answers no line."""
    return found.to_dict(fields) | ({} if found.line else {"receipt": _EXTRA})


def was_skipped(found: SearchResult) -> bool:
    """Whether its row has an empty cell. That is no failure, since trying again would not mend it."""
    return bool(found.error and found.error.kind == EMPTY)


class PagesWanted(NamedTuple):
    """The options of a batch that say which pages it owes."""

    read: int
    metadata: bool
    fields: Sequence[str] = ()  # as for --fields


class Receipt(NamedTuple):
    """What has been done for one line."""

    answered: bool
    filters: Json  # the input line's own
    urls: Mapping[int, str]  # of the hits in order, by rank; empty where one was saved without
    read: frozenset[int] = frozenset()  # the ranks whose pages came with content
    described: frozenset[int] = frozenset()  # and with metadata only

    def with_pages(self, hits: Sequence[Hit]) -> Receipt:
        pages = {hit.rank: hit.page for hit in hits if hit.page and not hit.read_error}
        read = self.read | {rank for rank, page in pages.items() if page.total_chars is not None}
        return self._replace(read=read, described=self.described.union(pages) - read)

    def owed_pages(self, wanted: PagesWanted, results: Sequence[Json]) -> dict[int, bool]:
        """The ranks whose pages are wanted and missing from `results`, and whether each needs its content."""
        fields = [name for name in wanted.fields or ["page"] if name.partition(".")[0] == "page"]
        owed = {}
        for at, ((rank, url), result) in enumerate(zip(self.urls.items(), results, strict=True)):
            is_to_read = at < wanted.read
            visited = rank in self.read or (rank in self.described and not is_to_read)
            shown = "page" in result or all(name in result for name in fields)
            if url and (is_to_read or wanted.metadata) and not (visited and shown):
                owed[rank] = is_to_read or rank in self.read
        return owed

    def to_dict(self, wanted: PagesWanted, results: list[Json]) -> Json:
        details = {
            "read": sorted(self.read),
            "described": sorted(self.described),
            "urls": None if all("url" in result for result in results) else list(self.urls.values()),
            "ranks": None if _ranks_shown(results) == list(self.urls) else list(self.urls),
            "filters": self.filters,
        }
        owed = (list(self.owed_pages(wanted, results)) or None) if self.answered else "search"
        return {"owed": owed, **{name: value for name, value in details.items() if value}}


class BatchLine(NamedTuple):
    """What a batch knows about a result besides the result itself."""

    wanted: PagesWanted
    filters: Json  # the input line's own
    saved: SavedLine | None  # the earlier answer, if no search was made

    def record(self, found: SearchResult, data: Json, fields: Sequence[str]) -> Json:
        """`data`, which shows `found` in `fields`, as a line that can be resumed."""
        wanted = self.wanted._replace(fields=fields)
        row = {} if found.row is None else {"row": found.row}
        if self.saved:
            answer = self.saved.amended(found, wanted)
            line = {name: value for name, value in answer.items() if name not in ("id", "row", "replaces")}
            line = ({} if found.id is None else {"id": found.id}) | line | row
            # Until the file is tidied it holds both lines, which must not pass for two answers.
            return line | {"replaces": self.saved.digest} if self.saved.digest else line
        receipt = Receipt(
            not found.error or was_skipped(found), self.filters, {hit.rank: hit.url for hit in found.results}
        )
        return data | {"receipt": receipt.with_pages(found.results).to_dict(wanted, data["results"])}


class SavedLine:
    """A line that an earlier run wrote. People edit these files, so nothing in it is taken for granted."""

    def __init__(self, line: Json, digest: str) -> None:
        self.line = line
        self.digest = digest  # empty for a copy, which replaces no line
        results = _list(line.get("results"))
        self._results = [result if isinstance(result, dict) else {} for result in results]

    @property
    def answered(self) -> bool:
        stated = self.line.get("receipt")
        if not isinstance(stated, dict):
            return self.line["error"] is None
        return stated.get("owed") != "search" and dig(self.line, "error", "kind") != EMPTY

    @property
    def is_extra(self) -> bool:
        return bool(dig(self.line, "receipt", "extra"))

    def copy(self, with_hits: bool) -> SavedLine:
        """The answer, for another line of the input that asks the same."""
        bare = {"results": [], "warnings": [], "receipt": {"owed": None, "filters": self.filters}}
        return SavedLine(self.line if with_hits else self.line | bare, "")

    @property
    def filters(self) -> Json:
        filters = dig(self.line, "receipt", "filters")
        return filters if isinstance(filters, dict) else {}

    @property
    def predates_filters(self) -> bool:
        """Whether version 0.1 bought it, which knew no filters on a line of the input."""
        return "receipt" not in self.line or bool(dig(self.line, "receipt", "unfiltered"))

    @cached_property
    def receipt(self) -> Receipt:
        stated = self.line.get("receipt")
        urls = _list(dig(stated, "urls"))
        if len(urls) != len(self._results):
            urls = [result.get("url") or _page_of(result).get("url") for result in self._results]
        if isinstance(stated, dict):
            read, described = (_ranks(stated.get(name)) for name in ("read", "described"))
        else:
            read, described = self._pages_shown()
        by_rank = {rank: web_url(url) or "" for rank, url in zip(self._by_rank, urls, strict=True)}
        return Receipt(self.answered, self.filters, by_rank, read, described)

    @cached_property
    def _by_rank(self) -> dict[int, Json]:
        return results_by_rank(self._results, self.line.get("receipt"))

    def owed_pages(self, wanted: PagesWanted) -> dict[int, bool]:
        return self.receipt.owed_pages(wanted, self._results)

    def chars_besides(self, ranks: Container[int]) -> int:
        """How much content the pages of the other ranks have."""
        pages = (_page_of(result) for rank, result in self._by_rank.items() if rank not in ranks)
        return sum(len(str(page.get("content") or "")) for page in pages)

    def amended(self, found: SearchResult, wanted: PagesWanted) -> Json:
        """The line with the pages of `found` added, in the wanted fields and those that it had."""
        before = self.receipt
        results = [
            # An error says more than nothing, but less than the page that is there.
            _with_page(result, hit, wanted.fields)
            if hit.page and not (hit.read_error and hit.rank in before.read | before.described)
            else result
            for result, hit in zip(self._results, found.results, strict=True)
        ]
        unvisited = tuple(unread_warning(hit.url) for hit in found.results if not hit.page)
        warnings = [
            text
            for text in _list(self.line.get("warnings"))
            if not str(text).startswith(UNREAD) or str(text).startswith(unvisited)
        ]
        return self.line | {
            "results": results,
            "warnings": warnings + found.warnings,
            "receipt": before.with_pages(found.results).to_dict(wanted, results)
            | ({"unfiltered": True} if self.predates_filters else {}),
        }

    def _pages_shown(self) -> tuple[frozenset[int], frozenset[int]]:
        """What was read and what described, going by the fields: version 0.1 wrote no receipts."""
        pages = {
            rank: page
            for rank, page in zip(self._by_rank, map(_page_of, self._results), strict=True)
            if not page.get("error") and any(page[name] for name in page.keys() - _EVEN_WHEN_FAILED)
        }
        read = frozenset(rank for rank, page in pages.items() if page.get("content", "not shown"))
        return read, frozenset(pages) - read


_EVEN_WHEN_FAILED = {"url", "final_url", "favicon"}


def results_by_rank(results: Sequence[Json], receipt: object) -> dict[int, Json]:
    """The saved hits of one line, in order."""
    stated = _list(dig(receipt, "ranks"))
    fits = len(_ranks(stated)) == len(stated) == len(results)
    return dict(zip(stated if fits else _ranks_shown(results), results, strict=True))


def _ranks_shown(results: Sequence[Json]) -> list[int]:
    """The hits' own ranks, which a sheet has as text, or else their places."""
    ranks = [int(text) for result in results if (text := str(result.get("rank"))[:9]).isdecimal()]
    return ranks if len(set(ranks)) == len(results) else list(range(1, len(results) + 1))


def _with_page(result: Json, hit: Hit, fields: Sequence[str]) -> Json:
    # Those of the earlier page would be wrong for this one.
    result = {
        name: value for name, value in result.items() if name in fields or not (name in PAGE_MARKS and value)
    }
    names = [name for name in (*result, *(fields or ["page"])) if name.partition(".")[0] == "page"]
    if "favicon" in result and hit.favicon:
        names.append("favicon")
    return result | marked_fields(hit.to_dict(), names)


def _page_of(result: Json) -> Json:
    """A result's page, whether it is there whole or as `page.NAME` fields."""
    whole = result.get("page")
    parts = {name.removeprefix("page."): value for name, value in result.items() if name.startswith("page.")}
    return whole if isinstance(whole, dict) else parts


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _ranks(value: object) -> frozenset[int]:
    return frozenset(rank for rank in _list(value) if isinstance(rank, int))
