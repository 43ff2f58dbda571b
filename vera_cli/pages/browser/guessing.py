"""Guesses at a glance that a page is a shell, so that Playwright can start while a worker makes sure."""

import re

_LARGEST_BYTES = 32 * 1024
_MOST_TEXT_BYTES = 40  # as in "Loading…"
_UNSEEN = re.compile(
    rb"(?is)<(script|style|noscript|title|svg)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|<[^>]*>?|\s+"
)


def looks_like_shell(html: bytes) -> bool:
    """A wrong guess costs only time, since the browser itself starts no sooner."""
    is_small_and_scripted = len(html) <= _LARGEST_BYTES and b"<script" in html.lower()
    return is_small_and_scripted and len(_UNSEEN.sub(b"", html)) <= _MOST_TEXT_BYTES
