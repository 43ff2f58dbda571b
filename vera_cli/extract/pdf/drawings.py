"""What a page has besides text: the rules that may frame a table, and pictures that may be a scan."""

from collections.abc import Iterator, Sequence
from ctypes import byref, c_float, c_void_p, cast
from itertools import pairwise, repeat
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from vera_cli.extract.pdf import calls
from vera_cli.extract.pdf.types import Box, Rule
from vera_cli.extract.pdf.words import upright

_MOST_OBJECTS = 6000  # past this it is a map or a chart
_MOST_SEGMENTS = 400
_DEEPEST = 3
_THIN = 3.0
_SPECK = 9.0
_TALLEST_ROW = 250.0  # a taller rectangle is a background


class Drawings(NamedTuple):
    boxes: list[Box]  # of lines and rectangles
    pictures: list[Box]
    shapes: int


def read_drawings(page: Any) -> Drawings:
    boxes, pictures, shapes = [], [], 0
    count = min(raw.FPDFPage_CountObjects(page), _MOST_OBJECTS)
    pending = [(map(calls.page_object, repeat(calls.handle(page)), range(count)), PdfMatrix(), 0)]
    room = _MOST_OBJECTS
    while pending:
        addresses, matrix, depth = pending.pop()
        for item in map(c_void_p, addresses):
            kind = calls.type_of(item)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                shapes += 1
                boxes += [_placed(box, matrix) if depth else box for box in _straight_parts(item)]
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                pictures.append(_placed(_bounds(item), matrix))
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST:
                count = raw.FPDFFormObj_CountObjects(cast(item, raw.FPDF_PAGEOBJECT))
                if 0 < count <= room:
                    room -= count
                    inner = map(calls.form_object, repeat(item), range(count))
                    pending.append((inner, _matrix(item).multiply(matrix), depth + 1))
    return Drawings(boxes, pictures, shapes)


def _bounds(item: c_void_p) -> Box:
    box = (c_float * 4)()
    calls.bounds_of(item, box, byref(box, 12), byref(box, 8), byref(box, 4))
    return box[0], box[1], box[2], box[3]


def _matrix(item: c_void_p) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(cast(item, raw.FPDF_PAGEOBJECT), matrix)
    return PdfMatrix.from_raw(matrix)


def _placed(box: Box, matrix: Any) -> Box:
    left, bottom, right, top = matrix.on_rect(box[0], box[3], box[2], box[1])
    return left, top, right, bottom


def _straight_parts(path: c_void_p) -> Iterator[Box]:
    left, top, right, bottom = box = _bounds(path)
    width, height = right - left, top - bottom
    count = calls.segment_count(path)
    if min(width, height) < _THIN or max(width, height) < _SPECK or count in (4, 5):
        yield box
    elif 5 < count <= _MOST_SEGMENTS and width > 100:  # a whole grid may be one path
        typed, matrix, x, y = cast(path, raw.FPDF_PAGEOBJECT), _matrix(path), c_float(), c_float()
        points = []
        for index in range(count):
            segment = raw.FPDFPath_GetPathSegment(typed, index)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_BEZIERTO:
                return
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            points.append((*matrix.on_point(x.value, y.value), kind))
        for (x0, y0, _), (x1, y1, kind) in pairwise(points):
            if kind == raw.FPDF_SEGMENT_LINETO and min(abs(x1 - x0), abs(y1 - y0)) < 0.5:
                yield min(x0, x1), max(y0, y1), max(x0, x1), min(y0, y1)


def sort_shapes(boxes: Sequence[Box], direction: int) -> tuple[list[Rule], list[Rule], list[Box]]:
    """The sorted rules across and down, and the specks. A rectangle gives its top and bottom."""
    across, down, specks = [], [], []
    for box in boxes if direction % 90 == 0 else ():
        left, top, right, bottom = box = upright(box, direction)
        if bottom - top < _SPECK and right - left < _SPECK:
            specks.append(box)
        elif bottom - top < _THIN:
            across.append(Rule((top + bottom) / 2, left, right))
        elif right - left < _THIN:
            down.append(Rule((left + right) / 2, top, bottom))
        elif bottom - top < _TALLEST_ROW:
            across += [Rule(top, left, right), Rule(bottom, left, right)]
    return _joined(across), _joined(down), specks


def _joined(pieces: list[Rule]) -> list[Rule]:
    levels: list[list[Rule]] = []
    for piece in sorted(pieces):
        if levels and piece.at - levels[-1][0].at < 1.2:
            levels[-1].append(piece)
        else:
            levels.append([piece])
    rules: list[Rule] = []
    for level in levels:
        at = level[0].at
        for _, start, end in sorted(level, key=lambda piece: piece.start):
            if rules and rules[-1].at == at and start < rules[-1].end + _THIN:
                rules[-1] = Rule(at, rules[-1].start, max(end, rules[-1].end))
            else:
                rules.append(Rule(at, start, end))
    return rules
