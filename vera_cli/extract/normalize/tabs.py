"""Lays out each set of tabs as its panels in turn, each after its own label."""

import re
from itertools import islice

from turbohtml import Element, Node, Text

from vera_cli.extract.normalize.inventory import (
    HIDDEN,
    POINTERS,
    WHOLE,
    Inventory,
    by_parent,
    children_of,
    class_of,
    has_text,
    parent_of,
    words_of,
)

_PANEL_CLASS = re.compile(
    r"(?:.*[_-])?(?:tabs?|tabbed)[_-]*(?:pane|panel|content|block|body)|tabs?Panel.*|tabItem.*|.*tabs-tabpane",
    re.I,
)
_STRIP_CLASSES = {
    "tabs",
    "tab-list",
    "tab-nav",
    "tabs-nav",
    "tab-buttons",
    "tab-labels",
    "tab-bar",
    "nav-tabs",
}
_SHOWN = re.compile(r"\b(?:active|selected|current)\b")
_OWN_LABELS = ("data-title", "data-label", "data-tab-title", "label", "aria-label", "title", "data-tab")
_CONTROLS = (
    "button, a[href^='#'], a:not([href]), [role=tab], [class*=tab i], [data-tab], [class*=tab i] > *, "
    "li:has(> a[href^='#'], > button)"
)
_TAKEN = "data-vera-label"
_LONGEST_LABEL = 60
_MOST_TABS = 40


def label_tabs(page: Inventory, hidden: list[Element]) -> None:
    panels = page.with_role("tabpanel")
    tabs: dict[Element, Element] = {}
    for tab in page.with_role("tab"):
        if panel := _panel_of(tab, page):
            tabs.setdefault(panel, tab)
    named = page.with_class(page.classes_like("tab", _PANEL_CLASS))
    known = {*panels, *tabs, *named}
    for parent in by_parent([*panels, *tabs, *named]):
        group = [child for child in children_of(parent) if child in known]
        if len(group) > 1 or (group and group[0] in tabs):
            _lay_out(group, [tabs.get(panel) for panel in group], page)
    for parent, closed in by_parent(
        e for e in hidden if e not in known and e.tag in ("div", "section", "pre")
    ).items():
        _lay_out_if_tabs(parent, closed, page)
    for strip in page.with_role("tablist") + page.with_class(_STRIP_CLASSES):
        _lay_out_after(strip, page)


def _panel_of(tab: Element, page: Inventory) -> Element | None:
    name = next(filter(None, map(tab.attr, POINTERS)), "").removeprefix("#")
    panel = page.with_id(name) if name else None
    return panel if panel and panel not in tab.ancestors and panel != tab else None


def _lay_out_if_tabs(parent: Element, closed: list[Element], page: Inventory) -> None:
    """Tabs that do not say so: like elements of which one shows, after as many buttons."""
    if len(parent) > 4 * _MOST_TABS or not has_text(closed[0]):
        return
    alike = [child for child in children_of(parent) if child.tag == closed[0].tag and has_text(child)]
    first = alike.index(closed[0])
    # The one that shows is just before the closed ones, or among or after them.
    for start in (first - 1, first):
        group = alike[max(start, 0) : start + len(closed) + 1]
        if len(group) != len(closed) + 1 or not set(closed) < set(group):
            continue
        labels = _strip_before(group)
        if labels and all(label.matches(_CONTROLS) for label in labels) and _are_alike(group):
            return _lay_out(group, list(labels), page)
        if all(_own_label(panel) and _has_code(panel) for panel in group):
            return _lay_out(group, [None] * len(group), page)


def _lay_out_after(strip: Element, page: Inventory) -> None:
    """Tabs of which only the row of labels says so, and whose panels a sheet elsewhere hides."""
    count = max(len(strip.select(selector)) for selector in ("label", "li", "button", "a"))
    labels = _labels_in(strip, count) if count <= _MOST_TABS else []
    if not labels or strip.select_one("a[href]:not([href^='#'])"):
        return
    beside = islice(strip.next_siblings, 4 * count)
    following = [node for node in beside if type(node) is Element and has_text(node)]
    inside = [child for child in children_of(following[0]) if has_text(child)] if following else []
    for panels in (following[:count], inside):
        if len(panels) != count or any(
            panel.tag not in ("div", "section", "pre") or WHOLE in panel.attrs for panel in panels
        ):
            continue
        targets = [(link.attr("href") or "")[1:] for link in strip.select("a")]
        shown = sum(bool(_SHOWN.search(class_of(panel))) for panel in panels)
        if targets == [panel.attr("id") for panel in panels] or shown == 1 or all(map(_has_code, panels)):
            return _lay_out(panels, list(labels), page)


