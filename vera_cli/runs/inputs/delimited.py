"""Turns a file of delimited text into rows of cells, and notes how it was written."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.runs.inputs.template import folded
from vera_cli.runtime.lines import undecodable
from vera_cli.text import has_undecoded_bytes

SEP_LINE = r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\r|\n)'
SAVE_AS_CSV = "Save the sheet as CSV UTF-8."

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SAMPLE_LINES, _SAMPLE_CHARS = 100, 20_000
_POUND_SIGN = re.compile(rb"\xa3(?<![\x80-\xff].)(?= ?\d)")  # in £100, which the guess would take for Ł100
_CELL_BEYOND_ASCII = re.compile(r"(?<![^,;\t\r\n])[^,;\t\r\n\x80-\U0010ffff]*+[^,;\t\r\n]+")
# A cell in a code page can be valid UTF-8 by chance, as SPÓŁKA is, but it does not then read like this.
_SURELY_UTF_8 = re.compile(r"[a-z][À-ſ]|[À-ſ][a-z]|[‐-…€™]|[£°] ?\d|[^\0-\x7f]{5}")
_MIXED_SCRIPTS = re.compile("[A-Za-z][\u0180-\u07ff]|[\u0180-\u07ff][A-Za-z]")


class Dialect(NamedTuple):
    """How a table is written. As it stands, it is how vera writes the results of a plain list."""

    delimiter: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"
    bom: bool = False
    sep_line: bool = False  # Excel's `sep=;`


class BrokenRow(VeraError):
    """A row whose quotes do not add up."""


class Delimited:
    """The text of a table. `dialect` is the one to answer in, so that the same program opens the answer."""

    def __init__(
        self,
        data: bytes,
        name: str,
        usual_delimiter: str = ",",
        column: str = "query",
        encoding: str | None = None,
        errors: str = "strict",
    ) -> None:
        """`column` is a name that the header is expected to have. With no `encoding`, that is detected."""
        self._name, is_detected = name, not encoding
        self._text, encoding = _decoded(data, name, encoding, errors)
        self.guessed_encoding = encoding if is_detected and not encoding.startswith("utf") else None
        has_bom = data.startswith(codecs.BOM_UTF8)
        stated = re.compile(f"\ufeff?{SEP_LINE}", re.IGNORECASE).match(self._text)
        self._start = stated.end() if stated else int(self._text.startswith("\ufeff"))
        sample = "".join(islice(filter(str.strip, self._lines()), _SAMPLE_LINES))[:_SAMPLE_CHARS]
        unquoted = re.sub(r'"[^"]*"', "", sample)  # what is inside quotes is a cell's own
        delimiter = stated[1] if stated else _delimiter(sample, unquoted, column) or usual_delimiter
        self._is_spaced = f'{delimiter} "' in sample and f'{delimiter}"' not in sample  # as people type it
        line_end = re.search(r"\r\n|\r|\n|$", unquoted)
        self.dialect = _answering(
            delimiter, (line_end and line_end[0]) or "\n", encoding, has_bom, bool(stated)
        )

    @property
    def ends_with_line_end(self) -> bool:
        return self._text.endswith(("\r", "\n"))

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row, blank or not, with the number of its first line."""
        reader = csv.reader(
            self._lines(), delimiter=self.dialect.delimiter, skipinitialspace=self._is_spaced, strict=True
        )
        number = first = 1 + self.dialect.sep_line
        try:
            for cells in reader:
                if any(cells[limits.TABLE_COLUMNS :]):
                    raise VeraError(
                        "usage",
                        f"line {number} of {self._name} is over the limit of "
                        f"{limits.TABLE_COLUMNS:,} columns",
                        "Leave out those that you do not need.",
                    )
                yield number, cells[: limits.TABLE_COLUMNS]
                number = first + reader.line_num
        except csv.Error as error:  # to read on would run rows together, or change a cell
            raise BrokenRow(
                "usage",
                f"line {number} of {self._name} has a cell that is wrongly quoted or too long ({error})",
                'A cell that begins with " must end with one, and have those inside it doubled.',
            ) from None

    def _lines(self) -> Iterator[str]:
        return (line[0] for line in _LINE.finditer(self._text, self._start))


def _decoded(data: bytes, name: str, codec: str | None, errors: str) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if codec:
        encoding = codecs.lookup(codec).name
    elif _is_utf_8(data):
        encoding = codec = "utf-8"
    else:
        from turbohtml.detect import detect

        found = detect(_POUND_SIGN.sub(b" ", data))
        encoding = (found.encoding or "utf-8").lower().removesuffix("-sig")
        codec = encoding if encoding.startswith("utf") else found.codec or encoding  # its own never raise
    try:
        text = data.decode(codec, errors)
    except UnicodeDecodeError as error:
        line = len(_LINE.findall(data[: error.start].decode(codec, "replace") + "?"))
        raise undecodable(f"line {line} of {name}", encoding) from None
    if "\0" in text:
        raise VeraError("usage", f"{name} is not text, or is UTF-16 with no byte-order mark", SAVE_AS_CSV)
    return text, encoding


def _is_utf_8(data: bytes) -> bool:
    """Also where a second program has added rows in a code page: a guess would then garble the rest."""
    text = data.decode("utf-8", "surrogateescape")
    if "\0" in text or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    if not has_undecoded_bytes(text):
        return True
    lead = 0
    for cell in _CELL_BEYOND_ASCII.finditer(text):
        if (is_sound := not has_undecoded_bytes(cell[0])) and _SURELY_UTF_8.search(cell[0]):
            return True
        lead += 1 if is_sound and not _MIXED_SCRIPTS.search(cell[0]) else -1
    return lead >= 0


def too_large(name: str) -> VeraError:
    limit = f"the limit of {limits.TABLE_BYTES // limits.MIB} MiB for a table"
    return VeraError("usage", f"{name} is over {limit}", "Split it, or leave out columns.")


def _delimiter(sample: str, unquoted: str, column: str) -> str | None:
    """The one under which most rows are as wide as one with the column's name, or else as each other."""

    def fit(mark: str) -> tuple[object, ...]:
        rows = list(csv.reader(_LINE.findall(sample), delimiter=mark, skipinitialspace=True))
        headed = [
            (sum(len(other) == len(cells) for other in rows[at + 1 :]), len(cells))
            for at, cells in enumerate(rows)
            if len(cells) > 1 and folded(column) in map(folded, cells)
        ]
        alike = max(Counter(len(cells) for cells in rows if len(cells) > 1).values(), default=0)
        parts_cells = not re.search(rf'"[^{mark}\r\n" ]|[^{mark}\r\n" ]"', re.sub(r'"[^"]*"', '"', sample))
        bare = len(re.findall(rf"(?<!\d){mark}(?! )|{mark}(?![ \d])", unquoted))  # unlike `a, b` and `1,5`
        return max(headed, default=()), parts_cells, alike, bare

    return max((mark for mark in "\t;," if mark in unquoted), key=fit, default=None)


def _answering(delimiter: str, line_end: str, encoding: str, has_bom: bool, sep_line: bool) -> Dialect:
    # A code page cannot hold text from the web. Excel takes UTF-8 for one unless a mark says otherwise,
    # and after a `sep=` line it heeds only the mark of UTF-16.
    if encoding.startswith("utf-16") or sep_line:
        return Dialect(
            delimiter, line_end, "utf-16-be" if encoding.endswith("be") else "utf-16-le", True, sep_line
        )
    is_from_unix = line_end == "\n" and encoding == "utf-8" and not has_bom
    return Dialect(delimiter, line_end, "utf-8", not is_from_unix)
