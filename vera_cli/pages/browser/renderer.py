"""From a document and its scripts to an Article."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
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
from vera_cli.pages.browser.relay import Relay, Trouble
from vera_cli.pages.document import Document
from vera_cli.pages.request import USER_AGENT
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.pool import POOL
from vera_cli.wording import allows_more

Read = Callable[[Document], Article]

_SNAPSHOT_SECONDS = 2.0  # after the page's time, for the browser to hand it over
_BEFORE_A_DEADLINE_SECONDS = 1.0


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
