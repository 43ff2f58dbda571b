"""What goes into choosing passages, and what comes out."""

from collections.abc import Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    """A heading, whose line starts at `offset`."""

    offset: int
    level: int
    text: str


class Passage(NamedTuple):
    """A stretch of a page, in characters of its whole content, and the heading that it starts under."""

    offset: int
    length: int
    heading: str | None


class PageText(NamedTuple):
    """A page to choose from: Markdown or, when `headings` is given, plain text with those headings."""

    content: str
    headings: Sequence[Heading] | None = None


class ChosenPassages(NamedTuple):
    """What was chosen from a page. `matched` says whether anything in the page matches the query."""

    content: str
    passages: tuple[Passage, ...]
    matched: bool
