"""Puts a page into its plain form."""

import re
from collections import defaultdict

from turbohtml import Element, Node, Text

from vera_cli.extract.normalize.asides import set_asides_apart
from vera_cli.extract.normalize.code_blocks import flatten_code
from vera_cli.extract.normalize.controls import remove_heading_tools, write_controls
from vera_cli.extract.normalize.folds import unfold
from vera_cli.extract.normalize.formulas import write_formulas_as_tex
from vera_cli.extract.normalize.grids import make_tables
from vera_cli.extract.normalize.hidden import mark_hidden
from vera_cli.extract.normalize.icons import write_icons, write_ticks
from vera_cli.extract.normalize.inventory import Inventory, has_text, parent_of, replace
from vera_cli.extract.normalize.raised import write_raised_text
from vera_cli.extract.normalize.style_rules import StyleSheet
from vera_cli.extract.normalize.tabs import label_tabs

_NEVER_TEXT = (
    "script", "style", "template", "title", "svg", "canvas", "iframe", "embed", "video", "audio", "map",
    "select", "datalist", "input", "textarea", "noembed", "noframes", "rp", "rt",
)  # fmt: skip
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


def make_plain(root: Element, css: str = "") -> None:
    """Rewrites the tree under `root`. Hidden elements are only marked. `css` is the page's own style."""
    page = Inventory(root)
    if flatten_shadow_trees(page):
        page = Inventory(root)
    sheet = StyleSheet(css, page)
    # These read scripts, drawings and form fields, so they come before those go.
    write_formulas_as_tex(page)
    write_icons(page)
    write_ticks(page)
    write_controls(page)
    for element in list(root.iter_elements(_NEVER_TEXT)):
        element.extract()
    reveal_emails(page)
    hidden = mark_hidden(page, sheet)
    label_tabs(page, hidden)
    unfold(page, hidden)
    set_asides_apart(page, sheet, hidden)
    remove_heading_tools(page)
    mark_struck(page, sheet)
    mark_overlined(page)
    write_raised_text(page, sheet)
    flatten_code(page, sheet)
    keep_line_breaks(page, sheet)
    make_tables(page)


def flatten_shadow_trees(page: Inventory) -> bool:
    """Returns whether there were any. The parser must leave them as templates, which survive copying."""
    templates = [t for t in page.tagged("template") if t.attr("shadowrootmode") or t.attr("shadowroot")]
    # Innermost first, so that each slot is filled by its own host.
    for template in reversed(templates):
        if host := parent_of(template):
            _flatten(host, template)
    return bool(templates)


def _flatten(host: Element, template: Element) -> None:
    slotted: dict[str, list[Node]] = defaultdict(list)
    for child in list(host):
        if child != template:
            name = child.attr("slot") if type(child) is Element else None
            slotted[name or ""].append(child.extract())
    for slot in template.select("slot:not([data-vera-filled])"):
        nodes = slotted.pop(slot.attr("name") or "", [])
        if any(type(node) is Element or has_text(node) for node in nodes):
            slot.clear()
            slot.extend(nodes)
        slot.attrs["data-vera-filled"] = ""
    for content in list(template):
        host.extend([content] if type(content) is Element else list(content))
    template.extract()


def reveal_emails(page: Inventory) -> None:
    for element in page.with_attribute("data-cfemail"):
        if address := _unscrambled(element.attr("data-cfemail") or ""):
            if (link := element.closest('a[href*="/email-protection#"]')) and link != element:
                link.attrs["href"] = f"mailto:{address}"
            replace(element, Text(address))


def _unscrambled(digits: str) -> str:
    """The first byte is a key that each of the others was XORed with."""
    try:
        key, *rest = bytes.fromhex(digits)
        return bytes(byte ^ key for byte in rest).decode()
    except ValueError:
        return ""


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
