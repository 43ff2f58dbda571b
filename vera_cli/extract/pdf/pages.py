"""Reads a document's pages one by one, as fully as the time allows, and notes those that give no text."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from vera_cli.extract.pdf.characters import (
    INDIC,
    is_garbage,
    is_patchy,
    read_characters,
    with_whole_syllables,
)
from vera_cli.extract.pdf.drawings import Drawings, mark_strikes, read_drawings, sort_shapes
from vera_cli.extract.pdf.forms import read_entries, read_strikes
from vera_cli.extract.pdf.headings import read_heading_tags
from vera_cli.extract.pdf.lines import find_runs, make_lines
from vera_cli.extract.pdf.marks import CAPTION
from vera_cli.extract.pdf.troubles import Trouble
from vera_cli.extract.pdf.types import Plane, Word
from vera_cli.extract.pdf.visibility import can_switch_layers, look_at
from vera_cli.extract.pdf.watermarks import take_watermarks
from vera_cli.extract.pdf.words import letter_boxes, read_words, upright

_LAYOUT_SHARE = 0.9  # the later steps' time, at most, for each second spent here on a full reading
_STAMP_CHARS = 800  # a scan may carry this much text in its margins: a page number, or a library's terms
_LABEL_CHARS = 100  # and this much elsewhere, if it fills the page
_STAMP_SIZE = 14
_MARGIN = 0.14  # of the page
_OUTLINED_LETTERS = 200
_FULL = 0.8  # of the page
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:(?:page|p\.) ?)?(?:\d{1,4}|[ivxl]+)(?: ?(?:/|of) ?\d{1,4})?\W*|")
_NUMBERS = re.compile(r"[\d\W]|\b[ivxl]+\b")


@dataclass
class Pages:
    """What has been read of a PDF's pages, and what was wrong with them."""

    sheets: list[Plane] = field(default_factory=list)
    plain: list[str] = field(default_factory=list)  # the text of the pages after those
    troubles: dict[Trouble, list[int]] = field(default_factory=lambda: defaultdict(list))
    watermarks: dict[str, list[int]] = field(default_factory=dict)  # with the pages that have each
    on_pictures: dict[int, str] = field(default_factory=dict)  # the words on each page that one fills
    labels: list[str] = field(default_factory=list)  # what those pages say outside their margins
    has_text: bool = False  # some other page has more than its number

    def are_only_scans(self) -> bool:
        """Whether the only text is that of page numbers and stamps on scans."""
        scans = set(self.troubles.get("scanned", ()))
        if not scans or self.plain or self.has_text or any(sheet.page not in scans for sheet in self.sheets):
            return False
        texts = set(self.on_pictures.values()) - {""}
        return len(texts) <= max(1, len(self.on_pictures) / 2) and 1 not in Counter(self.labels).values()


def read_pages(document: Any, seconds: float, corrupt: Sequence[int]) -> Pages:
    """Leaves enough of `seconds` to lay out what it returns."""
    document.init_forms()
    pages, count, tagged = Pages(), len(document), bool(raw.FPDFCatalog_IsTagged(document))
    start = time.monotonic()
    loading = reserve = 0.0
    in_full, can_switch = True, cache(partial(can_switch_layers, document))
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
                if trouble := _read_page(pages, index, page, text_page, in_full, tagged, can_switch):
                    pages.troubles[trouble].append(index)
        except pypdfium2.PdfiumError:  # the other pages are still worth having
            pages.troubles["damaged"].append(index)
    repeats = Counter(pages.on_pictures.values())
    if stamped := [index for index, text in pages.on_pictures.items() if repeats[text] > 1]:
        pages.troubles["scanned"] = sorted({*pages.troubles["scanned"], *stamped})
    if partly := sorted(set(corrupt).difference(pages.troubles.get("damaged", ()))):
        pages.troubles["corrupt"] = partly
    return pages


def _read_page(
    pages: Pages,
    index: int,
    page: Any,
    text_page: Any,
    in_full: bool,
    tagged: bool,
    can_switch: Callable[[], bool],
) -> Trouble | None:
    text, indexes = read_characters(text_page) if in_full else (text_page.get_text_range(), ())
    if is_garbage(text_page, text):
        return "garbled"
    if not in_full:
        pages.plain.append(text)
        if len(text.strip()) < _LABEL_CHARS and _is_scan(pages, index, page, read_drawings(page), []):
            return "scanned"
        return "patchy" if is_patchy(text) else "plain"
    drawings = read_drawings(page)
    words = read_words(text_page, text, indexes, read_heading_tags(page) if tagged else {})
    if INDIC.search(text):
        words[0] = with_whole_syllables(words[0], drawings)
    sight = look_at(page, [word for own in words.values() for word in own], drawings, can_switch)
    for direction, own in words.items() if sight.unseen else ():
        words[direction] = [word for word in own if word not in sight.unseen]
    for watermark in take_watermarks(page.get_size(), words, sight.faint, pages.watermarks):
        pages.watermarks.setdefault(watermark, []).append(index)
    left, bottom, right, top = page.get_bbox()
    lines = drawings.boxes + drawings.bars + read_strikes(page)
    directions = sorted(words, key=lambda direction: -len(words[direction])) or [0]
    for direction in directions:
        across, down, specks = sort_shapes(drawings.boxes, direction)
        own, sideways = words[direction], direction != directions[0]
        mark_strikes(own, lines, direction, partial(letter_boxes, text_page, indexes))
        runs = find_runs(own, specks)
        if not sideways:
            size = own[len(own) // 2].style.size if own else 10.0
            runs += [[entry] for entry in read_entries(page, page.formenv, direction, size)]
        if runs:
            box = upright((left, top, right, bottom), direction)
            pages.sheets.append(Plane(index, make_lines(runs, down), across, down, box, sideways))
    shown = [word for own in words.values() for word in own]
    if not sight.has_text_layer and _is_scan(pages, index, page, drawings, shown):
        return "scanned"
    return "patchy" if is_patchy(text) else None


def _is_scan(pages: Pages, index: int, page: Any, drawings: Drawings, words: Sequence[Word]) -> bool:
    """Notes in `pages` what its words are, since only the other pages can show them to be a stamp."""
    area = sum((right - left) * (top - bottom) for left, top, right, bottom in drawings.pictures)
    share: float = area / max(page.get_width() * page.get_height(), 1)
    if share <= 0.1:
        return not words and drawings.shapes > _OUTLINED_LETTERS
    text = " ".join([word.text for word in words])
    if len(text) > _STAMP_CHARS:
        return False
    if _PAGE_NUMBER.fullmatch(text):
        return True
    letters, label = _NUMBERS.sub("", text), _label(page, words)
    is_in_margins = not _NUMBERS.sub("", label)
    if share < _FULL:
        pages.has_text = True
        return not letters or (share >= 0.3 and is_in_margins and not CAPTION.search(text))
    pages.on_pictures[index] = letters
    pages.labels += [label] * bool(label)
    is_small_print = len({round(word.y) for word in words}) <= 2 and all(w.style.size < 10 for w in words)
    return len(text) < _LABEL_CHARS or is_small_print or is_in_margins


def _label(page: Any, words: Sequence[Word]) -> str:
    """The words that are too large for a stamp, or too far from the page's edges."""
    left, bottom, right, top = page.get_bbox()
    x, y = _MARGIN * (right - left), _MARGIN * (top - bottom)
    return " ".join(
        word.text
        for word in words
        if word.style.size > _STAMP_SIZE
        or (left + x < word.box[0] < right - x and bottom + y < word.box[3] < top - y)
    )
