"""Lets a caller, such as a crawl or a mirror, guide the fetch of one page."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.pages.document import Document, Head

if TYPE_CHECKING:
    from vera_cli.pages.record import PageRecord


class SkipPage(VeraError):
    """Raised by a hook that has no use for the page, so that nothing else is read in its place."""


class FetchHooks(NamedTuple):
    """What a fetch may request and read, and what the caller already has. A check refuses by raising."""

    given: str | None = None  # the user's URL, if it only led to this page; credentials are for its origin
    check_redirect: Callable[[str], object] = lambda url: None
    check_document: Callable[[Document], object] = lambda document: None
    recall: Callable[[str], PageRecord | None] | None = None  # with this, the result has a record too
    on_head: Callable[[Head], object] = lambda head: None
    first_bytes: int = 0  # if set, the body is text whatever it looks like, and is read only until past this
