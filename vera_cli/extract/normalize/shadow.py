"""Puts declarative shadow trees in place of their hosts' children, as a browser shows them."""

from collections import defaultdict

from turbohtml import Element, Node

from vera_cli.extract.normalize.inventory import Inventory, has_text, parent_of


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
