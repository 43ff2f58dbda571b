"""Gives a price the decimal point that its small or raised cents stand for."""

import re

from turbohtml import Element, Text

from vera_cli.extract.plain.inventory import HIDDEN, Inventory, text_beside, words_of

_SIGN = r"(?:[$€£¥₹₽]|\b(?:USD|EUR|GBP|CHF|zł|kr|Kč|руб|lei)\b)"
_WHOLE = r"(?<![\d.,])(?P<whole>\d{1,3}(?:(?P<group>[,. \xa0])\d{3})+|\d+)\s*$"
_CENTS = re.compile(rf"\d\d(?: ?{_SIGN}|[p¢c])?(?:\*| ?/ ?\w+| each)?")
_SMALLER = re.compile(r"font-size|vertical-align")
_CENTS_CLASS = re.compile(
    r"(?:.*[_-])?(?:cents?|pence|penny|fraction|decimals?|minor|small|sup|super|superscript)|text-(?:xs|sm)|align-top"
)
_CLASS_WORDS = ("cent", "pen", "fraction", "decimal", "minor", "small", "sup", "text-", "align-top")


def write_cents(page: Inventory, raised: list[Element]) -> None:
    named = page.with_class({name for word in _CLASS_WORDS for name in page.classes_like(word, _CENTS_CLASS)})
    for element in dict.fromkeys(raised + page.tagged("small") + named + page.styled(_SMALLER)):
        if len(element) > 3 or HIDDEN in element.attrs or not _CENTS.fullmatch(cents := words_of(element)):
            continue
        earlier = _texts_before(element)
        before, after = "".join(node.data for node in earlier), text_beside(element, after=True)
        amount = re.search(rf"(?P<sign>{_SIGN}\s*)?{_WHOLE}", " ".join(before.split())[-40:])
        if not amount or after[:1].isdigit() or element.select_one("a") or element.closest("pre, code"):
            continue
        if not (amount["sign"] or re.match(rf"\s*{_SIGN}", cents[2:] + after[:9])):
            continue
        if _is_another_number(element, earlier[-1], before[-1].isspace(), after):
            continue
        for node in reversed(earlier):
            node.data = node.data.rstrip()
            if node.data:
                break
        element.text = ("," if amount["group"] == "." else ".") + cents + " " * element.text[-1].isspace()
        element.tag = "span"
        element.attrs.clear()


def _is_another_number(element: Element, last: Text, is_apart: bool, after: str) -> bool:
    if element.matches(
        "[class*=note i], [class*=ref i], [class*=count i], [class*=review i], a > sup:only-child"
    ):
        return True
    if is_apart:  # as in "£5 <small>12</small> left"
        return (
            re.match(r"\s*(?!each|per\b|zł|kr|Kč|EUR)[^\W\d]", after) is not None or "style" in element.attrs
        )
    # An editor cuts a number anywhere into runs of one style.
    return (
        element.tag == "span"
        and "style" in element.attrs
        and last.parent is not None
        and (type(last.parent) is Element and last.parent.attr("style") == element.attr("style"))
    )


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
