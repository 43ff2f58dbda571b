"""Reads an EPUB. Its chapters are web pages, so they are put into the plain form as any page is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import groupby, islice, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from turbohtml import Document, Element, Text

from vera_cli.errors import VeraError
from vera_cli.extract.content.visibility import readable_copy, remove_hidden
from vera_cli.extract.decoding import decode
from vera_cli.extract.normalize.style_rules import own_css
from vera_cli.extract.office.package import Package, Xml, attribute, damaged, part_named
from vera_cli.extract.parsing import parse_html
from vera_cli.text import one_line, shorten

CONTAINER = "META-INF/container.xml"

# To an HTML parser, `<title/>` only opens the element, and CDATA is a comment that ends at the first `>`.
_ONLY_XML = re.compile(
    r"<(?!br\b)(?P<tag>[A-Za-z][\w:-]*+)(?P<attributes>[^<>]*)(?<=/)>|<!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    r"|<!--.*?(?:-->|\Z)|<(?P<code>script|style)\b.*?(?:</(?P=code)|\Z)",
    re.DOTALL,
)
_SHIFTED = re.compile(r"top: *(-?)0\.\d+em;\s*vertical-align: *baseline")  # LibreOffice's way
_BINARY = re.compile(
    r"\0|(?:[\x01-\x08\x0e-\x1a][^\x01-\x08\x0e-\x1a]{0,30}+){4}"
)  # a stray one is no damage
_END = re.compile(r"</(?:\w+:)?(?:body|html|dtbook)\s*>|</svg>\s*\Z|<body\b[^<>]*/>", re.IGNORECASE)
_NAMED_CHAPTERS = 20
_WITHIN_THE_BOOK = re.compile(r"(?![A-Za-z][\w+.-]*:|#)")
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_BLOCKS = "p, div, li, td, th, dt, dd, pre, blockquote, section, header, body"
_NUMBER = re.compile(r"(?:[^\W\d]+ )?[\dIVXLC][\dIVXLC.]*\W+")
_OPENING_BLOCKS, _OPENING_TEXTS = 3, 30  # a number or a motto may come before the title


def contents_name(package: Package) -> str:
    """The part that describes the book and lists its chapters."""
    return attribute(package.xml(CONTAINER).find(".//{*}rootfile"), "full-path")


def read_chapters(package: Package) -> tuple[Element, list[str]]:
    """And a notice for each that is damaged."""
    name = contents_name(package)
    contents = package.xml(name)
    items = {item.get("id"): item for item in contents.iterfind("{*}manifest/{*}item")}
    spine = [items.get(one.get("idref")) for one in contents.iterfind("{*}spine/{*}itemref")]
    if not spine or any(item is None for item in spine):
        raise damaged()
    chapters = dict.fromkeys(
        part_named(item.get("href", ""), name)
        for item in spine
        if item is not None and not item.get("media-type", "").startswith("image/")
    )
    locked = package.xml("META-INF/encryption.xml").iter("{*}CipherReference")
    if any(part_named(one.get("URI", ""), "") in chapters for one in locked):  # fonts alone may be, too
        raise VeraError("unreadable", "the book is encrypted (DRM)")
    entries, levels = read_contents(package, name, list(items.values())), dict[int, int]()
    book, notices = Element("div"), []
    for chapter in chapters:
        text, fault = _source(package, chapter)
        page, listed = parse_html(_ONLY_XML.sub(_as_html, text)), entries.get(chapter, [])
        body = page.select_one("body") or Element("body")
        # A page that is meant to be blank is not in the contents.
        is_expected = bool(listed) or not (entries or body.select_one("*"))
        if is_expected and not (fault or body.text.strip() or body.select_one("[src], [data], svg, [style]")):
            fault = "empty"
        if fault:
            title = f"{shorten(listed[0].label, 100)!r} in " if listed else ""
            notices.append(f"the chapter {title}{shorten(one_line(chapter), 100)} is {fault}")
        add_headings(body, listed, levels)
        book.append(_chapter(package, chapter, page, body))
    if more := notices[_NAMED_CHAPTERS:]:
        notices[_NAMED_CHAPTERS:] = [f"{len(more)} more chapters cannot be read whole"]
    return book, notices


def _source(package: Package, name: str) -> tuple[str, str]:
    """As much of a chapter as is sound, and what is wrong with it, if anything."""
    try:
        text = decode(None, package[name])
    except VeraError as error:
        if error.kind != "unreadable":
            raise
        return "", "damaged" if name in package.names else "missing"
    if not text.strip():
        return "", "empty"
    if binary := _BINARY.search(text.rstrip("\0")):
        start = text[: binary.start()]
        return (start, "damaged, so only its start is given") if "<body" in start else ("", "damaged")
    if not text.lstrip().startswith("<") and "<html" not in text:
        return "", "damaged"
    return text, "" if _END.search(text) else "cut short"


def _as_html(found: re.Match[str]) -> str:
    if tag := found["tag"]:
        return f"<{tag}{found['attributes'][:-1]}></{tag}>"
    return found[0] if found["text"] is None else escape(found["text"])


def _chapter(package: Package, name: str, page: Document, body: Element) -> Element:
    for link in body.select("a"):
        if "noteref" in (link.attr("epub:type") or ""):
            link.attrs["role"] = "doc-noteref"
    linked = {part_named(link.attr("href") or "", name) for link in page.select("link[rel~=stylesheet i]")}
    sheets = [decode(None, package[part]) for part in package.matching(r".*\.css") if part in linked]
    css = _SHIFTED.sub(lambda found: f"vertical-align: {'super' if found[1] else 'sub'}", "".join(sheets))
    chapter = readable_copy(body, css + own_css(page))
    remove_hidden(chapter)
    for element in chapter.select("a[href], img[src]"):
        url = element.attr(key := "href" if element.tag == "a" else "src") or ""
        if url.startswith("#") and not re.search(r"\w", element.text):
            continue  # a permalink, which the writer drops
        if url.startswith("#") or _WITHIN_THE_BOOK.match(url):
            del element.attrs[key]
    return chapter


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
