"""Recognises a page that only sends its reader on, by a meta refresh or a Refresh header."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urldefrag, urljoin

from turbohtml import Document

from vera_cli.extract.barriers.challenges import is_challenge
from vera_cli.extract.screen import shown_text
from vera_cli.extract.urls import base_url

_DIRECTIVE = re.compile(
    r"""\s*(\d{1,9})[\d.]*[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE | re.DOTALL
)
_MOST_DIRECTIVES = 5
_AT_ONCE_SECONDS = 1
_LONGEST_NOTICE_SECONDS = 30
_LONGEST_NOTICE_CHARS = 400
_LONGEST_SHELL_CHARS = 40  # of a page that forwards only readers without scripts


class Forwarding(NamedTuple):
    target: str
    is_notice: bool  # the page has next to nothing to read


def find_forwarding(document: Document, url: str | None, header: str, can_follow: bool) -> Forwarding | None:
    """Where the page sends its reader, or None if it is a page to read.

    Pages with content of their own have refreshes too: to reload, to end a session, to open an app, or for
    readers without scripts. Such a page is left only if it takes every reader to another web page at once.
    """
    for seconds, target, for_everyone in _directives(document, url, header):
        shown = shown_text(document)
        is_notice = shown is not None and len(shown) <= (
            _LONGEST_NOTICE_CHARS if for_everyone else _LONGEST_SHELL_CHARS
        )
        leaves = can_follow and for_everyone and target.startswith(("http:", "https:"))
        # Without the page's own URL, a slow refresh cannot be told from a reload.
        longest = _LONGEST_NOTICE_SECONDS if is_notice and url else _AT_ONCE_SECONDS
        if (is_notice or leaves) and seconds <= longest and not is_challenge(document):
            return Forwarding(target, is_notice)
    return None


def _directives(document: Document, url: str | None, header: str) -> Iterator[tuple[int, str, bool]]:
    """The delay, the URL and whether it applies with scripts on, for each that leads to another page."""
    tags = document.select("meta[http-equiv=refresh i][content]:not(template *)")[:_MOST_DIRECTIVES]
    written = [(header, True), *((tag.attr("content") or "", not tag.closest("noscript")) for tag in tags)]
    for text, for_everyone in written:
        if (match := _DIRECTIVE.match(text)) and (link := (match[2] or match[3] or match[4] or "").strip()):
            with suppress(ValueError):
                target = urljoin(base_url(document, url), link)
                if urldefrag(target).url != urldefrag(url or "").url:
                    yield int(match[1]), target, for_everyone
