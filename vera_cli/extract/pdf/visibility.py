"""Drops the words that no reader of a page could see, but not a scan's text layer.

Where a word's place, size and paint leave a doubt, the page is drawn with it and without it.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from ctypes import c_void_p
from functools import lru_cache
from io import BytesIO
from itertools import compress, count, repeat
from math import ceil, sqrt
from operator import attrgetter, sub
from typing import Any, NamedTuple

from pypdfium2 import PdfBitmap, raw

from vera_cli.extract.pdf import calls
from vera_cli.extract.pdf.drawings import Drawings, Fill, bounds, placed
from vera_cli.extract.pdf.paints import (
    BLACK,
    EVERYWHERE,
    WHITE,
    Clips,
    Colour,
    colour_of,
    colours_of,
    contrast,
    in_layers,
    is_empty,
    overlap,
)
from vera_cli.extract.pdf.types import Box, Word

_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_OUTLINED = (raw.FPDF_TEXTRENDERMODE_STROKE, raw.FPDF_TEXTRENDERMODE_STROKE_CLIP)
_NO_PAINT: Colour = (0, 0, 0, 0)
_SEEN = 8  # the least contrast that shows
_PLAIN = 24  # one that surely does
_FAINT = 140  # the most that a watermark has
_INK = 48  # the contrast of a scan's letters with its paper
_TINY = 1.0
_TWIN_REACH = 5
_SCAN_CHARS = 300  # the most other text beside a layer that is taken for a scan's without a look
_MOST_PIXELS = 4_000_000
_MOST_TESTS = 200_000
_OWNER, _BOX = attrgetter("owner"), attrgetter("box")
_contrast = lru_cache(maxsize=1024)(contrast)


class Sight(NamedTuple):
    """Which of a page's words a reader would not see, or only faintly."""

    unseen: set[Word]
    faint: set[int | None]  # the text objects that are as pale as a watermark
    has_text_layer: bool  # some of the words are a transcript of a picture


def can_switch_layers(document: Any) -> bool:
    """Whether a click may show a layer that is off. Only pdfium's unpacked copy tells of such actions."""
    document.save(copy := BytesIO(), flags=raw.FPDF_REMOVE_SECURITY)
    return b"/SetOCGState" in copy.getvalue() or b"getOCGs" in copy.getvalue()


def look_at(page: Any, words: Sequence[Word], drawings: Drawings, can_switch: Callable[[], bool]) -> Sight:
    if not words:
        return Sight(set(), set(), False)
    colours = _text_colours(drawings)
    unseen = {*_out_of_bounds(page, words, drawings), *_tiny(words)}
    under, over = _fills_at(words, drawings)
    layered = {item.value for item in in_layers(drawings.texts)}
    layered.update(owner for owner, form in drawings.forms.items() if form.in_layer)
    pale = {colour for colour in set(colours.values()) if _contrast(colour, WHITE) < _FAINT}
    odd = layered.union(owner for owner, colour in colours.items() if colour in pale) if pale else layered
    doubtful, transcript, faint = [], set(), set()
    for at in {*under, *over, *([at for at, word in enumerate(words) if word.owner in odd] if odd else ())}:
        word, below, above = words[at], under.get(at), over.get(at)
        colour = colours.get(word.owner, BLACK)
        shown = _contrast(colour, (below and below.colour) or WHITE)
        if shown < _FAINT and colour in pale:
            faint.add(word.owner)
        if (above or shown < _PLAIN or word.owner in layered) and word not in unseen:
            doubtful.append((word, any(fill and not fill.colour for fill in (below, above))))
            if not colour[3] or (above and not above.colour):
                transcript.add(word)
    on_pictures = _length(word for word, on_picture in doubtful if on_picture)
    if on_pictures and _length(words) - on_pictures < min(on_pictures, _SCAN_CHARS):  # a scan, or a slide
        doubtful = [pair for pair in doubtful if not pair[1]]
    if layered and doubtful and can_switch():
        doubtful = [pair for pair in doubtful if pair[0].owner not in layered]
    if doubtful and drawings.is_whole:
        unseen.update(_not_drawn(page, [word for word, _ in doubtful], transcript, drawings))
    if unseen:
        twinned = _twinned({word.owner for word in unseen}, {word.owner for word in words}, drawings)
        unseen = {word for word in unseen if word.owner not in twinned}
    return Sight(unseen, faint - {word.owner for word in transcript}, bool(transcript - unseen))


