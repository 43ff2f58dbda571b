"""Finds where elements of a page ended up in its rendered content."""

import copy
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from urllib.parse import unquote

from turbohtml import Element, Node, Text

_MARKS = ("qzverastartzq", "qzveraendzq")  # only letters, so that nothing escapes them
_WORD = re.compile(r"\w")
_LONGEST_SUBTITLE = 200
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BOUNDS = ("li", "tr", "dd", "figure", "nav", "aside", "footer")  # an anchor in one is about no more than it
_BOXES = (*_BOUNDS, "section", "article", "main", "details", "table", "ul", "ol", "dl", "pre", "blockquote")
_BLOCKS = ", ".join((*_BOXES, *_HEADINGS, "p", "div"))


def texts_from_anchor(root: Element, fragment: str) -> list[list[Text]]:
    """The text nodes of the section that `fragment` names, and those after it. Call before `root` is cut."""
    names = (
        fragment,
        unquote(fragment),
        f"user-content-{unquote(fragment)}",
    )  # the last as in a README's HTML
    anchors = {}
    for element in reversed([root, *root.select("[id], a[name]")]):
        anchors[element.attr("name") if element.tag == "a" else None] = anchors[element.attr("id")] = element
    anchor = next((anchors[name] for name in names if name in anchors), None)
    if anchor is None:
        return []
    anchor = _around(anchor, (*_HEADINGS, "dt")) or anchor
    texts = _worded(chain(anchor.descendants, anchor.following))
    size = _section_size(anchor, texts) if texts else 0
    return [texts[:size], texts[size:]]


def _worded(nodes: Iterable[Node]) -> list[Text]:
    return [node for node in nodes if type(node) is Text and _WORD.search(node.data)]


def _section_size(anchor: Element, texts: list[Text]) -> int:
    """How many of `texts`, which start at the anchor, it stands for. In doubt, more."""

    def within(*elements: Element) -> int:
        inside = {node for element in elements for node in element.descendants}
        return next((at for at, node in enumerate(texts) if node not in inside), len(texts))

    def up_to_heading(ranks: tuple[str, ...], after: Node) -> int:
        headings = (node for node in after.following if type(node) is Element and node.tag in ranks)
        first = next((words[0] for heading in headings if (words := _worded(heading.descendants))), None)
        return len(texts) if first is None else texts.index(first)

    is_box = anchor.tag in _BOXES or (anchor.tag == "div" and anchor.select_one(_BLOCKS))
    own = within(anchor) if is_box else 0
    if heading := _around(texts[0], _HEADINGS):
        below = sum(len(node.data) for node in texts[within(heading) : own])
        if below > (0 if anchor.tag in _BOXES else _LONGEST_SUBTITLE):  # more than the heading's wrapper
            return own
        return max(own, up_to_heading(_HEADINGS[: int(heading.tag[1])], heading))
    if own:
        return own
    if term := _around(texts[0], ("dt",)):
        return within(*_definition(term))
    bound = _around(anchor, _BOUNDS)
    return min(up_to_heading(_HEADINGS, texts[0]), (bound and within(bound)) or len(texts))


def _around(node: Node, tags: tuple[str, ...]) -> Element | None:
    return next((one for one in node.ancestors if type(one) is Element and one.tag in tags), None)


def _definition(term: Element) -> Iterator[Element]:
    """The term, any that share its definition, and that definition."""
    yield term
    is_defined = False
    for node in term.next_siblings:
        if type(node) is Element:
            if node.tag == "dt" and is_defined:
                return
            is_defined = is_defined or (node.tag != "dt" and bool(node.text.strip()))
            yield node


def lines_of_section(
    texts: list[list[Text]], root: Element, render: Callable[[Element], str]
) -> tuple[int | None, int | None]:
    """The lines, counted from 0, on which `render` starts a section and what follows, if it shows them."""
    shown = set(root.descendants) if texts else set()
    firsts = [
        next((node for node in part if node in shown and _WORD.search(node.data)), None) for part in texts
    ]
    if not firsts or firsts[0] is None:
        return None, None
    # In a copy, so that the content is the same with a fragment as without, and offsets agree.
    originals = {node: node.data for node in firsts if node is not None}
    for node, mark in zip(originals, _MARKS, strict=False):
        node.data = _WORD.sub(rf"\g<0>{mark}", node.data, count=1)
    marked = copy.deepcopy(root)
    for node, words in originals.items():
        node.data = words
    content = render(marked)
    start, end = (content.count("\n", 0, at) if (at := content.find(mark)) >= 0 else None for mark in _MARKS)
    return start, None if start is None or end is None else max(end, start + 1)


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
    for heading in root.select(", ".join(_HEADINGS)):
        words = " ".join(heading.to_text().split()).replace('"', "")
        places = lines.get(words) if words else None
        while places and places[0][0] < at:
            places.popleft()
        if places:
            at, line = places.popleft()
            headings.append((at, int(heading.tag[1]), line))
    return headings
