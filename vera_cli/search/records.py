"""Results as journals and alerts store them. Later releases must read this form."""

from collections.abc import Sequence
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.extract.article import Entry
from vera_cli.pages.page import Page, Section
from vera_cli.passages.types import Passage
from vera_cli.search.results import Attempt, Hit, SearchResult
from vera_cli.wording import said_to

Json = dict[str, Any]

_PARTS_OF_A_PAGE = {"passages": Passage, "entries": Entry, "outline": Section}


def to_record(result: Page | SearchResult) -> Json:
    if isinstance(result, Page):
        return page_record(result)
    return vars(result) | {
        "results": list(map(hit_record, result.results)),
        "passed_over": list(map(hit_record, result.passed_over)),
        "attempts": [attempt.to_dict() for attempt in result.attempts],
        "warnings": [said_to("command", warning) for warning in result.warnings],
        "error": result.error and result.error.to_dict(),
        "unread": result.unread and result.unread.to_dict(),
    }


def from_record(record: Json) -> Any:
    if "results" not in record:
        return page_from(record)
    parts: Json = {name: list(map(hit_from, record.get(name, ()))) for name in ("results", "passed_over")}
    parts |= {name: _error(record.get(name)) for name in ("error", "unread")}
    parts["attempts"] = [_filled(Attempt, attempt) for attempt in record["attempts"]]
    return SearchResult(**record | parts)


def hit_record(hit: Hit) -> Json:
    fields = {name: value for name, value in hit._asdict().items() if value is not None}
    return fields | {"page": hit.page and page_record(hit.page)}


def hit_from(record: Json) -> Hit:
    hit: Hit = _filled(Hit, record | {"page": record["page"] and page_from(record["page"])})
    return hit


def page_record(page: Page) -> Json:
    unprinted = {name: getattr(page, name) for name in ("margins", "entry_spans", "fragment_end", "imported")}
    is_markdown = page.headings is None
    return page._replace(imported=None).to_dict() | unprinted | {"headings": None if is_markdown else ()}


def page_from(record: Json) -> Page:
    parts: Json = {"error": _error(record.get("error"))}
    for name, kind in _PARTS_OF_A_PAGE.items():
        if record.get(name) is not None:
            parts[name] = [_filled(kind, one) for one in record[name]]
    page: Page = _filled(Page, record | parts)
    return page


def _error(record: Json | None) -> VeraError | None:
    return VeraError(record["kind"], record["message"]) if record else None


def _filled(kind: Any, record: Json) -> Any:
    """A named tuple from those of its fields that the record has."""
    names: Sequence[str] = kind._fields
    values = {name: record.get(name, kind._field_defaults.get(name)) for name in names}
    return kind(**{name: tuple(one) if isinstance(one, list) else one for name, one in values.items()})
