"""Finds the links of a Markdown text, and never takes code for one."""

import re
from collections.abc import Iterator

from vera_cli.passages.structure import find_fences

# Each match steps over plain text, escapes and simple code, and ends at an address or a harder code span.
_UP_TO_ADDRESS = re.compile(
    r"(?:[^\\`\]]++|\\.|`[^`\n]++`(?!`)|\](?!\())*+"
    r'(?:\]\((?P<address>(?:[^()\s]++|\([^()\s]*+\))++)(?=\)| ")'
    r"|(?P<ticks>`++)(?:[^\n]{0,2000}?(?<!`)(?P=ticks)(?!`))?|.|\Z)",
    re.DOTALL,
)
_INDENTED = re.compile(r"\n\n(?<!\n\n\n)(?:\n*+(?: {4}|\t)[^\n]*+)++")
_HOLDS_BLOCKS = re.compile(r"\s|(?:[-*+:]|\d+[.)])\s|\[\^")


def link_spans(markdown: str) -> Iterator[tuple[int, int]]:
    """Where the address of each inline link starts and ends."""
    position = 0
    for start, end in [*sorted(_code_blocks(markdown)), (len(markdown), len(markdown))]:
        if markdown.find("](", position, start) >= 0:
            for found in _UP_TO_ADDRESS.finditer(markdown, position, start):
                if found.lastgroup == "address":
                    yield found.span("address")
        position = max(position, end)


def _code_blocks(markdown: str) -> Iterator[tuple[int, int]]:
    for fence in find_fences(markdown):
        yield fence.start, fence.end
    for indented in _INDENTED.finditer(markdown):
        line_before = markdown.rfind("\n", 0, indented.start()) + 1
        if not _HOLDS_BLOCKS.match(markdown, line_before):
            yield indented.span()
