"""Turns the bytes of a page, a text or XML into text."""

from contextlib import suppress

from w3lib.encoding import html_to_unicode


def decode(content_type: str | None, body: bytes) -> str:
    """The text as a browser decodes it, except that UTF-8 is UTF-8 whatever its label says.

    Scrapers and proxies convert a page and leave its label, and no other encoding is valid UTF-8 by chance.
    """
    if not body.isascii():  # ISO-2022-JP and UTF-16 can be all ASCII bytes
        with suppress(UnicodeDecodeError):
            return body.decode("utf-8-sig")
    return html_to_unicode(content_type, body)[1]
