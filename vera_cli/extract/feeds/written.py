"""A feed of any format as its site wrote it, except that HTML has been made text."""

from typing import NamedTuple

from turbohtml import Text

from vera_cli.extract.normalize.inventory import Inventory
from vera_cli.extract.normalize.raised import write_raised_text
from vera_cli.extract.normalize.style_rules import StyleSheet
from vera_cli.extract.parsing import parse_html

_MOST_HTML = 50_000  # only the start of an entry's text is given


class FeedItem(NamedTuple):
    id: str
    title: str
    link: str
    dates: list[str]  # the best first
    author: str
    summary: str


class Feed(NamedTuple):
    title: str
    description: str
    author: str
    language: str
    home: str
    items: list[FeedItem]
    is_cut_short: bool = False


def text_of_html(html: str) -> str:
    if "<" not in html and "&" not in html:
        return html
    page = parse_html(f"<body>{html[:_MOST_HTML]}")
    page.remove("script, style, template, svg, iframe, [hidden]")
    for element in page.select(
        "p, div, br, li, td, th, dt, dd, pre, blockquote, h1, h2, h3, h4, h5, h6, figcaption"
    ):
        element.insert_before(Text(" "))
        element.insert_after(Text(" "))
    if page.select_one("sup, sub") and (body := page.select_one("body")):
        inventory = Inventory(body)
        write_raised_text(inventory, StyleSheet("", inventory))
    return page.text
