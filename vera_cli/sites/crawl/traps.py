"""Tells the URLs that a site can make without end: calendars, filters and folders that repeat."""

import re
from collections import Counter
from urllib.parse import parse_qsl

from vera_cli import limits
from vera_cli.markdown_syntax import LINK, TARGET
from vera_cli.pages.canonical_url import split_url
from vera_cli.pages.record import digest

_LONGEST_URL = 2000
_MOST_SEGMENTS = 25
_MOST_REPEATS = 3
_PARAMETERS_OF_A_PLAIN_PAGE = 2
_DATE = re.compile(
    r"(?<!\d)[12]\d{3}[-/_.](?:[01]?\d|w\d\d?|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?!\d)"
    r"|(?<!\d)(?:19|20)\d\d[01]\d(?:[0-3]\d)?(?!\d)|calend[ae]r.*\d",
    re.IGNORECASE,
)
_VARYING = re.compile(
    rf"{TARGET}|\d+|\b(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*",
    re.IGNORECASE,
)
# A link, as to another page of a list, and a date or a time are matched only to be stepped over.
_LINK_OR_NUMBER = re.compile(rf"{LINK}|(\d++(?:[.,:/-]\d++)*+)")
_FIGURE = re.compile(r"(?![12]\d{3}$)\d{3,}|\d+(?:,\d{3})*[.,]\d+")
_FIGURES_OF_A_TABLE = 10  # fewer may be a counter, or "101 to 120 of 4000"
_LETTERS = re.compile(r"[^\W\d_]+")


def is_endless(url: str) -> bool:
    """By the URL alone. A wrong relative link on a page that answers to any path makes these."""
    segments = split_url(url)[1].split("/")
    if len(url) > _LONGEST_URL or len(segments) > _MOST_SEGMENTS:
        return True
    names = [one for one in segments if one and not one.isdigit()]
    return len(names) - len(set(names)) >= _MOST_REPEATS and max(Counter(names).values()) > _MOST_REPEATS


def family(url: str) -> str | None:
    """What the URLs of one trap would have in common. None for one with no parameters or date."""
    _, path, query, route = split_url(url)
    return re.sub(r"\d+", "0", path) if query or route or _DATE.search(path) else None


def gist(url: str, content: str) -> str:
    """Equal for pages that differ only in dates, a few numbers, links and echoes of their parameters."""
    echoes = set(_LETTERS.findall(" ".join(map(" ".join, parse_qsl(split_url(url)[2])))))
    words = _LETTERS.findall(_VARYING.sub(" ", content))
    figures = set(filter(_FIGURE.fullmatch, _LINK_OR_NUMBER.findall(content)))
    if len(figures) >= _FIGURES_OF_A_TABLE:
        words += sorted(figures)
    return digest(" ".join(word for word in words if word not in echoes).encode(errors="replace"))


class Traps:
    """A family may lead only so far through pages that add nothing. Links from other pages are free."""

    def __init__(self) -> None:
        self._gists: set[str] = set()
        self._spent: Counter[str | None] = Counter()
        self._parameters: set[int] = set()

    def is_repeat(self, gist: str) -> bool:
        """Whether an earlier page had this gist."""
        known = gist in self._gists
        self._gists.add(gist)
        return known

    def has_chance(self, name: str | None) -> bool:
        return self._spent[name] < limits.TRAP_PAGES

    def spend_chance(self, name: str | None) -> None:
        self._spent[name] += 1

    def give_chance_back(self, name: str | None) -> None:
        if self._spent[name]:
            self._spent[name] -= 1

    def note_parameters(self, url: str) -> None:
        self._parameters.update(_parameters(url))

    def is_mix(self, url: str, link: str) -> bool:
        """Whether the link is this page with another mix of known filters. A cursor is new each time."""
        return _narrows_down(url, link) and self._parameters.issuperset(_parameters(link))


def _parameters(url: str) -> list[int]:
    _, path, query, _ = split_url(url)
    return [hash((path, pair)) for pair in query.split("&") if pair]


def _narrows_down(url: str, link: str) -> bool:
    _, path, query, _ = split_url(url)
    _, link_path, link_query, _ = split_url(link)
    if not (query and path == link_path and link_query.count("&") >= _PARAMETERS_OF_A_PLAIN_PAGE):
        return False
    # A page of a long thread or list differs from the last in a number alone.
    return not all(
        pair.partition("=")[2].isdigit() for pair in {*link_query.split("&")} - {*query.split("&")}
    )
