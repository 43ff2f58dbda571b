"""Where a part of a page may end, and what a part needs around it to be whole Markdown."""

import re

from vera_cli.markdown_syntax import Fence, find_fences
from vera_cli.passages.markup import unbreakable

_REACH = 5000  # a link that is longer than this may be cut


def clean_end(content: str, start: int, end: int, is_markdown: bool) -> int:
    """`end`, moved back out of a link, a URL or a line of code, or on past it if nothing is left."""
    if not start < end < len(content):
        return end
    if is_markdown and (fence := _fence_around(content, end)):
        line_start = content.rfind("\n", 0, end) + 1
        code_start = _line_after(content, fence.start)
        if line_start > max(start, code_start):
            return line_start
        if fence.start > start:
            return fence.start
        if end < code_start or (fence.closed and _line_after(content, end) >= fence.end):
            return _line_after(content, end)  # a fence's own line stays in one piece
    first, last = _unit_around(content, end, is_markdown)
    return first if first > start else last


def margins(content: str, start: int, end: int) -> tuple[str, str]:
    """What goes before and after `content[start:end]`: the marks of a fence, or the start of a link."""
    if start >= min(end, len(content)):
        return "", ""
    before = after = ""
    if fence := _fence_around(content, start):
        indent, opening = _opening(content, fence)
        line_start = content.rfind("\n", 0, start) + 1
        if line_start == fence.start:
            before = content[line_start:start]
        elif fence.closed and _line_after(content, start) >= fence.end:
            before = f"{indent}{opening}\n{content[line_start:start]}"
        else:
            before = f"{indent}{opening}\n{indent[: start - line_start]}"
    elif start:
        before = content[_unit_around(content, start, True)[0] : start]
    if fence := _fence_around(content, min(end, len(content))):
        line_end = "" if content[:end].endswith("\n") else "\n"
        after = f"{line_end}{_opening(content, fence)[0]}{fence.mark}"
    return before, after


def _fence_around(content: str, position: int) -> Fence | None:
    for fence in find_fences(content):
        if fence.start >= position:
            break
        if position < fence.end or not fence.closed:
            return fence
    return None


def _opening(content: str, fence: Fence) -> tuple[str, str]:
    """What stands before each of a fence's lines, and its first line from the mark on."""
    prefix, mark, rest = content[fence.start : _line_after(content, fence.start)].partition(fence.mark)
    return re.sub(r"[^>\t]", " ", prefix), (mark + rest[:100]).rstrip()


def _line_after(content: str, position: int) -> int:
    return content.find("\n", position) + 1 or len(content)


def _unit_around(content: str, position: int, is_markdown: bool) -> tuple[int, int]:
    """The link, URL, code span or escape that `position` is strictly inside, or an empty span there."""
    start = max(0, position - _REACH)
    start = max(start, content.rfind("\n\n", start, position))
    stop = content.find("\n\n", position, position + _REACH)
    for first, last in unbreakable(content, start, stop if stop >= 0 else position + _REACH, is_markdown):
        if first < position < last:
            return first, last
    return position, position
