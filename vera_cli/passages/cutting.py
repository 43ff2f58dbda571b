"""Where a stretch of text can be cut: between sentences and, when it must be, between lines or words.

The text has its link targets blanked, so no cut falls in one.
"""

import re
import unicodedata

from vera_cli.passages.markup import unbreakable

Span = tuple[int, int]

_SHORTEST_PIECE = 80
_FORCED_PIECE = 240
_SENTENCE_END = re.compile(
    r"[.!?。！？।؟۔።။។]"
    r"(?:(?<=[.!?])[\"'”’»)*_]{0,3}(?:\[\d{1,3}\]\0*){0,9}(\s+)(?![a-zа-яα-ω\s])|(?<![.!?])[」』”）)]*(\s*))"
)
_THAI_OR_LAO = re.compile(r"[ก-ໝ]")
_THAI_OR_LAO_PAUSE = re.compile(r" (?<=[ก-ໝ] )(?=[ก-ໝ])")
_SHORTEST_THAI_PIECE = 110
_ABBREVIATIONS = frozenset(
    "al approx bzw ca cf co dr eq fig figs inc jr mr mrs ms mt no nr pp prof ref sec sr st vol vs".split()  # noqa: SIM905
)
_LAST_WORD = re.compile(r"(?<![\w'’])[^\W\d]{1,6}$")
_CODE_LINE_END = re.compile(r"[{}\[\];,:)>\"]\r?\n")
_PAUSES = ("\n", ". ", "},", "; ", "；", ", ", "，", "、", " ", ",")


def cut_prose(text: str, start: int, end: int, longest: int) -> list[Span]:
    """A paragraph as sentences, the short ones joined. Code and data come as groups of lines."""
    if end - start <= min(2 * _SHORTEST_PIECE, longest):
        return [(start, end)]
    if _is_code(text, start, end):
        return cut_anywhere(text, start, end, longest)
    if _THAI_OR_LAO.search(text, start, start + 100):
        spans = _phrases(text, start, end)
    else:
        spans = _sentences(text, start, end)
    if end - start <= longest:
        return spans
    return [
        piece
        for span in spans
        for piece in (cut_anywhere(text, *span, longest) if span[1] - span[0] > longest else (span,))
    ]


def cut_anywhere(text: str, start: int, end: int, longest: int) -> list[Span]:
    """Small pieces of a stretch, each ending at the best pause within reach."""
    spans = []
    while end - start > min(_FORCED_PIECE, longest):
        cut = _line_break(text, start, end, longest) or last_pause(text, start, min(_FORCED_PIECE, longest))
        if cut >= end:
            break
        if kept := len(text[start:cut].rstrip()):
            spans.append((start, start + kept))
        start = cut + (text[cut] in "\n ")
    return [*spans, (start, end)] if text[start:end].strip() else spans


def last_pause(text: str, start: int, room: int) -> int:
    """The best place to stop within `room` characters of `start`."""
    limit = start + room
    for first, last in unbreakable(text, start, limit + 10, is_markdown=False):
        if start < first < limit < last:
            return first
    for pause in _PAUSES:
        found = text.rfind(pause, start + room // 3 + 1, limit)
        if found >= 0 and _link_start(text, start, found) < 0:
            return found + len(pause.rstrip())
    if (link := _link_start(text, start, limit)) > start:
        return link
    while limit > max(start + 1, start + room - 8) and unicodedata.category(text[limit])[0] == "M":
        limit -= 1  # an accent or a vowel sign stays with its letter
    return limit


def _line_break(text: str, start: int, end: int, longest: int) -> int:
    """The end of the last line of a piece, or 0 when the first line is too long to keep whole."""
    cut = text.rfind("\n", start + 1, start + min(_FORCED_PIECE, longest))
    if cut < 0:
        cut = text.find("\n", start + 1, min(end, start + longest))
    if cut < 0 and end - start <= longest:
        return end
    return max(cut, 0)


def _sentences(text: str, start: int, end: int) -> list[Span]:
    spans = []
    limit = end - (1 if text[end - 1] == ":" else _SHORTEST_PIECE // 3)
    for found in _SENTENCE_END.finditer(text, start + _SHORTEST_PIECE // 2, limit):
        cut, resume = found.span(found.lastindex or 0)
        shortest = _SHORTEST_PIECE if found.lastindex == 1 else _SHORTEST_PIECE // 2
        if (cut - start >= shortest or _announcement_follows(text, resume, end)) and _ends_sentence(
            text, start, found.start(), resume
        ):
            spans.append((start, cut))
            start = resume
    return [*spans, (start, end)]


def _announcement_follows(text: str, start: int, end: int) -> bool:
    """A last sentence such as "For example:" stands alone, so that it can go with its example."""
    return text[end - 1] == ":" and end - start < _SHORTEST_PIECE and text.find(". ", start, end) < 0


def _phrases(text: str, start: int, end: int) -> list[Span]:
    """Thai and Lao have no full stop: a space ends a sentence or a clause."""
    spans = []
    for found in _THAI_OR_LAO_PAUSE.finditer(text, start, end - _SHORTEST_PIECE):
        if found.start() - start >= _SHORTEST_THAI_PIECE and _link_start(text, start, found.start()) < 0:
            spans.append((start, found.start()))
            start = found.end()
    return [*spans, (start, end)]


def _ends_sentence(text: str, start: int, stop: int, resume: int) -> bool:
    if text[resume].islower() and text[stop] in ".!?":
        return False
    word = _LAST_WORD.search(text, stop - 6, stop) if text[stop] == "." else None
    if word and (len(word[0]) == 1 or word[0].lower() in _ABBREVIATIONS):
        return False
    in_code = text.count("`", max(start, stop - 2000), stop) % 2 and text.find("`", stop, stop + 200) >= 0
    return not in_code and _link_start(text, start, stop) < 0


def _link_start(text: str, start: int, position: int) -> int:
    """Where the link around `position` starts, or -1."""
    opening = text.rfind("[", max(start, position - 500), position)
    if opening < 0 or text[position] == "\0":
        return opening
    closing = text.find("]", opening, position + 500)
    return opening if closing >= position and text.startswith("\0", closing + 1) else -1


def _is_code(text: str, start: int, end: int) -> bool:
    if text.startswith(('{"', '[{"', '["'), start):
        return True
    end = min(end, start + 1000)
    lines = text.count("\n", start, end)
    return lines > 2 and len(_CODE_LINE_END.findall(text, start, end)) > lines / 2
