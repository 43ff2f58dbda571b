"""Unfolds accordions and spoilers, each as its question and then its answer."""

import re
from itertools import islice

from turbohtml import Element

from vera_cli.extract.normalize.inventory import (
    HIDDEN,
    POINTERS,
    WHOLE,
    Inventory,
    class_of,
    has_text,
    parent_of,
    text_beside,
    words_of,
)

_OPENS_NO_TEXT = (
    f"[aria-haspopup]:not([aria-haspopup=false]), [role=tab], [role=combobox], [role=menuitem], [{HIDDEN}]"
)
_NOT_TEXT = (
    "nav, dialog, [role=navigation], [role=menu], [role=menubar], [role=dialog], [role=alertdialog], "
    "[role=listbox], [role=search], [role=tooltip], [aria-modal]"
)
_NAMED_AS_NO_TEXT = re.compile(
    r"menu|(?<![a-z])nav|modal|dialog|drop-?down|pop-?(?:up|over)|offcanvas|drawer|cookie|consent", re.I
)
_NO_QUESTION = re.compile(r"\W*(?:(?:read|show|see|view) (?:more|less|all)|more|expand|collapse)?\W*", re.I)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_LONGEST_QUESTION = 300
_NEARBY = 8  # nodes


def unfold(page: Inventory, hidden: list[Element]) -> None:
    controls: dict[Element, Element] = {}
    for control in page.with_attribute("aria-expanded") + page.with_role("collapse"):
        name = next(filter(None, map(control.attr, POINTERS)), "").removeprefix("#")
        if (
            name
            and not control.matches(_OPENS_NO_TEXT)
            and not control.closest(_NOT_TEXT)
            and (panel := page.with_id(name))
        ):
            controls.setdefault(panel, control)
    for panel in hidden:
        if not (title := _beside(panel, after=False)) or "hidden" in title.attrs:
            continue
        is_spoiler = all("spoiler" in class_of(part).lower() for part in (title, panel))
        is_closed = title.attr("aria-expanded") == "false" and not title.matches(_OPENS_NO_TEXT)
        if is_spoiler or (is_closed and panel.tag == "div" and not any(map(title.attr, POINTERS))):
            controls.setdefault(panel, title)
    for panel, control in controls.items():
        if (ends := _question_and_answer(control, panel)) and _is_an_answer(panel, control):
            _lay_out(control, panel, *ends)


def _beside(element: Element, after: bool) -> Element | None:
    others = islice(element.next_siblings if after else element.previous_siblings, _NEARBY)
    return next((other for other in others if type(other) is Element and has_text(other)), None)


def _question_and_answer(control: Element, panel: Element) -> tuple[Element, Element] | None:
    """The two siblings that hold them. What opens far from its button is no accordion."""
    holders = [panel, *islice(panel.ancestors, 2)]
    question = control
    for _ in range(4):
        if (answer := _beside(question, after=True)) and answer in holders:
            return (question, answer) if len(words_of(question)) <= _LONGEST_QUESTION else None
        if not (outer := parent_of(question)) or len(outer) > _NEARBY:
            break
        question = outer
    return None


def _is_an_answer(panel: Element, control: Element) -> bool:
    names = f"{class_of(panel)} {panel.attr('id')} {class_of(control)}"
    if panel.closest(_NOT_TEXT) or panel.select_one(f"{_NOT_TEXT}, form") or not has_text(control):
        return False
    if words_of(control).endswith(("?", "？")):
        return True
    if _NAMED_AS_NO_TEXT.search(names) or control.closest("body > header, body > footer, [role=banner]"):
        return False
    choices = sum(len(words_of(choice)) for choice in panel.select("a, button, label"))
    return 2 * choices < len(words_of(panel))


def _lay_out(control: Element, panel: Element, question: Element, answer: Element) -> None:
    panel.attrs.pop(HIDDEN, None)
    in_line = text_beside(control, after=False) or control.closest(f"{_HEADINGS}, dt, summary")
    if not in_line and _NO_QUESTION.fullmatch(words_of(control)):
        control.clear()
    elif not control.matches(f"{_HEADINGS}, dt, summary, tr, td, th, li"):
        for name in ("class", "role", "href"):  # or it would still be taken for a button
            control.attrs.pop(name, None)
        if control.select_one(_HEADINGS):
            control.tag = "div"
        elif in_line:
            control.tag = "span"
        else:
            control.tag = "p"
            control.wrap_children(Element("strong"))
    if not question.matches("dt, summary, tr, td, th, li"):
        question.wrap_siblings(Element("div", {WHOLE: ""}), until=answer)
