"""Makes XML as sites write it fit for a strict parser, with no entity left to expand."""

import re
from html import escape
from html.entities import html5

CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"

_FIRST_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<!DOCTYPE[^<>\[]*+\[.*?(?:\]\s*>|\Z)|(<[^\W\d])", re.DOTALL)
_AMPERSAND = re.compile(
    CDATA + r"|&(?!(?:amp|lt|gt|quot|apos);)(?:#(\d{1,7}|x[\da-fA-F]{1,6});|(\w{1,32};))?",
    re.DOTALL,
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def mended(text: str) -> str:
    """From the root element on, so without a DTD. HTML's entities are spelled out, and any other is text."""
    start = next((found.start() for found in _FIRST_TAG.finditer(text) if found[1]), len(text))
    return _AMPERSAND.sub(_reference, _NOT_XML.sub("", text[start:]))


def _reference(found: re.Match[str]) -> str:
    whole, number, name = found[0], found[1], found[2]
    if number:
        code = int(number[1:], 16) if number[0] == "x" else int(number)
        return "" if code > 0x10FFFF or _NOT_XML.match(chr(code)) else whole
    return whole if whole[0] == "<" else escape(html5.get(name or "", whole))
