"""What goes into and comes out of reading a document."""

from typing import NamedTuple


class Reading(NamedTuple):
    extractor: str = "auto"  # or "readability"
    selector: str | None = None
    text: bool = False  # plain text instead of Markdown
    metadata_only: bool = False


class Article(NamedTuple):
    title: str | None = None
    favicon: str | None = None
    description: str | None = None
    image: str | None = None
    site: str | None = None
    author: str | None = None
    published: str | None = None  # YYYY-MM-DD
    language: str | None = None
    content: str | None = None
