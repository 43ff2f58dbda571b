"""Rewrites what anydoc would misread in an Excel file. Sheets can be huge, so most of it is done in bytes."""

import re
from typing import NamedTuple
from xml.parsers import expat

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.office.marks import LOWERED, RAISED, as_drawn, marked
from vera_cli.extract.office.package import Package, attribute, damaged

_EMPTY_CELL = re.compile(rb'<c r="[^<>]*/>')
_HIDDEN = re.compile(rb'(<(?:\w+:)?(?:row|col) [^<>]*?)hidden="(?:1|true)"')
_FORMULA = re.compile(
    rb"<c\b([^<>]*+)>\s*<f\b[^<>]*?(?:/>|>([^<]*+)</f>)\s*(?:<v\s*/>|<v>([^<]*+)</v>)?\s*</c>"
)
_NUMBER = re.compile(
    rb"<c\b([^<>]*+)>(?:<f\b[^<>]*+>(?:[^<]*+</f>)?)?<v>(\d{1,9}(?:\.\d{1,30})?(?:[eE]-\d{1,3})?)</v></c>"
)
_FINE_TIME = re.compile(r"[\[\]hms:]*s\]?\.(0+)", re.IGNORECASE)
# A format whose only sign of a negative number is its colour. `[$$-409]` is a currency, and `_-` a space.
# With a condition such as `[>9]`, the second part is not the one for negative numbers.
_ONLY_COLOUR = re.compile(
    r"^((?:(?!\[[<=>])[^;])*;)(\[(?:Red|Blue|Green|Magenta|Cyan|Yellow|Color ?\d+)\])"
    r"((?:\[\$[^\]]*\]|[_*].|[^;(\[-])*+(?:;|$))",
    re.IGNORECASE,
)
_OLD_FORMAT = re.compile(rb"(?s)(?<=\x1e\x04.{6})(?:\0[ -~\x80-\xff]{8,255}|\x01(?:[^\0].){8,255})")
_DAY_SECONDS = 86_400
_UNCOMPUTED = "some formulas were saved without their results, so they are given as formulas"


class _FineTime(NamedTuple):
    decimals: int
    is_duration: bool  # and so may be longer than a day


def prepare_sheets(package: Package) -> list[str]:
    workbook = package.xml("xl/workbook.xml")
    notices = hidden_sheets_notice(
        [one.get("name") for one in workbook.iter("{*}sheet") if one.get("state", "visible") != "visible"]
    )
    fine_times = _prepare_formats(package)
    sheets = package.matching(r"xl/worksheets/[^/]+\.xml")
    for name in sheets:
        package[name] = _EMPTY_CELL.sub(b"", package[name])
    refuse_too_many_cells(sum(package[name].count(b"c>") for name in sheets))
    # A program that cannot calculate saves a 0 for every formula, and asks for them to be worked out.
    zeros_are_blanks = attribute(workbook.find("{*}calcPr"), "fullCalcOnLoad") in ("1", "true") and all(
        found[3] in (None, b"", b"0") for name in sheets for found in _FORMULA.finditer(package[name])
    )

    def formula(found: re.Match[bytes]) -> bytes:
        is_empty_text = b't="str"' in found[1] and found[3] != b"0"
        if is_empty_text or (found[3] and not zeros_are_blanks):
            return found[0]
        if _UNCOMPUTED not in notices:
            notices.append(_UNCOMPUTED)
        return _text_cell(found[1], b"=" + (found[2] or "…".encode()))

    for name in sheets + package.matching(r"xl/sharedStrings\.xml"):
        _check(part := package[name])
        if b"vertAlign" in part or b'"Symbol"' in part:
            _mark_runs(package, name)
            part = package[name]
        part = _HIDDEN.sub(rb"\1", part) if re.search(rb'hidden="[1t]', part) else part
        part = _FORMULA.sub(formula, part) if b"<f" in part else part
        package[name] = _NUMBER.sub(lambda found: _time(found, fine_times), part) if fine_times else part
    return notices


def refuse_too_many_cells(count: int) -> None:
    if count > limits.WORKBOOK_CELLS:
        raise VeraError(
            "too_large", f"the workbook has over {limits.WORKBOOK_CELLS:,} cells", "Export a sheet as CSV."
        )


def hidden_sheets_notice(names: list[str]) -> list[str]:
    return [f"hidden sheets are left out: {', '.join(map(repr, names))[:300]}"] if names else []


def with_minus_signs(old_workbook: bytes) -> bytes:
    """For the formats of an .xls file, in which nothing may move."""

    def signed(found: re.Match[bytes]) -> bytes:
        encoding = "utf-16-le" if found[0][0] else "latin-1"
        code = found[0][1:].decode(encoding, "surrogatepass")
        return found[0][:1] + _ONLY_COLOUR.sub(as_long, code).encode(encoding, "surrogatepass")

    def as_long(found: re.Match[str]) -> str:
        pairs, is_odd = divmod(len(found[2]) - 2, 2)
        return found[1] + ('"-"' if is_odd else r"\-") + '""' * pairs + found[3]

    return _OLD_FORMAT.sub(signed, old_workbook)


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
    for one in styles.iterfind("{*}numFmts/{*}numFmt"):
        one.set("formatCode", code := _ONLY_COLOUR.sub(r"\1-\3", one.get("formatCode", "")))
        if fine := _FINE_TIME.match(code.replace("\\", "")):
            times[one.get("numFmtId")] = _FineTime(len(fine[1][:3]), "[" in fine[0])
    package["xl/styles.xml"] = styles
    formats = (one.get("numFmtId") for one in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % at: times[number] for at, number in enumerate(formats) if number in times}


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
    package[name] = root
