"""Rewrites what anydoc would misread in an .xls file, and names what it would leave out."""

import re
import struct
from collections.abc import Iterator

from vera_cli.extract.office.extras import Extras, is_page_number
from vera_cli.extract.office.number_formats import NEAREST_FORMAT, spelled_out
from vera_cli.extract.office.overlays import margin_text
from vera_cli.extract.office.package import damaged

CONVERT = "`soffice --convert-to xlsx FILE` makes a file that is read whole"

_BOF, _EOF, _PASSWORD, _SHEET, _FORMAT, _XF, _FONT = 0x809, 0x0A, 0x2F, 0x85, 0x41E, 0xE0, 0x31
_NEEDLESS = (_FONT, 0x5C, 0x293)  # fonts, the user's name and named styles, which make room for formats
_HIDDEN_FLAG = {0x208: (12, 0x20), 0x7D: (8, 0x01)}  # of a row and of columns: its byte and its bit
_UNREAD = {0x1C: "comments", 0x1B8: "links", 0x1002: "charts"}
_MARGINS = (0x14, 0x15)
_OBJECT, _SHAPES = 0x5D, (2, 3, 6, 9, 30)
_LAST_SECTOR = 0xFFFFFFFA
_SMALL_STREAM, _SMALL_SECTOR = 4096, 64


def prepare_old_workbook(body: bytes) -> tuple[bytes, Extras]:
    """The file keeps its size, and each sheet its place."""
    file, extras = bytearray(body), Extras()
    try:
        pieces = _workbook_pieces(body)
        stream = bytearray().join(body[piece] for piece in pieces)
        _rewrite(stream, extras)
    except struct.error, IndexError, StopIteration:
        raise damaged() from None
    at = 0
    for piece in pieces:
        file[piece] = stream[at : (at := at + len(body[piece]))]
    return bytes(file), extras


def _rewrite(stream: bytearray, extras: Extras) -> None:
    common, hidden, starts, lost = bytearray(), [], set(), set()
    is_unicode, end = stream[4:6] == b"\0\x06", 0  # as it is since Excel 97
    for kind, at, data in _records(stream, 0):
        end = at + len(data)
        if kind == _PASSWORD:
            return  # anydoc says so
        if kind == _SHEET and data[4] & 3:
            hidden.append(_text(data[7:]) if is_unicode else data[7:].decode("latin-1"))
        elif kind == _SHEET and not data[5] & 4:  # which is a module of macros
            starts.add(int.from_bytes(data[:4], "little"))
        elif kind == _FONT and is_unicode and data[8]:
            lost.add("marks of superscripts and subscripts")
        elif kind == _FORMAT and is_unicode:
            code = spelled_out(_text(data[4:])[:255])
            lost |= {"fractions of seconds"} if re.search(r"s\]?\.0", code) else set()
            wide = code.encode("utf-16-le")
            is_narrow = not any(wide[1::2])
            data = data[:2] + struct.pack("<HB", len(wide) // 2, not is_narrow) + wide[:: 1 + is_narrow]
        elif kind == _XF and (nearest := NEAREST_FORMAT.get(data[2])) == 22 and not data[3]:
            data[2] = nearest
        if kind not in _NEEDLESS:
            common += struct.pack("<HH", kind, len(data)) + data
    if len(common) <= end:
        stream[:end] = common.ljust(end, b"\0")
    else:
        lost.add("some number formats")
    for start in sorted(starts):
        if start < end:
            raise damaged()
        for kind, at, data in _records(stream, start):
            end = at + len(data)
            if kind in _HIDDEN_FLAG:
                stream[at + _HIDDEN_FLAG[kind][0]] &= ~_HIDDEN_FLAG[kind][1]
            elif kind in _UNREAD or (kind == _OBJECT and data[4] in _SHAPES):
                lost.add(_UNREAD.get(kind, "text boxes"))
            elif kind in _MARGINS and len(data) > 3 and not is_page_number(margin_text(_text(data[2:]))):
                lost.add("page headers and footers")
    extras.add_hidden_sheets(hidden)
    if lost:
        extras.notices.append(f"these are left out of an .xls file: {', '.join(sorted(lost))}; {CONVERT}")


def _text(flagged: bytearray) -> str:
    return flagged[1:].decode("utf-16-le" if flagged[0] & 1 else "latin-1", "replace")


def _records(stream: bytearray, at: int) -> Iterator[tuple[int, int, bytearray]]:
    """Each record's kind, the place of its data, and that, to the end of the part that starts at `at`."""
    depth = 0
    while True:
        kind, size = struct.unpack_from("<HH", stream, at)
        depth += (kind == _BOF) - (kind == _EOF)
        if not (kind or size) or (not depth and kind != _EOF):  # anydoc would read on, or skip the sheet
            raise damaged()
        yield kind, at + 4, stream[at + 4 : (at := at + 4 + size)]
        if depth <= 0:
            return


def _workbook_pieces(body: bytes) -> list[slice]:
    """Where the sectors of the workbook lie in the compound file."""
    size = 4096 if body[30] == 12 else 512
    directory, small_table, more_tables = struct.unpack_from("<I8xI4xI", body, 48)

    def numbers(*sectors: int) -> list[int]:
        if len(sectors) > len(body) // size:
            raise damaged()
        return [one for at in sectors for one in struct.unpack_from(f"<{size // 4}I", body, (at + 1) * size)]

    def chain(at: int, following: list[int]) -> list[int]:
        found: dict[int, None] = {}
        while at < _LAST_SECTOR and at not in found:
            found[at], at = None, following[at]
        return list(found)

    tables = list(struct.unpack_from("<109I", body, 76))
    while more_tables < _LAST_SECTOR and len(tables) < len(body) // size:
        *listed, more_tables = numbers(more_tables)
        tables += listed
    table = numbers(*(at for at in tables if at < _LAST_SECTOR))
    entries = [
        struct.unpack_from("<64s52xII", body, (sector + 1) * size + at)
        for sector in chain(directory, table)
        for at in range(0, size, 128)
    ]
    named = {
        name.decode("utf-16-le", "replace").partition("\0")[0].lower(): rest for name, *rest in entries[::-1]
    }
    start, length = next(named[name] for name in ("workbook", "book") if name in named)
    if length >= _SMALL_STREAM:
        return [slice((at + 1) * size, (at + 2) * size) for at in chain(start, table)]
    holder = chain(entries[0][1], table)
    places = (divmod(at * _SMALL_SECTOR, size) for at in chain(start, numbers(*chain(small_table, table))))
    return [
        slice(at := (holder[sector] + 1) * size + within, at + _SMALL_SECTOR) for sector, within in places
    ]
