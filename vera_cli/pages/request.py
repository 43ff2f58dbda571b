"""One request for a page, and what its response amounts to: a document, a redirect or a refusal."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from http.cookiejar import CookieJar
from typing import NamedTuple

from requests import PreparedRequest, Response
from requests.cookies import extract_cookies_to_jar, get_cookie_header
from urllib3.exceptions import HTTPError

from vera_cli import __version__, limits
from vera_cli.dates import retry_after_seconds
from vera_cli.errors import VeraError
from vera_cli.net.compression import too_large
from vera_cli.net.exchange import Exchange
from vera_cli.net.transport import Network, body_chunks, prepare
from vera_cli.pages.document import (
    SNIFF_BYTES,
    Document,
    Head,
    NotModified,
    Redirect,
    challenge,
    kind_of,
    one_content_type,
    size_limit,
)
from vera_cli.pages.given_url import header_url, request_target
from vera_cli.runtime.cancellation import CancelToken

USER_AGENT = f"Mozilla/5.0 (compatible; vera/{__version__})"
_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "text/html, application/xhtml+xml, */*;q=0.5",
}
_REDIRECTS = (300, 301, 302, 303, 307, 308)
_MAYBE_CHALLENGES = (401, 403, 405, 429, 503)
_PARTIAL_CONTENT = 206
NOT_FOUND = 404


class Refusal(NamedTuple):
    status: int
    error: VeraError
    retry_after: float | None
    page: Document | None  # its body, where that may be a bot challenge or an application


PageResponse = Document | Redirect | NotModified | Refusal


def has_cookies_for(url: str, cookies: CookieJar) -> bool:
    return bool(cookies and get_cookie_header(cookies, prepare("GET", url, {})))  # type: ignore[no-untyped-call]


def add_user_headers(request: PreparedRequest, headers: Mapping[str, bytes]) -> None:
    """They replace vera's own, but a Cookie joins those of the jar, and wins where the names are the same."""
    for name, value in headers.items():
        text = value.decode("latin-1")  # which is how it is encoded again
        if name.lower() == "cookie" and (from_jar := request.headers.get("Cookie")):
            named = {pair.partition("=")[0].strip() for pair in text.split(";")}
            pairs = (from_jar.decode("latin-1") if isinstance(from_jar, bytes) else from_jar).split("; ")
            text = "; ".join([text, *(pair for pair in pairs if pair.partition("=")[0] not in named)])
        request.headers[name] = text


class PageRequest(NamedTuple):
    """`on_head` is told how the response starts, and `on_arrival` the size of each piece of its body."""

    url: str
    headers: Mapping[str, bytes]  # the user's
    cookies: CookieJar
    allow_private: bool
    conditions: Mapping[str, str]
    on_head: Callable[[Head], None]
    on_arrival: Callable[[int], None]
    reads_not_found: bool = False  # since a static host serves an application's routes with a 404
    first_bytes: int = 0  # as in FetchHooks

    def send(self, network: Network, token: CancelToken) -> PageResponse:
        request = prepare("GET", self.url, {**_HEADERS, **self.conditions}, cookies=self.cookies)
        add_user_headers(request, self.headers)
        exchange = Exchange(token, public_only=not self.allow_private, target=request_target(self.url))
        with network.send(request, exchange) as response:
            extract_cookies_to_jar(self.cookies, request, response.raw)  # type: ignore[no-untyped-call]
            status, headers = response.status_code, response.raw.headers
            self.on_head(head := _head(response))
            if status in _REDIRECTS and "Location" in headers:
                return Redirect(header_url(headers.getlist("Location")[0]))
            if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
                raise challenge(f"HTTP {status}")
            if head.is_not_modified and self.conditions:
                return NotModified()
            return self._document(response) if _is_whole(response) else self._refusal(response)

    def _refusal(self, response: Response) -> Refusal:
        status = response.status_code
        error = VeraError("http_error", f"HTTP {status} {response.reason[:80]}".strip())
        page = None
        is_wanted = status in _MAYBE_CHALLENGES or (status == NOT_FOUND and self.reads_not_found)
        if is_wanted and "html" in response.headers.get("Content-Type", "").lower():
            with suppress(VeraError, HTTPError):  # the status is what counts
                page = self._document(response)._replace(refusal=error.message)
        return Refusal(status, error, retry_after_seconds(response.headers.get("Retry-After", "")), page)

    def _document(self, response: Response) -> Document:
        headers = response.raw.headers
        content_type = one_content_type(headers.getlist("Content-Type"))
        body, kind = bytearray(), "text" if self.first_bytes else ""
        for chunk in body_chunks(response, limits.DOCUMENT_BYTES):
            body += chunk
            self.on_arrival(len(chunk))
            if 0 < self.first_bytes < len(body):
                break
            if len(body) >= SNIFF_BYTES and not self.first_bytes:
                kind = kind or kind_of(content_type, self.url, bytes(body[:SNIFF_BYTES]))
                if len(body) + (response.raw.length_remaining or 0) > size_limit(kind):
                    raise too_large(size_limit(kind))
        kind = kind or kind_of(content_type, self.url, bytes(body))
        refresh = header_url(headers.get("Refresh", ""))
        return Document(kind, bytes(body), self.url, content_type, from_web=True, refresh=refresh)


def _head(response: Response) -> Head:
    headers = {name.lower(): value for name, value in response.headers.items()}
    if "refresh" in headers:
        headers["refresh"] = header_url(headers["refresh"])
    return Head(response.status_code, headers)


def _is_whole(response: Response) -> bool:
    """vera asks for no range, so a part is a fault, unless it is all there is."""
    if response.status_code == _PARTIAL_CONTENT:
        size = response.raw.length_remaining or 0
        return response.headers.get("Content-Range") == f"bytes 0-{size - 1}/{size}"
    return 200 <= response.status_code < 300
