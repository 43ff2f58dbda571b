"""Gives a book's chapters the headings of its table of contents, where they have none of their own."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from turbohtml import Element, Text

from vera_cli.extract.decoding import decode
from vera_cli.extract.office.package import Package, Xml, attribute, part_named
from vera_cli.extract.parsing import parse_html
from vera_cli.text import one_line

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_BLOCKS = "p, div, li, td, th, dt, dd, pre, blockquote, section, header, body"
_NUMBER = re.compile(r"(?:[^\W\d]+ )?[\dIVXLC][\dIVXLC.]*\W+")
_OPENING_BLOCKS, _OPENING_TEXTS = 3, 30  # a number or a motto may come before the title


class TocEntry(NamedTuple):
    fragment: str
    label: str
    depth: int  # from 1


def read_contents(package: Package, name: str, items: list[Xml]) -> dict[str, list[TocEntry]]:
    """By chapter. `items` are the files that the part `name` lists."""
    entries = defaultdict[str, list[TocEntry]](list)
    pages = [item for item in items if "nav" in item.get("properties", "").split()]
    older = [item for item in items if "dtbncx" in item.get("media-type", "")]
    for item in pages[:1] + older[:1]:
        if entries or (part := part_named(item.get("href", ""), name)) not in package.names:
            continue
        for target, label, depth in (_from_page if item in pages else _from_ncx)(package, part):
            file, _, fragment = target.partition("#")
            if label := one_line(label):
                entries[part_named(file, part) if file else part].append(
                    TocEntry(unquote(fragment), label, depth)
                )
    return entries


def _from_page(package: Package, part: str) -> Iterator[tuple[str, str, int]]:
    lists = parse_html(decode(None, package[part]).replace("<title/>", "")).select("nav")
    for nav in [one for one in lists if "toc" in (one.attr("epub:type") or "toc")][:1]:
        for link in nav.select("a[href]"):
            depth = sum(getattr(above, "tag", "") == "li" for above in link.ancestors)
            yield link.attr("href") or "", link.text, depth or 1


def _from_ncx(package: Package, part: str) -> Iterator[tuple[str, str, int]]:
    for point in package.xml(part, may_be_loose=True).iter("{*}navPoint"):
        depth = 1 + len(list(point.iterancestors("{*}navPoint")))
        yield attribute(point.find("{*}content"), "src"), point.findtext("*/{*}text") or "", depth


def add_headings(body: Element, entries: list[TocEntry], levels: dict[int, int]) -> None:
    """`levels` has the level of the last heading at each depth, and is kept from chapter to chapter."""
    texts: list[Text] = []
    starts = {"": 0, body.attr("id") or "": 0}
    for node in body.descendants if entries else ():
        if isinstance(node, Element):
            starts.setdefault(node.attr("id") or node.attr("name") or "", len(texts))
        elif (
            isinstance(node, Text)
            and node.data.strip()
            and getattr(node.parent, "tag", "") not in ("script", "style")
        ):
            texts.append(node)
    places = sorted({starts[entry.fragment] for entry in entries if entry.fragment in starts})
    ends = dict(zip(places, [*places[1:], len(texts)], strict=False))
    for entry in entries:
        if (start := starts.get(entry.fragment, -1)) in ends:
            level = min(6, levels.get(entry.depth) or levels.get(entry.depth - 1, entry.depth - 1) + 1)
            opening = texts[start : min(ends.pop(start), start + _OPENING_TEXTS)]
            levels[entry.depth] = _head(opening, entry.label, level) if opening else level


def _head(opening: list[Text], label: str, level: int) -> int:
    """Makes a heading of the label, in place of the lines that spell it, and returns the heading's level."""
    lines = [(block, list(texts)) for block, texts in islice(groupby(opening, _block), _OPENING_BLOCKS)]
    headings = [block for block, _ in lines if block.matches(_HEADINGS)]
    first = one_line("".join(text.data for text in lines[0][1]))
    if (number := _NUMBER.match(first)) and _letters(first[number.end() :]) == _letters(label):
        label = f"{number[0]}{label}"  # which the contents leave out
    title, spelled, spelling = _letters(label), "", []
    for _, texts in takewhile(lambda line: line[0] not in headings, lines):
        for at, text in enumerate(texts, 1):
            spelled += _letters(text.data)
            spelling.append((text, spelled == title or (at == len(texts) and title.endswith(spelled))))
    count = max((at for at, (_, is_title) in enumerate(spelling, 1) if is_title), default=0)
    if headings and not count:
        return int(headings[0].tag[1])
    block = lines[0][0]
    heading = Element(f"h{level}", None, [Text(label)])
    # A line that is all title gives way to it. Elsewhere the text may be all one block.
    (block if block.matches("p, pre") else _outermost(opening[0], block)).insert_before(heading)
    if _letters(lines[0][0].text) in title or not block.matches("p, pre"):
        for text, _ in spelling[:count]:
            text.data = ""
    return level


def _block(text: Text) -> Element:
    parent = text.parent
    assert isinstance(parent, Element)
    return parent.closest(_HEADINGS) or parent.closest(_BLOCKS) or parent


def _outermost(text: Text, block: Element) -> Element | Text:
    inside = [one for one in takewhile(lambda one: one != block, text.ancestors) if isinstance(one, Element)]
    return inside[-1] if inside else text


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
