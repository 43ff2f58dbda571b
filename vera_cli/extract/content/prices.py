"""Keeps the price under a product's name, which is too short and too lonely for the model."""

import re

from vera_cli.extract.content.selection import LINE, Selection

PRICE = re.compile(r"(?:[$€£¥￥₹₩]|\b(?:USD|EUR|GBP|CHF))\s?\d|\d\s?(?:[€£₽円元]|(?:zł|Kč|kr|USD|EUR|CHF)\b)")
_BLOCKS_BELOW_THE_NAME = 20


def keep_price(page: Selection) -> None:
    """The first line with a price, and those right after it, since one may be the price before a sale."""
    if (name := page.subject.headline) is None or (page.subject.has_date and page.subject.has_author):
        return
    shown: set[str] = set()
    for index in range(name + 1, min(name + 1 + _BLOCKS_BELOW_THE_NAME, len(page.blocks))):
        block = page.blocks[index]
        if block.size < LINE / 2 and block.linked < 0.5 and block.tag != "tr" and PRICE.search(block.text):
            page.kept[index] |= block.text not in shown
            shown.add(block.text)
        elif shown or block.tag == "h2" or (page.kept[index] and block.size > 2 * LINE):
            return
