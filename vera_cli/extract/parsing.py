"""Parses HTML into a tree, in the one way that every reader needs."""

from turbohtml import Document, parse


def parse_html(html: str) -> Document:
    """Shadow trees stay templates, which the plain form unfolds."""
    return parse(html, positions=False, allow_declarative_shadow_roots=False)
