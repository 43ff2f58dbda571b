"""Makes the requests of one rendered page, by the rules that hold for any other request of vera's."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.exchange import Exchange
from vera_cli.net.transport import Network, body_chunks, prepare
from vera_cli.net.urls import web_url
from vera_cli.pages.browser.messages import Answer, BrowserRequest
from vera_cli.pages.given_url import request_target, without_login
from vera_cli.pages.hosts import Hosts, RetryLimit, host_name
from vera_cli.pages.request import add_user_headers
from vera_cli.runtime.cancellation import CancelToken, Expired

_METHODS = ("GET", "HEAD", "POST", "OPTIONS")  # queries are often posted; the others only change things
_NOT_SENT = re.compile(r"(?i)host|connection|content-length|accept-encoding|sec-ch-ua.*")
_NOT_PASSED_BACK = re.compile(r"(?i)connection|content-(length|encoding)|transfer-encoding|alt-svc|link")
_NO_RETRIES = RetryLimit(0.0, 0.0)
_SHARE_FOR_QUEUES = 0.2  # of a page's time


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
