"""Rewrites what anydoc would misread in an OpenDocument file."""

import re

from lxml import etree

from vera_cli.extract.office.extras import EMBEDDED, Extras, Overlay, comment, named_chart
from vera_cli.extract.office.marks import (
    FILLER,
    LOWERED,
    RAISED,
    UNTITLED_SLIDE,
    as_drawn,
    is_picture_font,
    linked,
    marked,
    tick,
)
from vera_cli.extract.office.overlays import formula_link
from vera_cli.extract.office.package import Package, Xml, attribute, part_named, refuse_too_many_cells, remove
from vera_cli.extract.office.reading_order import PlacedShape, around, arrange

Look = dict[str, str]

_OFFICE, _TEXT, _TABLE, _DRAW, _PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "table", "drawing", "presentation")
)
_PROPERTIES = ("text-position", "display", "font-name", "font-family")
_INLINE = tuple(f"{_TEXT}{name}" for name in ("span", "a", "meta", "meta-field", "ruby", "ruby-base"))
_DEEPEST_STYLE = 20
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_PAGE_FIELDS = ("{*}page-number", "{*}page-count", "{*}sheet-name")


def prepare_opendocument(package: Package) -> Extras:
    refuse_too_many_cells(package["content.xml"].count(b"</table:table-cell>"))
    extras, root, styles = Extras(), package.xml("content.xml"), package.xml("styles.xml")
    looks = _style_looks([styles, root])
    unwanted = (f"{_TEXT}tracked-changes", f"{_TEXT}ruby-text")
    etree.strip_elements(root, *unwanted, with_tail=False)
    for section in root.findall(f".//{_TEXT}section[@{_TEXT}display='none']"):
        remove(section)
    for paragraph in list(root.iter(f"{_TEXT}p", f"{_TEXT}h")) if looks else ():
        _rewrite_with_spans(paragraph, looks)
    sheets = root.iterfind("{*}body/{*}spreadsheet/{*}table")
    hidden = [one for one in sheets if looks.get(attribute(one, "style-name"), {}).get("display") == "false"]
    for sheet in hidden:
        remove(sheet)
    extras.add_hidden_sheets([attribute(sheet, "name") for sheet in hidden])
    _show_answers(root)
    _place_comments(root)
    _add_margins(root, styles, extras)
    for sheet in root.iterfind("{*}body/{*}spreadsheet/{*}table"):
        _prepare_sheet(sheet, package, extras)
    for embedded in root.findall(f".//{_DRAW}frame/*"):
        if embedded.tag.startswith(f"{_DRAW}object"):
            _show_object(embedded, package, extras)
    for page in root.iter(f"{_DRAW}page"):
        _prepare_slide(page, extras)
    refuse_too_many_cells(sum(map(_filled_cells, root.iter(f"{_TABLE}table-row"))))
    for cell in root.xpath("//*[starts-with(@o:value, '-')]", namespaces={"o": _OFFICE[1:-1]}):
        _show_sign(cell)
    if (text := root.find("{*}body/{*}text")) is not None:
        _prepare_text(text)
        # What was made from a web page has a type of its own.
        package["mimetype"] = b"application/vnd.oasis.opendocument.text"
    package["content.xml"] = root
    return extras


def _words(element: Xml) -> str:
    """The text of its paragraphs as one line, which leaves them changed."""
    for space in element.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = " "
    paragraphs = element.xpath(
        "descendant-or-self::t:*[self::t:p or self::t:h][not(.//t:p)]", namespaces={"t": _TEXT[1:-1]}
    )
    return " ".join("".join(one.itertext()) for one in paragraphs).strip()


def _marked_words(element: Xml) -> str:
    for link in element.findall(f".//{_TEXT}a"):
        text = linked("".join(link.itertext()), attribute(link, "href"))
        link.clear(keep_tail=True)
        link.text = text
    return _words(element)


