"""What vera and the browser's driver tell each other. Each message travels with the number of its tab."""

from typing import Any, NamedTuple

from vera_cli.errors import VeraError


class Launch:
    """A page needs the browser. Until now, only Playwright has been started."""


class Open(NamedTuple):
    """Show this document in a new tab, and send a `DomSnapshot` once its text has settled."""

    url: str
    body: bytes
    content_type: str
    cookies: list[Any]  # as Playwright takes them
    user_agent: str
    seconds: float


class Answer(NamedTuple):
    """To a `BrowserRequest`. Without a status, the request has failed."""

    request_id: str
    status: int = 0
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""


class KeepWaiting:
    """The last `DomSnapshot` had nothing to read. Send another if the text changes, or else `Unchanged`."""


class Close:
    """Close the tab."""


class Started:
    """The browser is ready."""


class ProcessGroup(NamedTuple):
    """The browser's, where that can be known for certain."""

    id: int


class BrowserRequest(NamedTuple):
    id: str
    method: str
    url: str
    headers: dict[str, str]
    body: bytes
    is_for_content: bool  # the text may depend on it, as it does not on a style sheet


class DomSnapshot(NamedTuple):
    url: str
    html: bytes
    is_settled: bool
    wanted_stream: bool  # it opened a WebSocket or an event stream, which is refused


class Unchanged(NamedTuple):
    """There is nothing left to wait for, or no time."""

    is_out_of_time: bool


class Departure(NamedTuple):
    """The page wants to go to another URL. The browser stays where it is."""

    url: str


Order = Launch | Open | Answer | KeepWaiting | Close
Report = BrowserRequest | DomSnapshot | Unchanged | Departure | VeraError
