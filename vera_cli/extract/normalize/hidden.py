"""Marks what a reader of the page would not see."""

import re
from itertools import islice

from turbohtml import Element, Node

from vera_cli.extract.normalize.inventory import HIDDEN, Inventory, class_of, has_text, text_beside, words_of
from vera_cli.extract.normalize.invisible import Unreadable, fades_in, unreadable
from vera_cli.extract.normalize.style_rules import StyleSheet

_FOR_SCREEN_READERS = {
    "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "sr-text",
    "screenreader-only", "visible-sr", "v-visible-sr", "show-for-sr", "is-sr-only", "element-invisible",
    "offscreen", "a-offscreen", "u-visually-hidden", "u-sr-only", "assistive-text", "hidden-visually",
    "govuk-visually-hidden", "usa-sr-only", "cdk-visually-hidden", "slds-assistive-text",
}  # fmt: skip
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|(?:content-)?visibility\s*:\s*(?:hidden|collapse))"
)
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none")
_DISPLAYED = re.compile(r"display\s*:\s*+(?!none)")
_INVISIBLE = re.compile(r"visibility\s*:\s*hidden")
_VISIBLE = re.compile(r"visibility\s*:\s*+(?!hidden)")
# Readers do see these: after a click on a tab or a question, or once React has streamed them in.
_REVEALED = (
    "[role=tabpanel], [role=region][aria-labelledby], [class*=accordion i], [class*=collaps i], "
    "[id*=accordion i], [data-testid*=accordion i], "
    "[class*=toggle i][class*=content i], [class*=faq i], [class*=spoiler i], "
    ":is([class*=callout i], [class*=admonition i], [data-callout]) > :not(:first-child), "
    "[class*=callout i]:is([class*=content i], [class*=body i]), "
    ".collapsed > div + div, .is-collapsed > * + *, "
    '[hidden=until-found i], div[hidden][id^="S:"]'
)
# A script or a sheet that is not in the page may well show these.
_OPENS_LATER = re.compile(
    r"tab(?!le)|pane|slide|more|answer|spoil|expand|toggle|detail|content|descr|full|step|\w:\w|\bd-\w\w-",
)
_STRUCTURE = "h1, h2, h3, h4, pre, table, article, main, p + p + p, :scope > div > div > div"
_LONGEST_HIDDEN_BY_RULE = 1000
_SIGN = re.compile(r"minus|plus|negative|positive|(?:up|down|(?:in|de)creased?)(?: by)?|[-−+]", re.I)
_NOT_WORDS = re.compile(r"\W+")


def mark_hidden(page: Inventory, sheet: StyleSheet) -> list[Element]:
    """Returns the elements that are hidden from everyone, some of which may be closed tabs."""
    hidden = page.with_attribute("hidden")
    hidden += [e for e in page.styled(_HIDING_STYLE) if not fades_in(e) or e.matches("[style*=none i]")]
    hidden += [dialog for dialog in page.tagged("dialog") if "open" not in dialog.attrs]
    for hides, shows in ((_NOT_DISPLAYED, _DISPLAYED), (_INVISIBLE, _VISIBLE)):
        hidden += [
            element
            for element in sheet.elements_with(hides)
            if _is_an_aside(element) and not sheet.may_have(element, shows)
        ]
    hidden = [element for element in hidden if len(element) or element.tag in ("img", "td", "th")]
    for element in hidden:
        if not element.matches(_REVEALED):
            element.attrs[HIDDEN] = ""
    spoken = dict.fromkeys(page.with_class(_FOR_SCREEN_READERS))
    for element in spoken:
        if not _stands_for_something_seen(element, True):
            element.attrs[HIDDEN] = ""
    for found in unreadable(page, sheet):
        element = found.element
        if (
            element not in spoken
            and _stays_unreadable(found)
            and not _stands_for_something_seen(element, False)
        ):
            element.attrs[HIDDEN] = "unreadable"
            spoken[element] = None
            hidden.append(element)
    return hidden


def _stays_unreadable(found: Unreadable) -> bool:
    element = found.element
    if element.tag == "a" and element.attr("title") == words_of(element):
        return False  # a swatch or an icon, which shows these words when pointed at
    if (control := element.closest("button, label")) and control != element and len(words_of(element)) < 30:
        return words_of(control) != words_of(element)  # or else it names a swatch or an icon
    if element.closest("[class*=spoiler i]"):
        return False
    if not found.may_open:
        return not (found.by_rule and element.tag == "h1")
    before = _beside(element.previous_sibling, False)
    is_answer = before and (
        before.matches("button, label, summary, [aria-expanded], :has(> button)")
        or (before.tag != "p" and words_of(before).endswith("?"))
    )
    return _is_an_aside(element) and not is_answer and not element.matches(_REVEALED)


def _is_an_aside(element: Element) -> bool:
    """Whether so little would be lost that a style rule is evidence enough."""
    return (
        has_text(element)
        and not _OPENS_LATER.search(f"{class_of(element)} {element.attr('id') or ''}".lower())
        and element.tag not in ("h1", "pre", "table", "article", "main", "tr", "td", "th", "dd")
        and not element.select_one(_STRUCTURE)
        and len(words_of(element)) <= _LONGEST_HIDDEN_BY_RULE
    )


def _stands_for_something_seen(spoken: Element, is_named_so: bool) -> bool:
    """Whether text for screen readers is the only wording of an icon, or the fuller one of a figure."""
    place = spoken.closest("td, th, [role=cell], [role=gridcell], p, a, button, label")
    if (place and place.tag in ("a", "button", "label")) or not 0 < len(words := words_of(spoken)) <= 80:
        return False
    if (
        _SIGN.fullmatch(words)
        and re.match(r"\s*[$€£]?\d", text_beside(spoken, after=True))
        and not text_beside(spoken, after=False).rstrip().endswith(("-", "−", "+"))
    ):
        spoken.text = f" {words} "
        return True
    if place and place.tag == "p":
        if is_named_so and _is_icon_in_sentence(spoken, words):
            spoken.text = f" {words} "
            return True
    elif (
        place
        and (is_named_so or len(words) < 20)
        and _NOT_WORDS.sub("", "".join(islice(place.stripped_strings, 6))) == _NOT_WORDS.sub("", words)
    ):
        return True
    for twin in (_beside(spoken.previous_sibling, False), _beside(spoken.next_sibling, True)):
        if twin and twin.attr("aria-hidden") == "true" and twin.tag not in ("del", "ins", "s"):
            seen = _NOT_WORDS.sub("", twin.text)
            if seen[:1].isdigit() and seen in _NOT_WORDS.sub("", words):
                twin.attrs[HIDDEN] = ""
                spoken.text = f" {words} "
                return True
    return False


def _is_icon_in_sentence(spoken: Element, words: str) -> bool:
    before, after = text_beside(spoken, after=False), text_beside(spoken, after=True)
    return (
        bool(before and after)
        and before.rstrip()[-1].isalpha()
        and words[0].isalpha()
        and words[-1] not in ":."
    )


def _beside(node: Node | None, after: bool) -> Element | None:
    if node and type(node) is not Element and not node.text.strip():
        node = node.next_sibling if after else node.previous_sibling
    return node if type(node) is Element else None
