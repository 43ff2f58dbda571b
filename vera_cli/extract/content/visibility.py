"""Removes what a reader of the page would not see."""

import copy
import re
from itertools import accumulate

from turbohtml import Document, Element

from vera_cli.extract.render.formulas import write_formulas_as_tex

_NEVER_TEXT = (
    "script, style, template, title, svg, canvas, iframe, embed, video, audio, source, map, select, "
    "datalist, input, textarea, noembed, noframes, rp, rt"
)
_MAYBE_HIDDEN = (
    "[hidden], [style*=none i], [style*=hidden i], dialog:not([open]), "
    ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text"
)
_FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
# Readers do see these: after a click on a tab or a question, or once React has streamed them in.
_REVEALED = (
    "[role=tabpanel], [role=region][aria-labelledby], [class*=accordion i], [class*=collaps i], "
    '[class*=toggle i][class*=content i], [class*=faq i], [hidden=until-found i], div[hidden][id^="S:"]'
)
_BOILERPLATE = "nav, header, footer, aside, noscript, a, button, label, h1"


def visible_body(document: Document) -> Element:
    """A copy of the body for the caller to cut down. Hidden text stays if it is all that the page has."""
    body = readable_copy(document.select_one("body") or Element("body"))
    hidden_length = remove_hidden(body)
    if hidden_length and not _has_own_text(body, hidden_length):
        body = readable_copy(document.select_one("body") or Element("body"))
    return body


def readable_copy(element: Element) -> Element:
    """A copy with formulas as TeX, and without scripts, media and form fields."""
    element = copy.deepcopy(element)
    write_formulas_as_tex(element)
    return element.remove(_NEVER_TEXT)


def remove_hidden(root: Element) -> int:
    """Removes the hidden elements under `root`, and returns the length of the longest text removed."""
    # Innermost first, so that nested text is measured once.
    hidden = [element for element in reversed(root.select(_MAYBE_HIDDEN)) if _is_hidden(element)]
    longest = 0
    for element in hidden:
        if element != root:
            longest = max(longest, len(element.text.strip()))
            element.decompose()
    return longest


def _is_hidden(element: Element) -> bool:
    hides = (
        "hidden" in element.attrs
        or _HIDING_STYLE.search(element.attr("style") or "")
        or (element.tag == "dialog" and "open" not in element.attrs)
        or not _FOR_SCREEN_READERS.isdisjoint((element.attr("class") or "").split())
    )
    return bool(hides) and not element.matches(_REVEALED)


def _has_own_text(body: Element, hidden_length: int) -> bool:
    # The first test spares ordinary pages the copy.
    if any(length > hidden_length for length in accumulate(map(len, body.stripped_strings))):
        return True
    return bool(copy.deepcopy(body).remove(_BOILERPLATE).text.strip())
