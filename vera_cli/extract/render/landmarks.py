"""Finds where elements of a page ended up in its rendered content."""

import copy
import re
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import chain
from urllib.parse import unquote

from turbohtml import Element, Text

_MARK = "qzveramarkzq"  # only letters, so that nothing escapes it


def texts_from_anchor(root: Element, fragment: str) -> list[Text]:
    """The text nodes from the element that `fragment` names onward. Take them before `root` is cut."""
    names = (
        fragment,
        unquote(fragment),
        f"user-content-{unquote(fragment)}",
    )  # the last as in a README's HTML
    anchors = {}
    for element in reversed(root.select("[id], a[name]")):
        anchors[element.attr("name") if element.tag == "a" else None] = anchors[element.attr("id")] = element
    anchor = next((anchors[name] for name in names if name in anchors), None)
    if anchor is None:
        return []
    return [node for node in chain(anchor.descendants, anchor.following) if type(node) is Text]


def line_of_first(texts: list[Text], root: Element, render: Callable[[Element], str]) -> int | None:
    """The line, counted from 0, on which `render` puts the first of `texts` that `root` still shows."""
    shown = set(root.descendants) if texts else set()
    first = next((node for node in texts if re.search(r"\w", node.data) and node in shown), None)
    if first is None:
        return None
    # In a copy, so that the content is the same with a fragment as without, and offsets agree.
    words, first.data = first.data, re.sub(r"\w", rf"\g<0>{_MARK}", first.data, count=1)
    marked = copy.deepcopy(root)
    first.data = words
    before, mark, _ = render(marked).partition(_MARK)
    return before.count("\n") if mark else None


def offset_of_line(content: str, line: int) -> int:
    return len(content) - len(content.split("\n", line)[-1])


def plain_headings(root: Element, content: str) -> list[tuple[int, int, str]]:
    """The offset, level and words of each heading of `root` in `content`, which is plain text."""
    # The writer adds quotation marks for `<q>`.
    lines: dict[str, deque[tuple[int, str]]] = defaultdict(deque)
    offset = 0
    for line in content.split("\n"):
        lines[line.replace('"', "")].append((offset, line))
        offset += len(line) + 1
    headings, at = [], 0
    for heading in root.select("h1, h2, h3, h4, h5, h6"):
        words = " ".join(heading.to_text().split()).replace('"', "")
        places = lines.get(words) if words else None
        while places and places[0][0] < at:
            places.popleft()
        if places:
            at, line = places.popleft()
            headings.append((at, int(heading.tag[1]), line))
    return headings
