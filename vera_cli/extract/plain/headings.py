"""Removes the edit links and permalinks that generators put in headings."""

import re

from turbohtml import Node, Text

from vera_cli.extract.plain.inventory import Inventory, class_of, words_of

_TOOL_BOXES = {"mw-editsection", "editsection", "mw-editsection-like", "wiki-edit-section", "notable-traits"}
_TOOL_LABEL = re.compile(
    r"\W*(?:|edit(?: source| section| this \w+)?|permalink.*|anchor(?: link)?|link|copy link.*"
    r"|(?:direct |permanent )?link (?:to|for) .*|section titled .*)\W*",
    re.I,
)
_TOOL_CLASS = re.compile("anchor|permalink|header-?link|hash-?link|heading-?link|edit|copy", re.I)


def remove_heading_tools(page: Inventory) -> None:
    for section in page.with_class(_TOOL_BOXES):
        section.extract()
    for heading in page.tagged("h1", "h2", "h3", "h4", "h5", "h6"):
        tools = list(heading.iter_elements(("a", "button")))
        words = words_of(heading) if tools else ""
        for tool in tools:
            label = words_of(tool)
            if not label or label == words or len(label) > 200 or not _TOOL_LABEL.fullmatch(label):
                continue
            address = tool.attr("href") or ""
            named = _TOOL_CLASS.search(class_of(tool)) or "edit" in address.lower()
            if (named or address.startswith("#") or label.startswith("[")) and not tool.closest("sup"):
                before, after = tool.previous_sibling, tool.next_sibling
                if before and after and before.text.endswith("[") and after.text.startswith("]"):
                    _trim_brackets(before, after)
                tool.extract()


def _trim_brackets(before: Node, after: Node) -> None:
    for node, bracket in ((before, "["), (after, "]")):
        if type(node) is Text:
            node.data = node.data.strip(bracket)
        elif node.text == bracket:
            node.extract()
