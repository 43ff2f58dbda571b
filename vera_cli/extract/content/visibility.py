"""Gives what a reader of the page would see, in its plain form."""

import copy
from collections import Counter
from itertools import accumulate

from turbohtml import Document, Element

from vera_cli.extract.content.consent import remove_consent_dialogs
from vera_cli.extract.normalize.form import make_plain
from vera_cli.extract.normalize.inventory import HIDDEN
from vera_cli.extract.normalize.style_rules import own_css

_TELLING = ("p", "pre")
_MOST = 0.6
_MARKS_OF_NOTES = 'sup a[href^="#"], a[href^="#"] sup, p [aria-describedby], p [popovertarget]'
_BOILERPLATE = "nav, header, footer, aside, noscript, a, button, label, h1"


def visible_body(document: Document, part: Element | None = None) -> Element:
    """A copy of the body, or of `part`, to cut down. Hidden text stays if it is all that there is."""
    source, css = part or document.select_one("body") or Element("body"), own_css(document)
    body = readable_copy(source, css)
    hidden_length = remove_hidden(body)
    if hidden_length and not _has_own_text(body, hidden_length):
        body = readable_copy(source, css)
    remove_consent_dialogs(body)
    return body


def body_to_search(document: Document, marks_of_notes: str = _MARKS_OF_NOTES) -> Element:
    """The visible body, or only its main landmark where that plainly has the content, which is less work."""
    landmarks = document.select("main, [role=main]")
    if len(landmarks) == 1 and (main := landmarks[0]).select_one("h1"):
        inside, everywhere = (
            Counter(own.tag for own in part.iter_elements(_TELLING)) for part in (main, document)
        )
        is_whole = inside["p"] > _MOST * everywhere["p"] and inside["pre"] == everywhere["pre"]
        if is_whole and not main.select_one(marks_of_notes):  # they may be outside
            return Element("body", None, [visible_body(document, main)])
    return visible_body(document)


def readable_copy(element: Element, css: str = "") -> Element:
    """A copy in the plain form, without scripts, media and form fields. `css` is the page's own style."""
    element = copy.deepcopy(element)
    make_plain(element, css)
    return element


def remove_hidden(root: Element) -> int:
    """Removes the hidden elements of a readable copy, and returns the length of the longest text removed."""
    longest = 0
    # Innermost first, so that nested text is measured once.
    for element in reversed(root.select(f"[{HIDDEN}]")):
        longest = max(longest, len(element.text.strip()))
        if element.tag in ("td", "th") and not element.matches("[hidden], [style*=none]"):
            element.clear()  # it still takes up its column
        else:
            element.decompose()
    return longest


def _has_own_text(body: Element, hidden_length: int) -> bool:
    # The first test spares ordinary pages the copy.
    if any(length > hidden_length for length in accumulate(map(len, body.stripped_strings))):
        return True
    return bool(copy.deepcopy(body).remove(_BOILERPLATE).text.strip())
