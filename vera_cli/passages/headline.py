"""A page's title as the first line of its Markdown."""

import re

_TOP_CHARS = 1000


def headline(title: str | None, content: str) -> str:
    """What goes before `content`: nothing if it has the headline itself, as that of a selector may."""
    return f"# {escaped(title)}\n\n" if title and not _shows(title, content[:_TOP_CHARS]) else ""


def escaped(text: str) -> str:
    """One line of text, as Markdown that reads the same."""
    return re.sub(r"[\\`*\[\]<>]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|~(?=.*~)|#$", r"\\\g<0>", text)


def _shows(title: str, top: str) -> bool:
    if not top.startswith("#") and "\n# " not in top:
        return False
    from vera_cli.passages.structure import find_headings

    return any(one.text == title and (one.level == 1 or not one.offset) for one in find_headings(top))
