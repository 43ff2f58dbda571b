"""Writes superscripts and subscripts on the line, so that they cannot fuse with what they follow."""

import re
from itertools import islice

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import HIDDEN, Inventory, class_of, parent_of, text_beside, words_of
from vera_cli.extract.normalize.notes import note_links, write_note_mark, write_note_marks
from vera_cli.extract.normalize.prices import write_cents
from vera_cli.extract.normalize.style_rules import StyleSheet

_SHIFTED = re.compile(r"vertical-align\s*:\s*su(?:per|b)")
_RAISED = re.compile(r"vertical-align\s*:\s*super")
_RAISED_CLASSES = {"sup", "superscript", "align-super", "supscript"}
_LOWERED_CLASSES = {"subscript", "align-sub"}
_NOTE_CLASS = re.compile(
    r"(?<!de)note|\bfn|(?<![a-z])(?:x?ref(?:s|erences?|num)?|cit(?:e|ations?)?)(?![a-z])", re.I
)
_ORDINAL = re.compile(
    r"\d(?:st|nd|rd|th|er|re|ère|ème|eme|es|º|ª|de|ste)|[IVX](?:e|er|ème)|M(?:me|lle|r|rs)|[Nn][o°]"
)
_TRADE_MARK = re.compile(r"TM|SM|MD|MC|\(R\)|\(TM\)")
_ONE_TERM = re.compile(r"[+−–-]?(?:\d+(?:[.,]\d+)*|[^\W_]+)|\d*[+−-]|\([^()]*\)")
_WHOLE_PRICE = re.compile(r"[$€£¥₹]\s?\d[\d,. ]*$")
_CURRENCY = re.compile(r"\s?(?:[$€£]|zł|kr|Kč|руб|₽|lei)")
_PHRASE = re.compile(r"[^\W\d]{3} [^\W\d]{3}")
_LONGEST = 40


def write_raised_text(page: Inventory, sheet: StyleSheet) -> None:
    scripts = page.tagged("sub", "sup")
    by_rule = sheet.elements_with(_SHIFTED)
    raised = {*page.styled(_RAISED), *(sheet.elements_with(_RAISED) if by_rule else ())}
    for element in page.styled(_SHIFTED) + by_rule + page.with_class(_RAISED_CLASSES | _LOWERED_CLASSES):
        if element.tag in ("span", "font", "small", "i", "em", "b") and not element.closest("sup, sub"):
            is_raised = element in raised or not _RAISED_CLASSES.isdisjoint(class_of(element).split())
            element.tag = "sup" if is_raised else "sub"
            scripts.append(element)
    write_cents(page, sheet, scripts)
    links = note_links(page)
    if scripts:
        # Innermost first, for a power of a power.
        for element in reversed(list(page.root.iter_elements(("sup", "sub")))):
            links += _write(element)
    write_note_marks(page, links)


def _write(element: Element) -> list[Element]:
    """Returns the links to notes that it holds."""
    element.remove(f"[{HIDDEN}]")
    words = words_of(element)
    if not re.search(r"[\w+−-]", words) or element.tag not in ("sup", "sub"):
        return []
    if len(words) > _LONGEST or _PHRASE.search(words):
        _enclose(element, " ", " ")  # small print
        return []
    if element.tag == "sup":
        link = element.closest("a")
        if links := element.select("a") or (
            [link]
            if link and list(islice(link.stripped_strings, 4)) == list(element.stripped_strings)
            else []
        ):
            return links
        if _NOTE_CLASS.search(class_of(element)) or words[0] == "[":
            write_note_mark(element)
            return []
    before, after = text_beside(element, after=False)[-30:], text_beside(element, after=True)[:5]
    _enclose(element, *_signs(element, words, before, after))
    return []


def _signs(element: Element, words: str, before: str, after: str) -> tuple[str, str]:
    """What goes on the two sides of the raised or lowered words."""
    is_raised = element.tag == "sup"
    if is_raised:
        if _ORDINAL.fullmatch(before[-1:] + (words.lower() if len(words) == 2 else words)):
            return "", ""
        if _TRADE_MARK.fullmatch(words):
            return " ", ""
        if words.isdigit() and after[:1] in ("/", "⁄") and _is_before_denominator(element):
            return " " * before[-1:].isdigit(), ""
        is_price = _WHOLE_PRICE.search(before) or (before[-1:].isdigit() and _CURRENCY.match(after))
        if is_price and (re.fullmatch(r"[.,]\d\d", words) or (len(words) == 2 and before[-1] in ".,")):
            return "", ""
        if words[-1] in "$€£¥":
            return "", ""
    elif before[-1:] in ("/", "⁄") or words[0] == "/":
        return "", ""
    sign = "^" if is_raised else "_"
    # The 2 of H_2O plainly ends before the O.
    runs_on = after[:1].isalnum() and after[0] < "\u2e80" and not element.text[-1].isspace()
    if not is_raised and words.isdigit() and after[:1].isalpha():
        runs_on = False
    if not before and is_raised and words.isdigit() and re.match(r"\s|\w{3}", after):
        return "[", "] "  # the number of a note or a verse
    return (sign, "") if _ONE_TERM.fullmatch(words) and not runs_on else (f"{sign}(", ")")


def _is_before_denominator(element: Element) -> bool:
    slash = element.next_sibling
    below = slash and slash.next_sibling
    return bool(
        slash and len(slash.text) == 1 and type(below) is Element and below.matches("sub, [data-sub]")
    )


def _enclose(element: Element, opening: str, closing: str) -> None:
    text = element.text
    if element.tag == "sub" and parent_of(element):
        element.attrs["data-sub"] = ""
    if opening == " ":
        element.insert(0, Text(" "))
        element.append(Text(closing))
    else:
        element.text = f"{opening}{' '.join(text.split())}{closing}{' ' * text[-1].isspace()}"
    element.tag = "span"
