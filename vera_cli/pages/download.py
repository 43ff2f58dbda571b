"""The requests for one page, with their cookies and retries. Every hop is checked, and takes its turn."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from http.cookiejar import CookieJar
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.transport import Interrupted, Network
from vera_cli.pages.document import Document, Head, NotFound, NotModified, Redirect
from vera_cli.pages.hosts import FIRST_PAUSE_SECONDS, Host, Hosts, RetryLimit
from vera_cli.pages.request import NOT_FOUND, PageRequest, PageResponse, Refusal, has_cookies_for
from vera_cli.pages.timeouts import DownloadTimeout
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.scheduler import StepAside
from vera_cli.wording import allows_more

_TOO_MANY_REQUESTS = 429
_BUSY = (_TOO_MANY_REQUESTS, 503)
_SIGNS_OF_A_BAD_PAGE = 2
_GLITCHES = (408, 500, 502, 504)
_RETRIES_AFTER_GLITCHES = 2


class Terms(NamedTuple):
    """What one download is allowed."""

    timeout: DownloadTimeout
    retry_limit: RetryLimit
    allow_private: bool
    token: CancelToken
    step_aside: StepAside
    may_render: bool = False


class Download:
    """Gets one page. `raise_if_challenge` is shown the body of a refusal, since no retry gets past one."""

    def __init__(
        self,
        terms: Terms,
        hosts: Hosts,
        network: Network,
        raise_if_challenge: Callable[[Document], object],
    ) -> None:
        self._terms, self._timeout, self._token = terms, terms.timeout, terms.token
        self._hosts = hosts
        self._network = network
        self._raise_if_challenge = raise_if_challenge
        self.cookies = CookieJar()  # some sites redirect until the cookie they set comes back
        self._retries = self._refusals_of_its_own = 0
        self._refused_at = math.inf

    def has_cookies_for(self, url: str) -> bool:
        return has_cookies_for(url, self.cookies)

    def send(
        self,
        url: str,
        headers: Mapping[str, bytes],
        jar: CookieJar | None,
        conditions: Mapping[str, str],
        on_head: Callable[[Head], None],
        first_bytes: int = 0,
    ) -> Document | Redirect | NotModified:
        """What one URL answers, once any passing failures are over. `jar` stands in for its own."""
        cookies = self.cookies if jar is None else jar
        request = PageRequest(
            url,
            headers,
            cookies,
            self._terms.allow_private,
            conditions,
            on_head,
            self._timeout.note_arrival,
            self._terms.may_render,
            first_bytes,
        )
        while True:
            if response := self._request(request):
                return response

    def _request(self, request: PageRequest) -> Document | Redirect | NotModified | None:
        """None after a passing failure, once it is time to ask again."""
        host = self._hosts.serving(request.url)
        try:
            with host.turn(self._token, self._terms.retry_limit, self._terms.step_aside):
                sent_at = time.monotonic()
                response = self._timeout.run(partial(request.send, self._network), self._token)
                worth_retrying = self._tell_host(host, response, sent_at)  # before the next page has its turn
        except Interrupted:
            if self._retries < _RETRIES_AFTER_GLITCHES and self._pause():
                return None
            raise
        if not isinstance(response, Refusal):
            return response
        if response.page and response.status == NOT_FOUND:
            raise NotFound(response.page)
        try:
            if response.page:
                self._raise_if_challenge(response.page)
            if worth_retrying and (self._pause(response.retry_after) or self._leaves_wait_to_host(response)):
                return None
            raise self._given_up(response)
        except VeraError:
            if response.status in _BUSY:
                host.forget_pace()
            raise

    def _tell_host(self, host: Host, response: PageResponse, sent_at: float) -> bool:
        """Lets the host learn from the response, and says whether asking again may get a better one."""
        if not isinstance(response, Refusal) or response.status not in _BUSY:
            host.note_served(sent_at)
            glitch = isinstance(response, Refusal) and response.status in _GLITCHES
            return glitch and self._retries < _RETRIES_AFTER_GLITCHES
        self._refusals_of_its_own += host.last_served > self._refused_at  # others got through meanwhile
        self._refused_at = time.monotonic()
        if self._refusals_of_its_own >= _SIGNS_OF_A_BAD_PAGE:
            return True
        asked_pause = response.retry_after or (1.0 if response.status == _TOO_MANY_REQUESTS else None)
        usual, if_serving = self._terms.retry_limit
        max_wait = if_serving if self._leaves_wait_to_host(response) else usual
        return host.note_refused(sent_at, response.error.message, asked_pause, max_wait)

    def _pause(self, asked: float | None = None) -> bool:
        """Waits before a retry, or returns False if the time allowed does not leave room for one."""
        seconds = max(asked or 0.0, FIRST_PAUSE_SECONDS * 2**self._retries)
        if seconds >= min(self._timeout.remaining, self._token.remaining):
            return False
        self._retries += 1
        self._timeout.spend(seconds)
        with self._terms.step_aside():
            if self._token.wait(seconds):
                raise Expired
        return True

    def _leaves_wait_to_host(self, refusal: Refusal) -> bool:
        """Whether it names a wait too long for the page's own time, which may be sat out in the queue."""
        is_patient = self._terms.retry_limit.if_serving > self._terms.retry_limit.usual
        too_long = refusal.status in _BUSY and (refusal.retry_after or 0) >= self._timeout.remaining
        return is_patient and too_long and self._refusals_of_its_own < _SIGNS_OF_A_BAD_PAGE

    def _given_up(self, refusal: Refusal) -> VeraError:
        tries = f", after {self._retries + 1} tries" if self._retries else ""
        if seconds := min(refusal.retry_after or 0, limits.COOLDOWN_SECONDS):
            message = f"{refusal.error}{tries}; the site asks for a wait of {math.ceil(seconds)} s"
            return VeraError(refusal.error.kind, message, allows_more("timeout"))
        return VeraError(refusal.error.kind, f"{refusal.error}{tries}")
