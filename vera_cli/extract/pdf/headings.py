"""Decides which blocks are headings, and of what level."""

import re
import unicodedata
from collections import Counter, defaultdict
from ctypes import addressof
from dataclasses import replace
from typing import Any, NamedTuple

from pypdfium2 import raw

from vera_cli.extract.pdf.calls import wide_string
from vera_cli.extract.pdf.marks import BULLETS, CAPTION, LEADER, SECTION_NUMBER, ends_sentence
from vera_cli.extract.pdf.types import PdfBlock, TextStyle

_LONGEST = 200
_MOST_LINES = 4
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_LABEL = re.compile(r"(?:\w+ (?:\d+|[A-Z]|[IVX]+)|第 ?\d+ ?章)\.?$")  # as in "Chapter 3"
_LABELLED = re.compile(r"^(?:\w+ (?:\d+|[A-Z]|[IVX]+)|[A-Z](?:\.\d+)*|[IVX]+)[.:]? ")
# The letters on a figure's panels, and the word on a warning's box.
_NO_HEADING = re.compile(
    r"(?:[A-H] ?)+$|(?:[a-h] )+[a-h]$|(?:Note|Tip|Warning|Caution|Important)\b:?(?:$|.*\.$)"
)
_AFFILIATION = re.compile(r"[a-z] ?\^\w")
_FORMULA = re.compile(r"[=∑∫≤≥{}@]")
Bookmarks = dict[int, list[tuple[str, int]]]  # by page, each one's title and its level from 1
_MOST_BOOKMARKS = 50_000
_MOST_ELEMENTS = 5000
_HEADING_TAG = re.compile(r"H([1-6])$")
_HOLDS_NO_HEADING = {"P", "L", "Table", "TOC", "Figure", "Link", "Code"}


class _HeadingStyle(NamedTuple):
    size: float
    bold: bool
    capitals: bool
    upright: bool


def mark_headings(blocks: list[PdfBlock], body: TextStyle, bookmarks: Bookmarks) -> list[PdfBlock]:
    """Tags and bookmarks are believed. Other headings are known by their looks."""
    blocks = _with_bookmarks(blocks, bookmarks)
    for block in blocks:
        if block.lines[0].tag and block.kind != "table" and len(block.text) <= _LONGEST:
            block.kind, block.level = "heading", block.lines[0].tag
    declared: dict[_HeadingStyle, Counter[int]] = defaultdict(Counter)
    for block in blocks:
        if block.kind == "heading":
            declared[_look(block)][block.level] += 1
    guessed: list[PdfBlock] = []
    for _ in range(2):  # the second time, the styles of the headings found so far count as evidence
        known = {block.style for block in blocks if block.kind == "heading"} - {body}
        following = None
        for block in reversed(blocks):
            if (
                following
                and _may_be_heading(block)
                and _stands_out(block, following, body, block.style in known)
            ):
                block.kind = "heading"
                guessed.append(block)
            if block.kind != "paragraph" or block.style.size >= 0.8 * body.size or len(block.lines) > 2:
                following = block  # a figure's labels and a footnote are passed over
    _set_levels(guessed, declared)
    return _with_labels_joined(blocks)


def _look(block: PdfBlock) -> _HeadingStyle:
    style = block.style
    return _HeadingStyle(
        round(style.size * 2) / 2, style.bold, block.lines[0].text.isupper(), not style.italic
    )


def _keys(text: str) -> set[str]:
    text = unicodedata.normalize("NFKC", text)
    return {_NOT_LETTERS.sub("", form).casefold() for form in (text, _LABELLED.sub("", text))} - {""}


def _with_bookmarks(blocks: list[PdfBlock], bookmarks: Bookmarks) -> list[PdfBlock]:
    """A bookmark's title may be a whole block, or the first lines of one."""
    titles: dict[int, dict[str, int]] = {
        page: {key: level for title, level in marks for key in _keys(title)}
        for page, marks in bookmarks.items()
    }
    matches: dict[tuple[int, str], list[tuple[PdfBlock, int]]] = defaultdict(list)
    for block in blocks:
        if (wanted := titles.get(block.page)) and block.kind != "table":
            text = ""
            for count, line in enumerate(block.lines[:_MOST_LINES], 1):
                text += f"{line.text} "
                if found := _keys(text) & wanted.keys():
                    if not LEADER.search(text) and not CAPTION.match(text):
                        matches[block.page, min(found)].append((block, count))
                    break
    lengths = {}
    for (page, key), found_in in matches.items():
        best = max((block.style.size, block.style.bold) for block, _ in found_in)
        for block, count in found_in:
            if (block.style.size, block.style.bold) == best:
                lengths[block] = count, titles[page][key]
    marked = []
    for block in blocks:
        if block not in lengths:
            marked.append(block)
            continue
        count, level = lengths[block]
        marked.append(replace(block, kind="heading", level=level, lines=block.lines[:count]))
        if rest := block.lines[count:]:
            remainder = PdfBlock("code" if block.kind == "code" else "paragraph", rest, block.page)
            marked.append(replace(remainder, breaks=block.breaks, ends_full=block.ends_full))
    return marked


