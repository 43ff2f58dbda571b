"""Hides the key in what a service says, however that is encoded or broken up."""

import re
from urllib.parse import unquote

_HIDDEN = "[key]"
_SHORTEST_SECRET = 6  # hiding a "key" of a few letters would garble ordinary words
_SHORTEST_LOOSE_MATCH = 8  # letters and digits
_MOST_ENCODINGS = 3  # one inside another
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
# Markup with letters of its own: tags, the targets of Markdown links, and terminal colours.
_MARKUP = r"<[/!]?[a-zA-Z-][^<>]*>|\]\([^()]*(?:\([^()]*\)[^()]*)?\)|\x1b\[[0-9;]*[a-zA-Z]"
_BACKSLASH_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt])"


def redact(text: str, key: str | None) -> str:
    """`text` without the key. If the key was disguised, the rest comes back decoded as far as it was."""
    if not key or len(key) < _SHORTEST_SECRET:
        return text
    text = reading = _hide(text, key)
    if not any(mark in text for mark in "%&\\<]\x1b"):  # as in most texts, nothing can be a disguise
        return text
    for simplify in (*(unquote, decode_entities, _decode_backslashes) * _MOST_ENCODINGS, _drop_markup):
        if (simpler := simplify(reading)) != reading:
            reading = _hide(simpler, key)
            if reading != simpler:
                text = reading
    return text


def decode_entities(text: str) -> str:
    """Only whole entities, so that `?a=1&copy=2` stays."""
    if "&" not in text:
        return text
    import html

    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)


def _hide(text: str, key: str) -> str:
    """Hides the key, and its letters and digits in any case and with anything else between them."""
    text = text.replace(key, _HIDDEN)
    letters = _letters(key)
    if len(letters) < _SHORTEST_LOOSE_MATCH or letters not in _letters(text):  # spares compiling a pattern
        return text
    return re.sub("[^a-z0-9]*".join(letters), _HIDDEN, text, flags=re.ASCII | re.IGNORECASE)


def _letters(text: str) -> str:
    return text.encode("ascii", "ignore").translate(None, _NOT_ALPHANUMERIC).lower().decode()


def _decode_backslashes(text: str) -> str:
    """JSON that is quoted whole, and the words of an exception, spell characters this way."""
    if "\\" not in text:
        return text
    return re.sub(_BACKSLASH_ESCAPE, lambda escape: escape[0].encode().decode("unicode_escape"), text)


def _drop_markup(text: str) -> str:
    return re.sub(_MARKUP, "", text) if any(mark in text for mark in ("<", "](", "\x1b")) else text
