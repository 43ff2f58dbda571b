"""Cuts indented code and data where the indentation closes, so that no piece straddles two records."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vera_cli.passages.cutting import cut_anywhere

_GROUP = 240
_LONGEST_RECORD = 1000
_OPENER = 120  # room for a record's first fields, which usually name it
_LINE = re.compile(r"^([ \t]*)\S.*", re.MULTILINE)
_OPENS_BLOCK = re.compile(
    r"^([ \t]*)(?:(?:\S.*)?[{\[(]"  # a bracket
    r"|(?:(?:async|class|def|for|if|while|with) .*|[a-z_][\w-]*):)"  # or a statement's or a key's colon
    r"\r?\n\1[ \t]+\S",
    re.MULTILINE,
)
_OPENS_JSON = re.compile(r'\[*(?:\{"[^"]*" ?:|\["[^"]*",)')
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
# A closing bracket, or a member up to its end or its opening bracket. A short, flat record is one member.
_JSON_LINE = re.compile(
    r'[]}],?|(?=\S)(?:\{(?=[^{}]{0,200}\})(?:STRING|[^][{}"]++)*+\}|STRING|[^][{},"]++)*+[{[,]?'.replace(
        "STRING", _STRING
    )
)
_SAMPLE = 600


class Piece(NamedTuple):
    """Whole lines inside `depth` blocks that are too long to give whole. It `opens` one more, or not."""

    start: int
    end: int
    depth: int
    opens: bool = False


class _IndentedLine(NamedTuple):
    start: int
    end: int
    indent: int
    closes: bool


def is_nested(text: str, start: int, end: int) -> bool:
    """Whether a stretch begins as JSON or indented code does."""
    if _is_flat_json(text, start, end):
        return True
    end = min(end, start + _SAMPLE)
    indented = text.find("\n ", start, end) >= 0 or text.find("\n\t", start, end) >= 0
    return indented and _OPENS_BLOCK.search(text, start, end) is not None


def cut_nested(text: str, start: int, end: int, longest: int) -> list[Piece]:
    """Each block whole if it fits, or else as its opening and its parts. Plain lines come in groups."""
    lines = list(
        _json_lines(text, start, end) if _is_flat_json(text, start, end) else _lines(text, start, end)
    )
    last_lines = _last_lines(lines)
    pieces: list[Piece] = []
    open_until: list[int] = []
    index = group_room = 0
    while index < len(lines):
        line, last = lines[index], last_lines[index]
        while open_until and open_until[-1] < index:
            open_until.pop()
            group_room = 0
        depth, stop = len(open_until), lines[last].end
        if line.end - line.start > longest:
            pieces += [Piece(*span, depth) for span in cut_anywhere(text, line.start, line.end, longest)]
            last, group_room = index, 0
        elif last > index and stop - line.start > min(longest, _LONGEST_RECORD):
            pieces.append(Piece(line.start, line.end, depth, opens=True))
            open_until.append(last)
            is_nameless = text[line.start : line.end].strip() == "{"
            last, group_room = index, min(_OPENER, longest // 3) if is_nameless else 0
        elif pieces and _joins(pieces[-1], stop, last > index, longest if line.closes else group_room):
            pieces[-1] = pieces[-1]._replace(end=stop)
        else:
            pieces.append(Piece(line.start, stop, depth))
            group_room = min(_GROUP, longest)
        index = last + 1
    return pieces


def _is_flat_json(text: str, start: int, end: int) -> bool:
    return bool(_OPENS_JSON.match(text, start, end)) and text.find("\n", start, end) < 0


def _lines(text: str, start: int, end: int) -> Iterator[_IndentedLine]:
    for found in _LINE.finditer(text, start, end):
        yield _IndentedLine(*found.span(), len(found[1]), text[found.end(1)] in "}])")


def _json_lines(text: str, start: int, end: int) -> Iterator[_IndentedLine]:
    """The lines that JSON on one line would have if it were indented."""
    depth = 0
    for found in _JSON_LINE.finditer(text, start, end):
        closes = text[found.start()] in "}]"
        depth -= closes
        yield _IndentedLine(*found.span(), depth, closes)
        depth += not closes and text[found.end() - 1] in "{["


def _joins(piece: Piece, stop: int, is_block: bool, room: int) -> bool:
    return stop - piece.start <= room and not (piece.opens and is_block)


def _last_lines(lines: list[_IndentedLine]) -> list[int]:
    """For each line, the last of the block that it opens, a closing bracket included."""
    last_lines = [len(lines) - 1] * len(lines)
    unclosed: list[int] = []
    for index, line in enumerate(lines):
        while unclosed and lines[unclosed[-1]].indent > line.indent:
            last_lines[unclosed.pop()] = index - 1
        if unclosed and lines[unclosed[-1]].indent == line.indent:
            if line.closes:
                last_lines[index] = index
                continue
            last_lines[unclosed.pop()] = index - 1
        unclosed.append(index)
    return last_lines
