"""Loads a document that the user has saved, or has in hand."""

import io
import os
from typing import BinaryIO

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.pages.document import SNIFF_BYTES, Document, kind_of, size_limit
from vera_cli.pages.page import Source
from vera_cli.runtime.streams import open_input
from vera_cli.wording import by_audience

_USE_FETCH = by_audience("For a URL, use vera fetch.", "For a URL, use fetch().", "")


def path_of(source: Source) -> str | None:
    """The path that `source` names, or None for a document in hand: bytes, or text with a tag or lines."""
    if isinstance(source, os.PathLike):
        return os.fsdecode(source)
    return source if isinstance(source, str) and source and "<" not in source and "\n" not in source else None


def load_source(source: Source, url: str | None) -> Document:
    if (path := path_of(source)) is not None:
        try:
            with open_input(path) as file:
                return _load(file, (url or path) if path == "-" else path, url, None)
        except OSError as error:
            hint = _USE_FETCH if path.startswith(("http://", "https://")) else ""
            hint = "Name the files in it." if isinstance(error, IsADirectoryError) else hint
            raise VeraError("file", f"cannot read the file: {error.strerror}", hint) from None
    if isinstance(source, str):  # it has been decoded, whatever its <meta> says
        body = io.BytesIO(source.encode(errors="replace"))
        return _load(body, url or "", url, "application/octet-stream; charset=utf-8")
    if isinstance(source, bytes | bytearray | memoryview):
        return _load(io.BytesIO(source), url or "", url, None)
    raise VeraError("usage", f"a document is a path, bytes or a string, not {type(source).__name__}")


def _load(file: BinaryIO, name: str, url: str | None, content_type: str | None) -> Document:
    start = file.read(SNIFF_BYTES)
    kind = kind_of(content_type, name, start)
    body = start + file.read(size_limit(kind) + 1 - len(start))
    if len(body) > size_limit(kind):
        raise VeraError("too_large", f"the file is over the limit of {size_limit(kind) // limits.MIB} MiB")
    return Document(kind, body, url, content_type, path=name)
