"""The points at which a caller, such as a crawl, has a say in the visit to one page."""

from collections.abc import Callable, Mapping

from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.pages.document import Document, Head


class Halt(VeraError):
    """Ends a visit that has nothing more to tell its caller. Nothing else is read in the page's place."""


class Steering:
    """As it is, it changes nothing. One object serves one visit."""

    first_bytes = 0  # if set, the reply is text whatever it looks like, and is read only until past this size

    def __init__(self, given: str | None = None) -> None:
        # The address that the user gave, if this page was only found from it. Credentials are for its origin.
        self.given = given

    def approve(self, url: str) -> None:
        """Raises if a redirect must not be followed to `url`."""

    def conditions(self, url: str) -> Mapping[str, str]:
        """The headers that ask whether the caller's own copy still holds, where the page cache has no part.

        If it does hold, the visit ends with `unchanged`.
        """
        return {}

    def note_head(self, url: str, head: Head) -> None:
        """Is shown the start of each reply that comes from the network."""

    def article(self, document: Document, read: Callable[[], Article]) -> Article:
        """Stands around each reading of a document, to see what comes of it or to spare it."""
        return read()


def unchanged() -> Halt:
    return Halt("unchanged", "the page has not changed")
