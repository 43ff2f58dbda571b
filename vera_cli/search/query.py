"""What the user asks for, checked before any request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

from vera_cli import limits
from vera_cli.errors import VeraError, bad_option
from vera_cli.net.urls import parse_domain
from vera_cli.options import FilterOptions, SearchOptions
from vera_cli.sdk.types import PERIOD_DAYS, Filters
from vera_cli.store.config import Config
from vera_cli.text import has_undecoded_bytes, one_line
from vera_cli.wording import naming, option_name, worded

_UNIT_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_LONGEST_SPAN_YEARS = 10


@dataclass(eq=False, repr=False)
class SearchPlan:
    """A search's options, once those that depend on each other are settled."""

    count: int = limits.DEFAULT_COUNT
    type: str = "web"
    providers: tuple[str, ...] = ()
    deadline: float = limits.SEARCH_SECONDS
    provider_timeout: float = limits.PROVIDER_SECONDS
    rank: bool = True
    filters: Filters = field(default_factory=Filters)
    blocked: tuple[str, ...] = ()
    hedge: float | None = None
    merge: bool = False
    read: int = 0
    metadata: bool = False
    find: str | None = None
    from_top: bool = False
    max_chars: int = limits.PAGE_CHARS
    total_chars: int = 0


def plan_search(options: SearchOptions, config: Config) -> SearchPlan:
    if options["merge"] and options["hedge"] is not None:
        raise VeraError(
            "usage",
            naming("merge", after=" starts every provider at once"),
            worded(lambda audience: f"Drop {option_name('hedge', audience)}."),
        )
    config.check_count("count", options["count"])
    config.check_count("read", options["read"])
    read = options["read"] or 0
    if options["type"] == "images" and (read or options["metadata"]):
        problem = naming("read" if read else "metadata", after=" is for pages, and these hits are images")
        raise VeraError("usage", problem, "To read the page of one, fetch its page_url.")
    if options["find"] and options["from_top"]:
        raise bad_option("find", "chooses passages, so it cannot be given with ", "from_top")
    for name, given in (("find", options["find"]), ("total_chars", options["total_chars"])):
        if given and not read:
            raise bad_option(name, "is about the pages that are read, so it needs ", "read")
    return SearchPlan(
        count=max(options["count"] or read or min(limits.DEFAULT_COUNT, config.max_results), read),
        type=options["type"],
        providers=tuple(options["provider"]),
        deadline=options["deadline"],
        provider_timeout=options["provider_timeout"],
        rank=not options["no_rank"],
        filters=parse_filters(options),
        blocked=config.ranking.get("block", ()),
        hedge=options["hedge"],
        merge=options["merge"],
        read=read,
        metadata=options["metadata"],
        find=options["find"],
        from_top=options["from_top"],
        max_chars=limits.PAGE_CHARS if options["max_chars"] is None else options["max_chars"],
        total_chars=options["total_chars"] or 0,
    )


def check_query(typed: object) -> str:
    """The query as it is sent: on one line, and within the limits."""
    if not isinstance(typed, str):
        raise VeraError("query", "the query must be a string")
    query = one_line(re.sub(r"\x1b\[[\d;]*[mK]", "", typed))  # colours from grep and the like
    if has_undecoded_bytes(typed):
        raise VeraError("query", "the query is not valid UTF-8", "Convert it, or save its file as UTF-8.")
    if not query:
        raise VeraError("query", "the query is empty", "Give some words to search for.")
    for size, limit, unit in (
        (len(query), limits.QUERY_CHARS, "characters"),
        (len(query.split()), limits.QUERY_WORDS, "words"),
    ):
        if size > limit:
            raise VeraError("query", f"the query has {size} {unit}, and the limit is {limit}", "Shorten it.")
    return query


def parse_filters(options: FilterOptions) -> Filters:
    recent = Filters() if options["since"] is None else _since(options["since"])
    country = _code("country", options["country"], "[a-z]{2}", "a two-letter code such as DE")
    return recent._replace(
        site=_domains("site", options["site"]),
        exclude_site=_domains("exclude_site", options["exclude_site"]),
        country=country and {"uk": "GB"}.get(country, country.upper()),
        language=_code(
            "language", options["language"], "[a-z]{2,3}(-[a-z]{2,4})?", "a code such as de or pt-br"
        ),
        safe=options["safe"],
    )


def _domains(option: str, values: Iterable[str]) -> tuple[str, ...]:
    domains: dict[str, None] = {}
    for text in (part for value in values for part in value.split(",")):
        if not (domain := parse_domain(text)):
            raise bad_option(option, f"takes a domain such as example.com, with no path, not {text!r}")
        domains[domain] = None
    if len(domains) > limits.SITES:
        raise bad_option(option, f"takes at most {limits.SITES} domains")
    return tuple(domains)


def _since(given: object) -> Filters:
    text = str(given).strip().lower()
    if isinstance(given, timedelta):
        hours = given / timedelta(hours=1)
        return _last_hours(int(hours) if hours.is_integer() else hours, text)
    if text in PERIOD_DAYS:
        return Filters(since=date.today() - timedelta(PERIOD_DAYS[text]), period=text)
    if span := re.fullmatch(r"([0-9]{1,18})\s*([hdw])", text):
        return _last_hours(int(span[1]) * _UNIT_HOURS[span[2]], text)
    try:
        if re.search(r"\d[t ]\d", text):
            moment = datetime.fromisoformat(text.upper()).astimezone(UTC)  # local, unless it names a zone
            filters, is_to_come = _from_time(moment), moment > datetime.now(UTC)
        else:
            day = date.fromisoformat(text)
            filters, is_to_come = Filters(since=day), day > date.today()
    except ValueError, OverflowError, OSError:
        forms = "day, week, month, year, YYYY-MM-DD, YYYY-MM-DDTHH:MM, or a span as in 2h, 3d and 2w"
        raise bad_option("since", f"takes {forms}, not {text!r}") from None
    if is_to_come:
        raise bad_option("since", f"{text.upper()} is in the future")
    return filters


def _last_hours(hours: float, text: str) -> Filters:
    if not 0 < hours <= _LONGEST_SPAN_YEARS * PERIOD_DAYS["year"] * 24:
        raise bad_option("since", f"takes a span above 0 and up to {_LONGEST_SPAN_YEARS} years, not {text!r}")
    period = next((name for name, days in PERIOD_DAYS.items() if days * 24 == hours), None)
    return _from_time(datetime.now(UTC) - timedelta(hours=hours))._replace(period=period, hours=hours)


def _from_time(start: datetime) -> Filters:
    first_day = min(start.date(), start.astimezone().date())  # a bare date may be in either zone
    return Filters(since=first_day, since_time=start.replace(microsecond=0))


def _code(option: str, text: str | None, pattern: str, expected: str) -> str | None:
    code = text and text.strip().lower().replace("_", "-")
    if code is not None and not re.fullmatch(pattern, code):
        raise bad_option(option, f"takes {expected}, not {text!r}")
    return code
