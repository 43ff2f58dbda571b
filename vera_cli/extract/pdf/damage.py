"""Finds the pages that draw on a damaged part of the file. pdfium reads past such parts without a word."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple

from pypdfium2 import raw

_START = re.compile(rb"(\d{1,9}+)\s++\d{1,5}+\s++obj")
_END = re.compile(rb"endobj|>>\s*stream(?:\r\n|\n|\r)")
_FILTER = re.compile(rb"/Filter[\s\[]*/(\w+)")
_IMAGE = re.compile(rb"/Subtype\s*/Image")
_LENGTH = re.compile(rb"/Length\s+(\d{1,12})(\s+\d+\s+R)?")
_FIRST = re.compile(rb"/First\s+(\d{1,6})")
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1f]")
_NOT_ASCII85 = re.compile(rb"[^!-uz~\s]")
_REFERENCES = re.compile(rb"(?:^|/([^\s/\[<(]++))[\s\[]*((?:\d+ \d+ R\s*)+)")
_USED_NAME = re.compile(rb"/([^\s/]+)\s+(?:[-+.\d]+\s+Tf|Do)")
# The keys that lead from a page to its words. Fonts and forms go by the names that its content uses.
_TO_TEXT = frozenset(
    b"Contents Resources XObject Font DescendantFonts FontDescriptor".split()
    + b"Encoding Differences ToUnicode Widths W".split()
)
_FONT_FILES = frozenset(b"FontFile FontFile2 FontFile3".split())
_ZEROS, _SPACES = bytes(64), b" " * 512
_REFERENCE = re.compile(rb"[\s\[](\d{1,9}+) 0 R")
_LARGEST_STREAM = 1 << 26


class _Object(NamedTuple):
    head: bytes
    stream: memoryview | None


def find_damaged_pages(document: Any, data: bytes) -> list[int]:
    broken: set[int] = set()
    may_be_stale = False
    if raw.FPDF_GetSecurityHandlerRevision(document) < 0:
        stored = dict(_objects(data))
        broken = {number for number, item in stored.items() if _is_broken(item)}
        broken.update([inner for number in broken for inner in _packed_in(stored[number])])
        is_sound = not broken and _have_their_lengths(stored)
        is_in_order = raw.FPDF_DocumentHasValidCrossReferenceTable(document) and b"%%EOF" in data[-1024:]
        unchecked = (
            s for head, s in stored.values() if s and b"/Flate" not in head and b"/Image" not in head
        )
        if is_sound and is_in_order and not any(map(_is_wiped, map(bytes, unchecked))) and _has_all(stored):
            return []
        may_be_stale = _has_lost_a_revision(data, is_sound)
    # pdfium's copy has what it could find, decrypted, unpacked and spelt one way.
    copy = BytesIO()
    document.save(copy, flags=raw.FPDF_REMOVE_SECURITY)
    file = _ObjectTable(dict(_objects(copy.getvalue())), broken)
    pages = zip(range(len(document)), file.pages(), strict=False)
    damaged = [index for index, (page, resources) in pages if file.is_damaged(page, resources)]
    return list(range(len(document))) if may_be_stale and not damaged else damaged


def _has_lost_a_revision(data: bytes, is_sound: bool) -> bool:
    """Where a later version of an object is lost, the earlier one is read in its place."""
    end = data.rfind(b"%%EOF")
    if end > 2048 and _START.search(data, end):  # a linearized file has one near its start
        return True
    trailer = data[-1024:].rpartition(b"trailer")[2]
    return not is_sound and b"/Prev" in trailer and b"/XRefStm" not in trailer  # Word's last is empty


def _objects(data: bytes) -> Iterator[tuple[int, _Object]]:
    at, view = 0, memoryview(data)
    while (start := _START.search(data, at)) and (end := _END.search(data, start.end())):
        gap = data[at : start.start()]
        if len(gap) > 1024 and (_ZEROS in gap or len(_CONTROL.findall(gap)) > 64):
            yield -1, _Object(gap, None)  # what is left of some objects
        at, stream = end.end(), None
        if end[0] != b"endobj":
            stop = data.find(b"endstream", at)
            at = stop if stop >= 0 else len(data)
            stream = view[end.end() : at]
        yield int(start[1]), _Object(data[start.end() : end.start()], stream)


def _packed_in(item: _Object) -> list[int]:
    """The numbers of the objects in an object stream, if its start can still be read."""
    if item.stream and b"/ObjStm" in item.head and (first := _FIRST.search(item.head)):
        with suppress(zlib.error):
            index = zlib.decompressobj().decompress(item.stream, int(first[1]) + 1)
            return list(map(int, re.findall(rb"(\d{1,9})\s+\d+", index)))
    return []


def _have_their_lengths(objects: dict[int, _Object]) -> bool:
    """A stream that has lost its end runs on over the objects after it."""
    is_packed = any(b"/ObjStm" in head for head, _ in objects.values())
    for head, stream in objects.values():
        if stream and (found := _LENGTH.search(head)):
            length = objects.get(int(found[1]), _Object(b"", None)).head.strip() if found[2] else found[1]
            if abs(int(length[:12]) - len(stream)) > 64 if length[:12].isdigit() else not is_packed:
                return False
    return True


def _has_all(objects: dict[int, _Object]) -> bool:
    """Whatever overwrote some objects, others still refer to them."""
    wanted = set(map(int, _REFERENCE.findall(b" ".join([head for head, _ in objects.values()]))))
    return not wanted.difference(objects, *map(_packed_in, objects.values()))


def _is_wiped(data: bytes) -> bool:
    return _ZEROS in data or _SPACES in data


def _is_broken(item: _Object) -> bool:
    head = item.head
    if b"(" in head:  # a string may hold any bytes
        head = head.partition(b"(")[0] + head.rpartition(b")")[2]
    if _is_wiped(head.strip()) or _CONTROL.search(head) or item.head.rstrip().endswith(b"endstream"):
        return True
    return bool(item.stream) and not _IMAGE.search(item.head) and _decoded(item) is None


def _decoded(item: _Object) -> bytes | None:
    """None if the stream is corrupt. Filters other than Flate are left as they are."""
    if not item.stream:
        return b""
    name = found[1] if (found := _FILTER.search(item.head)) else b""
    if name != b"FlateDecode":
        return None if name == b"ASCII85Decode" and _NOT_ASCII85.search(item.stream) else bytes(item.stream)
    # Some programs write no checksum, or flush the stream and never end it.
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        content = inflater.decompress(item.stream[2:], _LARGEST_STREAM)
    except zlib.error:
        return None
    if inflater.eof:
        checksum = inflater.unused_data
        is_whole = len(checksum) < 4 or checksum.startswith(zlib.adler32(content).to_bytes(4))
    else:
        is_flushed = bytes(item.stream[-8:]).rstrip().endswith(b"\0\0\xff\xff")
        is_whole = is_flushed or len(item.stream) < 8 or len(content) == _LARGEST_STREAM
    return content if is_whole else None


def _references(head: bytes) -> Iterator[tuple[bytes, int]]:
    """Each object that is referred to, with the key before it. In a bare array there is none."""
    for key, references in _REFERENCES.findall(head):
        for number in references.split()[::3]:
            yield key, int(number)


class _ObjectTable:
    def __init__(self, objects: dict[int, _Object], broken: set[int]) -> None:
        self._objects, self._broken = objects, broken
        self._names: dict[int, set[bytes] | None] = {}

    def pages(self) -> Iterator[tuple[int, bytes]]:
        """Each page's number, and the dictionary that it has its resources from."""
        catalogs = (head for head, _ in self._objects.values() if b"/Type/Catalog" in head)
        pending = [(number, b"") for key, number in _references(next(catalogs, b"")) if key == b"Pages"]
        seen = set()
        while pending:
            number, resources = pending.pop()
            head = self._objects[number].head if number in self._objects else b""
            resources = head if b"/Resources" in head else resources
            kids = [kid for key, kid in _references(head) if key in (b"Kids", b"")]
            if not kids:
                yield number, resources
            elif number not in seen:
                seen.add(number)
                pending += [(kid, resources) for kid in reversed(kids)]

    def is_damaged(self, page: int, resources: bytes) -> bool:
        pending, seen, keys = [(b"Page", page)], set(), {b"", *_TO_TEXT, *_FONT_FILES}
        waiting: dict[bytes, list[int]] = {}  # by a name that no content has used so far
        while pending:
            key, number = pending.pop()
            if number in seen:
                continue
            seen.add(number)
            if (names := self._used_names(number, key in _FONT_FILES)) is None:
                return True
            head = self._objects[number].head + (resources if number == page else b"")
            keys |= names
            pending += [(name, other) for name in names for other in waiting.pop(name, ())]
            lists_glyphs = key == b"CharProcs" or b"/CharProcs" in head  # each under a name of its own
            for key, other in _references(head):
                if key in keys or lists_glyphs:
                    pending.append((key, other))
                else:
                    waiting.setdefault(key, []).append(other)
        return False

    def _used_names(self, number: int, is_binary: bool) -> set[bytes] | None:
        """The fonts and forms that an object draws with; None if it is lost or corrupt."""
        if number not in self._names:
            item = self._objects.get(number)
            content = None
            if item and _IMAGE.search(item.head):
                content = b""
            elif item and number not in self._broken:
                content = _decoded(item)
            if content and is_binary:
                content = b""
            # Only a picture inside the content has any use for a long run of zeros or spaces.
            if content is None or (_is_wiped(content) and not re.search(rb"\sID\s", content)):
                self._names[number] = None
            else:
                self._names[number] = set(_USED_NAME.findall(content))
        return self._names[number]
