"""Reads a document's pages one by one, as fully as the time allows, and notes those that give no text."""

import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
from pypdfium2 import raw

from vera_cli.extract.pdf.characters import is_garbage, is_patchy, read_characters
from vera_cli.extract.pdf.drawings import Drawings, read_drawings, sort_shapes
from vera_cli.extract.pdf.forms import read_entries
from vera_cli.extract.pdf.lines import make_lines
from vera_cli.extract.pdf.outline import read_heading_tags
from vera_cli.extract.pdf.runs import find_runs
from vera_cli.extract.pdf.troubles import Trouble
from vera_cli.extract.pdf.types import Sheet
from vera_cli.extract.pdf.words import read_words, upright

_LAYOUT_SHARE = 0.9  # the later steps' time, at most, for each second spent here on a full reading
_STAMP_CHARS = 100  # a scan may carry this much text: a page number, or the scanner's name
_OUTLINED_LETTERS = 200


@dataclass
class Pages:
    sheets: list[Sheet] = field(default_factory=list)
    plain: list[str] = field(default_factory=list)  # the text of the pages after those
    troubles: dict[Trouble, list[int]] = field(default_factory=lambda: defaultdict(list))


def read_pages(document: Any, seconds: float) -> Pages:
    """Leaves enough of `seconds` to lay out what it returns."""
    document.init_forms()
    pages, count, tagged = Pages(), len(document), bool(raw.FPDFCatalog_IsTagged(document))
    start = time.monotonic()
    loading = reserve = 0.0
    in_full = True
    for index in range(count):
        began = time.monotonic()
        if in_full:
            reserve = _LAYOUT_SHARE * (began - start)
        left = seconds - (began - start) - reserve
        if left < 0:
            pages.troubles["unread"] += range(index, count)
            break
        # The first pages, which load the fonts, say little about the rest.
        if in_full and began - start > seconds / 20:
            in_full = left > 1.3 * loading / index * (count - index) + seconds / 20
        try:
            with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
                loading += time.monotonic() - began
                if trouble := _read_page(pages, index, page, text_page, in_full, tagged):
                    pages.troubles[trouble].append(index)
        except pypdfium2.PdfiumError:  # the other pages are still worth having
            pages.troubles["damaged"].append(index)
    return pages


def _read_page(
    pages: Pages, index: int, page: Any, text_page: Any, in_full: bool, tagged: bool
) -> Trouble | None:
    text, indexes = read_characters(text_page) if in_full else (text_page.get_text_range(), ())
    if is_garbage(text_page, text):
        return "garbled"
    length = len(text.strip())
    drawings = read_drawings(page) if in_full or length < _STAMP_CHARS else Drawings([], [], 0)
    if in_full:
        words = read_words(text_page, text, indexes, read_heading_tags(page) if tagged else {})
        directions = sorted(words, key=lambda direction: -len(words[direction])) or [0]
        for direction in directions:
            across, down, specks = sort_shapes(drawings.boxes, direction)
            own, sideways = words[direction], direction != directions[0]
            runs = find_runs(own, specks)
            if not sideways:
                size = own[len(own) // 2].style.size if own else 10.0
                runs += [[entry] for entry in read_entries(page, page.formenv, direction, size)]
            if runs:
                left, bottom, right, top = page.get_bbox()
                box = upright((left, top, right, bottom), direction)
                pages.sheets.append(Sheet(index, make_lines(runs, down), across, down, box, sideways))
    else:
        pages.plain.append(text)
    if length < _STAMP_CHARS and _is_picture(page, drawings, has_text=length > 0):
        return "scanned"
    if is_patchy(text):
        return "patchy"
    return None if in_full else "plain"


def _is_picture(page: Any, drawings: Drawings, has_text: bool) -> bool:
    area = sum((right - left) * (top - bottom) for left, top, right, bottom in drawings.pictures)
    whole: float = page.get_width() * page.get_height()
    if has_text:
        return area > 0.8 * whole
    return area > 0.1 * whole or drawings.shapes > _OUTLINED_LETTERS
