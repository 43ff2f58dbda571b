"""From a document and its scripts to an Article. vera makes each of the page's requests itself."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from http.cookiejar import Cookie
from typing import Any, NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.net.exchange import Exchange
from vera_cli.net.transport import Network, body_chunks, prepare
from vera_cli.net.urls import host_of, origin_of, web_url
from vera_cli.options import FetchOptions
from vera_cli.pages.browser.messages import (
    Answer,
    BrowserRequest,
    Departure,
    DomSnapshot,
    KeepWaiting,
    Open,
    Unchanged,
)
from vera_cli.pages.browser.process import Browser, TabChannel
from vera_cli.pages.document import Document
from vera_cli.pages.given_url import request_target, without_login
from vera_cli.pages.hosts import Hosts, RetryLimit, host_name
from vera_cli.pages.request import USER_AGENT, add_user_headers
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.pool import POOL
from vera_cli.wording import allows_more

Read = Callable[[Document], Article]

_SNAPSHOT_SECONDS = 2.0  # after the page's time, for the browser to hand it over
_BEFORE_A_DEADLINE_SECONDS = 1.0
_METHODS = ("GET", "HEAD", "POST", "OPTIONS")  # queries are often posted; the others only change things
_NOT_SENT = re.compile(r"(?i)host|connection|content-length|accept-encoding|sec-ch-ua.*")
_NOT_PASSED_BACK = re.compile(r"(?i)connection|content-(length|encoding)|transfer-encoding|alt-svc|link")
_NO_RETRIES = RetryLimit(0.0, 0.0)
_SHARE_FOR_QUEUES = 0.2  # of a page's time


class Renderer:
    """Runs the scripts of one fetch's documents, which share one time limit."""

    def __init__(
        self,
        browser: Browser,
        setting: str | None,
        options: FetchOptions,
        token: CancelToken,
    ) -> None:
        self._browser, self._setting, self._token = browser, setting, token
        self._granted = self._seconds_left = options["timeout"] or limits.RENDER_SECONDS
        self._nothing_yet = ("javascript_required", *(["no_content"] if options["selector"] else []))

    def article(self, document: Document, cookies: Iterable[Cookie], relay: Relay, read: Read) -> Article:
        """A page that goes elsewhere only gives `forwards_to`, so that the way there is checked."""
        url = document.url or ""
        try:
            with self._browser.tab(self._setting, self._token) as line:
                began = time.monotonic()
                seconds = max(
                    0.0, min(self._seconds_left, self._token.remaining - _BEFORE_A_DEADLINE_SECONDS)
                )
                jar = [_for_browser(cookie, host_of(url)) for cookie in cookies]
                line.send(Open(url, document.body, _content_type(document), jar, USER_AGENT, seconds))
                try:
                    with self._token.child(seconds + _SNAPSHOT_SECONDS) as token:
                        return self._follow(line, relay, read, url, token)
                finally:
                    self._seconds_left -= time.monotonic() - began
        except Expired:
            if self._token.ended:
                raise
            message = f"the page kept the browser busy for over {self._granted:.3g} s"
            raise VeraError("timeout", message, allows_more("timeout")) from None

    def _follow(self, line: TabChannel, relay: Relay, read: Read, url: str, token: CancelToken) -> Article:
        emptiness = None
        while True:
            match report := line.receive(token):
                case BrowserRequest() if relay.admits(report):
                    POOL.submit(lambda request: line.send(relay.answer(request, token)), report)
                case BrowserRequest():
                    line.send(Answer(report.id))
                case Departure():
                    return Article(forwards_to=report.url)
                case DomSnapshot():
                    try:
                        return self._article_of(report, read, url, relay.troubles)
                    except VeraError as error:
                        if error.kind not in self._nothing_yet:
                            raise
                        emptiness = error
                    line.send(KeepWaiting())
                case Unchanged() if emptiness:
                    raise self._explained(emptiness, report.is_out_of_time, relay.troubles)
                case VeraError():
                    raise report

    def _article_of(self, snapshot: DomSnapshot, read: Read, url: str, troubles: list[Trouble]) -> Article:
        shown_at = web_url(snapshot.url)  # a router changes the URL without leaving the page
        if shown_at and origin_of(shown_at) == origin_of(url):
            url = shown_at
        notices = (
            [] if snapshot.is_settled else ["the page was still loading or changing when its time ran out"]
        )
        if serious := [trouble.error for trouble in troubles if not trouble.is_ordinary]:
            notices.append(
                f"content may be missing, since a request of the page failed: {serious[0].message}"
            )
        article = read(Document("html", snapshot.html, url, "text/html; charset=utf-8"))
        is_partial = article.is_partial or bool(notices)
        if snapshot.wanted_stream:  # not partial, since another try would give no more
            notices.append("content may be missing, since vera refuses the page's WebSocket or event stream")
        return article._replace(notices=(*article.notices, *notices), is_partial=is_partial)

    def _explained(self, error: VeraError, is_out_of_time: bool, troubles: list[Trouble]) -> VeraError:
        """Rendering is no longer the way out for a shell, so its error names what else went wrong."""
        if error.kind != "javascript_required":
            return error
        empty = "the page has no readable text even after its JavaScript ran"
        if troubles:
            cause = min(troubles, key=lambda trouble: trouble.is_ordinary).error
            return cause.reworded(lambda message: f"{empty}, and a request that it made failed: {message}")
        if is_out_of_time:
            return VeraError("timeout", f"{empty} for {self._granted:.3g} s", allows_more("timeout"))
        return VeraError("no_content", empty)


