"""Reads an EPUB. Its chapters are web pages, so they are put into the plain form as any page is."""

import re
from html import escape

from turbohtml import Element

from vera_cli.errors import VeraError
from vera_cli.extract.content.visibility import readable_copy, remove_hidden
from vera_cli.extract.office.package import Package, attribute, damaged, part_named
from vera_cli.extract.parsing import decode_html, parse_html
from vera_cli.extract.plain.style_rules import own_css

CONTAINER = "META-INF/container.xml"

# To an HTML parser, `<title/>` only opens the element, and CDATA is a comment that ends at the first `>`.
_ONLY_XML = re.compile(
    r"<(?!br\b)(?P<tag>[A-Za-z][\w:-]*+)(?P<attributes>[^<>]*)(?<=/)>|<!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    r"|<!--.*?(?:-->|\Z)|<(?P<code>script|style)\b.*?(?:</(?P=code)|\Z)",
    re.DOTALL,
)
_SHIFTED = re.compile(r"top: *(-?)0\.\d+em;\s*vertical-align: *baseline")  # LibreOffice's way
_WITHIN_THE_BOOK = re.compile(r"(?![A-Za-z][\w+.-]*:|#)")


def contents_name(package: Package) -> str:
    """The part that describes the book and lists its chapters."""
    return attribute(package.xml(CONTAINER).find(".//{*}rootfile"), "full-path")


def read_chapters(package: Package) -> Element:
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
    return Element("div", None, [_chapter(package, chapter) for chapter in chapters])


def _as_html(found: re.Match[str]) -> str:
    if tag := found["tag"]:
        return f"<{tag}{found['attributes'][:-1]}></{tag}>"
    return found[0] if found["text"] is None else escape(found["text"])


def _chapter(package: Package, name: str) -> Element:
    page = parse_html(_ONLY_XML.sub(_as_html, decode_html(None, package[name])))
    body = page.select_one("body") or Element("body")
    for link in body.select("a"):
        if "noteref" in (link.attr("epub:type") or ""):
            link.attrs["role"] = "doc-noteref"
    linked = {part_named(link.attr("href") or "", name) for link in page.select("link[rel~=stylesheet i]")}
    sheets = [decode_html(None, package[part]) for part in package.matching(r".*\.css") if part in linked]
    css = _SHIFTED.sub(lambda found: f"vertical-align: {'super' if found[1] else 'sub'}", "".join(sheets))
    chapter = readable_copy(body, css + own_css(page))
    remove_hidden(chapter)
    for element in chapter.select("a[href], img[src]"):
        address = element.attr(key := "href" if element.tag == "a" else "src") or ""
        if address.startswith("#") and not re.search(r"\w", element.text):
            continue  # a permalink, which the writer drops
        if address.startswith("#") or _WITHIN_THE_BOOK.match(address):
            del element.attrs[key]
    return chapter
