"""Puts back the gap that a style sheet leaves between elements that touch in the markup."""

import re
from itertools import islice

from turbohtml import Element, Node, Text

_CONTROLS = {"button", "label", "time"}
# Editors cut text into runs anywhere, even inside a number.
_EDITORS_RUN = re.compile(
    r"[a-zA-Z]{1,2}\d+|.*(?:TextRun|Mso|Apple-|font|color|char|letter|drop-?cap).*", re.I
)
_HIGHLIGHT = re.compile(r"highlight|hilite|match|(?<![a-z])(?:hit|hl|mark|search)", re.I)
_OWN_NUMBER = re.compile(
    r"count|badge|num|score|vote|rank|total|price|year|date|time|unit|verse|label|ref|note", re.I
)
_OPEN_GROUP = re.compile(r"\d,\d\d?$")
_WORD = re.compile(r"[^\W\d]{3}")
_DEEPEST = 8


def gap_between(left: Node, right: Node) -> str:
    """What belongs between two runs of text that have no space between them."""
    lefts, rights = [left, *islice(left.ancestors, _DEEPEST)], [right, *islice(right.ancestors, _DEEPEST)]
    shared = set(lefts).intersection(rights)
    closed = [node for node in lefts if type(node) is Element and node not in shared]
    opened = [node for node in rights if type(node) is Element and node not in shared]
    before, after = left.text, right.text
    last, first = before[-1:], after[:1]
    if closed and opened:
        if closed[-1].tag == opened[-1].tag == "a":
            is_one_name = closed[-1].attr("href") == opened[-1].attr("href") or last in ":."
            return "" if is_one_name else " "
        if opened[-1].tag in _CONTROLS or closed[-1].tag in _CONTROLS:
            return " "
    names = [name for name in map(_name, closed + opened) if name]
    if last.isdigit() and first.isdigit():
        if not (closed and opened) and not _is_number_of_its_own(closed + opened):
            return ""
        if (
            (group := _OPEN_GROUP.search(before[-4:]))
            and re.match(rf"\d{{{5 - len(group[0])}}}(?!\d)", after)
            and not closed
        ):
            return ""
        is_counter = len(before) == len(after) == 1 and len(names) == 2 and names[0] == names[1]
        is_marked = names or any(element.tag in ("a", "small") for element in opened)
        return " " if (is_marked and not is_counter) or _are_cells(closed, opened) else ""
    starts_anew = (
        (last.islower() and (first.isupper() or first.isdigit() or first in "$€£"))
        or (last.isdigit() and (first.isupper() or _WORD.match(after) or first in "$€£"))
        or (last in ":%)" and (first.isalnum() or first in "$€£") and before[-2:-1] not in "0123456789:")
    )
    is_apart = closed and opened and len(before) > 1 and (names or _are_cells(closed, opened))
    return " " if starts_anew and is_apart and first < "\u2e80" and not _is_token(opened) else ""


def _name(element: Element) -> str:
    """What marks the element as a thing of its own."""
    name = element.attr("class") or element.attr("title") or element.attr("itemprop") or ""
    if element.tag == "mark" or _HIGHLIGHT.search(name):
        return ""
    return "" if len(name) < 200 and _EDITORS_RUN.fullmatch(name) else name


def _is_number_of_its_own(elements: list[Element]) -> bool:
    """Whether digits that touch bare digits are marked as another thing, and not only styled."""
    return any(
        element.tag in ("a", "small") or "title" in element.attrs or _OWN_NUMBER.search(_name(element))
        for element in elements
    )


def _is_token(opened: list[Element]) -> bool:
    return opened[-1].closest("code, tt, .highlight, .texhtml, .katex, .MathJax") is not None


def _are_cells(closed: list[Element], opened: list[Element]) -> bool:
    """Whether two unstyled elements are in a row that has no text of its own."""
    if not closed or not opened or any("style" in e.attrs or "lang" in e.attrs for e in closed + opened):
        return False
    if closed[-1].tag == opened[-1].tag != "span":
        return False
    row = opened[-1].parent
    beside = [*islice(closed[-1].previous_siblings, 6), *islice(opened[-1].next_siblings, 6)]
    return (
        type(row) is Element
        and row.tag in ("div", "li", "a", "dd")
        and not any(type(node) is Text and node.data.strip() for node in beside)
    )
