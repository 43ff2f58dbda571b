"""The zip file that holds a document's parts, opened within the limits."""

import io
import posixpath
import re
import zipfile
import zlib
from typing import Any
from urllib.parse import unquote

from lxml import etree

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.wording import by_audience

Xml = Any  # an element of lxml, which has no types

_WITHOUT_TEXT = re.compile(
    r"(?:^|/)(?:media|embeddings|fonts|Pictures|Thumbnails|ObjectReplacements|pivotCache|printerSettings)/"
    r"|calcChain|vbaProject"
)
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)
_LOOSE_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
_ENCRYPTED_FLAG = 1


class Package:
    """Gives the parts of a zipped document, unpacked on demand and only so much in all."""

    def __init__(self, body: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(body))
        except zipfile.BadZipFile, NotImplementedError, ValueError:
            raise damaged() from None
        self.names = dict.fromkeys(self._zip.namelist())
        self._parts: dict[str, bytes] = {}
        self._unpacked = self._cells = 0

    def __getitem__(self, name: str) -> bytes:
        if name not in self._parts:
            self._parts[name] = self._unpack(name)
        return self._parts[name]

    def __setitem__(self, name: str, part: bytes | Xml) -> None:
        self._parts[name] = part if isinstance(part, bytes) else etree.tostring(part, encoding="utf-8")

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.names if re.fullmatch(pattern, name)]

    def xml(self, name: str, may_be_loose: bool = False) -> Xml:
        """An empty element, if there is no such part."""
        return parsed(self[name] if name in self.names else b"<absent/>", may_be_loose)

    def related(self, name: str, kind: str = "") -> dict[str, str]:
        """The parts and URLs that a part refers to, by the id of the reference."""
        folder, file = posixpath.split(name)
        return {
            one.get("Id"): target if one.get("TargetMode") == "External" else part_named(target, name)
            for one in self.xml(f"{folder}/_rels/{file}.rels").iterfind("*")
            if (target := one.get("Target")) and kind in ("", one.get("Type", "").rpartition("/")[2])
        }

    def count_cells(self, count: int) -> None:
        """For cells that a few bytes call for."""
        self._cells += count
        refuse_too_many_cells(self._cells)

    def repacked(self) -> bytes:
        """With the parts as they now are, and pictures and the like emptied."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name in filter(None, self.names):
                archive.writestr(name, b"" if _WITHOUT_TEXT.search(name) else self[name])
        return packed.getvalue()

    def _unpack(self, name: str) -> bytes:
        if name not in self.names:
            raise damaged()
        entry = self._zip.getinfo(name)
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise encrypted()
        self._unpacked += entry.file_size
        if self._unpacked > limits.DOCUMENT_BYTES:
            raise VeraError(
                "too_large", f"the document unpacks to over {limits.DOCUMENT_BYTES // limits.MIB} MiB"
            )
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged()  # no format allows another, and zipfile would unpack it without a bound
        try:
            with self._zip.open(entry) as part:
                return part.read(entry.file_size + 1)
        except zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError:
            raise damaged() from None


def parsed(part: bytes, may_be_loose: bool = False) -> Xml:
    try:
        root = etree.fromstring(part, _LOOSE_PARSER if may_be_loose else _PARSER)
    except etree.XMLSyntaxError:
        root = None
    if root is None and not may_be_loose:
        raise damaged()
    return etree.Element("absent") if root is None else root


def refuse_too_many_cells(count: int) -> None:
    if count > limits.WORKBOOK_CELLS:
        raise VeraError(
            "too_large", f"the workbook has over {limits.WORKBOOK_CELLS:,} cells", "Export a sheet as CSV."
        )


def part_named(reference: str, beside: str) -> str:
    """The name of the part that a reference in the part `beside` leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), unquote(reference))).lstrip("/")


def attribute(element: Xml, name: str) -> str:
    """In whichever namespace, since a format's editions differ in those. Empty if either is missing."""
    found = () if element is None else element.items()
    return next((str(value) for key, value in found if key.rpartition("}")[2] == name), "")


def remove(element: Xml) -> None:
    """Leaves the text that follows it, which lxml would take along."""
    if (parent := element.getparent()) is None:
        return
    if element.tail and (before := element.getprevious()) is not None:
        before.tail = (before.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def damaged() -> VeraError:
    return VeraError("unreadable", "the document is damaged or cut short")


def encrypted() -> VeraError:
    advice = "Save a copy without the password and give that to"
    hint = by_audience(f"{advice} `vera extract`.", f"{advice} extract().", "")
    return VeraError("unreadable", "the document is encrypted", hint)
