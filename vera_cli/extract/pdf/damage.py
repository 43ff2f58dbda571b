"""Finds the pages that draw on a damaged part of the file. pdfium reads past such parts without a word."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

from pypdfium2 import raw

_START = re.compile(rb"(?<!\d)(\d{1,9})\s+\d{1,5}\s+obj\b")
_END = re.compile(rb"endobj|>>\s*stream(?:\r\n|\n|\r)")
_FILTER = re.compile(rb"/Filter[\s\[]*/(\w+)")
_NOT_TEXT = re.compile(rb"/Subtype\s*/(?!Form)|/Length1|/Alternate|/FunctionType")
_IMAGE = re.compile(rb"/Subtype\s*/Image")
_SIZE = re.compile(rb"/Size\s+(\d{1,9})")
_PACKED = re.compile(rb"/N\s+(\d{1,9})")
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1f]")
_NOT_ASCII85 = re.compile(rb"[^!-uz~\s]")
_REFERENCES = re.compile(rb"(?:^|/([^\s/\[<(]++))[\s\[]*((?:\d+ \d+ R\s*)+)")
_USED_NAME = re.compile(rb"/([^\s/]+)\s+(?:[-+.\d]+\s+Tf|Do)")
# The keys that lead from a page to its words. Fonts and forms go by the names that its content uses.
_TO_TEXT = frozenset(
    b"Contents Resources Font XObject DescendantFonts Encoding Differences ToUnicode Widths W".split()
)
_TO_LETTERS = frozenset(b"FontDescriptor FontFile FontFile2 FontFile3".split())
_ZEROS = bytes(64)
_LARGEST_STREAM = 1 << 26


class _Object(NamedTuple):
    head: bytes
    stream: memoryview | None


def find_damaged_pages(document: Any, data: bytes) -> list[int]:
    broken: set[int] = set()
    if raw.FPDF_GetSecurityHandlerRevision(document) < 0:
        stored = dict(_objects(data))
        broken = {number for number, item in stored.items() if _is_broken(item)}
        if not broken and _ZEROS * 4 not in data and _are_all_there(stored, data):
            return []
    # pdfium's copy has what it could find, decrypted, unpacked and spelt one way.
    copy = BytesIO()
    document.save(copy, flags=raw.FPDF_REMOVE_SECURITY)
    file = _File(dict(_objects(copy.getvalue())), broken)
    pages = zip(range(len(document)), file.pages(), strict=False)
    return [index for index, (page, resources) in pages if file.is_damaged(page, resources)]


def _objects(data: bytes) -> Iterator[tuple[int, _Object]]:
    at, view = 0, memoryview(data)
    while (start := _START.search(data, at)) and (end := _END.search(data, start.end())):
        at, stream = end.end(), None
        if end[0] != b"endobj":
            stop = data.find(b"endstream", at)
            at = stop if stop >= 0 else len(data)
            stream = view[end.end() : at]
        yield int(start[1]), _Object(data[start.end() : end.start()], stream)


def _are_all_there(objects: dict[int, _Object], data: bytes) -> bool:
    packed = (_PACKED.search(head) for head, _ in objects.values() if b"/ObjStm" in head)
    count = len(objects) + sum(int(found[1]) for found in packed if found)
    return count + 1 >= max(map(int, _SIZE.findall(data)), default=0)


def _is_broken(item: _Object) -> bool:
    outside_strings = item.head.partition(b"(")[0] + item.head.rpartition(b")")[2]
    if _ZEROS in outside_strings or _CONTROL.search(outside_strings):
        return True
    return bool(item.stream) and not _NOT_TEXT.search(item.head) and _decoded(item) is None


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


class _File:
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
        pending, seen, keys = [(b"Page", page)], set(), {b"", *_TO_TEXT}
        waiting: dict[bytes, list[int]] = {}  # by a name that no content has used so far
        while pending:
            key, number = pending.pop()
            if number in seen:
                continue
            seen.add(number)
            if (names := self._used_names(number, key in _TO_LETTERS)) is None:
                return True
            head = self._objects[number].head + (resources if number == page else b"")
            keys |= names
            pending += [(name, other) for name in names for other in waiting.pop(name, ())]
            # A font's program says what its letters are only where no map does.
            needs_program = b"/ToUnicode" not in head and b"/CIDFont" not in head and b"/WinAnsi" not in head
            for key, other in _references(head):
                if key in keys or (key in _TO_LETTERS and needs_program):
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
            # Only a picture inside the content has any use for a run of zeros.
            if content is None or (_ZEROS in content and not re.search(rb"\sID\s", content)):
                self._names[number] = None
            else:
                self._names[number] = set(_USED_NAME.findall(content))
        return self._names[number]