def _may_be_heading(block: PdfBlock) -> bool:
    """Judges by the words alone."""
    if block.kind not in ("paragraph", "item") or len(block.lines) > _MOST_LINES:
        return False
    text, cells = block.text, block.lines[0].cells
    if len(text) > _LONGEST * (1.5 if block.page == 0 else 1) or text[0] in BULLETS or text[-1] in ",;\ufffe":
        return False
    if len(_NOT_LETTERS.sub("", text)) < max(2, len(text) / 3) or _NO_HEADING.match(text):
        return False
    if text.count("(") < text.count(")") - (block.kind == "item") or "©" in text:
        return False
    if block.page == 0 and len(_AFFILIATION.findall(text)) > 1:
        return False
    if len(cells) > (2 if SECTION_NUMBER.match(text) or _LABELLED.match(text) else 1):
        return False
    is_in_contents = len(block.lines[-1].cells) > 1 and block.lines[-1].cells[-1].text.isdecimal()
    return not (is_in_contents or CAPTION.match(text) or LEADER.search(text))


def _stands_out(block: PdfBlock, following: PdfBlock, body: TextStyle, has_known_style: bool) -> bool:
    text, style = block.text, block.style
    ratio = style.size / body.size
    is_numbered = bool(SECTION_NUMBER.match(text))
    is_sentence = ends_sentence(text) and text[-1] != "?"
    over_heading = following.kind == "heading"
    if ratio >= 1.15:
        if style.size > 1.05 * following.style.size and (style.bold or not is_sentence):
            return (len(block.lines) <= 3 or ratio > 1.4) and text.count(",") < 4
        return over_heading and (style.bold or is_numbered or has_known_style or bool(_LABEL.match(text)))
    if ratio < 0.85 or _FORMULA.search(text) or text[0].islower() or text[0] in "*&" or len(block.lines) > 3:
        return False
    if not over_heading:
        is_slight = following.kind == "paragraph" and len(following.text) <= 40 and not is_numbered
        if is_slight or (following.kind == "table" and not (is_numbered or has_known_style)):
            return False
    if style.bold and not body.bold and (over_heading or not following.style.bold):
        return not (is_sentence and len(text) > 60) and block.space_above > -0.1
    if is_sentence or block.breaks or (block.kind == "item" and not is_numbered):
        return False
    if not (style.italic or text.isupper() or (style.font != body.font and not style.mono) or ratio > 1.06):
        return False
    if has_known_style and following.style != style:
        return True
    opens_text = following.kind == "paragraph" and following.style.size >= 0.95 * body.size
    is_spaced = block.space_above >= 0.3 and (is_numbered or following.space_above < block.space_above + 0.1)
    return is_spaced and (over_heading or (opens_text and len(following.text) > 80))


def _set_levels(guessed: list[PdfBlock], declared: dict[_HeadingStyle, Counter[int]]) -> None:
    """A look has the level that the file gives it elsewhere, or else one below the next grander look."""
    counts = Counter(_look(block) for block in guessed)
    levels: dict[_HeadingStyle, int] = {}
    level = 0
    for look in sorted({*counts, *declared}, reverse=True):
        if look in declared:
            level = levels[look] = declared[look].most_common(1)[0][0]
        else:
            levels[look] = level + 1
            level += counts[look] > 2 or len(guessed) < 10 or not level  # a title page has many rare looks
    tops: dict[_HeadingStyle, int] = {}
    depths = [len(number[1].split(".")) if (number := SECTION_NUMBER.match(b.text)) else 0 for b in guessed]
    for block, depth in zip(guessed, depths, strict=True):
        if depth:
            tops[_look(block)] = min(depth, tops.get(_look(block), depth))
    for block, depth in zip(guessed, depths, strict=True):
        block.level = levels[_look(block)] + (depth - tops[_look(block)] if depth else 0)


def _with_labels_joined(blocks: list[PdfBlock]) -> list[PdfBlock]:
    """A label such as "Chapter 3" and the title under it are one heading."""
    joined: list[PdfBlock] = []
    for block in blocks:
        last = joined[-1] if joined else None
        is_pair = last and last.kind == block.kind == "heading" and last.page == block.page
        if last and is_pair and _LABEL.match(last.text) and last.style.size <= block.style.size:
            block.lines = joined.pop().lines + block.lines
        joined.append(block)
    return joined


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
