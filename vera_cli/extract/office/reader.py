"""Reads an office file or a book into an Article."""

import anydoc

from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.extract.render.style import Style
from vera_cli.text import printable


def read_office(body: bytes, style: Style, metadata_only: bool) -> Article:
    try:
        return Article(content=None if metadata_only else printable(anydoc.to_markdown_bytes(body)))
    except anydoc.ConvertError:
        raise VeraError("unsupported_content", "this is no document that vera reads") from None
