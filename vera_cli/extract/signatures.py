"""Tells office files, feeds and sitemaps by their first bytes, without loading what reads them."""

import re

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


def signed_kind(media: str, suffix: str, start: bytes, text: str) -> str | None:
    """The kind of a document that begins with `start`, which decodes to `text`, if it is one of these three.

    The bytes count for most, since a sign-in page or a CSV file may come with a spreadsheet's name or type.
    """
    if start.startswith(OLE):
        return "office"
    if start.startswith(ZIP):
        is_named = re.search(_OFFICE_TYPE, media) or re.fullmatch(_OFFICE_SUFFIX, suffix)
        return "office" if is_named or re.search(_OFFICE_PART, start) else None
    if start.startswith(GZIP):
        return "sitemap" if _is_packed_sitemap(start) else None
    return listing_kind(text)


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


def _is_packed_sitemap(start: bytes) -> bool:
    import zlib

    try:
        text = zlib.decompressobj(wbits=31).decompress(start, 8192).decode("utf-8-sig", "replace")
    except zlib.error:
        return False
    return listing_kind(text) == "sitemap" or bool(
        re.fullmatch(r"\s*(?:https?://\S+\s+)*+\S*", text) and "://" in text
    )
