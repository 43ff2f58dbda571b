"""Finds a page's blocks: headings, fences, table rows, list items and paragraphs."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from vera_cli.markdown_syntax import BULLET, FENCE, fence_at, line_end
from vera_cli.passages.markup import plain_words
from vera_cli.passages.types import Heading, PageText

_LONGEST_HEADING = 1000
_UNDERLINE = r" {0,3}(?:=+|-+)[ \t\r]*$"
_BLOCK_START = re.compile(
    rf"^(?:(?P<heading> {{0,3}}#{{1,6}}[ \t])|[ \t>]*"
    rf"(?:{FENCE}|(?P<row>\|)|(?P<item>{BULLET})|(?P<paragraph>[^\s>]|[^\S\n \t][^\S\n]*\S)))",
    re.MULTILINE,
)
_BLOCK_END = re.compile(
    rf"\n(?:(?P<underline>{_UNDERLINE})| {{0,3}}#{{1,6}}[ \t]|[ \t>]*(?:\r?$|```|~~~|\||{BULLET}))",
    re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"---\r?\n\w[\w-]*:.{0,5000}?\n---(?=\r?\n)", re.DOTALL)


class TextBlock(NamedTuple):
    """Whole lines that belong together. A heading has its `level`, and a fence the mark that opens it."""

    kind: Literal["heading", "fence", "row", "item", "paragraph", "terms"]
    start: int
    end: int
    level: int = 0
    fence: str = ""
    closed: bool = True


def find_headings(content: str) -> list[Heading]:
    """The ATX and setext headings of a Markdown page."""
    blocks = (block for block in _markdown_blocks(content) if block.kind == "heading")
    headings = (
        Heading(start, level, heading_text(content[start:end])) for _, start, end, level, *_ in blocks
    )
    return [heading for heading in headings if heading.text]


def find_blocks(text: PageText) -> Iterator[TextBlock]:
    """The blocks of a page in order. Only blank lines lie between them."""
    if text.headings is None:
        return _markdown_blocks(text.content)
    return _plain_blocks(text.content, text.headings)


def heading_text(source: str) -> str:
    """The words of a Markdown heading."""
    line, underlined, _ = source.strip().partition("\n")
    if not underlined:
        line = line.lstrip("#")
        if line.rstrip("#").endswith((" ", "\t")):
            line = line.rstrip("#")
    return plain_words(line)


def _markdown_blocks(content: str) -> Iterator[TextBlock]:
    position = 0
    if front_matter := _FRONT_MATTER.match(content):
        position = front_matter.end()
        yield TextBlock("paragraph", 0, position)
    while found := _BLOCK_START.search(content, position):
        start, kind = found.start(), found.lastgroup
        if kind == "fence":
            fence = fence_at(content, start, found["fence"])
            block = TextBlock("fence", start, fence.end, fence=fence.mark, closed=fence.closed)
        elif kind == "heading" and (end := line_end(content, start)) - start <= _LONGEST_HEADING:
            block = TextBlock("heading", start, end, found[0].count("#"))
        else:
            block = _running_text(content, found, len(content), setext=True)
        position = block.end
        yield block


def _plain_blocks(content: str, headings: Sequence[Heading]) -> Iterator[TextBlock]:
    position = 0
    for offset, level, _ in (*sorted(headings), Heading(len(content), 0, "")):
        if not position <= offset <= len(content):
            continue
        if offset < len(content):
            offset = max(position, content.rfind("\n", position, offset) + 1)
        while found := _BLOCK_START.search(content, position, offset):
            block = _running_text(content, found, offset, setext=False)
            position = block.end
            yield block
        end = line_end(content, offset)
        if offset < end <= offset + _LONGEST_HEADING:
            position = end
            yield TextBlock("heading", offset, end, level)


def _running_text(content: str, found: re.Match[str], limit: int, setext: bool) -> TextBlock:
    start, kind = found.start(), found.lastgroup
    if kind == "row":
        return TextBlock("row", start, line_end(content, start))
    after = _BLOCK_END.search(content, start, limit)
    end = after.start() if after else limit
    if kind == "item":
        return TextBlock("item", start, end)
    if setext and after and after.lastgroup and _can_be_underlined(content[start:end]):
        return TextBlock("heading", start, after.end(), 1 if "=" in after[0] else 2)
    return TextBlock("paragraph", start, end)


def _can_be_underlined(line: str) -> bool:
    return (
        len(line) <= _LONGEST_HEADING
        and "\n" not in line
        and not line.startswith((">", "    ", "\t", "---", "==="))
    )
