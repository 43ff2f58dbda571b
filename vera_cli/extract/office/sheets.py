"""Rewrites what anydoc would misread in an Excel file. Sheets can be huge, so most of it is done in bytes."""

import re
from typing import NamedTuple
from xml.parsers import expat

from lxml import etree

from vera_cli.extract.office.extras import Extras, Overlay
from vera_cli.extract.office.marks import (
    FILLER,
    IN_FONT,
    LOWERED,
    OWN_FONT,
    RAISED,
    STRUCK,
    as_drawn,
    is_picture_font,
    marked,
)
from vera_cli.extract.office.number_formats import NEAREST_FORMAT, spelled_out
from vera_cli.extract.office.old_sheets import CONVERT
from vera_cli.extract.office.overlays import read_overlay
from vera_cli.extract.office.package import Package, Xml, attribute, damaged, refuse_too_many_cells

_EMPTY_CELL = re.compile(rb'<c r="[^<>]*/>')
_HIDDEN = re.compile(rb'(<(?:\w+:)?(?:row|col) [^<>]*?)hidden="(?:1|true)"')
_FORMULA = re.compile(
    rb"<c\b([^<>]*+)>\s*<f\b[^<>]*?(?:/>|>([^<]*+)</f>)\s*(?:<v\s*/>|<v>([^<]*+)</v>)?\s*</c>"
)
_NUMBER = re.compile(
    rb"<c\b([^<>]*+)>(?:<f\b[^<>]*+>(?:[^<]*+</f>)?)?<v>(\d{1,9}(?:\.\d{1,30})?(?:[eE]-\d{1,3})?)</v></c>"
)
_FINE_TIME = re.compile(r"[\[\]hms:]*s\]?\.(0+)", re.IGNORECASE)
_FIRST_ROW = re.compile(rb"<(\w+:|)sheetData\s*(?:(/)>|>(\s*<\1row\b(?![^<>]*\sr=))?)")
_IN_RUNS = (b"vertAlign", b'"Symbol"', b'"Wingdings', b"<strike", b":strike")
_FREE_FORMATS = 100_000  # the numbers from here on
_DAY_SECONDS = 86_400
_UNCOMPUTED = "some formulas were saved without their results, so they are given as formulas"
_BINARY = f"an .xlsb file is read without any hidden cells, comments, links and text boxes; {CONVERT}"


class _FineTime(NamedTuple):
    decimals: int
    is_duration: bool  # and so may be longer than a day


def prepare_sheets(package: Package) -> Extras:
    extras, workbook = Extras(), package.xml("xl/workbook.xml")
    if "xl/workbook.xml" not in package.names:
        return Extras([_BINARY])
    parts, shown, hidden = package.related("xl/workbook.xml"), {}, []
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        if sheet.get("state", "visible") != "visible":
            hidden.append(sheet.get("name"))
        elif part_name := parts.get(attribute(sheet, "id")):
            shown[part_name] = sheet.get("name", "")
    extras.add_hidden_sheets(hidden)
    fine_times, struck = _prepare_formats(package), _struck_styles(package.xml("xl/styles.xml"))
    sheets = list(shown)
    for name in sheets:
        package[name] = _EMPTY_CELL.sub(b"", package[name])
    refuse_too_many_cells(sum(package[name].count(b"c>") for name in sheets))
    people = {
        person.get("id"): person.get("displayName", "")
        for name in package.related("xl/workbook.xml", "person").values()
        for person in package.xml(name).iterfind("*")
    }
    for name, title in shown.items():
        if (overlay := read_overlay(package, name, people, struck, extras)) != Overlay():
            extras.overlays[title] = overlay
            _start_at_the_corner(package, name)
    # A program that cannot calculate saves a 0 for every formula, and asks for them to be worked out.
    zeros_are_blanks = attribute(workbook.find("{*}calcPr"), "fullCalcOnLoad") in ("1", "true") and all(
        found[3] in (None, b"", b"0") for name in sheets for found in _FORMULA.finditer(package[name])
    )

    def formula(found: re.Match[bytes]) -> bytes:
        is_empty_text = b't="str"' in found[1] and found[3] != b"0"
        if is_empty_text or (found[3] and not zeros_are_blanks):
            return found[0]
        if _UNCOMPUTED not in extras.notices:
            extras.notices.append(_UNCOMPUTED)
        return _text_cell(found[1], b"=" + (found[2] or "…".encode()))

    for name in sheets + package.matching(r"xl/sharedStrings\.xml"):
        _check(part := package[name])
        if any(sign in part for sign in _IN_RUNS) or (struck and b"rPr" in part):
            _mark_runs(package, name)
            part = package[name]
        part = _HIDDEN.sub(rb"\1", part) if re.search(rb'hidden="[1t]', part) else part
        part = _FORMULA.sub(formula, part) if b"<f" in part else part
        package[name] = _NUMBER.sub(lambda found: _time(found, fine_times), part) if fine_times else part
    return extras