def _length(words: Iterable[Word]) -> int:
    return sum([len(word.text) for word in words])


def _text_colours(drawings: Drawings) -> dict[int | None, Colour]:
    items = drawings.texts
    colours = dict(zip([item.value for item in items], colours_of(items), strict=True))
    modes = list(map(calls.render_mode_of, items))
    for item, mode in compress(zip(items, modes, strict=True), modes):
        if mode in _UNPAINTED:
            colours[item.value] = _NO_PAINT
        elif mode in _OUTLINED:
            colours[item.value] = colour_of(item, calls.stroke_colour_of)
    for owner, form in drawings.forms.items():
        if form.opacity < 1:
            colours[owner] = (*colours[owner][:3], round(colours[owner][3] * form.opacity))
    return colours


def _core(box: Box) -> Box:
    """Without the edges, which reach into the next line or word."""
    left, top, right, bottom = box
    margin = min(right - left, top - bottom) / 5
    return left + margin - 0.01, top - margin + 0.01, right - margin + 0.01, bottom + margin - 0.01


def _out_of_bounds(page: Any, words: Sequence[Word], drawings: Drawings) -> list[Word]:
    """Those off the page, or outside their clipping paths."""
    left, bottom, right, top = page.get_bbox()
    clips, forms, items = Clips(), drawings.forms, drawings.texts
    windows = {owner: form.clip for owner, form in forms.items() if form.clip != EVERYWHERE}
    counts = map(calls.clip_path_count, map(c_void_p, map(calls.clip_of, items)))
    for item in [item for item, paths in zip(items, counts, strict=True) if paths > 0]:
        clip, form = clips.of(item), forms.get(item.value)
        windows[item.value] = overlap(placed(clip, form.matrix), form.clip) if form else clip
    sheet = left, top, right, bottom
    within = {window: overlap(window, sheet) for window in set(windows.values())}
    windows = {owner: within[window] for owner, window in windows.items()}
    frames = map(windows.get, map(_OWNER, words), repeat(sheet))
    cut = [
        at
        for at, (a, b, c, d), (e, f, g, h) in zip(count(), map(_BOX, words), frames)
        if a < e or b > f or c > g or d < h
    ]
    gone: set[int] = set()
    for at in cut:
        word, before = words[at], words[at - 1]
        # The rest of a word that the edge cuts is worth more than a wrong word.
        runs_on = at and at - 1 not in gone and word.y == before.y and abs(word.left - before.right) < 1
        if is_empty(overlap(_core(word.box), windows.get(word.owner, sheet))) and (
            word.spaced or not runs_on
        ):
            gone.add(at)
    return [words[at] for at in gone]


def _tiny(words: Sequence[Word]) -> list[Word]:
    """A bitmap font's size means nothing, so the box must agree. An all-tiny page is for enlarging."""
    tiny = [
        word
        for word in words
        if word.style.size <= _TINY
        and max(word.box[2] - word.box[0], word.box[1] - word.box[3]) < 1.5 * _TINY * len(word.text)
    ]
    return tiny if len(tiny) < len(words) else []


