"""Turns a page's bytes into text, and that into a tree."""

from contextlib import suppress

from turbohtml import Document, parse
from w3lib.encoding import html_to_unicode


def decode_html(content_type: str | None, body: bytes) -> str:
    """The page as a browser decodes it, except that UTF-8 is UTF-8 whatever its label says.

    Scrapers and proxies convert a page and leave its label, and no other encoding is valid UTF-8 by chance.
    """
    if not body.isascii():  # ISO-2022-JP and UTF-16 can be all ASCII bytes
        with suppress(UnicodeDecodeError):
            return body.decode("utf-8-sig")
    return html_to_unicode(content_type, body)[1]


def parse_html(html: str) -> Document:
    """Shadow trees stay templates, which the plain form unfolds."""
    return parse(html, positions=False, allow_declarative_shadow_roots=False)