def _start_at_the_corner(package: Package, name: str) -> None:
    """anydoc's grid starts at the first cell with text, so only then does it tell which cell is which."""

    def filled(found: re.Match[bytes]) -> bytes:
        # What A1 itself holds comes later, and wins.
        cell = f'<~row r="1"><~c r="A1" t="str"><~v>{FILLER}</~v></~c></~row>'
        rest = "</~sheetData>" if found[2] else '<~row r="1"' if found[3] else ""
        return f"<~sheetData>{cell}{rest}".encode().replace(b"~", found[1])

    if b"sheetData" not in package[name]:  # the sheet is one chart
        root = package.xml(name)
        root.tag = (namespace := root.tag[: root.tag.find("}") + 1]) + "worksheet"
        etree.SubElement(root, f"{namespace}sheetData")
        package[name] = root
    package[name] = _FIRST_ROW.sub(filled, package[name], count=1)


def _check(part: bytes) -> None:
    """anydoc would give what it can of a damaged sheet as if that were all."""
    try:
        expat.ParserCreate().Parse(part, True)
    except expat.ExpatError:
        raise damaged() from None


def _prepare_formats(package: Package) -> dict[bytes, _FineTime]:
    """Returns the styles of times finer than a second."""
    styles = package.xml("xl/styles.xml")
    times = {"47": _FineTime(1, False)}  # built in
    nearest = {str(number): str(other) for number, other in NEAREST_FORMAT.items()}
    for one in styles.iterfind("{*}numFmts/{*}numFmt"):
        one.set("formatCode", code := spelled_out(one.get("formatCode", "")[:255]))
        nearest.pop(one.get("numFmtId"), None)
        if fine := _FINE_TIME.match(code.replace("\\", "")):
            times[one.get("numFmtId")] = _FineTime(len(fine[1][:3]), "[" in fine[0])
    for style in styles.iterfind("{*}cellXfs/{*}xf[@numFmtId]"):
        style.set("numFmtId", nearest.get(style.get("numFmtId"), style.get("numFmtId")))
    _mark_picture_fonts(styles)
    package["xl/styles.xml"] = styles
    formats = (one.get("numFmtId") for one in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % at: times[number] for at, number in enumerate(formats) if number in times}


def _struck_styles(styles: Xml) -> set[bytes]:
    fonts = {str(at) for at, font in enumerate(styles.iterfind("{*}fonts/*")) if _is_struck(font)}
    cells = styles.iterfind("{*}cellXfs/{*}xf")
    return {b"%d" % at for at, style in enumerate(cells) if style.get("fontId") in fonts}


def _is_struck(font: Xml) -> bool:
    return any(one.get("val") not in ("0", "false") for one in font.iterchildren("{*}strike"))


def _mark_picture_fonts(styles: Xml) -> None:
    """A cell in Wingdings shows ü as a tick. Only a format for text can carry that through anydoc."""
    fonts = {
        str(at): attribute(font.find("{*}name"), "val")
        for at, font in enumerate(styles.iterfind("{*}fonts/*"))
    }
    for at, style in enumerate(styles.findall("{*}cellXfs/{*}xf"), _FREE_FORMATS):
        if is_picture_font(font := fonts.get(style.get("fontId"), "")) and style.get("numFmtId", "0") in (
            "0",
            "49",
        ):
            namespace, code = (
                style.tag.removesuffix("xf"),
                f'General;-General;General;"{IN_FONT}{font}{IN_FONT}"@"{IN_FONT}"',
            )
            formats = etree.SubElement(styles, f"{namespace}numFmts")
            etree.SubElement(formats, f"{namespace}numFmt", numFmtId=str(at), formatCode=code)
            style.set("numFmtId", str(at))


def _time(cell: re.Match[bytes], fine_times: dict[bytes, _FineTime]) -> bytes:
    style = re.search(rb' s="(\d+)"', cell[1])
    if not style or style[1] not in fine_times or re.search(rb' t="[^n]', cell[1]):
        return cell[0]
    decimals, is_duration = fine_times[style[1]]
    seconds, fraction = divmod(round(float(cell[2]) * _DAY_SECONDS * 10**decimals), 10**decimals)
    seconds = seconds if is_duration else seconds % _DAY_SECONDS
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:0{decimals}}"
    return _text_cell(cell[1], clock.encode())


def _text_cell(attributes: bytes, text: bytes) -> bytes:
    place = b"".join(re.findall(rb' r="\w+"', attributes))
    return b'<c%b t="inlineStr"><is><t>%b</t></is></c>' % (place, text)


def _mark_runs(package: Package, name: str) -> None:
    root = package.xml(name)
    for run in root.iter("{*}r"):
        if (text := run.find("{*}t")) is not None:
            shift = attribute(run.find("{*}rPr/{*}vertAlign"), "val")
            drawn = as_drawn(text.text or "", attribute(run.find("{*}rPr/{*}rFont"), "val"))
            text.text = marked(drawn, {"superscript": RAISED, "subscript": LOWERED}.get(shift, ""))
            if (font := run.find("{*}rPr")) is not None:
                text.text = OWN_FONT + marked(text.text, STRUCK * _is_struck(font))
    package[name] = root
