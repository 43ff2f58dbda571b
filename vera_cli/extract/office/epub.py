"""Reads an EPUB. Its chapters are web pages, so they are put into the plain form as any page is."""

import re
from html import escape

from turbohtml import Document, Element

from vera_cli.errors import VeraError
from vera_cli.extract.content.visibility import readable_copy, remove_hidden
from vera_cli.extract.decoding import decode
from vera_cli.extract.normalize.style_rules import own_css
from vera_cli.extract.office.contents import add_headings, read_contents
from vera_cli.extract.office.package import Package, attribute, damaged, part_named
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
