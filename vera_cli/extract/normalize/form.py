"""Puts a page into its plain form."""

from collections import defaultdict

from turbohtml import Element, Node

from vera_cli.extract.normalize.asides import set_asides_apart
from vera_cli.extract.normalize.code_blocks import flatten_code
from vera_cli.extract.normalize.controls import remove_heading_tools, write_controls
from vera_cli.extract.normalize.emails import reveal_emails
from vera_cli.extract.normalize.folds import unfold
from vera_cli.extract.normalize.formulas import write_formulas_as_tex
from vera_cli.extract.normalize.grids import make_tables
from vera_cli.extract.normalize.hidden import mark_hidden
from vera_cli.extract.normalize.icons import write_icons, write_ticks
from vera_cli.extract.normalize.inventory import Inventory, has_text, parent_of
from vera_cli.extract.normalize.raised import write_raised_text
from vera_cli.extract.normalize.style_rules import StyleSheet
from vera_cli.extract.normalize.styled_text import keep_line_breaks, mark_overlined, mark_struck
from vera_cli.extract.normalize.tabs import label_tabs

_NEVER_TEXT = (
    "script", "style", "template", "title", "svg", "canvas", "iframe", "embed", "video", "audio", "map",
    "select", "datalist", "input", "textarea", "noembed", "noframes", "rp", "rt",
)  # fmt: skip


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
