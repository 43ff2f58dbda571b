"""Hands a document that is no page, PDF or plain text to its reader, which is loaded only then."""

from typing import TYPE_CHECKING

from vera_cli.extract.article import Article
from vera_cli.extract.render.style import Style

if TYPE_CHECKING:
    from vera_cli.options import ReadingOptions


def read_other_kind(
    kind: str,
    body: bytes,
    content_type: str | None,
    url: str | None,
    options: ReadingOptions,
    metadata_only: bool,
) -> Article:
    """`kind` is one that `signatures` tells."""
    style = Style(
        url or "", bool(options.get("text")), not options.get("no_links"), bool(options.get("images"))
    )
    if kind == "office":
        from vera_cli.extract.office.reader import read_office

        return read_office(body, style, metadata_only)
    if kind == "feed":
        from vera_cli.extract.feeds.reader import read_feed

        return read_feed(body, content_type, style, metadata_only)
    from vera_cli.extract.sitemaps import read_sitemap

    return read_sitemap(body, url, metadata_only)
