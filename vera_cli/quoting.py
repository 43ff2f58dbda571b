"""Keeps a page's text from passing for one of vera's marks, and leaves its code as it is."""

import re
from collections.abc import Sequence

_UNSEEN = r"\xad\u034f\u180e\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff"
LINE_START = rf"(?<![^\n\u2028\u2029])(?:[^\S\n\u2028\u2029]|[{_UNSEEN}])*+"
# Of vera's marks. One that starts with a quote is a list of strings.
_OPENING = re.compile(r"vera:|(?:truncated|passages)at\d|nextpage:")
_LOOKALIKES = str.maketrans("\u0430\u0435\u0441\u0440\u0445\u0455\u0475\u03b1\u03bd", "aecpxsvav")
_BRACKET = r"\\?\[(?=(?P<words>[^][\n]*+)(?P<link>\]\()?)"
_FENCE = r"((?:[ >]|[-+*] |\d++[.)] )*+)(`{3,}+(?=[^`]*$)|~{3,})"


def quoted_marks(text: str, is_markdown: bool = True, in_cell: bool = False) -> str:
    """`text` with whatever looks like a mark shown as a quotation. In source code, only lines can."""
    if "[" not in text:
        return text
    if in_cell or not is_markdown:
        return re.sub(("" if in_cell else LINE_START) + _BRACKET, _quoted, text)
    # Within a line, a code span, a link and a list of strings are nothing like a mark.
    in_prose = re.compile(rf"""(?<![\\`])`[^`]++`|(?:{LINE_START}|(?!\[(?:["']|[^][]*+\]\())){_BRACKET}""")
    lines = text.split("\n")
    for at in outside_fences(lines)[0]:
        if "[" in lines[at]:
            lines[at] = in_prose.sub(_quoted, lines[at])
    return "\n".join(lines)


def _quoted(bracket: re.Match[str]) -> str:
    words = re.sub(r"""[^a-z\d:<"]""", "", (bracket["words"] or "").casefold().translate(_LOOKALIKES))
    is_plain_link = bracket["link"] and words.startswith("nextpage:") and "<" not in words
    return bracket[0] + "quoted: " * bool(_OPENING.match(words) and not is_plain_link)


def outside_fences(lines: Sequence[str]) -> tuple[list[int], bool]:
    """The lines that are in no closed code fence, and whether every fence is plainly closed."""
    outside: list[int] = []
    start, indent, fence, is_sure = 0, "", "", True
    pattern = re.compile(_FENCE)
    for at, line in enumerate(lines):
        mark = pattern.match(line)
        if fence:
            is_end = mark and mark[2].startswith(fence) and not line[mark.end() :].strip(" \t")
            if not line.ljust(len(indent)).startswith(indent) or (is_end and mark and mark[1] != indent):
                outside += range(start, at + 1)
                fence, is_sure = "", False
            elif is_end:
                fence = ""
        elif mark:
            start, indent, fence = at, re.sub("[^>]", " ", mark[1]), mark[2]
        else:
            outside.append(at)
    return [*outside, *range(start, len(lines) if fence else 0)], is_sure and not fence
