"""The URLs that a crawl has met, and the queue of those still to visit, nearest to the start first."""

import math
import threading
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.options import CrawlOptions
from vera_cli.pages.canonical_url import link_key, tidy_url
from vera_cli.pages.summary import Summary
from vera_cli.sites.crawl.robots import Robots
from vera_cli.sites.crawl.scope import Scope
from vera_cli.sites.crawl.traps import Traps, family, is_endless

_SPARE_PLACES = 2000
_REMEMBERED_SPELLINGS = 20_000
_SET_ASIDE_OF_A_FAMILY = 2000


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
