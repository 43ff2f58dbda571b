"""Markdown's inline marks: what in a line is not its words."""

import re
from collections.abc import Iterator

from vera_cli.markdown_syntax import LABEL, LINK, TARGET

_LINK = re.compile(rf"!?(?<!\\)\[({LABEL}){TARGET}")
_LITERAL = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|\\([!-/:-@\[-`{-~])")
_EMPHASIS = re.compile(r"(\*{1,3}|~~)(?=[^\s*])(.+?)(?<=[^\s*])\1|(?<!\w)(_{1,3})(?=[^\s_])(.+?)\3(?!\w)")
_BARE_URL = r"<?(?:https?|ftp)://[^\s\0<>\u3000-\u303f\uff00-\uffef]{1,2500}>?"
_TAG = re.compile(r"</?(?:em|strong|b|i)>")
_MARKS = re.compile(r"[\[\\`*_~<]")
# Marks that stand for themselves wait as Unicode's noncharacters while the others are removed.
_HIDE = str.maketrans("*_~<[]", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5")
_SHOW = {hidden: mark for mark, hidden in _HIDE.items()}


def plain_words(line: str) -> str:
    """A short line of Markdown as it reads, without link targets, emphasis, backticks or escapes."""
    if _MARKS.search(line):
        line = _LITERAL.sub(lambda found: (found[2] or found[3]).translate(_HIDE), line)
        line = _TAG.sub("", _LINK.sub(r"\1", _LINK.sub(r"\1", line)))  # twice, for an image in a link
        for _ in ("outer", "inner"):
            line = _EMPHASIS.sub(lambda found: found[2] or found[4], line)
        line = line.translate(_SHOW)
    return " ".join(line.split())


def unbreakable(text: str, start: int, end: int, is_markdown: bool = True) -> Iterator[tuple[int, int]]:
    """The spans that a cut would spoil: URLs and, in Markdown, links, code and escapes."""
    marked = rf"\\.|(?<!`)(`++)[^\n]{{1,200}}?(?<!`)\1(?!`)|{LINK}|"
    for found in re.compile(marked * is_markdown + _BARE_URL).finditer(text, start, end):
        yield found.span()


def blank_link_targets(content: str) -> str:
    """`content` with a NUL for each character of a link's target, so that offsets stay as they are."""
    return re.sub(TARGET, lambda found: "]".ljust(len(found[0]), "\0"), content)


def blank_tags(content: str) -> str:
    """`content` with spaces for the tags that stand for emphasis where Markdown's own marks would fail."""
    for tag in ("<em>", "</em>", "<strong>", "</strong>"):
        content = content.replace(tag, " " * len(tag))
    return content