def _fills_at(words: Sequence[Word], drawings: Drawings) -> tuple[dict[int, Fill], dict[int, Fill]]:
    """By a word's index, the last fill under its middle, and the last over it."""
    under: dict[int, Fill] = {}
    over: dict[int, Fill] = {}
    if not drawings.fills:
        return under, over
    middles = sorted([((b + d) / 2, (a + c) / 2, at) for at, (a, b, c, d) in enumerate(map(_BOX, words))])
    order = {item.value: at for at, item in enumerate(drawings.texts)}
    room = _MOST_TESTS
    for fill in reversed(drawings.fills):
        left, top, right, bottom = fill.box
        reach = left - 2, top + 1, right + 2, bottom - 1
        level = middles[bisect_left(middles, (bottom,)) : bisect_left(middles, (top,))]
        if (room := room - len(level)) < 0:
            break
        for at in [at for _, x, at in level if left < x < right]:
            if order.get(words[at].owner, fill.after) >= fill.after:
                under.setdefault(at, fill)
            elif fill.may_cover and overlap(core := _core(words[at].box), reach) == core:
                over.setdefault(at, fill)
    return under, over


def _twinned(
    owners: Collection[int | None], read: Collection[int | None], drawings: Drawings
) -> set[int | None]:
    """Of text drawn twice, as with a halo, pdfium gives the first, though the second may be what shows."""
    found = set()
    for at, item in enumerate(drawings.texts):
        if item.value in owners:
            box = bounds(item)
            for other in drawings.texts[at + 1 : at + 1 + _TWIN_REACH]:
                if (
                    other.value not in read
                    and max(map(abs, map(sub, box, bounds(other)))) < (box[1] - box[3]) / 2
                ):
                    found.add(item.value)
    return found


def _not_drawn(page: Any, words: list[Word], transcript: set[Word], drawings: Drawings) -> Iterator[Word]:
    """The words that change nothing on the page. One of a `transcript` needs only ink where it stands."""
    left, bottom, right, top = page.get_bbox()
    lefts, tops, rights, bottoms = zip(*(word.box for word in words), strict=True)
    area = overlap(
        (min(lefts) - 1, max(tops) + 1, max(rights) + 1, min(bottoms) - 1), (left, top, right, bottom)
    )
    if is_empty(area):
        return
    owners = {word.owner for word in words}
    without = _Drawn(page, area, drawings.texts)
    painted = _Drawn(page, area, [item for item in drawings.texts if item.value not in owners])
    for word in words:
        box = _core(word.box) if word.text[0].isalnum() else word.box
        before, after = without.rows(box), painted.rows(box)
        if any(a != b and max(map(abs, map(sub, a, b))) >= _SEEN for a, b in zip(before, after, strict=True)):
            continue
        inked = (max(row[1::3]) - min(row[1::3]) > _INK for row in before)
        if word not in transcript or sum(inked) <= len(before) / 8:
            yield word


class _Drawn:
    """The pixels of an area of a page, with some of its objects left out."""

    def __init__(self, page: Any, area: Box, left_out: Sequence[c_void_p]) -> None:
        left, top, right, bottom = self._area = area
        scale = self._scale = min(2, sqrt(_MOST_PIXELS / ((right - left) * (top - bottom))))
        width, height = ceil((right - left) * scale), ceil((top - bottom) * scale)
        edge, foot, end, head = page.get_bbox()
        place = (edge - left, top - head, end - edge, head - foot)
        for item in left_out:
            calls.set_active(item, 0)
        with closing(PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)) as bitmap:
            bitmap.fill_rect(WHITE, 0, 0, width, height)
            unturned = -page.get_rotation() // 90 % 4
            flags = raw.FPDF_RENDER_NO_SMOOTHIMAGE
            raw.FPDF_RenderPageBitmap(bitmap, page, *(round(part * scale) for part in place), unturned, flags)
            self._pixels, self._stride = bytes(bitmap.buffer), bitmap.stride
        for item in left_out:
            calls.set_active(item, 1)

    def rows(self, box: Box) -> list[bytes]:
        left, top, right, bottom = overlap(box, self._area)
        x, y, scale, stride = self._area[0], self._area[1], self._scale, self._stride
        start, end = 3 * int((left - x) * scale), 3 * ceil((right - x) * scale)
        rows = range(int((y - top) * scale), ceil((y - bottom) * scale)) if start < end else ()
        return [self._pixels[row * stride + start : row * stride + end] for row in rows]
