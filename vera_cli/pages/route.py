"""The way from an address to its document, over all redirects. A hop comes from the cache or the network."""

import binascii
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.urls import origin_of
from vera_cli.pages.address import Login, redirected, without_login
from vera_cli.pages.document import Document, Head, NotModified, Redirect
from vera_cli.pages.hosts import host_name
from vera_cli.pages.steering import Steering, unchanged
from vera_cli.pages.workers.pool import WorkerPool

if TYPE_CHECKING:
    from http.cookiejar import Cookie, CookieJar

    from vera_cli.pages.cache.hop import Hop
    from vera_cli.pages.cache.trail import Trail
    from vera_cli.pages.credentials import Credentials
    from vera_cli.pages.download import Download


class Route:
    """`start_download` is called only if a request is needed, since the network's code is slow to load."""

    def __init__(
        self,
        url: str,
        start_download: Callable[[str], Download],
        trail: Trail | None,
        workers: WorkerPool,
        steering: Steering,
        credentials: Credentials | None,
        takes_unchanged: bool,
    ) -> None:
        self._takes_unchanged = takes_unchanged
        self._credentials = credentials
        self._start_download = start_download
        self._trail = trail
        self._workers = workers
        self._steering = steering
        self._given = steering.given or url  # what the user asked for, and gave credentials for
        self._logins: dict[tuple[str, str], Login] = {}
        self.last_head = Head(200, {})
        self._redirects = 0
        self._has_asked = False
        self._note_login(self._given)
        self._go_to(url)

    def document(self) -> Document:
        while True:
            match self._reply():
                case Document() as document:
                    return document
                case Redirect(location):
                    self.follow(location)
                case NotModified():
                    raise unchanged()

    def follow(self, location: str) -> None:
        """Make a redirect's target the next address to ask for."""
        self._redirects += 1
        if self._redirects > limits.REDIRECTS:
            raise VeraError("http_error", f"more than {limits.REDIRECTS} redirects")
        target = redirected(self._url, location)
        self._steering.approve(without_login(target)[0])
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
        """Says so if the last address was asked for without the headers or cookies that the user gave."""
        if not self._credentials or not self._has_asked:
            return
        if self._credentials.headers and origin_of(self._url) != origin_of(self._given):
            yield "the headers were not sent, since this page's origin is not that of the address given"
        if self._credentials.lacks_cookies_for(self._url):
            yield "the cookie file has no current cookie for this page's address, so none was sent"

    def cookies(self) -> list[Cookie]:
        """For a browser that takes over here: those set on the way, and the user's for this site alone."""
        return [*self._download.cookies, *(self._users_jar() or ())]

    def _users_jar(self) -> CookieJar | None:
        return self._credentials.jar_for(self._url) if self._credentials else None

    def _go_to(self, url: str) -> None:
        self._url = without_login(url)[0]
        self._note_login(url)

    def _note_login(self, url: str) -> None:
        if login := without_login(url)[1]:  # for this host only, and never from https down to http
            for scheme in {urlsplit(url).scheme, "https"}:
                self._logins[scheme, host_name(url)] = login

    @cached_property
    def _download(self) -> Download:
        self._has_asked = True
        return self._start_download(self._url)

    def _reply(self) -> Document | Redirect | NotModified | None:
        if self._trail and (self._logins or (self._has_asked and self._download.has_cookies_for(self._url))):
            self._trail.abandon()
            self._trail = None  # wherever credentials lead is personal too
        if self._trail:
            return self._reply_through(self._trail)
        self._workers.warm_up()
        headers = self.headers_for(self._url)
        conditions = self._steering.conditions(self._url) if self._takes_unchanged else {}
        jar, first_bytes = self._users_jar(), self._steering.first_bytes
        return self._download.reply(self._url, headers, jar, conditions, self._note_head, first_bytes)

    def _note_head(self, head: Head) -> None:
        self.last_head = head
        self._steering.note_head(self._url, head)

    def _reply_through(self, trail: Trail) -> Document | Redirect | None:
        def note_head(head: Head) -> None:
            hop.note_head(head)
            self._note_head(head)
            if head.status < 300:
                self._workers.warm_up()

        hop = trail.hop_to(self._url)
        is_current = hop.needs_no_request()
        if _will_need_worker(trail, hop, is_current):
            self._workers.warm_up()
        reply = hop.reply
        if not is_current:
            reply = hop.settle(self._download.reply(self._url, {}, None, hop.conditions, note_head))
        if reply:
            trail.add(hop)
        return reply


def _will_need_worker(trail: Trail, hop: Hop, is_current: bool) -> bool:
    """A guess, made before the request. A worker that starts for nothing takes a core from the read."""
    if isinstance(hop.reply, Document) and (is_current or hop.conditions):
        return not trail.has_article(hop, hop.reply)
    return not isinstance(hop.reply, Redirect)
