"""Turns the bytes of a page, a text or XML into text."""

from w3lib.encoding import html_to_unicode


def decode(content_type: str | None, body: bytes) -> str:
    """As a browser does: by the byte order mark, the header or the declaration, or else by detection."""
    return html_to_unicode(content_type, body)[1]
