"""Removes the dialogs that ask for consent to cookies, whatever they are built of."""

import re
from itertools import islice
from typing import cast

from turbohtml import Element

from vera_cli.extract.barriers.consent import AGREES, PRIVACY, TRACKING
from vera_cli.extract.barriers.phrases import mentions, pattern
from vera_cli.extract.content.boilerplate import SIGNS_OF_CONTENT
from vera_cli.extract.normalize.inventory import BUTTON, text_beside, words_of

_TOPICS = TRACKING.replace("personali[sz]ed", "personali").split("|")
_NAMED = ":is(div, section, aside, form):is({})".format(
    ", ".join(f"[class*={name} i], [id*={name} i]" for name in ("cookie", "consent", "gdpr"))
)
_BUTTONS = f"button, [role=button], [{BUTTON}], [onclick], [class*=btn i], [class*=button i], a[href='#']"
_IN_CONTENT = "main, article, [role=main], .section, section[id]"
_OVERLAY = r"banner|overlay|pop-?up|notice|modal|dialog|toast|\bcmp|\bcc-|onetrust|didomi|fixed|sticky"
_OWN_USE = (
    r"\b(?:we|site|website|wir|nous)\b.{0,40}\b(?:us(?:es?|ing)|verwende|nutz|utilis).{0,30}cookies"
    r"|\bwe\b.{0,40}\b(?:store|access) information on (?:a|your) device|\bcookies (?:help|allow|enable) us\b"
)
_ACKNOWLEDGES = (
    r"^\W*(?:ok(?:ay)?\b|got it|i understand|understood|continue$|dismiss|close$|that.s fine|verstanden)"
)
_LONGEST = 3000
_SHORTEST_TEXT = 20
_MOST_PARAGRAPHS = 40  # beside so many, the model tells a dialog from the content
_MOST_TRIED = 12
_MOST_LINKS = 10


def remove_consent_dialogs(body: Element) -> None:
    for element in body.select(_NAMED):
        if _is_named_dialog(element):
            element.clear()
    headline = body.select_one("h1")
    if headline and mentions("cookie|consent|privacy", headline.text[:300]):
        return  # a policy, or a wall
    if len(body.select("p")) > _MOST_PARAGRAPHS:
        return
    text = " ".join(own for own in body.stripped_strings if len(own) > _SHORTEST_TEXT).lower()
    # Without its first letter, which may be a capital.
    if tests := [f"contains(., '{topic[topic.isascii() :]}')" for topic in _TOPICS if topic in text]:
        path = f".//*[text()[string-length(.) > {_SHORTEST_TEXT}][{' or '.join(tests)}]]"
        holders = cast("list[Element]", body.xpath(path))
        for holder in dict.fromkeys(holders[:_MOST_TRIED] + holders[-_MOST_TRIED:]):
            if not holder.closest("a, button") and (dialog := _dialog_around(holder)):
                dialog.clear()


def _is_named_dialog(element: Element) -> bool:
    """A recipe for cookies or a manual's section on them has the name too, but it is in the content."""
    return bool(
        element.select_one(_BUTTONS)
        and not element.select_one(SIGNS_OF_CONTENT)
        and not element.closest(_IN_CONTENT)
        and re.search(
            r"(?i)accept|agree|allow|consent|privacy|partners|akzept|zustimm|\bok\b", element.text[:_LONGEST]
        )
    )


def _dialog_around(holder: Element) -> Element | None:
    """The smallest box that talks of tracking and offers a choice, with the heading and links around it."""
    dialog = None
    for box in (holder, *islice(holder.ancestors, 4)):
        if (
            type(box) is not Element
            or box.matches(f"body, {SIGNS_OF_CONTENT}")
            or box.select_one(SIGNS_OF_CONTENT)
        ):
            break
        if len(words := " ".join(box.stripped_strings)) > _LONGEST:
            break
        if dialog:
            inside = set(dialog.stripped_strings)
            if not all(
                own in inside or (len(own) < 60 and mentions(PRIVACY, own)) for own in box.stripped_strings
            ):
                break
            dialog = box
        elif _asks_for_consent(box, words):
            dialog = box
    return dialog


def _asks_for_consent(box: Element, words: str) -> bool:
    if len(box.select("a")) > _MOST_LINKS:
        return False
    is_own_use = mentions(_OWN_USE, words)
    is_overlay = mentions(
        _OVERLAY, " ".join([box.tag, *filter(None, map(box.attr, ("class", "id", "style", "role")))])
    )
    labels = [
        label
        for control in box.select(f"{_BUTTONS}, a")
        if is_own_use
        or not re.match(r"\s*[\w,.]", text_beside(control, after=True))
        or control.tag == "button"
        if 0 < len(label := control.attr(BUTTON) or words_of(control)) < 40
    ]
    choices = sum(mentions(AGREES, label) and not mentions(r"^\w+-\w|^accepted", label) for label in labels)
    if is_own_use:
        asks = choices or is_overlay or any(mentions(_ACKNOWLEDGES, label) for label in labels)
    elif box.closest(_IN_CONTENT) or box.matches("p ~ :has(~ p)"):  # a text may talk of cookies too
        asks = choices and (is_overlay or len(box.select("button")) >= choices > 1)
    else:
        asks = choices
    if not asks:
        return False
    # A story that shares the box comes first, or is most of it.
    on_topic = [mentions(PRIVACY, own.text) for own in box.select("p") if len(words_of(own)) > 10] or [True]
    topics = {topic.lower() for topic in pattern(PRIVACY).findall(words)}
    return on_topic[0] and 2 * sum(on_topic) >= len(on_topic) and (is_own_use or len(topics) > 1)
