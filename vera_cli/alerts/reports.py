"""Hits and pages as they are stored until they are delivered. Later releases must read this form."""

from collections.abc import Sequence
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.extract.article import Entry, entry_list
from vera_cli.pages.page import Page
from vera_cli.passages.types import Passage
from vera_cli.search.results import Hit

Json = dict[str, Any]


def hit_report(hit: Hit) -> Json:
    return hit._asdict() | {"page": hit.page and page_report(hit.page)}


def hit_from(report: Json) -> Hit:
    return _record(Hit, report | {"page": report["page"] and page_from(report["page"])})


def page_report(page: Page) -> Json:
    return page.to_dict() | {"margins": page.margins, "entry_spans": page.entry_spans}


def page_from(report: Json) -> Page:
    parts: Json = {"error": report["error"] and VeraError(**report["error"])}
    if report["passages"] is not None:
        parts["passages"] = [_record(Passage, passage) for passage in report["passages"]]
    if "entries" in report:
        parts["entries"] = [_record(Entry, entry) for entry in report["entries"]]
    return _record(Page, report | parts)


def feed_items(feed: Page) -> list[tuple[Entry, str]]:
    """Each entry with its part of the content."""
    texts = ((feed.content or "")[start:end] for start, end in feed.entry_spans)
    return list(zip(feed.entries or (), texts, strict=True))


def with_items(feed: Page, items: Sequence[tuple[Entry, str]]) -> Page:
    content, spans = entry_list([text for _, text in items])
    entries = tuple(entry for entry, _ in items)
    return feed._replace(content=content, total_chars=len(content), entries=entries, entry_spans=spans)


def _record[Record: (Hit, Page, Entry, Passage)](kind: type[Record], fields: Json) -> Record:
    known: Json = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in fields.items()
        if name in kind._fields
    }
    return kind(**known)
