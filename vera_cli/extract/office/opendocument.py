"""Rewrites what anydoc would misread in an OpenDocument file."""

import re

from lxml import etree

from vera_cli.extract.office.marks import LOWERED, RAISED, UNTITLED_SLIDE, as_drawn, is_picture_font, marked
from vera_cli.extract.office.package import Package, Xml, attribute, remove
from vera_cli.extract.office.sheets import hidden_sheets_notice, refuse_too_many_cells

Look = dict[str, str]

_OFFICE, _TEXT, _TABLE, _DRAW, _PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "table", "drawing", "presentation")
)
_PROPERTIES = ("text-position", "display", "font-name", "font-family")
_INLINE = tuple(f"{_TEXT}{name}" for name in ("span", "a", "meta", "meta-field", "ruby", "ruby-base"))
_DEEPEST_STYLE = 20


def prepare_opendocument(package: Package) -> list[str]:
    refuse_too_many_cells(package["content.xml"].count(b"</table:table-cell>"))
    root = package.xml("content.xml")
    looks = _style_looks([package.xml("styles.xml"), root])
    unwanted = (f"{_OFFICE}annotation", f"{_TEXT}tracked-changes", f"{_TEXT}ruby-text")
    etree.strip_elements(root, *unwanted, with_tail=False)
    for section in root.findall(f".//{_TEXT}section[@{_TEXT}display='none']"):
        remove(section)
    for paragraph in list(root.iter(f"{_TEXT}p", f"{_TEXT}h")) if looks else ():
        _rewrite_with_spans(paragraph, looks)
    for page in root.iter(f"{_DRAW}page"):
        _prepare_slide(page)
    sheets = root.iterfind("{*}body/{*}spreadsheet/{*}table")
    hidden = [one for one in sheets if looks.get(attribute(one, "style-name"), {}).get("display") == "false"]
    for sheet in hidden:
        remove(sheet)
    refuse_too_many_cells(sum(map(_filled_cells, root.iter(f"{_TABLE}table-row"))))
    for cell in root.xpath("//*[starts-with(@o:value, '-')]", namespaces={"o": _OFFICE[1:-1]}):
        _show_sign(cell)
    if (text := root.find("{*}body/{*}text")) is not None:
        _prepare_text(text)
        # What was made from a web page has a type of its own.
        package["mimetype"] = b"application/vnd.oasis.opendocument.text"
    package["content.xml"] = root
    return hidden_sheets_notice([attribute(sheet, "name") for sheet in hidden])


def _filled_cells(row: Xml) -> int:
    """A few bytes can say that a cell is there a million times."""

    def times(element: Xml, what: str) -> int:
        written = element.get(f"{_TABLE}number-{what}-repeated", "")
        return int(written[:12]) if written.isdecimal() else 1

    filled = (cell for cell in row if len(cell) or cell.get(f"{_OFFICE}value-type"))
    return times(row, "rows") * sum(times(cell, "columns") for cell in filled)


def _rewrite_with_spans(paragraph: Xml, looks: dict[str, Look]) -> None:
    """A span or a link within raised text is raised too."""
    waiting: list[tuple[Xml, Look]] = [(paragraph, {})]
    for element, inherited in waiting:
        if look := inherited | looks.get(element.get(f"{_TEXT}style-name"), {}):
            _rewrite(element, look)
        if len(element):
            position = {key: value for key, value in look.items() if key == "text-position"}
            waiting += [(child, position) for child in element if child.tag in _INLINE]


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


def _prepare_text(text: Xml) -> None:
    """anydoc runs the words of a shape into those around it, and skips what is anchored to the page."""
    etree.strip_tags(text, f"{_DRAW}g", f"{_TEXT}numbered-paragraph")
    for shape in text.findall(f".//{_DRAW}*[{_TEXT}p]"):
        if shape.getparent().tag != f"{_DRAW}frame":
            box = etree.Element(f"{_DRAW}text-box")
            box.extend(list(shape.iterchildren(f"{_TEXT}*")))
            shape.tag = f"{_DRAW}frame"
            shape.insert(0, box)
    for frame in text.findall(f"{_DRAW}*"):
        frame.addprevious(paragraph := etree.Element(f"{_TEXT}p"))
        paragraph.append(frame)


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
