"""One HTTP exchange under a signal.

Requests go straight to an adapter. A `Session` would add what vera must not have: credentials from
`~/.netrc`, and redirects that carry keys to other hosts.
"""

import functools
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.utils import DEFAULT_ACCEPT_ENCODING, get_environ_proxies, select_proxy

from vera_cli import __version__, limits
from vera_cli.deadline import Expired, Signal
from vera_cli.errors import VeraError
from vera_cli.net.addresses import check_behind_proxy
from vera_cli.net.connections import Adapter, exchange
from vera_cli.urls import host_of

_HEADERS = {"User-Agent": f"vera/{__version__}", "Accept-Encoding": DEFAULT_ACCEPT_ENCODING}

# Kept apart, so that a page never reuses a connection whose address nobody checked.
_ADAPTERS = {True: Adapter(), False: Adapter()}


def prepare(method: str, url: str, headers: Mapping[str, Any], **options: Any) -> requests.PreparedRequest:
    try:
        return requests.Request(method, url, {**_HEADERS, **headers}, **options).prepare()
    except (requests.exceptions.InvalidURL, requests.exceptions.MissingSchema, UnicodeError):
        raise VeraError("network", "the address is not valid") from None


@contextmanager
def send(
    request: requests.PreparedRequest, signal: Signal, public_only: bool = False, direct: bool = False
) -> Iterator[requests.Response]:
    """The reply, with its body unread."""
    parts = urlsplit(request.url or "")
    host = host_of(request.url or "")
    proxies = {} if direct else _proxies(f"{parts.scheme}://{parts.netloc}")
    try:
        if proxies and public_only:
            check_behind_proxy(host)
        if signal.ended:
            raise Expired
        with exchange(signal, public_only and not proxies):
            # The timeout is a backstop for connecting and for the handshake, which cannot be cut.
            timeout = min(signal.remaining, limits.MAX_SECONDS) + 0.05
            reply = _ADAPTERS[public_only].send(request, stream=True, timeout=timeout, proxies=proxies)
            with closing(reply):
                yield reply
        if signal.is_set():  # a cut body with no stated length looks complete
            raise Expired
    except (OSError, UnicodeError, urllib3.exceptions.HTTPError) as error:
        place = f"{host} through the proxy" if proxies else host
        raise VeraError("network", f"{place}: {_explain(error)}") from None


def read_body(response: requests.Response, limit: int, start: bytes = b"") -> bytes:
    """Counts bytes after decompression, whatever length the server claims."""
    body = bytearray(start)
    # Not `stream`, which keeps its own place in a chunked body, apart from the `read` that gave `start`.
    while chunk := response.raw.read(65_536, decode_content=True):
        body += chunk
        if len(body) > limit:
            raise VeraError("too_large", f"the reply is over the limit of {limit // limits.MIB} MiB")
    return bytes(body)


@functools.lru_cache(maxsize=256)
def _proxies(origin: str) -> dict[str, str]:
    proxies = get_environ_proxies(origin)
    return proxies if select_proxy(origin, proxies) else {}


def _explain(error: BaseException) -> str:
    """The innermost cause. The outer messages are noise, and can hold a URL with a secret in it."""
    while True:
        if isinstance(error, urllib3.exceptions.DecodeError):
            return "the compressed reply is damaged"
        if isinstance(error, requests.exceptions.InvalidSchema):
            return "a SOCKS proxy needs the PySocks package"
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"the certificate is not trusted ({error.verify_message}); see REQUESTS_CA_BUNDLE"
        if not (inner := error.__cause__ or error.__context__):
            break
        error = inner
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, UnicodeError | urllib3.exceptions.LocationValueError):
        return "the host name is not valid"
    return f"the reply is cut short or is not HTTP ({type(error).__name__})"
