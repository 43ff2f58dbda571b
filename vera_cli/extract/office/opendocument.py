"""Rewrites what anydoc would misread in an OpenDocument file."""

import re

from lxml import etree

from vera_cli.extract.office.marks import LOWERED, RAISED, UNTITLED_SLIDE, as_drawn, is_picture_font, marked
from vera_cli.extract.office.package import Package, Xml, attribute, remove
from vera_cli.extract.office.sheets import hidden_sheets_notice, refuse_too_many_cells

Look = dict[str, str]

_OFFICE, _TEXT, _DRAW, _PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "drawing", "presentation")
)
_PROPERTIES = ("text-position", "display", "font-name", "font-family")
_DEEPEST_STYLE = 20


def prepare_opendocument(package: Package) -> list[str]:
    refuse_too_many_cells(package["content.xml"].count(b"</table:table-cell>"))
    root = package.xml("content.xml")
    looks = _style_looks([package.xml("styles.xml"), root])
    etree.strip_elements(root, f"{_OFFICE}annotation", f"{_TEXT}tracked-changes", with_tail=False)
    for element in root.iter(f"{_TEXT}p", f"{_TEXT}h", f"{_TEXT}span") if looks else ():
        if look := looks.get(element.get(f"{_TEXT}style-name")):
            _rewrite(element, look)
    for page in root.iter(f"{_DRAW}page"):
        _prepare_slide(page)
    sheets = root.iterfind("{*}body/{*}spreadsheet/{*}table")
    hidden = [one for one in sheets if looks.get(attribute(one, "style-name"), {}).get("display") == "false"]
    for sheet in hidden:
        remove(sheet)
    for cell in root.xpath("//*[starts-with(@o:value, '-')]", namespaces={"o": _OFFICE[1:-1]}):
        _show_sign(cell)
    package["content.xml"] = root
    if root.find("{*}body/{*}text") is not None:  # what was made from a web page has a type of its own
        package["mimetype"] = b"application/vnd.oasis.opendocument.text"
    return hidden_sheets_notice([attribute(sheet, "name") for sheet in hidden])


def _rewrite(element: Xml, look: Look) -> None:
    position = look.get("text-position", "0").partition(" ")[0]
    pair = "" if not position.strip("0.%") else LOWERED if position.startswith(("sub", "-")) else RAISED

    def shown(text: str | None) -> str:
        is_hidden = look.get("display") == "none"
        return "" if is_hidden or not text else marked(as_drawn(text, look.get("font", "")), pair)

    element.text = shown(element.text)
    for child in element:
        child.tail = shown(child.tail)
        if look.get("display") == "none":
            child.clear()


def _prepare_slide(page: Xml) -> None:
    """Only its heading parts a slide from the one before. The number on a page of notes is no note."""
    title = None
    for frame in list(page.iter(f"{_DRAW}frame")):
        role = frame.get(f"{_PRESENTATION}class")
        if role in ("page-number", "header", "footer", "date-time"):
            remove(frame)
        elif role == "title" and "".join(frame.itertext()).strip():
            title = frame
    if title is None:
        title = etree.Element(f"{_DRAW}frame", {f"{_PRESENTATION}class": "title"})
        etree.SubElement(etree.SubElement(title, f"{_DRAW}text-box"), f"{_TEXT}p").text = UNTITLED_SLIDE
    page.insert(0, title)


def _show_sign(cell: Xml) -> None:
    """A format may mark a negative number by nothing but its colour."""
    shown = cell.find(f"{_TEXT}p")
    text = "" if shown is None else "".join(shown.itertext())
    if re.search("[1-9]", text) and not re.search(r"[-−–(<▲△▼]|[CD][Rr]", text):
        shown.text = f"-{shown.text or ''}"


def _style_looks(roots: list[Xml]) -> dict[str, Look]:
    """The styles that change what a text says, by name, with what they take from their parents."""
    fonts = {
        attribute(face, "name"): attribute(face, "font-family")
        for root in roots
        for face in root.iterfind("{*}font-face-decls/{*}font-face")
    }
    styles = {attribute(style, "name"): style for root in roots for style in root.iterfind("*/{*}style")}
    own = {
        name: {
            key: value
            for properties in style.iterchildren("{*}text-properties", "{*}table-properties")
            for key in _PROPERTIES
            if (value := attribute(properties, key))
        }
        for name, style in styles.items()
    }
    looks = {}
    for name in styles:
        look: Look = {}
        ancestor = name
        for _ in range(_DEEPEST_STYLE):
            look = own[ancestor] | look
            if (ancestor := attribute(styles[ancestor], "parent-style-name")) not in styles:
                break
        font = (fonts.get(look.pop("font-name", "")) or look.get("font-family", "")).strip("'")
        look.pop("font-family", None)
        if look := look | ({"font": font} if is_picture_font(font) else {}):
            looks[name] = look
    return looks
