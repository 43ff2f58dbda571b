"""Cuts a page into blocks of text, and notes the elements around each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
BLOCK_TAGS = HEADINGS | {
    "address", "article", "aside", "blockquote", "body", "button", "caption", "center", "dd", "details",
    "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup",
    "hr", "legend", "li", "main", "menu", "nav", "noscript", "ol", "p", "pre", "search", "section", "summary",
    "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul",
}  # fmt: skip
_DIVIDES_A_ROW = "div, p, table, ul, ol, br, pre, h1, h2, h3, h4, form, blockquote"
_DENSE_SCRIPT = re.compile("[\u2e80-\u9fff\uac00-\ud7af]+")


class Box:
    """An element around blocks `start` to `end`, the latter not included."""

    __slots__ = ("element", "end", "parent", "start", "tag")

    def __init__(self, element: Element, tag: str, parent: int, start: int) -> None:
        self.element = element
        self.tag = tag
        self.parent = parent
        self.start = start
        self.end = start


class Block(NamedTuple):
    """A paragraph, heading, list item, table row, code sample or other run of text."""

    text: str
    size: int
    linked: float  # the share of the text that is in links
    box: int  # the innermost element around all of the text
    tag: str  # of the innermost block-level element
    after_image: bool
    nodes: list[Text]


class BlockTree(NamedTuple):
    """A page as a row of blocks, and the tree of boxes around them.

    Boxes come after their parents. The first is the root, and is its own parent.
    """

    blocks: list[Block]
    boxes: list[Box]


def text_size(text: str) -> int:
    """A length that compares across scripts: a Chinese character says about as much as three letters."""
    return len(text) if text.isascii() else len(text) + 2 * sum(map(len, _DENSE_SCRIPT.findall(text)))


def read_layout(root: Element) -> BlockTree:
    """Cuts the text under `root` into blocks."""
    return _Walk(root).run()


class _OpenElement:
    """An element that the walk has entered. It gets a box only if it turns out to hold a block."""

    __slots__ = ("box", "children", "depth", "element", "parent", "tag")

    box: int
    children: Iterator[Node]
    depth: int
    element: Element
    parent: _OpenElement
    tag: str


class _Walk:
    """One pass over a tree, without recursion, since pages can nest very deeply."""

    def __init__(self, root: Element) -> None:
        self.top = top = _OpenElement()
        top.element, top.tag, top.parent, top.depth, top.box, top.children = (
            root,
            "body",
            top,
            0,
            0,
            iter(root),
        )
        self.after_image = False
        self.blocks: list[Block] = []
        self.boxes = [Box(root, "body", 0, 0)]

    def run(self) -> BlockTree:
        """Collects the blocks and boxes in one pass.

        It visits every node of the page, so it keeps its state in locals and makes few calls.
        """
        top = current = first = last = self.top
        pieces: list[str] = []
        nodes: list[Text] = []
        linked = link_depth = 0
        whole: _OpenElement | None = None  # a code sample or a plain table row, which stays one block
        after_break = False
        while True:
            ends_block = False
            for node in current.children:
                if type(node) is Text:
                    text = node.data
                    if not text.isspace():
                        if not nodes:
                            first = current
                        last = current
                        after_break = False
                        nodes.append(node)
                        pieces.append(text)
                        if link_depth:
                            linked += len(text.strip())
                    elif nodes:
                        pieces.append(" ")
                elif type(node) is Element:
                    tag = node.tag
                    if tag in BLOCK_TAGS:
                        if whole:
                            pieces.append(" ")
                        else:
                            ends_block = True
                            if tag == "pre" or (tag == "tr" and not node.select_one(_DIVIDES_A_ROW)):
                                whole = top  # a stand-in until the element is opened below
                    elif tag == "a":
                        link_depth += 1
                    elif tag == "img":
                        self.after_image = True
                        continue
                    elif tag == "br":
                        pieces.append(" ")
                        if after_break and not whole:
                            ends_block = True
                            break
                        after_break = True
                        continue
                    child = _OpenElement()
                    child.element = node
                    child.tag = tag
                    child.parent = current
                    child.depth = current.depth + 1
                    child.box = -1
                    child.children = iter(node)
                    current = child
                    if whole is top:
                        whole = child
                    break
            else:
                if current is top:
                    break
                if current is whole:
                    whole = None
                if current.tag == "a":
                    link_depth -= 1
                ends_block = not whole and current.tag in BLOCK_TAGS
                current = current.parent
            if ends_block and nodes:
                self._add_block(pieces, nodes, linked, first, last)
                pieces, nodes, linked = [], [], 0
        if nodes:
            self._add_block(pieces, nodes, linked, first, last)
        for box in reversed(self.boxes):
            parent = self.boxes[box.parent]
            if box.end > parent.end:
                parent.end = box.end
        return BlockTree(self.blocks, self.boxes)

    def _add_block(
        self, pieces: list[str], nodes: list[Text], linked: int, first: _OpenElement, last: _OpenElement
    ) -> None:
        while first is not last:
            if first.depth > last.depth:
                first = first.parent
            else:
                last = last.parent
        index = len(self.blocks)
        boxes = self.boxes
        unboxed = []
        while last.box < 0:
            unboxed.append(last)
            last = last.parent
        for opened in reversed(unboxed):
            opened.box = len(boxes)
            boxes.append(Box(opened.element, opened.tag, opened.parent.box, index))
        box = first.box
        boxes[box].end = index + 1
        while first.tag not in BLOCK_TAGS:
            first = first.parent
        text = " ".join("".join(pieces).split()) or " "
        share = 1.0 if linked >= len(text) else linked / len(text)
        self.blocks.append(Block(text, text_size(text), share, box, first.tag, self.after_image, nodes))
        self.after_image = False
