"""Gives a price the decimal point that its small or raised cents stand for."""

import re
from typing import cast

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import HIDDEN, Inventory, class_of, parent_of, text_beside, words_of
from vera_cli.extract.normalize.style_rules import StyleSheet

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
