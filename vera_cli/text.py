"""Makes text from the web safe to print."""

import re

# Terminal controls, bidirectional overrides, lone surrogates, and tag characters, which spell words that only
# a program sees. Tab, newline and emoji joiners stay.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
_BLACK_FLAG = "\U0001f3f4"
# The flags of England, Scotland and Wales are that one and these tags.
_FLAG_TAGS = {"".join(chr(0xE0000 + ord(c)) for c in f"{name}\x7f") for name in ("gbeng", "gbsct", "gbwls")}


def printable(text: str) -> str:
    """Call this after entities are decoded, since `&#27;` becomes an escape."""
    first, *flagged = text.split(_BLACK_FLAG)
    rest = (own[:6] * (own[:6] in _FLAG_TAGS) + _UNSAFE.sub("", own) for own in flagged)
    return _BLACK_FLAG.join((_UNSAFE.sub("", first), *rest))


def has_undecoded_bytes(text: str) -> bool:
    """Bytes of an argument or a list that are not UTF-8 arrive as lone surrogates."""
    return bool(re.search("[\ud800-\udfff]", text))


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(printable(line).split())


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
