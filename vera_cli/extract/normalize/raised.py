"""Writes superscripts, subscripts, notes' marks and raised cents so that they cannot fuse with other text."""

import re
from itertools import islice
from typing import cast
from urllib.parse import unquote

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import (
    HIDDEN,
    Inventory,
    children_of,
    class_of,
    parent_of,
    text_beside,
    words_of,
)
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
_MARK_CLASSES = {"footnote-reference", "footnote-ref", "footnote-anchor", "fnref", "footnoteRef", "noteref"}
_BACK_LINK_CLASSES = {
    "reversefootnote",
    "footnote-backref",
    "footnote-back",
    "mw-cite-backlink",
    "footnote-return",
}
_LONGEST_MARK = 12
_SIGN = (
    r"(?:[$£¥₠-₿฿]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|INR|BRL|MXN|ZAR|AED"
    r"|zł|kr|Kč|руб|грн|лв|lei|Ft|TL|RM|Rs)\b\.?)"
)
_WHOLE = r"(?<![\d.,])(?P<whole>\d{1,3}(?:(?P<group>[,. \xa0])\d{3})+|\d+)\s*$"
_CENTS = re.compile(rf"\d\d(?: ?{_SIGN}|[p¢c])?(?:\*| ?/ ?\w+| each)?")
_SIZE = re.compile(r"font-size\s*:\s*(\d*\.?\d+|(?:x+-)?small)([a-z%]*)")
_NAMES_CENTS = re.compile(
    r"(?<![a-z])(?:cents?|pence|penny|fraction|decimals?)(?![a-z])|Cents|Fraction|Decimal"
)
_NAMES_SMALL = re.compile(r"(?<![a-z])(?:minor|small|sup|super|superscript|text-xs|text-sm|align-top)(?!\S)")
_OTHER_NUMBER = "[class*=note i], [class*=ref i], [class*=count i], [class*=review i], a > sup:only-child"
_STARTS_WITH_NUMBER = ".//span[number(substring(normalize-space(text()), 1, 2)) >= 0][@class or @style]"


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


def note_links(page: Inventory) -> list[Element]:
    """The links that say that they lead to a note. Removes those that lead back."""
    for link in page.with_class(_BACK_LINK_CLASSES) + page.with_role("doc-backlink"):
        # Sphinx gives that role to a heading, which leads back to the contents.
        if (link.tag != "a" or not re.search(r"\d", link.text)) and not link.closest(
            "h1, h2, h3, h4, h5, h6"
        ):
            link.extract()
    return [
        link for link in page.with_class(_MARK_CLASSES) + page.with_role("doc-noteref") if link.tag == "a"
    ]


def write_note_marks(page: Inventory, links: list[Element]) -> None:
    labelled: set[Element] = set()
    numbers: dict[Element, int] = {}
    for link in dict.fromkeys(links):
        url = link.attr("href") or ""
        mark = write_note_mark(link)
        if not url.startswith("#") or not mark:
            continue
        # The note is in the same text, so its URL would only be noise.
        link.tag = "span"
        note = page.with_id(unquote(url[1:]))
        if note and note not in labelled and len(mark) <= _LONGEST_MARK:
            labelled.add(note)
            if note.tag in ("li", "p", "div", "aside") and str(_number(note, numbers)) != mark:
                _label(note, mark)


def write_note_mark(element: Element) -> str:
    """Returns the mark without its brackets."""
    words = words_of(element)
    mark = words.strip("[]() ")
    outer = parent_of(element)
    in_brackets = outer and outer.tag == "sup" and len(outer) < 9 and outer.text.lstrip()[:1] in ("[", "(")
    if (
        re.search(r"\w", mark)
        and words[0] not in "[("
        and not (in_brackets and outer and outer[0] != element)
    ):
        element.text = f"[{mark}]"
    return mark


def _number(note: Element, numbers: dict[Element, int]) -> int | None:
    """The number that a list gives the note. `numbers` remembers those of the lists seen so far."""
    notes = parent_of(note)
    if note not in numbers and notes and notes.tag == "ol":
        numbers.update((item, number) for number, item in enumerate(children_of(notes), 1))
    return numbers.get(note)


def _label(note: Element, mark: str) -> None:
    first = next((node for node in note.descendants if type(node) is Text and node.data.strip()), None)
    start = "".join(islice(note.stripped_strings, 3)).lstrip("[(^ ")
    after = start[len(mark) :][:1]
    has_mark = start.startswith(mark) and not (after.isdigit() or (after.isalpha() and mark[-1].isalpha()))
    if first and not has_mark and not note.select_one("li, h2, h3"):
        first.data = f"[{mark}] {first.data.lstrip()}"


def write_cents(page: Inventory, sheet: StyleSheet, raised: list[Element]) -> None:
    styled = cast("list[Element]", page.root.xpath(_STARTS_WITH_NUMBER))
    for element in dict.fromkeys(raised + page.tagged("small") + styled + page.styled(_SIZE)):
        if len(element) > 3 or HIDDEN in element.attrs or not _CENTS.fullmatch(cents := words_of(element)):
            continue
        earlier = _texts_before(element)
        before, after = "".join(node.data for node in earlier), text_beside(element, after=True)
        amount = re.search(rf"(?P<sign>{_SIGN}\s*)?{_WHOLE}", " ".join(before.split())[-40:])
        if (
            not amount
            or re.match(r"[\d%+]", after)
            or element.select_one("a")
            or element.closest("pre, code")
        ):
            continue
        is_price = amount["sign"] or re.match(rf"\s*{_SIGN}", cents[2:] + after[:9])
        touches = not (before[-1].isspace() or element.text[0].isspace())
        if _NAMES_CENTS.search(class_of(element)):
            are_cents = is_price or touches
        else:
            are_cents = is_price and touches and _is_smaller(element, earlier[-1], sheet)
        if not are_cents or element.matches(_OTHER_NUMBER):
            continue
        for node in reversed(earlier):
            node.data = node.data.rstrip()
            if node.data:
                break
        element.text = ("," if amount["group"] == "." else ".") + cents + " " * element.text[-1].isspace()
        element.tag = "span"
        element.attrs.clear()


def _is_smaller(element: Element, whole: Text, sheet: StyleSheet) -> bool:
    """A size alone shows nothing, since an editor cuts a number anywhere into runs that each state one."""
    if element.tag in ("small", "sup", "sub") or _NAMES_SMALL.search(class_of(element)):
        return True
    if not (size := sheet.declaration_of(element, _SIZE)):
        return False
    outer = parent_of(whole)
    other = sheet.declaration_of(outer, _SIZE) if outer else None
    is_relative = size[2] in ("%", "em", "er")
    if other and not (is_relative and outer == element.parent):
        return size[2] == other[2] and "small" not in size[1] + other[1] and float(size[1]) < float(other[1])
    return "small" in size[1] or (is_relative and float(size[1]) < (100 if size[2] == "%" else 1))


def _texts_before(element: Element) -> list[Text]:
    """The last few runs of text on the element's line."""
    line = element.closest("p, div, li, td, th, dd, h1, h2, h3, h4, body")
    texts: list[Text] = []
    for count, node in enumerate(element.preceding):
        if count > 16 or (type(node) is Element and node.tag == "br"):
            break
        if type(node) is Text and not node.closest(f"[{HIDDEN}]"):
            if node.closest("p, div, li, td, th, dd, h1, h2, h3, h4, body") != line:
                break
            texts.append(node)
    return texts[::-1]
