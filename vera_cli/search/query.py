"""What the user asks for, checked before any request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.urls import parse_domain
from vera_cli.sdk.types import PERIOD_DAYS, Filters
from vera_cli.text import has_undecoded_bytes, one_line

FILTER_NAMES = ("site", "exclude_site", "since", "country", "language", "safe")


@dataclass(eq=False, repr=False)
class SearchPlan:
    count: int = limits.DEFAULT_COUNT
    providers: tuple[str, ...] = ()
    deadline: float = limits.SEARCH_SECONDS
    provider_timeout: float = limits.PROVIDER_SECONDS
    rank: bool = True
    filters: Filters = field(default_factory=Filters)
    hedge: float | None = None
    merge: bool = False
    read: int = 0
    metadata: bool = False


def check_query(typed: str) -> str:
    query = one_line(re.sub(r"\x1b\[[\d;]*[mK]", "", typed))  # colours from grep and the like
    if has_undecoded_bytes(typed):
        raise VeraError("query", "the query is not valid UTF-8. Convert it, or save its file as UTF-8.")
    if not query:
        raise VeraError("query", "the query is empty. Give some words to search for.")
    for size, limit, unit in (
        (len(query), limits.QUERY_CHARS, "characters"),
        (len(query.split()), limits.QUERY_WORDS, "words"),
    ):
        if size > limit:
            raise VeraError("query", f"the query has {size} {unit}, and the limit is {limit}. Shorten it.")
    return query


def parse_filters(
    site: Iterable[str] = (),
    exclude_site: Iterable[str] = (),
    since: str | None = None,
    country: str | None = None,
    language: str | None = None,
    safe: str | None = None,
) -> Filters:
    start, period = _since(since.strip().lower()) if since is not None else (None, None)
    country = _code("--country", country, "[a-z]{2}", "a two-letter code such as DE")
    return Filters(
        site=_domains("--site", site),
        exclude_site=_domains("--exclude-site", exclude_site),
        since=start,
        period=period,
        country=country and {"uk": "GB"}.get(country, country.upper()),
        language=_code("--language", language, "[a-z]{2,3}(-[a-z]{2,4})?", "a code such as de or pt-br"),
        safe=_code("--safe", safe, "off|moderate|strict", "off, moderate or strict"),
    )


def _domains(option: str, values: Iterable[str]) -> tuple[str, ...]:
    domains: dict[str, None] = {}
    for text in (part for value in values for part in value.split(",")):
        if not (domain := parse_domain(text)):
            raise VeraError(
                "usage", f"{option} takes a domain such as example.com, with no path, not {text!r}"
            )
        domains[domain] = None
    if len(domains) > limits.SITES:
        raise VeraError("usage", f"{option} takes at most {limits.SITES} domains")
    return tuple(domains)


def _since(text: str) -> tuple[date, str | None]:
    if text in PERIOD_DAYS:
        return date.today() - timedelta(PERIOD_DAYS[text]), text
    try:
        start = date.fromisoformat(text)
    except ValueError:
        raise VeraError(
            "usage", f"--since takes day, week, month, year or YYYY-MM-DD, not {text!r}"
        ) from None
    if start > date.today():
        raise VeraError("usage", f"--since {text} is in the future")
    return start, None


def _code(option: str, text: str | None, pattern: str, expected: str) -> str | None:
    code = text and text.strip().lower().replace("_", "-")
    if code is not None and not re.fullmatch(pattern, code):
        raise VeraError("usage", f"{option} takes {expected}, not {text!r}")
    return code
