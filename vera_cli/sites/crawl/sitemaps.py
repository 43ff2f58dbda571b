"""The sitemaps of a crawl: those that robots.txt names or the usual places have, and those they list."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Links
from vera_cli.extract.urls import resolved_url
from vera_cli.pages.canonical_url import split_url
from vera_cli.pages.hooks import FetchHooks
from vera_cli.pages.reader import PageReader
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.sites.crawl.robots import Robots
from vera_cli.text import one_line

BEYOND_LIMIT = f"only the site's first {limits.SITEMAPS} sitemaps were read"


class Sitemaps:
    """They are read one at a time, as the crawl asks, so that a short crawl reads few."""

    def __init__(
        self, reader: PageReader, given: str, robots: Robots, notify: Callable[[str], object]
    ) -> None:
        self._reader, self._robots, self._notify = reader, robots, notify
        self._hooks = FetchHooks(given, self._ask_robots)
        self._waiting: deque[tuple[str, bool]] = deque()  # each with whether it is only a guess
        self.known: set[str] = set()
        self._last_resort: list[str] = []  # for when no other turns out to be there
        self.reached_limit = False
        self.unread: dict[str, str] = {}  # what to say of each

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def look_around(self, folder: str) -> None:
        """`folder` is the URL of the crawl's."""
        named = list(filter(None, (resolved_url(one, folder) for one in self._robots.sitemaps(folder))))
        self.add(named)
        at_root = [] if named else [f"{split_url(folder)[0]}/sitemap.xml"]
        self.add([f"{folder}sitemap.xml", *at_root], is_guess=True)
        if not named:
            self._last_resort = [
                f"{split_url(folder)[0]}/sitemap_index.xml",
                f"{folder}sitemap_index.xml",
            ]

    def add(self, urls: Iterable[str], is_guess: bool = False) -> None:
        for url in urls:
            if url in self.known:
                continue
            if len(self.known) >= limits.SITEMAPS:
                if not (is_guess or self.reached_limit):
                    self.reached_limit = True
                    self.unread[url] = BEYOND_LIMIT
                return
            self.known.add(url)
            self._waiting.append((url, is_guess))

    def next_pages(self, token: CancelToken) -> Sequence[str]:
        url, is_guess = self._waiting.popleft()
        try:
            links = self._read(url, token)
        except VeraError as error:
            is_absent = error.kind not in ("unreadable", "too_large", "timeout")
            if not token.ended and not (is_guess and is_absent):
                self.unread[url] = one_line(f"the sitemap {url} could not be read: {error.message}")
                self._notify(self.unread[url])
            links = Links()
        if links.pages or links.sitemaps:
            self._last_resort = []
        self.add(links.sitemaps)
        if not self._waiting:
            self.add(self._last_resort, is_guess=True)
        return links.pages

    def _read(self, url: str, token: CancelToken) -> Links:
        self._ask_robots(url)
        document = self._reader.download(url, token, self._hooks)
        if document.kind == "html":
            raise VeraError("unsupported_content", "this is not a sitemap")
        document = document._replace(kind="feed" if document.kind == "feed" else "sitemap")
        return Links(*self._reader.read(document, token, metadata_only=document.kind == "sitemap").links)

    def _ask_robots(self, url: str) -> None:
        if not self._robots.allows(url):
            raise VeraError("robots", "robots.txt forbids it")