def _content_type(document: Document) -> str:
    """A browser takes undeclared UTF-8 for windows-1252, and would offer a vague type as a download."""
    declared = (document.content_type or "").lower()
    media = "application/xhtml+xml" if "xhtml" in declared else "text/html"
    if "charset" in declared:
        return f"{media};{declared.partition(';')[2]}"
    with suppress(UnicodeError):
        if not document.body.decode().isascii() or b"charset" not in document.body.lower():
            return f"{media}; charset=utf-8"
    return media


def _for_browser(cookie: Cookie, host: str) -> dict[str, Any]:
    """The file does not say which cookies other sites may use, so none may."""
    is_dotless = cookie.domain.lstrip(".") == f"{host}.local"  # the jar's name for such a host
    return {
        "name": cookie.name,
        "value": (cookie.value or "").encode("latin-1").decode(errors="replace"),
        "domain": host if is_dotless else cookie.domain,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly"))),
        "sameSite": "Lax",
    }


class Trouble(NamedTuple):
    """A request that failed. `is_ordinary` if sound pages meet the same, as they do a 404."""

    error: VeraError
    is_ordinary: bool = False


class Relay:
    """`headers_for` gives the user's headers for a URL. The browser follows redirects, hop by hop."""

    def __init__(
        self,
        network: Network,
        hosts: Hosts,
        allow_private: bool,
        headers_for: Callable[[str], Mapping[str, bytes]],
    ) -> None:
        self.troubles: list[Trouble] = []
        self._network, self._allow_private, self._headers_for = network, allow_private, headers_for
        self._shared_hosts, self._own_hosts = hosts, Hosts()
        self._queues_until: float | None = None
        self._requests = self._bytes = 0
        self._lock = threading.Lock()

    def admits(self, request: BrowserRequest) -> bool:
        self._requests += 1
        if self._requests == limits.RENDER_REQUESTS + 1:
            message = f"the page makes more than {limits.RENDER_REQUESTS} requests"
            self.troubles.append(Trouble(VeraError("too_complex", message)))
        return self._requests <= limits.RENDER_REQUESTS

    def answer(self, request: BrowserRequest, token: CancelToken) -> Answer:
        try:
            answer = self._ask(request, token)
            if answer.status >= 400:
                error = VeraError("http_error", f"{host_name(request.url)} answered HTTP {answer.status}")
                self._note(request, Trouble(error, is_ordinary=answer.status < 500 and answer.status != 429))
            return answer
        except VeraError as error:
            self._note(request, Trouble(error))
        except Expired, ValueError:  # its time is up, or it has a header that cannot be sent
            pass
        return Answer(request.id)

    def _note(self, request: BrowserRequest, trouble: Trouble) -> None:
        if request.is_for_content:
            self.troubles.append(trouble)

    def _ask(self, request: BrowserRequest, token: CancelToken) -> Answer:
        if not (url := web_url(request.url)):
            raise VeraError("http_error", "the URL is too long, or is not an http(s) URL")
        if request.method not in _METHODS:
            raise VeraError("http_error", f"vera sends no {request.method[:20]} request")
        url, login = without_login(url)
        if len(request.body) > limits.PAGE_BYTES:
            raise VeraError("too_large", f"it sends over {limits.PAGE_BYTES // limits.MIB} MiB")
        self._count(len(request.body))
        own = {
            name: value.encode() for name, value in request.headers.items() if not _NOT_SENT.fullmatch(name)
        }
        prepared = prepare(request.method, url, own, data=request.body, auth=login)
        add_user_headers(prepared, self._headers_for(url))
        exchange = Exchange(token, public_only=not self._allow_private, target=request_target(url))
        with self._turn(url, token), self._network.send(prepared, exchange) as response:
            body = bytearray()
            for chunk in body_chunks(response, limits.PAGE_BYTES):
                self._count(len(chunk))
                body += chunk
            headers = (
                pair for pair in response.raw.headers.items() if not _NOT_PASSED_BACK.fullmatch(pair[0])
            )
            return Answer(request.id, response.status_code, tuple(headers), bytes(body))

    @contextmanager
    def _turn(self, url: str, token: CancelToken) -> Iterator[None]:
        """Queues with the host's other pages, but only early in the page's time.

        A crawl delay, or requests that a site holds open, would otherwise leave the page unfinished.
        """
        self._queues_until = self._queues_until or time.monotonic() + token.remaining * _SHARE_FOR_QUEUES
        with ExitStack() as turns:
            turns.enter_context(self._own_hosts.serving(url).turn(token, _NO_RETRIES, nullcontext))
            with suppress(Expired, VeraError), token.child(self._queues_until - time.monotonic()) as early:
                turns.enter_context(self._shared_hosts.serving(url).turn(early, _NO_RETRIES, nullcontext))
            yield

    def _count(self, size: int) -> None:
        with self._lock:
            self._bytes += size
            if self._bytes > limits.RENDER_BYTES:
                most = limits.RENDER_BYTES // limits.MIB
                raise VeraError("too_large", f"the page's requests are over the limit of {most} MiB in all")
