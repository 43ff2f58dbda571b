"""Turns a search service's HTTP response into data or into a typed failure."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from vera_cli.dates import retry_after_seconds
from vera_cli.errors import ProviderError

if TYPE_CHECKING:
    from requests import Response

Classifier = Callable[["Response", dict[str, Any]], ProviderError | None]

_STATUSES = {401: "key_rejected", 402: "quota", 403: "blocked", 408: "timeout", 429: "rate_limited"}


def read_json(response: Response, classify: Classifier | None = None) -> dict[str, Any]:
    """The JSON object of a good response. `classify` sees each one first, to apply the service's codes."""
    body = _json_object(response)
    if classify and (error := classify(response, body or {})):
        raise error
    if response.status_code != 200 or (body and body.get("error")):
        raise failure(response)
    if body is None:
        raise failure(response, message="the response is not a JSON object")
    return body


def failure(
    response: Response,
    status: str | None = None,
    message: str | None = None,
    retry_after: float | None = None,
) -> ProviderError:
    """A failure whose status, message and wait come from the response wherever they are not given."""
    code = response.status_code
    if 300 <= code < 400:
        message = message or "a redirect, which a search never follows; check the base URL"
    message = message or _reason(response)
    return ProviderError(
        status or _STATUSES.get(code, "service_error"),
        f"HTTP {code}: {message}" if message else f"HTTP {code}",
        retry_after_seconds(response.headers.get("Retry-After", "")) or retry_after,
    )


def dig(value: Any, *path: str) -> Any:
    """`value[a][b]…`, or None where the path ends early."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def rows(value: Any, empty_if_absent: bool = False) -> list[dict[str, Any]]:
    """The objects in a result list. Any other shape is a failure, never zero results."""
    if value is None and empty_if_absent:
        return []
    if not isinstance(value, list):
        raise ProviderError("service_error", "the response has no list of results")
    return [row if isinstance(row, dict) else {} for row in value]


def compact(**fields: Any) -> dict[str, Any]:
    """The request fields that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, "", (), [], {})}


def _json_object(response: Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except ValueError, RecursionError:
        return None
    return body if isinstance(body, dict) else None


def _reason(response: Response) -> str:
    if body := _json_object(response):
        return _words(body)
    return response.reason if "<" in response.text or not response.text.strip() else response.text


def _words(value: Any, depth: int = 4) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = [value.get(name) for name in ("error", "errors", "detail", "message", "msg", "info")]
    if isinstance(value, list) and depth:
        return "; ".join(filter(None, (_words(item, depth - 1) for item in value)))
    return ""
