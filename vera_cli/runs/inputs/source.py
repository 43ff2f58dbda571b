"""Opens the input of `--batch`, which is a plain list, JSON lines or a table."""

import codecs
import csv
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePath
from typing import BinaryIO

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.kinds import OLE, ZIP
from vera_cli.runs.inputs.delimited import SAVE_AS_CSV, SEP_LINE, Delimited, too_large
from vera_cli.runs.inputs.items import JSON_LINE, BatchFile, Input, Item, ItemMaker, json_object
from vera_cli.runs.inputs.table import FENCE, Table, TableHeader
from vera_cli.runs.inputs.template import folded, listed
from vera_cli.runs.writers import WORKBOOK_SUFFIX
from vera_cli.runtime.lines import input_name, numbered_lines, reading
from vera_cli.runtime.streams import open_input, put_back
from vera_cli.wording import by_audience, naming

Lines = Iterator[tuple[int, str]]

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_JSON_DOCUMENT = re.compile(r'[\[{]|\[\s*\{\s*".*|\[\s*"[^"]*"\s*(,.*|\])')
_COMMENT = re.compile(r"#+(\s|$)|//|/\*.*\*/$")  # `#metoo` is a query, unless JSON lines follow
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")
_LINES_NAMED = 10
_TITLE_LINES, _SAMPLE_LINES, _SAMPLE_CHARS = 4, 30, 4000


def read_table(
    path: str | os.PathLike[str], column: str | None = None, *, encoding: str | None = None
) -> Table:
    """The table in a CSV or TSV file, as spreadsheets save them, or raise `VeraError`.

    `column` is a name in the header, which then need not be told from a title by its shape.
    `encoding`, such as `cp1252`, is that of a file with no byte-order mark, which then need not be guessed.
    """
    name = os.fspath(path)
    file, start = _open(os.path.join(os.curdir, name) if name == "-" else name, encoding)
    with file:
        table = _table(file, name, column, encoding and _encoding(start, encoding))
    return _fitted(table, ItemMaker("query", f"{{{column}}}")) if column else table


def open_batch(batch: BatchFile, maker: ItemMaker, tell: Callable[[str], object]) -> Input:
    """The input at that path, or stdin for `-`. A list is read as it is needed, and a table now, to check it.

    `tell` is told of lines that are left out, as they are read.
    """
    path, encoding, name, template = batch.path, batch.encoding, input_name(batch.path), maker.template
    file, start = _open(path, encoding)
    top, encoding = _top_lines(start, encoding), encoding and _encoding(start, encoding)
    lines = numbered_lines(file, name, encoding)
    has_comments = maker.column == "url"  # `#metoo` is a query
    plain = _items(
        (one for one in lines if not (FENCE.fullmatch(one[1]) or (has_comments and one[1][0] == "#"))), maker
    )
    if batch.as_list:
        return Input(plain, _line_count(path))
    first = next((line for line in top if not (line.startswith("#") or _is_aside(line))), "")
    is_fenced = any(FENCE.fullmatch(above) and _is_json(line) for above, line in pairwise(top))
    if is_fenced or _is_json(first):
        kept = _json_lines(lines, is_fenced, name, tell)
        return _json_table(kept, maker, name) if template else Input(_items(kept, maker), _line_count(path))
    is_unicode_text = start.startswith(_UTF_16) and b"\t" in start  # as Excel calls it
    is_stated = template or _suffix(path) in _DELIMITERS or is_unicode_text
    if is_stated or is_table([line for line in top if not _is_aside(line)], maker.column):
        with file:
            table = _table(file, path, maker.used.names[0], encoding)
        return _from_table(table, maker)._replace(is_named_tsv=_DELIMITERS.get(_suffix(path)) == "\t")
    return Input(plain, _line_count(path), notices=_likeness_to_a_table(top, name, maker.column))


def table_input(table: Table, maker: ItemMaker) -> Input:
    table = _fitted(table, maker)
    return Input(map(maker.item, table), len(table), table.heading, table.notices)


