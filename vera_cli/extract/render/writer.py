"""Writes a tree as Markdown or plain text, after undoing the markup that only serves a browser's layout."""

import re
from typing import NamedTuple
from urllib.parse import urljoin

from turbohtml import Element, Markdown, PlainText, Text

from vera_cli.text import printable

_MARKDOWN = {
    links: Markdown(
        tables=Markdown.Tables(cell_blocks="text"),
        escaping=Markdown.Escaping(underscores=False),  # so that names from code can be searched for
        links=Markdown.Links(ignore=not links),
    )
    for links in (True, False)
}
_PLAIN = PlainText(layout="strict", bullet="- ")
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_BLOCKS = f"{_HEADINGS}, p, div, ul, ol, table, pre, blockquote"
_RENDERED_INLINE = "center, form, fieldset, legend, noscript, dialog, hgroup, search"
_ONLY_IN_LAYOUT_TABLES = "table, pre, h1, h2, blockquote"
_LONGEST_CELL = 1500
_PERMALINK_SIGNS = " \t\n\xa0\u200b¶#§🔗\uf0c1\ufe0e"
_LINK_SCHEME = re.compile(r"(?:https?|ftp|mailto|tel):|(?![^/?#]*:)", re.I)
_PLAINLY_ABSOLUTE = re.compile(r"https?://[\w.-]+/\S*$")  # spares most links the cost of urljoin
_BLANK_LINES = re.compile(r"\n{3,}")
# A gap is a run of blank lines or of line breaks. Fenced code is matched only to be stepped over.
_CODE_OR_GAP = re.compile(r"(`{3,}).*?\1|\n{3,}|  \n(?:\\\n)+", re.DOTALL)


class Style(NamedTuple):
    base: str  # what links are relative to; they stay relative if it is empty
    as_text: bool = False
    links: bool = True
    images: bool = False


def render(root: Element, style: Style) -> str:
    """The tree as Markdown or plain text. Changes `root`."""
    base, as_text, links, _ = style
    root.remove("img, hr")
    for element in root.select(_RENDERED_INLINE):
        element.tag = "div"
    _tidy_links(root, base, as_text)
    _remove_empty(root)
    for table in root.select("table"):
        _tidy_table(table, as_text)
    _part_neighbours(root)
    if as_text:
        for item in root.select("li:has(> p, > div)"):
            _join_to_bullet(item)
        text = _BLANK_LINES.sub("\n\n", root.to_text(_PLAIN))
    else:
        markdown = root.to_markdown(_MARKDOWN[links])
        text = _CODE_OR_GAP.sub(lambda found: found[0] if found[1] else "\n\n", markdown)
    return printable(text).replace("\xad", "").strip("\n").rstrip()


def _tidy_links(root: Element, base: str, as_text: bool) -> None:
    for link in root.select("a"):
        label = link.text.strip()
        reference = (link.attr("href") or "").strip()
        if not label.strip(_PERMALINK_SIGNS) and (not label or "#" in reference):
            if label:
                link.clear()
            link.tag = "span"
        elif not as_text:
            _point_link(link, _absolute(reference, base))


def _point_link(link: Element, address: str | None) -> None:
    link.attrs.pop("title", None)
    if not address or ("#" in address and _is_own_heading_link(link)):
        link.tag = "span"
    elif link.select_one(_BLOCKS):
        # Markdown cannot link a whole card, so the link moves to the card's heading or first text.
        link.tag = "div"
        heading = link.select_one(_HEADINGS)
        texts = (node for node in (heading or link).descendants if type(node) is Text and node.data.strip())
        if first := next(texts, None):
            first.wrap(Element("a", {"href": address}))
    else:
        link.attrs["href"] = address


def _is_own_heading_link(link: Element) -> bool:
    parent = link.parent
    in_heading = isinstance(parent, Element) and parent.matches(_HEADINGS)
    return in_heading and (link.attr("href") or "").startswith("#")


def _absolute(reference: str, base: str) -> str | None:
    try:
        address = reference if _PLAINLY_ABSOLUTE.match(reference) else urljoin(base, reference)
    except ValueError:
        return None
    return address if reference not in ("", "#") and _LINK_SCHEME.match(address) else None


def _remove_empty(root: Element) -> None:
    for element in reversed(root.select(f"li, tr, table, pre, blockquote, q, {_HEADINGS}")):
        if next(element.stripped_strings, None) is None:
            element.clear()
            element.tag = "div"


def _tidy_table(table: Element, as_text: bool) -> None:
    rows = _own_rows(table) if not table.select_one(_ONLY_IN_LAYOUT_TABLES) else []
    if (
        len(rows) < 2
        or table.attr("role") == "presentation"
        or all(len(cells) < 2 for cells in rows)
        or any(len(cell.text) > _LONGEST_CELL for cells in rows for cell in cells)
    ):
        for part in table.select(":scope > *, :scope > * > tr, :scope > * > tr > *"):
            part.tag = "div"
        table.tag = "div"
    elif as_text:
        # The renderer would pad every cell to the width of its column's longest.
        lines = ("\t".join(" ".join(cell.to_text().split()) for cell in cells).strip() for cells in rows)
        preformatted = Element("pre", None, [Text("\n".join(lines))])
        table.replace_with(*table.select("caption"), preformatted)


def _own_rows(table: Element) -> list[list[Element]]:
    return [row.select("td, th") for row in table.select("tr")]


def _join_to_bullet(item: Element) -> None:
    """Puts an item's first paragraph beside its bullet, which the renderer would leave alone on a line."""
    while True:
        shown = (node for node in item if isinstance(node, Element | Text) and node.text.strip())
        first = next(shown, None)
        if not isinstance(first, Element) or first.tag not in ("p", "div"):
            return
        if next(shown, None):
            first.insert_after(Element("div"))
        first.tag = "span"
        item = first


def _part_neighbours(root: Element) -> None:
    """Adds the space that a style sheet puts between links or buttons that touch."""
    for element in root.select("a + a, button, label, time"):
        if type(element.previous_sibling) is Element:
            element.insert_before(Text(" "))
