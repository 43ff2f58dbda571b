"""The headings that a file itself declares, as bookmarks or as tags."""

import re
from collections import defaultdict
from ctypes import addressof
from typing import Any

from pypdfium2 import raw

from vera_cli.extract.pdf.calls import wide_string

Bookmarks = dict[int, list[tuple[str, int]]]  # by page, each one's title and its level from 1
_MOST_BOOKMARKS = 50_000
_MOST_ELEMENTS = 5000
_HEADING_TAG = re.compile(r"H([1-6])$")
_HOLDS_NO_HEADING = {"P", "L", "Table", "TOC", "Figure", "Link", "Code"}


def read_bookmarks(document: Any) -> Bookmarks:
    bookmarks = defaultdict(list)
    pending = [(raw.FPDFBookmark_GetFirstChild(document, None), 1)]
    seen: set[int] = set()  # a damaged outline can go round in a circle
    while pending and len(seen) < _MOST_BOOKMARKS:
        mark, level = pending.pop()
        if not mark or addressof(mark.contents) in seen:
            continue
        seen.add(addressof(mark.contents))
        if target := raw.FPDFBookmark_GetDest(document, mark):
            title = wide_string(raw.FPDFBookmark_GetTitle, mark)
            bookmarks[raw.FPDFDest_GetDestPageIndex(document, target)].append((title, level))
        pending.append((raw.FPDFBookmark_GetNextSibling(document, mark), level))
        pending.append((raw.FPDFBookmark_GetFirstChild(document, mark), level + 1))
    return bookmarks


def read_heading_tags(page: Any) -> dict[int, int]:
    """The level of each piece of the page's marked content that is in a heading."""
    levels = {}
    tree = raw.FPDF_StructTree_GetForPage(page)
    try:
        roots = range(raw.FPDF_StructTree_CountChildren(tree))
        pending = [(raw.FPDF_StructTree_GetChildAtIndex(tree, index), 0) for index in roots]
        for _ in range(_MOST_ELEMENTS):
            if not pending:
                break
            element, level = pending.pop()
            kind = wide_string(raw.FPDF_StructElement_GetType, element)
            if heading := _HEADING_TAG.match(kind):
                level = int(heading[1])
            elif not level and kind in _HOLDS_NO_HEADING:
                continue
            for index in range(raw.FPDF_StructElement_CountChildren(element)):
                if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
                    pending.append((child, level))
                elif (
                    level and (number := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0
                ):
                    levels[number] = level
    finally:
        raw.FPDF_StructTree_Close(tree)
    return levels
