"""A table's rows under their header."""

import copy
import re
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.runs.inputs.delimited import Delimited, Dialect
from vera_cli.runs.inputs.items import TableRow
from vera_cli.runs.inputs.template import folded
from vera_cli.text import one_line
from vera_cli.wording import naming

FENCE = re.compile(r"(```+|~~~+)\s*[\w-]*")

_HEADER_WITHIN = 30  # rows that are not blank
_WORDS = re.compile(r"\D*[^\W\d_]{2}\D*")  # unlike `17` or `AB-17`


class TableHeader(NamedTuple):
    """What the output needs, to begin each row as the input did."""

    names: Sequence[str]  # as the input had them
    keys: Sequence[str]  # of a row, in the same order
    dialect: Dialect = Dialect()


class _Row(NamedTuple):
    line: int
    cells: list[str]
    after_blank: bool

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def is_prose(self) -> bool:
        """As `Suppliers, Europe, 2024` is, whose commas part no cells."""
        return any(cell.startswith(" ") and cell.strip() for cell in self.cells[1:])


class Table:
    """The rows of a table, each a dict of strings by column. It can be looped over any number of times."""

    def __init__(self, text: Delimited, name: str) -> None:
        self.name, self._text = name, text
        self._top = list(islice(self._rows(), _HEADER_WITHIN))
        self._count = 0
        self._last_of_width: dict[int, int] = {}  # the last line with that many cells
        for row in self._rows():  # also refuses a broken row before any request
            self._count += 1
            self._last_of_width[_extent(row.cells)] = row.line
        self._take_header(_below_title(self._top))
        self._is_in_doubt = _may_be_data(self._header, self._top)

    def __iter__(self) -> Iterator[TableRow]:
        if self._is_in_doubt:
            raise VeraError(
                "usage",
                f"line {self._top[0].line} of {self.name} could be a title or the header",
                "Name a column of the header, as in read_table(path, 'Company').",
            )
        keys = self.columns
        for _, cells in self._cells_after(self._header.line):
            yield TableRow(zip(keys, cells + [""] * len(keys), strict=False))

    def __len__(self) -> int:
        return self._count - sum(row.line <= self._header.line for row in self._top)

    @property
    def columns(self) -> list[str]:
        """The keys of a row. A third column with no name is `column_3`, and a second `Name` is `Name_2`."""
        return list(self.heading.keys)

    @property
    def column_of_words(self) -> str:
        """The first whose cells are mostly words, or else the first of all."""
        rows = [row.cells for row in self._top if row.line > self._header.line]
        for at, key in enumerate(self.columns):
            if 2 * sum(any(map(_WORDS.fullmatch, cells[at : at + 1])) for cells in rows) > len(rows):
                return key
        return self.columns[0]

    @property
    def has_title(self) -> bool:
        return bool(self._top) and self._header is not self._top[0]

    @property
    def notices(self) -> list[str]:
        """What had to be guessed."""
        notices = []
        if self._text.guessed_encoding:
            guess = f"{self.name} is not UTF-8, and was read as {self._text.guessed_encoding}."
            advice = "If letters come out wrong, save it as CSV UTF-8, or name its encoding in "
            notices.append(naming("encoding", before=f"{guess} {advice}", after="."))
        if self.has_title:
            notices.append(
                f"the header of {self.name} is on line {self._header.line}; lines above are left out"
            )
        if len(self.heading.keys) > len(self._header.cells):
            line = self._last_of_width[len(self.heading.keys)]
            notices.append(
                f"line {line} of {self.name} has more cells than its header. "
                f"If one holds a {self._text.dialect.delimiter!r}, put it in quotes."
            )
        return notices

    def headed_by(self, names: Sequence[str], are_stated: bool = True) -> Table:
        """The same table, with the header that has these names if it has one."""
        wanted, top = set(map(folded, names)), self._top
        named = [(row, top[:at]) for at, row in enumerate(top) if wanted <= set(map(folded, row.cells))]
        # A cell among the data may hold such a name too.
        headers = [row for row, above in named if row is self._header or _stands_out(row, above, are_stated)]
        if all(row.is_prose for row in headers):
            headers += [row for row, above in named if _is_under_wide_title(row, above, top)][:2]
        headers = [row for row in headers if not row.is_prose] or headers
        if not headers:
            return self
        width = max(_extent(row.cells) for row in top)
        # A title or a note may hold the name too.
        full, several = ([row for row in headers if row.filled >= least] for least in (width, 2))
        header, *rivals = full or several or headers
        if rival := next((row for row in rivals if row.cells != header.cells), None):
            raise VeraError(
                "usage",
                f"line {header.line} and line {rival.line} of {self.name} could each be the header",
                "Remove the lines above the header, and the blank rows below it.",
            )
        table = copy.copy(self)
        table._take_header(header)
        table._is_in_doubt = False
        return table

    def lines(self) -> Iterator[tuple[int, str]]:
        """A table of one column as a list, of which the header is the first line."""
        return ((line, "".join(cells).strip()) for line, cells in self._cells_after(self._header.line - 1))

    def _take_header(self, header: _Row) -> None:
        self._header = header
        widths = (width for width, line in self._last_of_width.items() if line >= header.line)
        width = 1 if len(header.cells) == 1 else max(widths, default=0)
        names = (header.cells + [""] * width)[:width]
        self.heading = TableHeader(names, column_keys(names), self._text.dialect)

    def _cells_after(self, line: int) -> Iterator[tuple[int, list[str]]]:
        # Where Excel parts cells with semicolons, it leaves a comma bare, and one column shows no semicolon.
        is_one_column = len(self._header.cells) == 1
        for number, cells, _ in self._rows():
            if number > line:
                yield number, [self._text.dialect.delimiter.join(cells)] if is_one_column else cells

    def _rows(self) -> Iterator[_Row]:
        """Those that are not blank. They are parsed each time, since cells take far more memory than text."""
        after_blank = False
        for line, cells in self._text.rows():
            content = "".join(cells).strip()
            if not (is_blank := not content or bool(FENCE.fullmatch(content))):
                yield _Row(line, cells, after_blank)
            after_blank = is_blank


