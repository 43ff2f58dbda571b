"""Gets a URL's document: `send` follows the redirects, and asks the cache and then the server for each."""

import binascii
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.urls import origin_of
from vera_cli.pages.cache.freshness import confirms
from vera_cli.pages.document import Document, Head, NotModified, Redirect
from vera_cli.pages.given_url import Login, redirected, without_login
from vera_cli.pages.hooks import FetchHooks
from vera_cli.pages.hosts import host_name
from vera_cli.pages.workers.pool import WorkerPool

if TYPE_CHECKING:
    from http.cookiejar import Cookie, CookieJar

    from vera_cli.pages.cache.entry import CacheEntry, CacheTransaction
    from vera_cli.pages.credentials import Credentials
    from vera_cli.pages.download import Download
    from vera_cli.pages.record import PageRecord


class RedirectChain:
    """Makes the requests for one page, and gives each only the credentials that are meant for its URL."""

    def __init__(
        self,
        url: str,
        start_download: Callable[[str], Download],  # called only for a request, since it is slow to load
        cache: CacheTransaction | None,
        workers: WorkerPool,
        hooks: FetchHooks,
        credentials: Credentials | None,
    ) -> None:
        self._start_download, self._cache, self._workers = start_download, cache, workers
        self._hooks, self._credentials = hooks, credentials
        self._given = hooks.given or url
        self._logins: dict[tuple[str, str], Login] = {}
        self._redirects = 0
        self._has_asked = False
        self.heads: dict[str, Head] = {}  # of the last response from each URL
        self._note_login(self._given)
        self._go_to(url)

    def send(self) -> Document | PageRecord:
        """The document at the end of the redirects, or the caller's record of it if that still holds."""
        while isinstance(response := self._send_handling_record(), Redirect):
            self.follow(response.location)
        return response

    def _send_handling_record(self) -> Document | Redirect | PageRecord:
        record = self._hooks.recall(self.url) if self._hooks.recall else None
        self._leave_cache_if_personal()
        response: Document | Redirect | NotModified
        if self._cache:
            response = self._send_handling_cache(self._cache)
        else:
            self._workers.warm_up()
            response = self._revalidate(record.conditions if record else {})
        if isinstance(response, NotModified):
            assert record
            return record
        if record and isinstance(response, Document) and record.is_of(response):
            return record.renewed(self.heads[self.url].headers)
        return response

    def _send_handling_cache(self, cache: CacheTransaction) -> Document | Redirect:
        entry = cache.look_up(self.url)
        is_fresh = entry.is_fresh()
        if cache.will_need_worker(entry, is_fresh):
            self._workers.warm_up()
        if not is_fresh:
            entry.update(self._revalidate(entry.conditions, entry), self.heads[self.url])
        self.heads[self.url] = entry.head
        if self._cache:
            cache.add(entry)
        assert entry.response
        return entry.response

    def _revalidate(
        self, conditions: Mapping[str, str], entry: CacheEntry | None = None
    ) -> Document | Redirect | NotModified:
        """Asks whether the copy that `conditions` came from still holds, be it the cache's or a mirror's."""

        def on_head(head: Head) -> None:
            self.heads[url] = head
            self._hooks.on_head(head)
            if entry and not confirms(head, conditions):  # whatever becomes of the body
                entry.remove()
            if head.status < 300:
                self._workers.warm_up()

        url, first_bytes = self.url, self._hooks.first_bytes
        response = self._download.send(
            url, self.headers_for(url), self._users_jar(), conditions, on_head, first_bytes
        )
        if isinstance(response, NotModified) and not confirms(self.heads[url], conditions):
            self._leave_cache_if_personal()
            return self._revalidate({}, entry)  # that 304 was about some other version
        return response

    def follow(self, location: str) -> None:
        """Make a redirect's target the next URL to request."""
        self._redirects += 1
        if self._redirects > limits.REDIRECTS:
            raise VeraError("http_error", f"more than {limits.REDIRECTS} redirects")
        target = redirected(self.url, location)
        self._hooks.check_redirect(without_login(target)[0])
        self._go_to(target)

    def headers_for(self, url: str) -> dict[str, bytes]:
        """What the user's headers and logins add to a request for `url`."""
        headers = {}
        if login := self._logins.get((urlsplit(url).scheme, host_name(url))):
            headers["Authorization"] = b"Basic " + binascii.b2a_base64(b":".join(login), newline=False)
        if self._credentials and origin_of(url) == origin_of(self._given):
            headers |= self._credentials.headers
        return headers

    def notices(self) -> Iterator[str]:
        """Says so if the last URL was requested without the headers or cookies that the user gave."""
        if not self._credentials or not self._has_asked:
            return
        if self._credentials.headers and origin_of(self.url) != origin_of(self._given):
            yield "the headers were not sent, since this page's origin is not that of the URL given"
        if self._credentials.lacks_cookies_for(self.url):
            yield "the cookie file has no current cookie for this page's URL, so none was sent"

    def cookies(self) -> list[Cookie]:
        """For a browser that takes over here: those set on the way, and the user's for this site alone."""
        return [*self._download.cookies, *(self._users_jar() or ())]

    def _leave_cache_if_personal(self) -> None:
        if self._cache and (self._logins or (self._has_asked and self._download.has_cookies_for(self.url))):
            self._cache.roll_back()
            self._cache = None  # wherever credentials lead is personal too

    def _users_jar(self) -> CookieJar | None:
        return self._credentials.jar_for(self.url) if self._credentials else None

    def _go_to(self, url: str) -> None:
        self.url = without_login(url)[0]
        self._note_login(url)

    def _note_login(self, url: str) -> None:
        if login := without_login(url)[1]:  # for this host only, and never from https down to http
            for scheme in {urlsplit(url).scheme, "https"}:
                self._logins[scheme, host_name(url)] = login

    @cached_property
    def _download(self) -> Download:
        self._has_asked = True
        return self._start_download(self.url)
