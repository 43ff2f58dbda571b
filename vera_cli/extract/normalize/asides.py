"""Sets apart the words that only a style keeps out of the text around them."""

import re
from itertools import islice

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import (
    HIDDEN,
    UNREADABLE,
    Inventory,
    class_of,
    has_text,
    parent_of,
    text_beside,
    words_of,
)
from vera_cli.extract.normalize.style_rules import StyleSheet

_NOTE_CLASSES = {
    "sidenote", "marginnote", "side-note", "margin-note", "tooltiptext", "tooltip-text", "tooltip-content",
}  # fmt: skip
_NAMED_AS_NOTE = re.compile(
    r"(?:foot|side|margin|end|hover)[_-]?note|tool-?tip|popover|annotation|\bfn\b", re.I
)
_MARK = re.compile(r"[\[(]?(?:\d{1,3}|[*†‡§?ⓘ]{1,3})[\])]?")
_RUNNING_TEXT = "p, li, dd, td, blockquote"
_MAYBE_MARKS = (
    "sup, sup *, a[href^='#'], [aria-describedby], [popovertarget], [data-note], [data-footnote], "
    "[data-tooltip], [data-tippy-content], [data-bs-content], span[class*=note]"
)
_NOTE_ATTRIBUTES = (
    "data-footnote", "data-note", "data-tooltip", "data-tippy-content", "data-bs-content", "data-content",
    "data-bs-title", "data-text", "data-tip", "data-title", "title",
)  # fmt: skip
_CLOSED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?!\.)")
_LONGEST_NOTE = 2000
_QUOTE_CLASSES = {
    "quote", "bbcode_quote", "bbcode-quote", "bbCodeQuote", "bb-quote", "bbc_quote", "forum-quote",
    "post-quote", "quotebox", "quotemain", "quoted-text", "gmail_quote",
}  # fmt: skip


def set_asides_apart(page: Inventory, sheet: StyleSheet, hidden: list[Element]) -> None:
    hidden = [own for own in hidden if HIDDEN in own.attrs and not own.closest(UNREADABLE)]
    loose = [own for own in hidden if own.tag == "aside" or _NAMED_AS_NOTE.search(class_of(own))]
    _bring_notes_to_their_marks(page, loose)
    notes = [
        own for own in page.with_class(_NOTE_CLASSES) + page.with_role("tooltip") if HIDDEN not in own.attrs
    ]
    notes += [
        own for own in sheet.shown_on_hover() if own.closest(_RUNNING_TEXT) and sheet.may_have(own, _CLOSED)
    ]
    notes += filter(_follows_mark, hidden)
    for note in dict.fromkeys(notes):
        if (
            note.tag in ("span", "small")
            and text_beside(note, after=False)
            and has_text(note)
            and not note.closest("pre, code")
            and not (
                HIDDEN in note.attrs and (note.closest("button, nav") or len(words_of(note)) > _LONGEST_NOTE)
            )
        ):
            _set_apart(note)
    quotes = [
        element
        for element in page.with_class(_QUOTE_CLASSES)
        if element.matches("div:not(blockquote > *)")
        and not element.select_one("blockquote, form, h1, h2, h3")
    ]
    for quote in quotes:
        quote.tag = "blockquote"


def _set_apart(note: Element) -> None:
    for name in (HIDDEN, "role"):  # or it would go as a pop-up
        note.attrs.pop(name, None)
    if words_of(note)[0] not in "[(":
        texts = [node for node in note.descendants if type(node) is Text]
        texts[0].data = texts[0].data.lstrip()
        texts[-1].data = texts[-1].data.rstrip()
        note.insert(0, Text(" ["))
        note.append(Text("]" + " " * text_beside(note, after=True)[:1].isalnum()))


def _follows_mark(element: Element) -> bool:
    """Whether a note's mark comes right before it, and the two belong together."""
    before = next((node for node in islice(element.previous_siblings, 2) if has_text(node)), None)
    if not (before and (outer := parent_of(element)) and _MARK.fullmatch(mark := before.text.strip())):
        return False
    is_wrapped = outer.tag in ("span", "sup", "a", "abbr", "label") and len(outer) < 6
    names = f"{class_of(element)} {class_of(outer) if is_wrapped else ''}"
    is_named = "note" in names.lower() or _NAMED_AS_NOTE.search(names) is not None
    is_set_off = outer.tag == "sup" or before.matches("sup, a, button, label") or not mark.isdigit()
    return is_wrapped + is_named + is_set_off > 1


def _bring_notes_to_their_marks(page: Inventory, loose: list[Element]) -> None:
    """A note that shows only while its mark is pointed at is kept elsewhere, or in an attribute."""
    marks = _MAYBE_MARKS + ", span" * any("id" in note.attrs for note in loose)
    numbered = {
        words.partition(" ")[0].strip("[]().:"): note
        for note in reversed(loose)
        if "note" in class_of(note).lower() and " " in (words := words_of(note))
    }
    brought: set[str] = set()
    read: set[Element] = set()
    for mark in page.root.select(f":is({_RUNNING_TEXT}) :is({marks})"):
        if len(mark) > 3 or mark.closest(f"[{HIDDEN}], nav, pre, code"):
            continue
        is_mark = _MARK.fullmatch(mark.text.strip()) is not None
        note = _note_of(mark, is_mark, page)
        if not note and is_mark and mark.tag == "sup" and not mark.select_one("a"):
            note = numbered.pop(mark.text.strip("[]() "), None)
        if note and (note.closest(UNREADABLE) or not note.closest(f"[{HIDDEN}], [role=tooltip], [popover]")):
            continue
        if note:
            note.remove(UNREADABLE)
            words = "" if note in read or note.select_one("form, nav, h1") else words_of(note)
            read.add(note)
        else:
            words = next(filter(None, map(mark.attr, _NOTE_ATTRIBUTES)), "") if is_mark else ""
            words = "" if words.count(" ") < 3 or mark.closest("a[href]:not([href^='#'])") else words
        if words and words not in brought and len(words) <= _LONGEST_NOTE and text_beside(mark, after=False):
            brought.add(words)
            (mark.closest("sup") or mark).insert_after(aside := Element("span", None, [Text(words)]))
            _set_apart(aside)
            if note:
                note.clear()


def _note_of(mark: Element, is_mark: bool, page: Inventory) -> Element | None:
    names = [mark.attr("aria-describedby"), mark.attr("popovertarget")]
    if is_mark:
        names = [mark.attr(name) for name in mark.attrs if name == "href" or name.startswith("data-")] + names
    notes = (page.with_id(name.removeprefix("#")) for name in islice(filter(None, names), 6))
    note = next((note for note in notes if note and note != mark and note not in mark.ancestors), None)
    # What describes a link is mostly "Opens in a new window".
    is_note = note and (
        is_mark or note.matches("[role=tooltip], [popover]") or _NAMED_AS_NOTE.search(class_of(note))
    )
    return note if is_note else None