def column_keys(names: Sequence[str]) -> list[str]:
    """A key for each name: tidy, and unlike any other."""
    tidy = [one_line(name.replace("\ufeff", "")) for name in names]
    taken, keys = set(tidy), dict[str, None]()
    for place, name in enumerate(tidy, 1):
        key = name or f"column_{place}"
        if key in keys or (not name and key in taken):
            key = next(new for number in count(2) if (new := f"{key}_{number}") not in taken)
        taken.add(key)
        keys[key] = None
    return list(keys)


def _below_title(top: list[_Row]) -> _Row:
    """The header, as far as the shape of the first rows tells."""
    if not top:
        return _Row(0, [], False)
    width = sorted(len(row.cells) for row in top)[len(top) // 2]
    first = next((at for at, row in enumerate(top) if row.filled > 1 or _extent(row.cells) >= width), 0)
    # Notes such as `Exported,today` are narrower than the table, and a blank row sets them apart.
    apart = next((at for at, row in enumerate(top) if at > first and row.after_blank), 0)
    if apart and all(_extent(note.cells) < min(top[apart].filled, width) for note in top[:apart]):
        return top[apart]
    return top[first]


def _may_be_data(header: _Row, top: list[_Row]) -> bool:
    """`Company,,` right above it is a title, or a header with one name. A word over numbers tells which."""
    if len(top) < 2 or header is not top[1] or header.after_blank or len(top[0].cells) < len(header.cells):
        return False
    columns = zip(*(row.cells for row in top[1:]), strict=False)
    return not any(
        _WORDS.fullmatch(name) and any(cells) and all(re.match(r"\W*\d|$", cell) for cell in cells)
        for name, *cells in columns
    )


def _stands_out(row: _Row, above: list[_Row], is_stated: bool) -> bool:
    is_under_title = is_stated and len(above) == len(row.cells) == 1  # unless stated, that may be a list
    return row.after_blank or is_under_title or all(other.filled < row.filled for other in above)


def _is_under_wide_title(row: _Row, above: list[_Row], top: list[_Row]) -> bool:
    """Whether the table's shape begins at the row."""
    below = top[len(above) + 1 :]
    return all(
        len(other.cells) != len(row.cells) or other.filled < row.filled or other.is_prose > row.is_prose
        for other in above
    ) and (len(row.cells) == 1 or 2 * sum(_extent(one.cells) > len(row.cells) for one in below) <= len(below))


def _extent(cells: list[str]) -> int:
    """How many cells there are, up to the last that holds something."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)
