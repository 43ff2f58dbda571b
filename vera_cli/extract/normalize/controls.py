"""Keeps the buttons, fields and keys that are part of what the page says, and drops those in headings."""

import re
from itertools import islice

from turbohtml import Element, Node, Text

from vera_cli.extract.normalize.inventory import (
    BUTTON,
    WHOLE,
    Inventory,
    by_place,
    class_of,
    has_text,
    text_beside,
    words_of,
)

_TOOL = re.compile(r"copy|clipboard|tooltip|share", re.I)
# Code viewers keep a second copy of a sample in a field, and players the markup that embeds them.
_SPARE_COPY = re.compile(r"cursor|plain|embed|share", re.I)
_EMBEDDING = re.compile(r"\s*<(?:iframe|a|script|blockquote|object)\b", re.I)
_LONGEST_BUTTON = 40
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


def write_controls(page: Inventory) -> None:
    for button in page.tagged("button"):
        if _is_in_sentence(button) and 0 < len(words := words_of(button)) <= _LONGEST_BUTTON:
            is_tool = _TOOL.search(class_of(button)) or words.lower() in ("copy", "more", "read more")
            if not is_tool or re.search(r"[^\W\d] $", _bare_text_before(button)):
                button.tag = "span"
                _keep_apart(button)
    for field in page.tagged("input"):
        kind = (field.attr("type") or "text").lower()
        is_button = kind in ("button", "submit", "reset")
        is_shown = kind in ("text", "url", "email", "number", "tel") and "readonly" in field.attrs
        if ((is_button or is_shown) and (value := field.attr("value")) and not _is_spare(field, value)) and (
            _is_in_sentence(field) or (is_shown and text_beside(field, after=False))
        ):
            field.replace_with(shown := Element("span", None, [Text(value)]))
            if field.matches("[hidden], [style*=none]"):
                shown.clear()
        elif is_button:
            field.insert_before(Element("span", {BUTTON: field.attr("value") or ""}))
    _write_choices([field for field in page.tagged("input") if field.attr("type") == "radio"])
    for area in page.tagged("textarea"):
        if (
            "readonly" in area.attrs
            and has_text(area)
            and area.attr("aria-hidden") != "true"
            and not _is_spare(area, area.text)
        ):
            page.retag(area, "pre")
    for key in page.tagged("kbd"):
        if type(before := key.previous_sibling) is Element and before.tag == "kbd":
            key.insert_before(Text(" "))


def _write_choices(radios: list[Element]) -> None:
    """Gives the answers that a quiz or a poll offers as a list under its question."""
    for radio in radios:
        if radio.parent:
            radio.insert_before(Text(" "))
    for group, own_radios in by_place(radios, "fieldset, form, [role=radiogroup]").items():
        labels, legend = group.select("label"), group.select_one("legend")
        asked = legend or next((own for own in islice(group.previous_siblings, 2) if has_text(own)), None)
        if (
            len(labels) == len(own_radios) > 1
            and group.parent
            and asked
            and words_of(asked).endswith(("?", "？"))
        ):
            question = [Element("p", None, [Text(words_of(legend))])] if legend else []
            answers = Element("ul", None, [Element("li", None, [Text(words_of(own))]) for own in labels])
            group.insert_before(Element("div", {WHOLE: ""}, [*question, answers]))
            for part in filter(None, (legend, *labels)):
                part.clear()


def _is_spare(field: Element, words: str) -> bool:
    return bool(_SPARE_COPY.search(f"{class_of(field)} {field.attr('id')}") or _EMBEDDING.match(words))


def _keep_apart(button: Element) -> None:
    """Its border did that before."""
    if text_beside(button, after=False)[-1:] not in "([“‘\"'「":
        button.insert(0, Text(" "))
    if text_beside(button, after=True)[:1].isalnum():
        button.append(Text(" "))


def _is_in_sentence(control: Element) -> bool:
    return bool(
        text_beside(control, after=False)
        and text_beside(control, after=True)
        and not control.closest("pre, code, nav, h1, h2, h3, h4, h5, h6")
    )


def _bare_text_before(control: Element) -> str:
    before = control.previous_sibling
    return before.data[-2:] if type(before) is Text else ""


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
