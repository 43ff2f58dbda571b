"""What a page has besides words: rules that may frame a table, and fills and pictures that may hide text."""

from collections.abc import Iterator, Sequence
from ctypes import byref, c_float, c_int, c_void_p, cast
from dataclasses import dataclass, field
from itertools import islice, pairwise, repeat
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from vera_cli.extract.pdf import calls
from vera_cli.extract.pdf.paints import (
    BLACK,
    EVERYWHERE,
    WHITE,
    Clips,
    Colour,
    colour_of,
    in_layers,
    is_empty,
    overlap,
)
from vera_cli.extract.pdf.types import Box, Rule
from vera_cli.extract.pdf.words import upright

_MOST_SHAPES = 6000  # past this it is a map or a chart
_MOST_OBJECTS = 60_000
_MOST_SEGMENTS = 400
_DEEPEST = 8
_THIN = 3.0
_SPECK = 9.0
_TALLEST_ROW = 250.0  # a taller rectangle is a background


class Form(NamedTuple):
    """What the forms around an object do to it."""

    matrix: Any
    clip: Box = EVERYWHERE
    opacity: float = 1.0
    in_layer: bool = False


class Fill(NamedTuple):
    box: Box
    colour: Colour | None  # a picture or a gradient has none
    after: int  # how many text objects are drawn before it
    may_cover: bool = True  # a chart's axes, say, do not fill their bounds


@dataclass
class Drawings:
    boxes: list[Box] = field(default_factory=list)  # of lines and rectangles
    bars: list[Box] = field(default_factory=list)  # of lines too thick to be rules
    pictures: list[Box] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    texts: list[c_void_p] = field(default_factory=list)  # the text objects, in the order drawn
    forms: dict[int | None, Form] = field(default_factory=dict)  # of those that are in one
    shapes: int = 0
    room: int = _MOST_OBJECTS

    @property
    def is_whole(self) -> bool:
        return self.shapes <= _MOST_SHAPES and self.room > 0


def read_drawings(page: Any) -> Drawings:
    drawings = Drawings()
    urls = map(calls.page_object, repeat(calls.handle(page)), range(raw.FPDFPage_CountObjects(page)))
    _gather(drawings, urls, None, Clips(), 0)
    return drawings


def _gather(found: Drawings, urls: Iterator[int], form: Form | None, clips: Clips, depth: int) -> None:
    items = list(map(c_void_p, islice(urls, found.room)))
    found.room -= len(items)
    texts, matrix = found.texts, form and form.matrix
    filled, stroked = c_int(), byref(c_int())
    for item, kind in zip(items, map(calls.type_of, items), strict=True):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            texts.append(item)
            if form:
                found.forms[item.value] = form
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            found.shapes += 1
            if found.shapes > _MOST_SHAPES:
                continue
            box = bounds(item)
            parts = _straight_parts(item, box)
            found.boxes += [placed(part, matrix) for part in parts] if form else parts
            if box[2] - box[0] > _THIN < box[1] - box[3]:
                if (corners := calls.segment_count(item)) == 2:
                    found.bars.append(placed(box, matrix))
                calls.draw_mode_of(item, byref(filled), stroked)
                if filled.value and (colour := colour_of(item))[3] == 255:
                    is_solid = corners <= 5 or colour in (BLACK, WHITE)
                    found.fills.append(Fill(placed(box, matrix), colour, len(texts), is_solid))
        elif kind != raw.FPDF_PAGEOBJ_FORM:
            box = placed(overlap(bounds(item), clips.of(item)), matrix)
            if not is_empty(box := overlap(box, form.clip) if form else box):
                found.fills.append(Fill(box, None, len(texts)))
                found.pictures += [box] * (kind == raw.FPDF_PAGEOBJ_IMAGE)
        elif depth < _DEEPEST:
            outer = form or Form(PdfMatrix())
            inner = Form(
                _matrix(item).multiply(outer.matrix),
                overlap(placed(clips.of(item), matrix), outer.clip),
                outer.opacity * colour_of(item)[3] / 255,
                outer.in_layer or bool(in_layers([item])),
            )
            count = raw.FPDFFormObj_CountObjects(cast(item, raw.FPDF_PAGEOBJECT))
            _gather(found, map(calls.form_object, repeat(item), range(count)), inner, clips, depth + 1)


def bounds(item: c_void_p) -> Box:
    box = (c_float * 4)()
    calls.bounds_of(item, box, byref(box, 12), byref(box, 8), byref(box, 4))
    return box[0], box[1], box[2], box[3]


def _matrix(item: c_void_p) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(cast(item, raw.FPDF_PAGEOBJECT), matrix)
    return PdfMatrix.from_raw(matrix)


def placed(box: Box, matrix: Any) -> Box:
    """A box in a form, as it stands on the page."""
    if matrix is None or box == EVERYWHERE or box[0] > box[2] or box[3] > box[1]:
        return box
    left, bottom, right, top = matrix.on_rect(box[0], box[3], box[2], box[1])
    return left, top, right, bottom


def _straight_parts(path: c_void_p, box: Box) -> Iterator[Box]:
    left, top, right, bottom = box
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
    return join_rules(across), join_rules(down), specks


def join_rules(pieces: list[Rule]) -> list[Rule]:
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
