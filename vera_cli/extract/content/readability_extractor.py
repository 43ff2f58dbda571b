"""Finds the main content with readability-lxml."""

import copy
import logging

from readability import Document as Readability
from readability.readability import Unparseable
from turbohtml import Element, Text, parse_fragment

from vera_cli.text import printable

# lxml silently drops the rest of a page at depth 256.
_DEEPEST = 200

logging.getLogger("readability").addHandler(logging.NullHandler())


def find_content(body: Element) -> Element:
    """The main content as a new tree, which is empty if there is none. `body` is left as it is."""
    body = copy.deepcopy(body)
    _flatten_below(body, _DEEPEST)
    for pre in body.select("pre:not(pre pre)"):
        _unwrap_code_sample(pre)
    try:
        # lxml raises on control characters. Serialising has turned those written as entities into plain ones.
        summary = Readability(printable(f"<html>{body.html}</html>")).summary(html_partial=True)
    except Unparseable:
        summary = ""
    return parse_fragment(summary)


def _unwrap_code_sample(pre: Element) -> None:
    """Lifts code out of its wrappers, since readability drops a `div` with little text."""
    while (wrapper := pre.parent) and isinstance(wrapper, Element) and wrapper.tag == "div":
        if any(node != pre and node.text.strip() for node in wrapper):
            break
        wrapper.unwrap()


def _flatten_below(root: Element, depth: int) -> None:
    level = [root]
    for _ in range(depth):
        level = [child for parent in level for child in parent if isinstance(child, Element)]
    for element in level:
        paragraphs = [Element("p", None, [Text(text)]) for text in element.to_text().split("\n\n")]
        element.clear()
        element.extend(paragraphs)
