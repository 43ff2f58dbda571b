"""The URLs that a crawl has met, and the queue of those to visit: nearest first, and without traps."""

import math
import re
import threading
from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.markdown_syntax import LINK, TARGET
from vera_cli.options import CrawlOptions
from vera_cli.pages.canonical_url import link_key, split_url, tidy_url
from vera_cli.pages.record import digest
from vera_cli.pages.summary import Summary
from vera_cli.sites.crawl.robots import Robots
from vera_cli.sites.crawl.scope import Scope

_SPARE_PLACES = 2000
_REMEMBERED_SPELLINGS = 20_000
_SET_ASIDE_OF_A_FAMILY = 2000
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


class Lead(NamedTuple):
    url: str
    depth: int
    found_on: str | None = None  # the family of the page that linked to it
    referrer: str | None = None  # that page
    is_linked: bool = True  # or only named as another page's canonical URL, or saved by an earlier run


class Frontier:
    """`claim` may be called from any thread, and the rest from one."""

    def __init__(
        self, scope: Scope, robots: Robots, options: CrawlOptions, routes: bool, summary: Summary
    ) -> None:
        self.queue: deque[Lead] = deque()
        self.has_overflowed = False
        self._scope, self._robots, self._routes, self._summary = scope, robots, routes, summary
        self._depth = math.inf if options["depth"] is None else options["depth"]
        self._room = 2 * (options["max_pages"] or math.inf) + _SPARE_PLACES
        self._traps = Traps()
        self._set_aside: dict[str | None, dict[str, Lead]] = {}  # until their family has a chance again
        self._claimed: set[str] = set()
        self._passed_over: dict[int, str] = {}  # the reason, by the hash of the key
        self._settled: set[str] = set()  # spellings that need no second look, as those of a menu
        self._lock = threading.Lock()

    def claim(self, url: str) -> bool:
        """False if the page has been taken already, under any spelling."""
        key = link_key(url, self._routes)
        with self._lock:
            if key in self._claimed:
                return False
            self._claimed.add(key)
            return True

    def has(self, url: str) -> bool:
        return link_key(url, self._routes) in self._claimed

    def add_links(self, source: Lead, links: Iterable[str], gist: str | None = None) -> None:
        """`gist` is that of the page that has the links, if its URL could be part of a trap.

        It is None for the URLs of a sitemap.
        """
        adds_nothing = bool(gist and self._traps.is_repeat(gist))
        new = [url for link in links if link not in self._settled and (url := self._if_new(link))]
        if gist and any(family(url) is None for url in new):  # as each page of a long list does
            adds_nothing = False
        found_on, has_mixes = family(source.url), False
        for url in new:
            lead = Lead(url, source.depth + 1, found_on, None if gist is None else source.url)
            is_mix = bool(gist) and self._traps.is_mix(source.url, url)
            has_mixes |= is_mix
            if source.depth >= self._depth:
                self._pass_over(url, "too_deep")
            elif is_mix or adds_nothing:
                self._add_doubtful(lead)
            else:
                self._add(lead)
        if gist and not adds_nothing and not has_mixes:
            for name in dict.fromkeys((found_on, source.found_on)):  # a list is as good as its items
                self._reward(name)

    def add_canonical(self, source: Lead, link: str) -> None:
        if source.depth < self._depth and (url := self._if_new(link)):
            self._add(Lead(url, source.depth + 1, is_linked=False))

    def add_saved(self, url: str, depth: int) -> None:
        """A page that an earlier run saved. If nothing leads to it now, only its server can say why."""
        if (depth := max(depth, 1)) <= self._depth and not self._scope.refusal(url):
            self._add(Lead(url, depth, is_linked=False))

    def trapped(self) -> list[str]:
        """The first URL of each series that was left as endless."""
        firsts = (
            next((url for url in waiting if not self.has(url)), None) for waiting in self._set_aside.values()
        )
        return list(filter(None, firsts))

    def _add(self, lead: Lead) -> None:
        if len(self.queue) >= self._room:
            self.has_overflowed = True
        elif self.claim(lead.url):
            self._take_back(lead.url)
            self._traps.note_parameters(lead.url)
            self.queue.append(lead)

    def _add_doubtful(self, lead: Lead) -> None:
        if self.has(lead.url):
            return
        if self._traps.has_chance(name := family(lead.url)):
            self._traps.spend_chance(name)
            self._add(lead)
            return
        self._pass_over(lead.url, "trap")
        if len(waiting := self._set_aside.setdefault(name, {})) < _SET_ASIDE_OF_A_FAMILY:
            waiting.setdefault(lead.url, lead)

    def _reward(self, name: str | None) -> None:
        """A page had something new, so one more of this family may be tried."""
        self._traps.give_chance_back(name)
        waiting = self._set_aside.get(name)
        while waiting and self._traps.has_chance(name):
            self._add_doubtful(waiting.pop(next(iter(waiting))))

    def _if_new(self, link: str) -> str | None:
        """The URL to ask for, if it belongs to the crawl and has not been taken."""
        if self._scope.is_on_site(link):
            url = self._scope.at_home(tidy_url(link, self._routes))
            if not self.has(url):
                if not (reason := self._refusal(url)):
                    return url
                self._pass_over(url, reason)
        if len(self._settled) >= _REMEMBERED_SPELLINGS:
            self._settled.clear()
        self._settled.add(link)
        return None

    def _refusal(self, url: str) -> str | None:
        if reason := self._scope.refusal(url):
            return reason
        try:
            return "trap" if is_endless(url) else None if self._robots.allows(url) else "robots"
        except VeraError:
            return None  # its visit will fail, and say why

    def _pass_over(self, url: str, reason: str) -> None:
        if (mark := hash(link_key(url, self._routes))) not in self._passed_over:
            self._passed_over[mark] = reason
            self._summary.skipped[reason] += 1

    def _take_back(self, url: str) -> None:
        if reason := self._passed_over.pop(hash(link_key(url, self._routes)), None):
            self._summary.skipped[reason] -= 1
            self._summary.skipped = +self._summary.skipped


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
