"""Reads a feed into an Article."""

from vera_cli.extract.article import Article
from vera_cli.extract.loose_xml import decode_xml
from vera_cli.extract.render.style import Style
from vera_cli.text import printable


def read_feed(body: bytes, content_type: str | None, style: Style, metadata_only: bool) -> Article:
    return Article(content=None if metadata_only else printable(decode_xml(content_type, body)))
