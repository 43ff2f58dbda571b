"""Turns styles that change what text says into tags: a line through it, and line breaks that show."""

import re

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import Inventory, has_text
from vera_cli.extract.normalize.style_rules import StyleSheet

_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;}]{0,60}line-through")
_NOT_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:\s*none")
_STRUCK_CLASSES = {
    "line-through", "text-decoration-line-through", "text-line-through", "strikethrough",
    "strike-through", "text-strike", "a-text-strike", "is-strikethrough", "crossed-out",
    "old-price", "price-old", "price--old", "was-price", "price-was", "compare-at-price",
}  # fmt: skip
_ALSO_COLUMNS = {"strike", "strikeout"}  # of options and of baseball
_OVERLINED = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,60}overline")
_LONGEST_OVERLINED = 20
_KEEPS_BREAKS = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)")
_JOINS_LINES = re.compile(r"white-space\s*:\s*no")
_KEEPS_BREAKS_CLASSES = {"whitespace-pre", "whitespace-pre-wrap", "whitespace-pre-line"}


def mark_struck(page: Inventory, sheet: StyleSheet) -> None:
    by_rule = [
        element
        for element in sheet.elements_with(_STRUCK, "line-through")
        if not sheet.may_have(element, _NOT_STRUCK)
    ]
    named = page.with_class(_STRUCK_CLASSES)
    named += [e for e in page.with_class(_ALSO_COLUMNS) if not e.closest("table, [role=row]")]
    named += [e for e in page.with_attribute("data-a-strike") if e.attr("data-a-strike") == "true"]
    for element in dict.fromkeys(page.styled(_STRUCK) + named + by_rule):
        for part in element.select("td, th, li") if element.tag in ("tr", "table", "ul", "ol") else [element]:
            if has_text(part):
                part.wrap_children(Element("del"))


def mark_overlined(page: Inventory) -> None:
    """A line over a digit repeats it, and over a name negates it."""
    for element in page.styled(_OVERLINED):
        if len(element) == 1 and type(text := element[0]) is Text and len(text.data) <= _LONGEST_OVERLINED:
            text.data = re.sub(r"\w", "\\g<0>\u0305", text.data)


def keep_line_breaks(page: Inventory, sheet: StyleSheet) -> None:
    """Gives prose whose line breaks show, as in a chat or a comment, `<br>` for them."""
    by_rule = [e for e in sheet.elements_with(_KEEPS_BREAKS) if not sheet.may_have(e, _JOINS_LINES)]
    for element in page.styled(_KEEPS_BREAKS) + by_rule + page.with_class(_KEEPS_BREAKS_CLASSES):
        if element.closest("pre, code"):
            continue
        for node in list(element):
            if type(node) is Text and "\n" in node.data:
                lines = node.data.split("\n")
                node.replace_with(*[part for line in lines for part in (Element("br"), Text(line))][1:])
