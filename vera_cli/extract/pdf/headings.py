"""Decides which blocks are headings, and of what level."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from vera_cli.extract.pdf.marks import BULLETS, CAPTION, LEADER, SECTION_NUMBER, ends_sentence
from vera_cli.extract.pdf.outline import Bookmarks
from vera_cli.extract.pdf.types import Block, Style

_LONGEST = 200
_MOST_LINES = 4
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_LABEL = re.compile(r"(?:\w+ ?(?:\d+|[A-Z]|[IVX]+)|第 ?\d+ ?章)\.?$")  # as in "Chapter 3"
_LABELLED = re.compile(r"^(?:\w+ (?:\d+|[A-Z]|[IVX]+)|[A-Z](?:\.\d+)*|[IVX]+)[.:]? ")
_FORMULA = re.compile(r"[=∑∫≤≥{}@]")


class _Look(NamedTuple):
    size: float
    bold: bool
    capitals: bool
    upright: bool


def mark_headings(blocks: list[Block], body: Style, bookmarks: Bookmarks) -> list[Block]:
    """Tags and bookmarks are believed. Other headings are known by their looks."""
    blocks = _with_bookmarks(blocks, bookmarks)
    for block in blocks:
        if block.lines[0].tag and block.kind != "table" and len(block.text) <= _LONGEST:
            block.kind, block.level = "heading", block.lines[0].tag
    declared: dict[_Look, Counter[int]] = defaultdict(Counter)
    for block in blocks:
        if block.kind == "heading":
            declared[_look(block)][block.level] += 1
    guessed = []
    following = None
    for block in reversed(blocks):
        if block.kind in ("paragraph", "item") and _is_heading(block, following, body, declared):
            block.kind = "heading"
            guessed.append(block)
        following = block
    _set_levels(guessed, declared)
    return _with_labels_joined(blocks)


def _look(block: Block) -> _Look:
    style = block.style
    return _Look(round(style.size * 2) / 2, style.bold, block.lines[0].text.isupper(), not style.italic)


def _keys(text: str) -> set[str]:
    text = unicodedata.normalize("NFKC", text)
    return {_NOT_LETTERS.sub("", form).casefold() for form in (text, _LABELLED.sub("", text))} - {""}


def _with_bookmarks(blocks: list[Block], bookmarks: Bookmarks) -> list[Block]:
    """A bookmark's title may be a whole block, or the first lines of one."""
    titles: dict[int, dict[str, int]] = {
        page: {key: level for title, level in marks for key in _keys(title)} for page, marks in bookmarks.items()
    }
    matches: dict[tuple[int, str], list[tuple[Block, int]]] = defaultdict(list)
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
            kind = "code" if block.kind == "code" else "paragraph"
            marked.append(Block(kind, rest, block.page, breaks=block.breaks, ends_full=block.ends_full))
    return marked


def _is_heading(block: Block, following: Block | None, body: Style, declared: dict[_Look, Counter[int]]) -> bool:
    if len(block.lines) > _MOST_LINES or following is None:
        return False
    text, style = block.text, block.style
    letters = len(_NOT_LETTERS.sub("", text))
    if len(text) > _LONGEST or letters < max(2, len(text) / 3) or text[0] in BULLETS:
        return False
    if CAPTION.match(text) or LEADER.search(text) or len(block.lines[0].cells) > 2 or text[-1] in ",;\ufffe":
        return False
    number = SECTION_NUMBER.match(text)
    if len(block.lines[0].cells) == 2 and not number and len(block.lines[0].cells[0].text) > 12:
        return False
    if len(block.lines[-1].cells) > 1 and block.lines[-1].cells[-1].text.isdecimal():  # an entry of the contents
        return False
    ratio = style.size / body.size
    if ratio >= 1.15 and style.size > 1.05 * following.style.size and (style.bold or not ends_sentence(text)):
        return len(block.lines) <= 3 and text.count(",") < 4
    leads = following.kind == "heading" or (
        following.style.size >= 0.8 * body.size and (following.kind != "paragraph" or len(following.text) > 40)
    )
    if ratio >= 1.15:
        return following.kind == "heading" and (style.bold or bool(number) or bool(_LABEL.match(text)))
    if not leads or ratio < 0.85 or _FORMULA.search(text) or text[0].islower() or len(block.lines) > 3:
        return False
    if following.kind == "table" and not number and _look(block) not in declared:
        return False
    if style.bold and not body.bold and (following.kind == "heading" or not following.style.bold):
        return not (ends_sentence(text) and text[-1] != "?" and len(text) > 60) and block.space_above > -0.1
    if (ends_sentence(text) and text[-1] != "?") or block.space_above < 0.3 or block.breaks:
        return False
    if following.kind not in ("heading", "paragraph") or (following.kind == "paragraph" and following.style.size < 0.95 * body.size):
        return False
    closer = following.space_above < block.space_above + 0.1
    differs = style.italic or text.isupper() or (style.font != body.font and not style.mono) or ratio > 1.06
    return closer and differs and style.font != "" and (block.kind != "item" or bool(number)) and (len(following.text) > 80 or following.kind == "heading")


def _set_levels(guessed: list[Block], declared: dict[_Look, Counter[int]]) -> None:
    """A look has the level that the file gives it elsewhere, or else one below the next grander look."""
    counts = Counter(_look(block) for block in guessed)
    levels: dict[_Look, int] = {}
    level = 0
    for look in sorted({*counts, *declared}, reverse=True):
        if look in declared:
            level = levels[look] = declared[look].most_common(1)[0][0]
        else:
            levels[look] = level + 1
            level += counts[look] > 1 or not level  # a title page has many looks, each used once
    tops: dict[_Look, int] = {}
    depths = [len(number[1].split(".")) if (number := SECTION_NUMBER.match(b.text)) else 0 for b in guessed]
    for block, depth in zip(guessed, depths, strict=True):
        if depth:
            tops[_look(block)] = min(depth, tops.get(_look(block), depth))
    for block, depth in zip(guessed, depths, strict=True):
        block.level = levels[_look(block)] + (depth - tops[_look(block)] if depth else 0)


def _with_labels_joined(blocks: list[Block]) -> list[Block]:
    """ "Chapter 3" and the title under it are one heading."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if last and last.kind == block.kind == "heading" and last.page == block.page:
            if _LABEL.match(last.text) and last.style.size <= block.style.size:
                block.lines = joined.pop().lines + block.lines
        joined.append(block)
    return joined
