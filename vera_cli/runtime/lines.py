"""Reads lists that users keep in files: one query or URL a line."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.runtime.streams import open_input
from vera_cli.wording import naming


def read_lines(path: str) -> Iterator[tuple[int, str]]:
    """The numbered lines of a file, or of stdin for `-`."""
    with reading(path):
        return numbered_lines(open_input(path), input_name(path))


def input_name(path: str) -> str:
    return "standard input" if path == "-" else path


@contextmanager
def reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VeraError("usage", f"cannot read {input_name(path)}: {error.strerror}") from None


def undecodable(where: str, encoding: str) -> VeraError:
    hint = naming(
        "encoding", before="Mend that, or if the whole file is in another encoding, give it in ", after="."
    )
    return VeraError("usage", f"{where} has bytes that are not {encoding}", hint)


@contextmanager
def _decoding(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:  # as from UTF-16, whose bad bytes have no surrogates
        raise undecodable(name, encoding) from None


def numbered_lines(source: BinaryIO, name: str, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """The lines, trimmed and without the blank ones.

    Bytes that cannot be decoded come through as surrogates, so that one bad line costs only itself.
    """
    encoding = encoding or "utf-8-sig"
    with io.TextIOWrapper(source, encoding, "surrogateescape") as file, _decoding(name, encoding):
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
