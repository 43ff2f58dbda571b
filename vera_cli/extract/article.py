"""What comes out of reading a document."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

OFFER = "Offer in the page's data: "  # starts a line of a watched page


class Entry(NamedTuple):
    """One item of a feed."""

    id: str  # the same each time that the feed is read
    title: str | None = None
    url: str | None = None
    published: str | None = None  # YYYY-MM-DD
    author: str | None = None
    summary: str | None = None


class Links(NamedTuple):
    """Where a document leads, for a crawl. The URLs are absolute."""

    pages: Sequence[str] = ()
    canonical: str | None = None
    sitemaps: Sequence[str] = ()  # those that a sitemap index lists
    are_withheld: bool = False  # the page asks crawlers not to follow them
    logouts: Sequence[str] = ()  # those that say that they end the session, if they were asked for


class Area(IntEnum):
    """Where a line of a watched page stands, which says whether a change to it is news."""

    ELSEWHERE = 0  # in a menu, a footer or a box of teasers: never
    NEAR = 1  # a link or a card that may be a teaser: unless another takes its place
    CONTENT = 2


class Line(NamedTuple):
    """A line of a watched page."""

    text: str
    area: int = Area.CONTENT


class Article(NamedTuple):
    """What a document says about itself, and its whole content."""

    title: str | None = None
    favicon: str | None = None
    description: str | None = None
    image: str | None = None
    site: str | None = None
    author: str | None = None
    published: str | None = None  # YYYY-MM-DD
    language: str | None = None
    content: str | None = None
    next_page: str | None = None  # where the content goes on: the next page, or a frame
    notices: Sequence[str] = ()  # what a reader should know about the content, such as a page that is missing
    is_partial: bool = False  # for want of time or a request, or through damage: another try may give more
    fragment_offset: int | None = None  # where in the content the URL's fragment points
    fragment_end: int | None = None  # and where the section there ends
    headings: Sequence[Sequence[Any]] | None = None  # offset, level and words; None if Markdown marks them
    entries: Sequence[Sequence[Any]] | None = None  # of a feed, each with the fields of an `Entry`
    entry_spans: Sequence[Sequence[int]] = ()  # where each starts and ends in the content
    links: Sequence[Any] = ()  # the fields of `Links`, if they were asked for
    forwards_to: str | None = None  # if a refresh or a script sends the reader on, and nothing was read
    has_own_content: bool = False  # though it forwards
    # For a watch:
    entry_marks: Sequence[Sequence[Any]] = ()  # of a feed: each entry's id, link, dates, title and summary
    lines: Sequence[Sequence[Any]] = ()  # of HTML: all that it shows, each with the fields of a `Line`
    views_0_2: Sequence[str] = ()  # the fields of `Views`, if they were asked for


def entry_list(texts: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """A feed's content from the text of each entry, and its `entry_spans`."""
    spans, at = [], 0
    for text in texts:
        spans.append((at, at + len(text)))
        at += len(text) + 2
    return "\n\n".join(texts), spans