def _fitted(table: Table, maker: ItemMaker) -> Table:
    """The table under the header that has the template's columns, or without one, the usual column."""
    used = maker.used
    table = table.headed_by(used.names, are_stated=bool(maker.template))
    if not table.columns:
        raise VeraError("usage", f"{table.name} is empty, with not even a header")
    if not (maker.template or maker.column in map(folded, table.columns)):
        raise _no_column(table, maker.column)
    # A repeated name stands as it is if the template uses it, so that it is refused.
    names = zip(table.heading.names, table.heading.keys, strict=True)
    used.check([name if used.uses(name) else key for name, key in names], table.name)
    return table


def _no_column(table: Table, column: str) -> VeraError:
    example = repr(f"{{{table.column_of_words[:60]}}} official site" if column == "query" else "{Website}")
    say = "Say what to search for" if column == "query" else "Name the column of URLs"
    return VeraError(
        "usage",
        f"{table.name} has no `{column}` column, only: {listed(table.columns)}",
        by_audience(
            f"{say}, as in --{column} {example}. If it is a plain list, pass --list.",
            f"{say}, as in {column}={example}.",
            "",
        ),
    )


def _line_count(path: str) -> int | None:
    """Near enough for showing progress. A pipe cannot be read twice."""
    if path == "-" or not os.path.isfile(path):
        return None
    with reading(path), open(path, "rb") as file:
        return sum(not line.isspace() for line in file)


def _open(path: str, encoding: str | None) -> tuple[BinaryIO, bytes]:
    """The file, and as much of its start as tells its kind. It waits for no more than that."""
    try:
        b"text".decode(encoding or "utf-8", "replace")
    except LookupError, ValueError:
        unknown = naming("encoding", after=f" has no {encoding!r}")
        raise VeraError("usage", unknown, "It takes names such as cp1252, cp1250 or mac-roman.") from None
    refusal = VeraError("usage", f"{input_name(path)} is a workbook or an archive, not text", SAVE_AS_CSV)
    if WORKBOOK_SUFFIX.fullmatch(_suffix(path)) and os.path.exists(path):
        raise refusal
    with reading(path):
        file, start = open_input(path), b""
        while len(start) < limits.MIB and (more := file.read1(io.DEFAULT_BUFFER_SIZE * 8)):
            start += more
            whole_lines = _top_lines(start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1], encoding)
            if not all(map(_is_aside, whole_lines)):
                break
    if start.startswith((ZIP, OLE)) or re.match(rb"(?s)\W*<\?xml.*(<Workbook|<office:document)", start):
        file.close()
        raise refusal
    return put_back(start, file), start


def _suffix(path: str) -> str:
    return PurePath(path).suffix.lower()


def _encoding(start: bytes, stated: str | None) -> str:
    """A byte-order mark knows best."""
    if start.startswith(_UTF_16):
        return "utf-16"
    return "utf-8" if start.startswith(codecs.BOM_UTF8) else stated or "utf-8"


def _top_lines(start: bytes, encoding: str | None) -> list[str]:
    text = start.decode(_encoding(start, encoding), "replace").removeprefix("\ufeff")
    return [line for part in re.split("[\r\n]", text) if (line := part.strip())]


def _is_aside(line: str) -> bool:
    return bool(_COMMENT.match(line) or FENCE.fullmatch(line))


def _is_json(line: str) -> bool:
    return bool(JSON_LINE.match(line) or _JSON_DOCUMENT.fullmatch(line))


def _likeness_to_a_table(top: list[str], name: str, column: str) -> list[str]:
    if len(top) > 1 and any(all(re.search(rf"{mark}\S", line) for line in top[:5]) for mark in ",;\t"):
        return [
            f"each line of {name} is {_verb(column)} whole. If it is a table, pass --{column} '{{COLUMN}}'."
        ]
    return []


def _table(file: BinaryIO, path: str, column: str | None, encoding: str | None) -> Table:
    with reading(path):
        data, name = file.read(limits.TABLE_BYTES + 1), input_name(path)
    if len(data) > limits.TABLE_BYTES:
        raise too_large(name)
    return Table(
        Delimited(data, name, _DELIMITERS.get(_suffix(path), ","), column or "query", encoding), name
    )


