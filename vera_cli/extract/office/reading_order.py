"""Puts the boxes of a slide in the order that people read them in. A file has them as they were made."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from vera_cli.extract.office.package import Xml

Span = tuple[float, float]

_ACROSS, _DOWN = 0, 1
_OVERLAP = 0.15  # of a box, at each edge: frames are often larger than their text
_MOST_BOXES = 200  # beyond which the search for columns would be slow, and the slide is a map
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


class PlacedShape(NamedTuple):
    shape: Xml
    spans: tuple[Span, Span]  # from left to right, and from top to bottom
    text: str
    is_bold: bool = False


def arrange(parent: Xml, boxes: list[PlacedShape]) -> None:
    """Moves the boxes to the end of their parent, in order."""
    text = "".join(box.text for box in boxes)
    if 2 * len(_RIGHT_TO_LEFT.findall(text)) > len(text):
        boxes = [box._replace(spans=((-box.spans[0][1], -box.spans[0][0]), box.spans[1])) for box in boxes]
    boxes = sorted(boxes, key=lambda box: (box.spans[_DOWN][0], box.spans[_ACROSS][0]))
    parent.extend(box.shape for box in (boxes if len(boxes) > _MOST_BOXES else _ordered(boxes)))


def around(shape: Xml, boxes: list[PlacedShape]) -> PlacedShape:
    """The box of a group."""
    spans = _extent(boxes, _ACROSS), _extent(boxes, _DOWN)
    return PlacedShape(shape, spans, "".join(box.text for box in boxes))


def _ordered(boxes: list[PlacedShape]) -> list[PlacedShape]:
    """Cuts along the empty strips, again and again (the XY-cut)."""
    rows, columns = _strips(boxes, _DOWN), _strips(boxes, _ACROSS)
    if len(rows) == len(boxes) or len(rows) == len(columns) == 1:
        return boxes
    if len(columns) == 1 or len(columns) > len(
        _strips([box for row in rows if row[1:] for box in row], _ACROSS)
    ):
        parts = _runs_of_columns(rows)  # a line above or below them may span them, or lie between them
    elif len(rows) == 1:
        parts = columns
    else:
        parts = max(
            (_promise(rows, _DOWN), 1, _runs_of_columns(rows)), (_promise(columns, _ACROSS), 0, columns)
        )[2]
    return [box for part in parts for box in _ordered(part)]


def _strips(boxes: list[PlacedShape], axis: int) -> list[list[PlacedShape]]:
    """Each keeps the order that its boxes had."""
    strips: list[list[int]] = []
    reach = 0.0
    for (start, end), at in sorted((_core(box.spans[axis]), at) for at, box in enumerate(boxes)):
        if not strips or start > reach:
            strips.append([])
            reach = end
        strips[-1].append(at)
        reach = max(reach, end)
    return [[boxes[at] for at in sorted(strip)] for strip in strips]


def _runs_of_columns(rows: list[list[PlacedShape]]) -> list[list[PlacedShape]]:
    """Rows that have columns in common stay together, so that a column can be read to its end."""
    parts = rows[:1]
    for row in rows[1:]:
        above, own, joint = (len(_strips(boxes, _ACROSS)) for boxes in (parts[-1], row, parts[-1] + row))
        if above > 1 and 1 < joint <= max(above, own):
            parts[-1] = parts[-1] + row
        else:
            parts.append(row)
    return parts if len(parts) > 1 else rows


def _promise(strips: list[list[PlacedShape]], axis: int) -> tuple[bool, float]:
    """A grid is read so that each strip begins with its label, or else so that near boxes stay together."""
    pairs = [sorted(strip, key=lambda box: box.spans[1 - axis][0])[:2] for strip in strips if len(strip) > 1]
    are_labelled = len(pairs) > 1 and all(
        label.is_bold > body.is_bold
        or (label.is_bold == body.is_bold and 1.5 * len(label.text) < len(body.text))
        for label, body in pairs
    )
    extents = (_extent(strip, axis) for strip in strips)
    return are_labelled, min(after[0] - before[1] for before, after in pairwise(extents))


def _core(span: Span) -> Span:
    margin = _OVERLAP * (span[1] - span[0])
    return span[0] + margin, span[1] - margin


def _extent(boxes: Iterable[PlacedShape], axis: int) -> Span:
    edges = [edge for box in boxes for edge in box.spans[axis]]
    return min(edges), max(edges)
