"""What a page has besides words: rules that frame tables or strike text out, and fills that may hide it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from ctypes import byref, c_float, c_int, c_void_p, cast
from dataclasses import dataclass, field
from itertools import islice, pairwise, repeat
from operator import attrgetter
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from vera_cli.extract.pdf import calls
from vera_cli.extract.pdf.marks import BULLETS, STROKE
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
from vera_cli.extract.pdf.types import Box, Rule, Word
from vera_cli.extract.pdf.words import upright

_MOST_SHAPES = 6000  # past this it is a map or a chart
_MOST_OBJECTS = 60_000
_MOST_SEGMENTS = 400
_DEEPEST = 8
_THIN = 3.0
_SPECK = 9.0
_TALLEST_ROW = 250.0  # a taller rectangle is a background
_LOWEST, _HIGHEST = 0.14, 0.5  # above the baseline, in ems as are the other lengths here
_THICKEST = 0.3  # more is a highlight
_OVERHANG = 0.7  # a table's rule or a chart's goes further past the words that it meets
_THICKEST_STRIKE = 2.5  # in points
_MOST_BESIDE = 100
_PLACE = attrgetter("y", "style.size")
_STRIKABLE = re.compile(f"[^\ufffe{BULLETS}]")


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


def mark_strikes(
    words: list[Word], shapes: Sequence[Box], direction: int, letters_of: Callable[[Word], list[Box]]
) -> None:
    """Puts a stroke on each struck letter of `words`. `letters_of` gives the boxes of a word's letters."""
    thin, thick = [], {}
    for shape in shapes if direction % 90 == 0 else ():
        left, top, right, bottom = upright(shape, direction)
        if (height := bottom - top) < (right - left) / 1.5:
            if height < _THICKEST_STRIKE:
                thin.append(Rule((top + bottom) / 2, left, right))
            else:
                thick[Rule((top + bottom) / 2, left, right)] = height
    if not thin and not thick:
        return
    rules = sorted([*join_rules(thin), *thick])
    levels = [rule.at for rule in rules]
    crossed: dict[Rule, list[int]] = {}
    bands = {
        (y, em): near
        for y, em in set(map(_PLACE, words))
        if (level := rules[bisect_left(levels, y - _HIGHEST * em) : bisect_left(levels, y - _LOWEST * em)])
        and (near := [rule for rule in level[:_MOST_BESIDE] if thick.get(rule, 0) < _THICKEST * em])
    }
    for at, word in enumerate(words) if bands else ():
        for rule in bands.get(_PLACE(word), ()):
            width = min(word.style.size, word.right - word.left)
            if min(word.right, rule.end) - max(word.left, rule.start) > width / 3:
                crossed.setdefault(rule, []).append(at)
    struck: dict[int, set[int]] = {}
    for rule, indexes in crossed.items():
        if _is_strike(rule, [words[at] for at in indexes]):
            for at in indexes:
                letters = [upright(box, direction) for box in letters_of(words[at])]
                struck.setdefault(at, set()).update(_under(rule, letters, words[at].text))
    for at, chosen in struck.items():
        text = words[at].text
        marked = (c + STROKE if n in chosen and _STRIKABLE.match(c) else c for n, c in enumerate(text))
        words[at] = words[at]._replace(text="".join(marked))


def _under(rule: Rule, letters: list[Box], text: str) -> list[int]:
    places = [at for at, box in enumerate(letters) if rule.start < (box[0] + box[2]) / 2 < rule.end]
    return places if len(places) == len(text) or any(text[at].isalnum() for at in places) else []


def _is_strike(rule: Rule, words: list[Word]) -> bool:
    em = max(word.style.size for word in words)
    left, right = min(word.left for word in words), max(word.right for word in words)
    inked = sum(word.right - word.left for word in words)
    if max(left - rule.start, rule.end - right) > _OVERHANG * em or inked < (rule.end - rule.start) / 3:
        return False
    return any(letter.isalnum() for word in words for letter in word.text)
