"""Finds the links of a Markdown text, and its code, in which nothing is a link.

The public patterns are for building into others. Each takes linear time, and only `FENCE` has a group.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

URL = r"(?:[^()\s]++|\([^()\s]*+\))*+"
UP_TO_URL_END = rf"\]\({URL}"
TARGET = rf"""{UP_TO_URL_END}(?: "[^"\n]*+"| '[^'\n]*+')?\)"""  # all that follows the label
LABEL = r"(?:[^\[\]\\]++|\\.|\[(?:[^\[\]\\]|\\.)*+\])*+"  # which may hold an image, as a badge does
LINK = rf"!?(?<!\\)\[{LABEL}{TARGET}"
BULLET = r"(?:[-*+•]|\d{1,3}[.)])[ \t]"
FENCE = rf"(?:{BULLET}[ >]*){{0,4}}(?P<fence>`{{3,}}(?=[^`\n]*$)|~{{3,}})"

_CODE_SPAN = r"(?P<ticks>`++)(?:[^\n]{0,2000}?(?<!`)(?P=ticks)(?!`))?"
# Each match steps over plain text, escapes and simple code, and ends at a URL or a harder code span.
_UP_TO_URL = (
    r"(?s)(?:[^\\`\]]++|\\.|`[^`\n]++`(?!`)|\](?!\())*+"
    rf'(?:\]\((?!\))(?P<url>{URL})(?=\)| ")|{_CODE_SPAN}|.|\Z)'
)
_INDENTED_BLOCK = r"\n\n(?<!\n\n\n)(?:\n*+(?: {4}|\t)[^\n]*+)++"
_HOLDS_BLOCKS = r"\s|(?:[-*+:]|\d+[.)])\s|\[\^"
_INDENTED_LINE = rf"^(?: {{4}}|\t)[ \t]*+(?!{BULLET})[^\n]*"
_DEFINITION = r'^ {0,3}\[(?!\^)[^\[\]\n]++\]: +<?(?:https?:|[./#])\S*+(?: "[^"\n]*+")? *(?:\n|\Z)'
# After a name, as in `calls[0](x)`, brackets are code.
_CODE_OR_LINK = (
    rf"(?m)(?P<code>{_INDENTED_LINE}|\\.|{_CODE_SPAN})"
    rf"|(?<![A-Za-z0-9_\]])!?\[(?P<label>{LABEL})(?!\]\(\)){TARGET}|{_DEFINITION}"
)


class Fence(NamedTuple):
    """A block of fenced code, from the start of its first line to the end of its last."""

    start: int
    end: int
    mark: str
    closed: bool


def link_spans(markdown: str) -> Iterator[tuple[int, int]]:
    """Where the URL of each inline link starts and ends."""
    for start, end in _outside_code_blocks(markdown):
        if markdown.find("](", start, end) >= 0:
            matches = re.compile(_UP_TO_URL).finditer(markdown, start, end)
            yield from (found.span("url") for found in matches if found.lastgroup == "url")


def without_links(markdown: str) -> str:
    """The text with each link's words in place of the link."""
    parts: list[str] = []
    position = 0
    for start, end in _outside_code_blocks(markdown):
        parts += markdown[position:start], re.sub(_CODE_OR_LINK, _words, markdown[start:end])
        position = end
    return "".join(parts)


def _words(found: re.Match[str]) -> str:
    return found["code"] or re.sub(_CODE_OR_LINK, _words, found["label"] or "")


def _outside_code_blocks(markdown: str) -> Iterator[tuple[int, int]]:
    blocks = [(fence.start, fence.end) for fence in find_fences(markdown)]
    for indented in re.finditer(_INDENTED_BLOCK, markdown):
        line_before = markdown.rfind("\n", 0, indented.start()) + 1
        if not re.compile(_HOLDS_BLOCKS).match(markdown, line_before):
            blocks.append(indented.span())
    position = 0
    for start, end in sorted(blocks):
        if start > position:
            yield position, start
        position = max(position, end)
    yield position, len(markdown)


def find_fences(markdown: str) -> Iterator[Fence]:
    marks, opening = re.compile("```|~~~"), re.compile(rf"(?m)[ \t>]*{FENCE}")
    position = 0
    while mark := marks.search(markdown, position):
        if found := opening.match(markdown, markdown.rfind("\n", 0, mark.start()) + 1):
            yield (fence := fence_at(markdown, found.start(), found["fence"]))
            position = fence.end
        else:
            position = line_end(markdown, mark.end())


def fence_at(markdown: str, start: int, mark: str) -> Fence:
    """The fence that `mark` opens on the line that begins at `start`."""
    position = line_end(markdown, start)
    indent = markdown.index(mark, start) - start
    quoted = markdown.count(">", start, start + indent)
    while (found := markdown.find(mark, position)) >= 0:
        before = markdown[markdown.rfind("\n", 0, found) + 1 : found]
        position = line_end(markdown, found)
        alone = not before.strip(" \t>") and not markdown[found:position].rstrip().strip(mark[0])
        if alone and len(before) <= indent + 3 and before.count(">") == quoted:
            return Fence(start, position, mark, closed=True)
    return Fence(start, len(markdown), mark, closed=False)


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return end if end >= 0 else len(text)
