"""The addresses that a crawl has met, and the queue of those still to visit, nearest to the start first."""

import math
import threading
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.options import CrawlOptions
from vera_cli.pages.crawl.robots import Robots
from vera_cli.pages.crawl.scope import Scope
from vera_cli.pages.crawl.traps import Traps, family, is_endless, narrows_down
from vera_cli.pages.spelling import page_key, tidy_address
from vera_cli.pages.summary import Summary

_SPARE_PLACES = 2000
_REMEMBERED_SPELLINGS = 20_000


class Lead(NamedTuple):
    url: str
    depth: int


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
        self._claimed: set[str] = set()
        self._passed_over: dict[int, str] = {}  # the reason, by the hash of the key
        self._settled: set[str] = set()  # spellings that need no second look, as those of a menu
        self._lock = threading.Lock()

    def claim(self, url: str) -> bool:
        """False if the page has been taken already, under any spelling."""
        key = page_key(url, self._routes)
        with self._lock:
            if key in self._claimed:
                return False
            self._claimed.add(key)
            return True

    def has(self, url: str) -> bool:
        return page_key(url, self._routes) in self._claimed

    def add_links(self, source: Lead, links: Iterable[str], gist: str = "") -> None:
        """`gist` is that of the page that has the links, if its address could be part of a trap."""
        adds_nothing = bool(gist) and self._traps.is_repeat(gist)
        new = [url for link in links if link not in self._settled and (url := self._if_new(link))]
        if gist and any(family(url) is None for url in new):  # as each page of a long list does
            adds_nothing = False
        if gist and not adds_nothing and not any(narrows_down(source.url, url) for url in new):
            self._traps.note_fruitful(source.url)
        for url in new:
            is_doubtful = gist and ((adds_nothing and family(url)) or narrows_down(source.url, url))
            if source.depth >= self._depth:
                self._pass_over(url, "too_deep")
            elif is_doubtful and not self.has(url) and not self._traps.allows_doubtful(url):
                self._pass_over(url, "trap")
            elif len(self.queue) >= self._room:
                self.has_overflowed = True
            elif self.claim(url):
                self._take_back(url)
                self.queue.append(Lead(url, source.depth + 1))

    def _if_new(self, link: str) -> str | None:
        """The address to ask for, if it belongs to the crawl and has not been taken."""
        if self._scope.is_on_site(link):
            url = self._scope.at_home(tidy_address(link, self._routes))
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
        if (mark := hash(page_key(url, self._routes))) not in self._passed_over:
            self._passed_over[mark] = reason
            self._summary.skipped[reason] += 1

    def _take_back(self, url: str) -> None:
        if reason := self._passed_over.pop(hash(page_key(url, self._routes)), None):
            self._summary.skipped[reason] -= 1
            self._summary.skipped = +self._summary.skipped