def _from_table(table: Table, maker: ItemMaker) -> Input:
    columns = [] if maker.template else table.headed_by([maker.column], are_stated=False).columns
    if maker.template or len(columns) > 1 or maker.column in map(folded, columns) or table.has_title:
        return table_input(table, maker)
    doubts = [
        f"{table.name} has one column, so it is a list, and {name[:60]!r} is {_verb(maker.column)} too. "
        f"If that is its header, pass --{maker.column} {'{' + name[:60] + '}'!r}."
        for name in columns
    ]
    return Input(_items(table.lines(), maker), len(table) + 1, notices=[*table.notices, *doubts])


def _verb(column: str) -> str:
    return "searched" if column == "query" else "read"


def _items(lines: Lines, maker: ItemMaker) -> Iterator[Item]:
    return (maker.from_line(number, line) for number, line in lines)


def _json_lines(lines: Lines, is_fenced: bool, name: str, tell: Callable[[str], object]) -> Lines:
    """Without comments, and without what is outside a code fence if there is one."""
    is_inside, has_begun = not is_fenced, False
    left_out: list[str] = []

    def tell_left_out() -> None:
        if left_out:
            named = listed(left_out[:_LINES_NAMED]) + ", …" * (len(left_out) > _LINES_NAMED)
            tell(f"{name} has JSON lines, so these are left out: {named}. To search them too, pass --list.")
            left_out.clear()

    for number, line in lines:
        if FENCE.fullmatch(line):
            is_inside = not (is_fenced and is_inside)
        elif JSON_LINE.match(line) or (
            is_inside and not (_COMMENT.match(line) or (line.startswith("#") and not has_begun))
        ):
            if not has_begun and _JSON_DOCUMENT.fullmatch(line):  # each fragment would be bought as a query
                raise VeraError(
                    "usage", "the batch is a JSON document", "Give one query a line; `jq -c '.[]'` does that."
                )
            if not has_begun:  # a stream may have no end
                tell_left_out()
            has_begun = True
            yield number, line
        elif not _COMMENT.match(line) and len(left_out) <= _LINES_NAMED:
            left_out.append(line)
    tell_left_out()


def _json_table(lines: Lines, maker: ItemMaker, name: str) -> Input:
    """It is read to its end, to learn all of its keys."""
    kept, keys, size = [], dict[str, None](), 0
    for number, line in lines:
        if (size := size + len(line)) > limits.TABLE_BYTES:
            raise too_large(name)
        kept.append((number, line))
        with suppress(VeraError):  # that line fails in its turn
            keys |= dict.fromkeys(json_object(line) if JSON_LINE.match(line) else ())
    maker.used.check({folded(key): key for key in keys}.values(), name)  # lines may differ in letter case
    return Input(_items(iter(kept), maker), len(kept), TableHeader([*keys], [*keys]))


def is_table(top: list[str], column: str) -> bool:
    """Commas alone say nothing: `Paris, France` is a query."""
    lines = [line[:_SAMPLE_CHARS] for line in top[:_SAMPLE_LINES]]
    if not lines or any(map(JSON_LINE.match, lines)):
        return False
    return bool(re.match(SEP_LINE, f"{lines[0]}\n", re.I)) or any(
        _has_header(lines, mark, column) for mark in ",;\t"
    )


def _has_header(lines: list[str], mark: str, column: str) -> bool:
    rows = list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
    for at, header in enumerate(rows[: _TITLE_LINES + 1]):
        below, has_column = rows[at + 1 :], column in map(folded, header)
        is_bare = mark == "\t" or _is_bare(lines[at], header, mark)
        if len(header) < 2 or not (is_bare or has_column):
            continue
        if has_column and is_bare and len(rows) == 1:  # its rows may be yet to come
            return True
        may_be_ragged = mark == "\t" or (has_column and is_bare)
        alike = sum(len(row) > 1 if may_be_ragged else len(row) == len(header) for row in below)
        if 2 * alike > len(below) and (has_column or alike >= at):
            return True
    return False


def _is_bare(line: str, cells: list[str], mark: str) -> bool:
    """Whether the mark stands as programs write it, and not as in `a, b`, `1,000` or `max(a,b)`."""
    return (
        f"{mark} " not in re.sub(r'"[^"]*"', "", line)
        and bool(re.search(rf"\D{mark}.|{mark}\D", line))
        and all(cell.count("(") == cell.count(")") for cell in cells)
    )