def _has_code(panel: Element) -> bool:
    return panel.tag == "pre" or panel.select_one("pre") is not None


def _are_alike(panels: list[Element]) -> bool:
    classes = [set(class_of(panel).split()) for panel in panels]
    return bool(set.intersection(*classes)) or sum(map(bool, classes)) < 2


def _lay_out(panels: list[Element], tabs: list[Element | None], page: Inventory) -> None:
    if panels[0].matches("[aria-roledescription=slide i], .slick-slide, .swiper-slide, .splide__slide"):
        return  # the labels of slides are only numbers
    if not any(tabs):
        tabs = [_stated_label(panel, page) for panel in panels]
    holders = {*panels, *panels[0].ancestors}
    tabs = [None if tab in holders else tab for tab in tabs]
    if not all(tabs) or len(set(tabs)) < len(tabs):
        tabs = list(_strip_before(panels)) or [
            tab or _label_before(panel) for panel, tab in zip(panels, tabs, strict=True)
        ]
    whole = panels[0].wrap_siblings(Element("div", {WHOLE: ""}), until=panels[-1])
    for panel, tab in zip(panels, tabs, strict=True):
        panel.attrs.pop(HIDDEN, None)
        label = words_of(tab.remove(f"[{HIDDEN}]")) if tab else _own_label(panel)
        if tab and (len(label) > _LONGEST_LABEL or tab.select_one("h2, h3, h4")):
            continue
        if tab and parent_of(tab):
            tab.extract()
        if label and has_text(panel) and next(panel.stripped_strings) != label:
            panel.insert_before(Element("p", None, [Element("strong", None, [Text(label)])]))
    if len(panels) < 2:
        del whole.attrs[WHOLE]


def _stated_label(panel: Element, page: Inventory) -> Element | None:
    """What the panel says that it is labelled by. Each label is given once."""
    label = page.with_id(name) if (name := panel.attr("aria-labelledby")) else None
    if not label or _TAKEN in label.attrs or panel in label.ancestors:
        return None
    label.attrs[_TAKEN] = ""
    return None if label.attr("role") == "tabpanel" or label.select_one("[role=tabpanel]") else label


def _own_label(panel: Element) -> str:
    label = next(filter(None, map(panel.attr, (*_OWN_LABELS, "data-language", "data-lang"))), "")
    return label if len(label) <= _LONGEST_LABEL and not re.fullmatch(r"(?:tab.?)?\d+", label) else ""


def _label_before(panel: Element) -> Element | None:
    before = _shown_before(panel)
    return before if before and before.tag == "label" else None


def _shown_before(node: Node) -> Element | None:
    shown = (
        other for other in islice(node.previous_siblings, 8) if type(other) is Element and has_text(other)
    )
    return next(shown, None)


def _strip_before(panels: list[Element]) -> list[Element]:
    """The row of as many short labels as there are panels, just before them."""
    count = len(panels)
    start: Element | None = panels[0]
    for _ in range(3):
        if start is None or count > _MOST_TABS:
            break
        if before := _shown_before(start):
            return _labels_in(before, count) or _labels_ending_at(before, count)
        start = parent_of(start)
    return []


def _labels_in(strip: Element, count: int) -> list[Element]:
    if len(strip) > 4 * _MOST_TABS:
        return []
    for selector in ("[role=tab]", "label", "li", "button", "a"):
        labels = [
            label
            for label in strip.select(selector)
            if has_text(label) and "copy" not in class_of(label).lower()
        ]
        if len(labels) == count:
            break
    else:
        while len(labels := [child for child in children_of(strip) if has_text(child)]) == 1:
            strip = labels[0]
    fits = len(labels) == count > 1 and all(len(words_of(label)) <= _LONGEST_LABEL for label in labels)
    return labels if fits else []


def _labels_ending_at(last: Element, count: int) -> list[Element]:
    """Labels that are the panels' own siblings."""
    labels = [last]
    while len(labels) <= count and (before := _shown_before(labels[-1])) and before.tag == last.tag:
        labels.append(before)
    return labels[::-1] if len(labels) == count > 1 and last.tag in ("label", "button", "a") else []