def _box(text: str) -> Xml:
    frame = etree.Element(f"{_DRAW}frame")
    etree.SubElement(etree.SubElement(frame, f"{_DRAW}text-box"), f"{_TEXT}p").text = text
    return frame


def _place_comments(root: Xml) -> None:
    """After the paragraph, in the cell, or on the slide that each is about."""
    for note in list(root.iter("{*}annotation")):
        holder = next(note.iterancestors(f"{_TEXT}p", f"{_TEXT}h"), note.getparent())
        following = note.getnext()
        is_range = following is not None and following.tag == f"{_OFFICE}annotation-end"
        author = note.findtext("{*}creator") or ""
        text = comment(author, _marked_words(note), (note.tail or "") * is_range)
        remove(note)
        if not holder.tag.endswith("table-cell"):
            holder.append(_box(text))
        elif (last := next(holder.iterchildren(f"{_TEXT}p", reversed=True), None)) is not None:
            _show_sign(holder)
            etree.SubElement(last, f"{_TEXT}span").text = f" {text}"
        else:
            etree.SubElement(holder, f"{_TEXT}p").text = f"{attribute(holder, 'value')} {text}"


def _show_answers(root: Xml) -> None:
    """A form's fields have their state in their settings, and no text."""
    controls = {attribute(one, "id"): one for one in root.iterfind(".//{*}forms//*") if attribute(one, "id")}
    for place in root.iter(f"{_DRAW}control"):
        if (control := controls.pop(attribute(place, "control"), None)) is None:
            continue
        if control.tag.endswith(("}checkbox", "}radio")):
            is_on = (
                attribute(control, "current-state") == "checked"
                or attribute(control, "current-selected") == "true"
            )
            place.text = f"{tick(is_on)} {attribute(control, 'label')} "
        else:
            chosen = (
                one for one in control.iter("{*}option") if attribute(one, "current-selected") == "true"
            )
            place.text = attribute(control, "current-value") or ", ".join(
                attribute(one, "label") for one in chosen
            )
    for field in root.iter("{*}fieldmark", "{*}fieldmark-start"):
        settings = [(attribute(one, "name"), attribute(one, "value")) for one in field]
        choices = dict(enumerate(value for name, value in settings if name == "Dropdown_ListEntry"))
        if attribute(field, "type").endswith("FORMCHECKBOX"):
            field.text = tick(("Checkbox_Checked", "true") in settings)
        elif (
            field.tag.endswith("}fieldmark")
            and (at := dict(settings).get("Dropdown_Selected", "0")).isdecimal()
        ):
            field.text = choices.get(int(at[:9]))


def _add_margins(root: Xml, styles: Xml, extras: Extras) -> None:
    """Those of the page styles that are in use."""
    used = {"Standard", "Default", *root.xpath("//@*[local-name() = 'master-page-name']")}
    pages = styles.findall("{*}master-styles/{*}master-page")
    used |= {attribute(page, "next-style-name") for page in pages if attribute(page, "name") in used}
    etree.strip_elements(styles, *_PAGE_FIELDS, with_tail=False)
    for margin in (one for page in pages if attribute(page, "name") in used for one in page.iterfind("*")):
        if (kind := re.search("}(header|footer)", margin.tag)) and attribute(margin, "display") != "false":
            extras.add_margin(kind[1], _marked_words(margin))
    for footer in root.iter(f"{_PRESENTATION}footer-decl"):
        extras.add_margin("footer", footer.text or "")


