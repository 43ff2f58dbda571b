"""The kinds of document other than a page or a text: how each is told, its limits, and what reads it.

A new kind is a reader and a row of `KINDS`. A reader is loaded only when it is needed.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from vera_cli import limits

if TYPE_CHECKING:
    from vera_cli.extract.article import Article
    from vera_cli.extract.markdown.style import Style

ZIP, OLE, GZIP = b"PK\3\4", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"\x1f\x8b"

_OFFICE_TYPE = r"officedocument|opendocument|msword|ms-(?:word|excel|powerpoint)|epub"
_OFFICE_SUFFIX = r"(?:do[ct]|xl[st]|p(?:pt|ps|ot))[xm]?|xlsb|o[dt][tsp]|epub"
# A zip file lists its parts at its end, so while it downloads only the first few can be seen.
_OFFICE_PART = (
    rb"(?s)PK\x03\x04.{26}(?:\[Content_Types\]\.xml|(?:_rels|docProps|word|xl|ppt|customXml|OEBPS|OPS|EPUB)/"
    rb"|mimetype|META-INF/(?:container|manifest)\.xml|(?:content|styles|meta)\.xml|Configurations2/)"
)
_ROOT = r"(?s)(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?(\w+)([^>]*)"
_JSON_FEED = r'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org\\?/version'


class Opening(NamedTuple):
    """What is known of a document once its first bytes have come."""

    media: str
    suffix: str
    start: bytes
    text: str  # `start`, decoded
    looks_like_html: bool


class ReadRequest(NamedTuple):
    """A document, and what is wanted of it."""

    body: bytes
    content_type: str | None
    style: Style
    metadata_only: bool
    timeout: float | None


class DocumentKind(NamedTuple):
    """How to tell and read one kind of document."""

    matches: Callable[[Opening], bool]
    read: Callable[[ReadRequest], Article]
    is_slow: bool = True  # it may be compressed, so that a small file can hold thousands of pages
    size_limit: int = limits.DOCUMENT_BYTES


def _is_office(opening: Opening) -> bool:
    """The bytes count for most, since a sign-in page or a CSV file may have a spreadsheet's name or type."""
    if not opening.start.startswith(ZIP):
        return opening.start.startswith(OLE)
    is_named = re.search(_OFFICE_TYPE, opening.media) or re.fullmatch(_OFFICE_SUFFIX, opening.suffix)
    return bool(is_named or re.search(_OFFICE_PART, opening.start))


def _is_pdf(opening: Opening) -> bool:
    """PDF readers skip junk before the marker. A page or a text may quote the marker, though."""
    before, marker, after = opening.text.partition("%PDF-")
    may_quote = opening.media or opening.looks_like_html
    is_marked = marker and (not before.strip() or (not may_quote and re.search(r"\d \d+ obj", after)))
    return opening.media == "application/pdf" or bool(is_marked)


def listing_kind(text: str) -> str | None:
    """The kind of a document that begins with `text`, if it is a feed or a sitemap."""
    if text.lstrip().startswith("{"):
        return "feed" if "jsonfeed.org" in text and re.search(_JSON_FEED, text) else None
    if not any(name in text for name in ("rss", "feed", "urlset", "sitemapindex")):
        return None
    root = re.match(_ROOT, text)
    name, attributes = root.groups() if root else ("", "")
    if name in ("urlset", "sitemapindex"):
        return "sitemap"
    is_atom = name == "feed" and (
        "/atom" in attributes.lower() or ("xmlns=" not in attributes and _has_entry(text))
    )
    is_rdf = (
        name == "RDF" and ("purl.org/rss/1.0" in text or "netscape.com/rdf" in text) and "<channel" in text
    )
    return "feed" if name == "rss" or is_atom or is_rdf else None


def _has_entry(text: str) -> bool:
    """Other data is called a feed too, and has entries with other fields."""
    first = text.partition("<entry")[2].partition("</entry")[0]
    return "<title" in first and bool(re.search(r"<(?:link|updated|published|summary|content)\b", first))


def _is_sitemap(opening: Opening) -> bool:
    if not opening.start.startswith(GZIP):
        return listing_kind(opening.text) == "sitemap"
    import zlib

    try:
        text = zlib.decompressobj(wbits=31).decompress(opening.start, 8192).decode("utf-8-sig", "replace")
    except zlib.error:
        return False
    return listing_kind(text) == "sitemap" or bool(
        re.fullmatch(r"\s*(?:https?://\S+\s+)*+\S*", text) and "://" in text
    )


def _read_office(asked: ReadRequest) -> Article:
    from vera_cli.extract.office.reader import read_office

    return read_office(asked.body, asked.style, asked.metadata_only)


def _read_feed(asked: ReadRequest) -> Article:
    from vera_cli.extract.feeds.reader import read_feed

    return read_feed(asked.body, asked.content_type, asked.style, asked.metadata_only)


def _read_sitemap(asked: ReadRequest) -> Article:
    from vera_cli.extract.sitemaps import read_sitemap

    return read_sitemap(asked.body, asked.style.base, asked.metadata_only)


def _read_pdf(asked: ReadRequest) -> Article:
    from vera_cli.extract.pdf.reader import read_pdf

    return read_pdf(asked.body, asked.metadata_only, asked.style.as_text, asked.timeout)


# The first that matches is taken. The cache and watches store these names.
KINDS = {
    "office": DocumentKind(_is_office, _read_office),
    "feed": DocumentKind(lambda opening: listing_kind(opening.text) == "feed", _read_feed, is_slow=False),
    "sitemap": DocumentKind(_is_sitemap, _read_sitemap),
    "pdf": DocumentKind(_is_pdf, _read_pdf),
}
