"""The HTTP client that a provider gets as `request.http`."""

from collections.abc import Mapping
from typing import Any

import requests

from vera_cli import limits
from vera_cli.errors import ProviderError, VeraError, describe
from vera_cli.net.dialing import is_loopback
from vera_cli.net.exchange import Exchange
from vera_cli.net.transport import Network, body_chunks, prepare
from vera_cli.net.urls import host_of
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.sdk.responses import failure


class Client:
    """Sends a provider's requests within its deadline. It caps responses, and never redirects or retries."""

    def __init__(self, network: Network, token: CancelToken, key: str | None) -> None:
        self._network = network
        self._token = token
        self._has_key = bool(key)
        self._exchanges: list[Exchange] = []

    @property
    def never_left(self) -> bool:
        """Whether it tried to send, and no request got as far as a server."""
        return bool(self._exchanges) and not any(exchange.sent for exchange in self._exchanges)

    def get(self, url: str, **options: Any) -> requests.Response:
        return self.request("GET", url, **options)

    def post(self, url: str, **options: Any) -> requests.Response:
        return self.request("POST", url, **options)

    def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> requests.Response:
        """Takes `params`, `json`, `data`, `auth` and `cookies`, as requests does."""
        for fixed in ("timeout", "allow_redirects", "stream"):  # passed out of habit
            options.pop(fixed, None)
        all_headers = {"Accept": "application/json, */*;q=0.8", **(headers or {})}
        request = prepare(method, url, all_headers, **options)
        host = host_of(request.url or "")
        if self._has_key and not is_loopback(host) and not (request.url or "").startswith("https://"):
            raise ProviderError("unsupported", f"a key is not sent over plain HTTP to {host}; use https")
        self._exchanges.append(exchange := Exchange(self._token, billed=True))
        with self._network.send(request, exchange) as response:
            response._content = b"".join(body_chunks(response, limits.RESPONSE_BYTES))
        if "charset" not in response.headers.get("Content-Type", "").lower():
            response.encoding = "utf-8-sig"
        return response


def as_failure(error: BaseException) -> ProviderError:
    """The failed attempt that stands for anything a provider's code may raise."""
    from vera_cli.runtime.debugging import show_traceback

    if isinstance(error, VeraError):
        return error if isinstance(error, ProviderError) else ProviderError(error.kind, error.text)
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return failure(error.response)
    show_traceback(error)
    return ProviderError("service_error", describe(error))