def _prepare_sheet(sheet: Xml, package: Package, extras: Extras) -> None:
    """anydoc skips what is drawn on it, and the links that formulas make."""
    boxes = []
    for shape in sheet.xpath(".//t:*/d:*", namespaces={"t": _TABLE[1:-1], "d": _DRAW[1:-1]}):
        boxes += [_marked_words(paragraph) for paragraph in shape.iter(f"{_TEXT}p")]
        for embedded in shape.iter(f"{_DRAW}object", f"{_DRAW}object-ole"):
            if (chart := _object(embedded, package).find(".//{*}chart/{*}chart")) is None:
                extras.notices.append(EMBEDDED)
            else:
                sources = attribute(embedded, "notify-on-update-of-ranges")
                boxes.append(named_chart("".join(map(_words, chart.iterfind("{*}title"))), [sources]))
        remove(shape)
    if boxes := list(filter(None, boxes)):
        extras.overlays[attribute(sheet, "name")] = Overlay(boxes=boxes)
        cell = etree.SubElement(
            etree.SubElement(row := etree.Element(f"{_TABLE}table-row"), f"{_TABLE}table-cell"), f"{_TEXT}p"
        )
        cell.text = FILLER
        sheet.insert(0, row)
    for cell in sheet.iterfind(f".//{_TABLE}table-cell[@{_TABLE}formula]"):
        if (url := formula_link(attribute(cell, "formula"), extras)) and (
            shown := cell.find(f"{_TEXT}p")
        ) is not None:
            shown.text = linked(shown.text or "", url)


def _object(embedded: Xml, package: Package) -> Xml:
    return package.xml(
        part_named(f"{attribute(embedded, 'href') or 'absent'}/content.xml", ""), may_be_loose=True
    )


def _show_object(embedded: Xml, package: Package, extras: Extras) -> None:
    """A chart as its title and its table. anydoc reads a formula itself."""
    content = _object(embedded, package)
    if (chart := content.find(".//{*}chart/{*}chart")) is not None:
        box = _box("".join(map(_words, chart.iterfind("{*}title"))))[0]
        box.extend(chart.findall(f"{_TABLE}table"))
        package.count_cells(sum(1 for _ in box.iter()))
        for cell in box.iterfind(f".//{_TABLE}table-cell[@{_OFFICE}value='NaN']"):
            cell.clear()
        embedded.getparent()[:] = [box]
    elif not content.tag.endswith("math") and embedded.find("{*}math") is None:
        extras.notices.append(EMBEDDED)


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


def _prepare_slide(page: Xml, extras: Extras) -> None:
    """Only its heading parts a slide from the one before. The number on a page of notes is no note."""
    title = None
    for frame in list(page.iter(f"{_DRAW}frame")):
        role = frame.get(f"{_PRESENTATION}class")
        if role in ("page-number", "header", "footer", "date-time"):
            if role == "footer":
                extras.add_margin(role, _marked_words(frame))
            remove(frame)
        elif role == "title" and "".join(frame.itertext()).strip():
            title = frame
    if title is None:
        (title := _box(UNTITLED_SLIDE)).set(f"{_PRESENTATION}class", "title")
    remove(title)
    unplaced = [frame for frame in page.iterchildren(f"{_DRAW}frame") if not frame.attrib]  # its comments
    _arrange(page)
    page.insert(0, title)
    page.extend(unplaced)


def _arrange(group: Xml) -> list[PlacedShape]:
    boxes = []
    for shape in group.findall(f"{_DRAW}*"):
        lengths = [
            re.fullmatch(r"(-?\d*\.?\d+)(\w\w)", attribute(shape, key)[:30])
            for key in ("x", "y", "width", "height")
        ]
        if shape.tag == f"{_DRAW}g" and (inside := _arrange(shape)):
            boxes.append(around(shape, inside))
        elif all(lengths) and (text := "".join(shape.itertext()).strip()):
            left, top, width, height = (float(one[1]) * _POINTS.get(one[2], 1) for one in lengths if one)
            boxes.append(PlacedShape(shape, ((left, left + width), (top, top + height)), text))
    arrange(group, boxes)
    return boxes


def _show_sign(cell: Xml) -> None:
    """A format may mark a negative number by nothing but its colour."""
    shown = cell.find(f"{_TEXT}p")
    text = "" if shown is None else "".join(shown.itertext())
    if (
        attribute(cell, "value").startswith("-")
        and re.search("[1-9]", text)
        and not re.search(r"[-−–(<▲△▼]|[CD][Rr]", text)
    ):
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
