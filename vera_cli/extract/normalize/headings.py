"""Removes the edit links, permalinks and toggles that generators put in headings."""

import re

from turbohtml import Element, Node, Text

from vera_cli.extract.normalize.inventory import Inventory, class_of, words_of

_TOOL_BOXES = {"mw-editsection", "editsection", "mw-editsection-like", "wiki-edit-section", "notable-traits"}
_RUSTDOC_TOGGLES = "summary.hideme, #toggle-all-docs, a.collapse-toggle:has(> .inner)"
_SURELY_A_TOOL = re.compile(
    r"[#¶§🔗\ufe0e\ufe0f]+|\[ ?edit[ \w]*\]|\W*(?:permalink|anchor link|copy link)\W*",
    re.I,
)
_LINK_TO_ITSELF = re.compile(
    r"\W*(?:(?:permalink|anchor link|copy link)(?::| to | for )|section titled "
    r"|(?:direct |permanent )?link (?:to|for) (?:this|head|sect)|direct link to )",
    re.I,
)
_MAYBE_A_TOOL = re.compile(r"\W*(?:|edit(?: source| section| this \w+)?|anchor|link)\W*", re.I)
_TOOL_CLASS = re.compile("anchor|permalink|header-?link|hash-?link|heading-?link|edit|copy", re.I)


def remove_heading_tools(page: Inventory) -> None:
    for section in page.with_class(_TOOL_BOXES):
        section.extract()
    if not page.classes.isdisjoint(("hideme", "out-of-band", "collapse-toggle")):
        page.root.remove(_RUSTDOC_TOGGLES)
    for heading in page.tagged("h1", "h2", "h3", "h4", "h5", "h6"):
        tools = list(heading.iter_elements(("a", "button")))
        words = words_of(heading) if tools else ""
        for tool in tools:
            label = words_of(tool)
            if label and label != words and len(label) < 200 and _is_tool(tool, label):
                before, after = tool.previous_sibling, tool.next_sibling
                if before and after and before.text.endswith("[") and after.text.startswith("]"):
                    _trim_brackets(before, after)
                tool.extract()


def _is_tool(tool: Element, label: str) -> bool:
    if _SURELY_A_TOOL.fullmatch(label) or (
        _LINK_TO_ITSELF.match(label) and "#" in (tool.attr("href") or "#")
    ):
        return tool.closest("code") is None
    is_named = _TOOL_CLASS.search(class_of(tool)) or re.search(r"[=/]edit\b", tool.attr("href") or "")
    return bool(is_named and _MAYBE_A_TOOL.fullmatch(label))


def _trim_brackets(before: Node, after: Node) -> None:
    for node, bracket in ((before, "["), (after, "]")):
        if type(node) is Text:
            node.data = node.data.strip(bracket)
        elif node.text == bracket:
            node.extract()
