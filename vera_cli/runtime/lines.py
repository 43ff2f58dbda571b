"""Reads lists that users keep in files: one query or address a line."""

import io
from collections.abc import Iterator
from typing import TextIO

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.runtime.streams import open_input


def read_lines(path: str) -> Iterator[tuple[int, str]]:
    """The numbered lines of a file, or of stdin for `-`, trimmed and without the blank ones.

    Bytes that are not UTF-8 come through as surrogates, so that one bad line costs only itself.
    """
    name = "standard input" if path == "-" else path
    try:
        return _lines(io.TextIOWrapper(open_input(path), "utf-8-sig", "surrogateescape"), name)
    except OSError as error:
        raise VeraError("usage", f"cannot read {name}: {error.strerror}") from None


def _lines(file: TextIO, name: str) -> Iterator[tuple[int, str]]:
    with file:
        for number, line in enumerate(iter(lambda: file.readline(limits.LINE_CHARS + 1), ""), 1):
            if "\0" in line:
                raise VeraError("usage", f"{name} is not UTF-8 text (line {number})", "Save it as UTF-8.")
            if len(line) > limits.LINE_CHARS:
                raise VeraError(
                    "usage",
                    f"line {number} of {name} is over {limits.LINE_CHARS} characters",
                    "Put one item a line.",
                )
            if text := line.lstrip("\ufeff").strip():  # `cat a b` leaves a BOM in the middle
                yield number, text
