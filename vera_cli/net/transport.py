"""One HTTP exchange under a token.

Requests go straight to an adapter. A `Session` would add what vera must not have: credentials from
`~/.netrc`, and redirects that carry keys to other hosts.
"""

import functools
import http.client
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.utils import get_environ_proxies, select_proxy

from vera_cli import __version__, limits
from vera_cli.errors import VeraError
from vera_cli.net.compression import ACCEPT_ENCODING, decompressed
from vera_cli.net.connections import Adapter
from vera_cli.net.dialing import check_behind_proxy, is_loopback
from vera_cli.net.exchange import Exchange
from vera_cli.net.framing import BadHead, list_field
from vera_cli.net.urls import host_of
from vera_cli.runtime.cancellation import Expired

_HEADERS = {"User-Agent": f"vera/{__version__}", "Accept-Encoding": ACCEPT_ENCODING}
_PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")
_NO_ISSUER = (2, 20, 21)  # OpenSSL's codes
_READ_BYTES = 65_536


class Interrupted(VeraError):
    """A network failure that a second try may not meet."""


def prepare(method: str, url: str, headers: Mapping[str, Any], **options: Any) -> requests.PreparedRequest:
    try:
        return requests.Request(method, url, {**_HEADERS, **headers}, **options).prepare()
    except requests.exceptions.InvalidURL, requests.exceptions.MissingSchema, UnicodeError:
        raise VeraError("network", "the URL is not valid") from None


class Network:
    """The kept-alive connections of one `Vera`, and the proxies that they go through."""

    def __init__(self) -> None:
        # Kept apart, so that a page never reuses a connection whose address nobody checked.
        self._adapters = {True: Adapter(), False: Adapter()}
        self._proxies = functools.lru_cache(maxsize=256)(_proxies)

    def close(self) -> None:
        for adapter in self._adapters.values():
            adapter.close()

    @contextmanager
    def send(self, request: requests.PreparedRequest, exchange: Exchange) -> Iterator[requests.Response]:
        """The response, with its body unread."""
        parts = urlsplit(request.url or "")
        host = host_of(request.url or "")
        direct = exchange.billed and is_loopback(host)
        proxies = {} if direct else self._proxies(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
        exchange.proxied = bool(proxies)
        try:
            if proxies and exchange.public_only:
                check_behind_proxy(host)
            if exchange.token.ended:
                raise Expired
            with exchange.under_way(), closing(self._ask(request, exchange, proxies)) as response:
                yield response
                if (
                    response.raw.length_remaining == 0
                ):  # as after most redirects; the connection can serve again
                    response.raw.drain_conn()
            if exchange.token.is_set():  # a cut body with no stated length looks complete
                raise Expired
        except (OSError, UnicodeError, urllib3.exceptions.HTTPError) as error:
            cause = _innermost(error)
            place = f"{host} through the proxy" if proxies else host
            if isinstance(error, requests.exceptions.ProxyError) and isinstance(cause, ConnectionError):
                place = f"the proxy for {host}"
            raise (Interrupted if _is_passing(cause) else VeraError)(
                "network", f"{place}: {_explain(cause)}"
            ) from None

    def _ask(
        self, request: requests.PreparedRequest, exchange: Exchange, proxies: dict[str, str]
    ) -> requests.Response:
        while True:
            # The timeout is a backstop for a SOCKS handshake, which cannot be cut.
            timeout = min(exchange.token.remaining, limits.MAX_SECONDS) + 0.05
            try:
                return self._adapters[exchange.public_only].send(request, True, timeout, proxies=proxies)
            except requests.ConnectionError:
                if not exchange.may_resend or exchange.token.ended:
                    raise
            exchange.may_resend, exchange.sent, exchange.longest_idle = False, False, 0.0


def body_chunks(response: requests.Response, limit: int) -> Iterator[bytes]:
    """The body as it arrives. `limit` counts bytes after decompression, whatever the server claims."""
    codings = list_field([response.headers.get("Content-Encoding", "")])
    return decompressed(response.raw.stream(_READ_BYTES, decode_content=False), codings, limit)


def _proxies(origin: str) -> dict[str, str]:
    if not (proxy := (select_proxy(origin, get_environ_proxies(origin)) or "").strip()):
        return {}
    try:
        parts = urlsplit(proxy := proxy if "://" in proxy else f"http://{proxy}")
        if parts.scheme in _PROXY_SCHEMES and parts.hostname and parts.port != 0:
            return {"all": proxy}
    except ValueError:
        pass
    raise VeraError(  # without its value, which may hold a password
        "network",
        "the proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is not valid",
        "Write it as http://HOST:PORT or socks5h://HOST:PORT.",
    )


def _innermost(error: BaseException) -> BaseException:
    """The outer messages are noise, and can hold a URL with a secret in it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error


def _is_passing(cause: BaseException) -> bool:
    if isinstance(cause, socket.gaierror):
        return cause.errno == socket.EAI_AGAIN
    cut = ConnectionResetError | ConnectionAbortedError | BrokenPipeError | ssl.SSLEOFError
    return isinstance(cause, cut | http.client.IncompleteRead)


def _explain(cause: BaseException) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        problem = f"the certificate is not trusted ({cause.verify_message})"
        if cause.verify_code in _NO_ISSUER:
            problem += ": the server's chain is incomplete, lacking an intermediate, or its issuer is private"
        return f"{problem}; see REQUESTS_CA_BUNDLE"
    if isinstance(cause, ssl.SSLError) and cause.reason == "WRONG_VERSION_NUMBER":
        return "it does not speak TLS; try the URL with http://"
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed ({(cause.reason or 'the connection closed').lower().replace('_', ' ')})"
    if isinstance(cause, OSError):
        return cause.strerror or str(cause)
    if isinstance(cause, BadHead):
        return str(cause)
    if isinstance(cause, UnicodeError | urllib3.exceptions.LocationValueError):
        return "the host name is not valid"
    return "the response is cut short or damaged"
