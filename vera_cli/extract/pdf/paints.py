"""Asks pdfium how objects are painted: in what colour, and within what clip."""

from collections.abc import Sequence
from ctypes import byref, c_float, c_uint, c_ulong, c_void_p, create_string_buffer
from itertools import compress, repeat
from math import inf
from typing import Any

from vera_cli.extract.pdf import calls
from vera_cli.extract.pdf.types import Box

Colour = tuple[int, int, int, int]  # red, green, blue and opacity, up to 255
BLACK: Colour = (0, 0, 0, 255)
WHITE: Colour = (255, 255, 255, 255)
EVERYWHERE: Box = (-inf, inf, inf, -inf)
_MOST_CORNERS = 64
_OPTIONAL = "OC\0".encode("utf-16-le")


def colour_of(item: c_void_p, getter: Any = calls.fill_colour_of) -> Colour:
    """Opaque black where pdfium does not say."""
    return colours_of([item], getter)[0]


def colours_of(items: Sequence[c_void_p], getter: Any = calls.fill_colour_of) -> list[Colour]:
    parts = red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint()
    a, b, c, d = map(byref, parts)
    return [
        (red.value, green.value, blue.value, opacity.value) if getter(item, a, b, c, d) else BLACK
        for item in items
    ]


def contrast(colour: Colour, backdrop: Colour) -> float:
    """From 0 to 255."""
    return max(abs(colour[at] - backdrop[at]) for at in range(3)) * colour[3] / 255


def overlap(a: Box, b: Box) -> Box:
    """With y upward, as all boxes here. Inside out if they do not meet."""
    return max(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2]), max(a[3], b[3])


def is_empty(box: Box) -> bool:
    return box[0] >= box[2] or box[3] >= box[1]


class Clips:
    """The bounds of objects' clipping paths, which many objects of a page share."""

    def __init__(self) -> None:
        self._known: dict[int | None, Box] = {}

    def of(self, item: c_void_p) -> Box:
        clip, box = c_void_p(calls.clip_of(item)), EVERYWHERE
        for path in range(calls.clip_path_count(clip)):
            key = calls.clip_segment(clip, path, 0)
            if key not in self._known:
                self._known[key] = _path_bounds(clip, path)
            box = overlap(box, self._known[key]) if path else self._known[key]
        return box


def _path_bounds(clip: c_void_p, path: int) -> Box:
    count, x, y = calls.clip_segment_count(clip, path), c_float(), c_float()
    if not 0 < count <= _MOST_CORNERS:
        return EVERYWHERE
    xs, ys = [], []
    for index in range(count):
        calls.segment_point(c_void_p(calls.clip_segment(clip, path, index)), byref(x), byref(y))
        xs.append(x.value)
        ys.append(y.value)
    return min(xs), max(ys), max(xs), min(ys)


def in_layers(items: Sequence[c_void_p]) -> list[c_void_p]:
    """Those that belong to a layer, which may be switched off."""
    name, length = create_string_buffer(len(_OPTIONAL)), byref(c_ulong())
    size, found = c_ulong(len(name)), []
    known: dict[int | None, bool] = {}
    counts = list(map(calls.mark_count, items))
    for item, count in compress(zip(items, counts, strict=True), counts):
        for mark in map(calls.mark_of, repeat(item), range(count)):
            if mark not in known:
                name[0] = b"\0"
                calls.mark_name(c_void_p(mark), name, size, length)
                known[mark] = name.raw == _OPTIONAL
            if known[mark]:
                found.append(item)
    return found
