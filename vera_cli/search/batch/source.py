"""Opens the input of a batch, which is a plain list, JSON lines or a table."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePath
from typing import BinaryIO, NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.signatures import OLE, ZIP
from vera_cli.runtime.lines import input_name, numbered_lines, reading
from vera_cli.runtime.streams import open_input, put_back
from vera_cli.search.batch.delimited import SAVE_AS_CSV, SEP_LINE, Delimited, too_large
from vera_cli.search.batch.items import JSON_LINE, Item, as_items, fitted, json_object, parse_item
from vera_cli.search.batch.scratch import indexing, scratch_database
from vera_cli.search.batch.table import FENCE, Heading, Table
from vera_cli.search.batch.template import Template, folded

Lines = Iterator[tuple[int, str]]

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_WORKBOOK_SUFFIX = re.compile(r"\.(xls[xmb]?|xlt[xm]?|f?ods|ots|numbers)")
_JSON_DOCUMENT = re.compile(r'[\[{]|\[\s*\{\s*".*|\[\s*"[^"]*"\s*(,.*|\])')
_COMMENT = re.compile(r"#+(\s|$)|//|/\*.*\*/$")  # `#metoo` is a query, unless JSON lines follow
_QUERY_HEADER = re.compile(r'(?i)(?!.*[,;] )(?=.*[,;\t])(.*[,;\t])?"?query"?([,;\t].*)?')
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")


class Source(NamedTuple):
    """The input of a batch."""

    items: Iterator[Item]
    heading: Heading | None = None  # of a table
    notices: Iterable[str] = ()
    is_named_tsv: bool = False


def read_table(path: str | os.PathLike[str], column: str | None = None) -> Table:
    """The table in a CSV or TSV file, as spreadsheets save them, or raise `VeraError`.

    `column` is a name in the header, which then need not be told from a title by its shape.
    """
    name = os.fspath(path)
    with _open(os.path.join(os.curdir, name) if name == "-" else name)[0] as file:
        table = _table(file, name, column)
    return fitted(table, Template(f"{{{column}}}")) if column else table


def open_source(path: str, query: str | None) -> Source:
    """The input at `path`, or stdin for `-`. A list is read as it is needed, and a table now, to check it."""
    template, name = None if query is None else Template(query), input_name(path)
    file, start = _open(path)
    top = _top_lines(start)
    first = next((line for line in top if not (line.startswith("#") or _is_aside(line))), "")
    is_fenced = any(FENCE.fullmatch(above) and _is_json(line) for above, line in pairwise(top))
    if is_fenced or _is_json(first):
        lines = _json_lines(numbered_lines(file, name), is_fenced)
        return _json_table(lines, template, name) if template else Source(_items(lines))
    if template or _suffix(path) in _DELIMITERS or _is_plainly_a_table(start, first):
        with file:
            table = _table(file, path, template.names[0] if template else None)
        return _from_table(table, template)._replace(is_named_tsv=_DELIMITERS.get(_suffix(path)) == "\t")
    lines = (line for line in numbered_lines(file, name) if not FENCE.fullmatch(line[1]))
    return Source(_items(lines), notices=_likeness_to_a_table(top, name))


def _open(path: str) -> tuple[BinaryIO, bytes]:
    """The file, and as much of its start as tells its kind. It waits for no more than that."""
    refusal = VeraError("usage", f"{input_name(path)} is a workbook or an archive, not text", SAVE_AS_CSV)
    if _WORKBOOK_SUFFIX.fullmatch(_suffix(path)) and os.path.exists(path):
        raise refusal
    with reading(path):
        file, start = open_input(path), b""
        while len(start) < limits.MIB and (more := file.read1(io.DEFAULT_BUFFER_SIZE * 8)):
            start += more
            whole_lines = _top_lines(start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1])
            if not all(map(_is_aside, whole_lines)):
                break
    if start.startswith((ZIP, OLE)) or re.match(rb"(?s)\W*<\?xml.*(<Workbook|<office:document)", start):
        file.close()
        raise refusal
    return put_back(start, file), start


def _suffix(path: str) -> str:
    return PurePath(path).suffix.lower()


def _top_lines(start: bytes) -> list[str]:
    text = start.decode("utf-16" if start.startswith(_UTF_16) else "utf-8-sig", "replace")
    return [line for part in re.split("[\r\n]", text) if (line := part.strip())]


def _is_aside(line: str) -> bool:
    return bool(_COMMENT.match(line) or FENCE.fullmatch(line))


def _is_json(line: str) -> bool:
    return bool(JSON_LINE.match(line) or _JSON_DOCUMENT.fullmatch(line))


def _is_plainly_a_table(start: bytes, first: str) -> bool:
    """Without a name or a template to say so. Commas alone say nothing: `Paris, France` is a query."""
    is_unicode_text = start.startswith(_UTF_16) and b"\t" in start  # as Excel calls it
    return bool(is_unicode_text or re.match(SEP_LINE, f"{first}\n", re.I) or _QUERY_HEADER.fullmatch(first))


def _likeness_to_a_table(top: list[str], name: str) -> list[str]:
    if len(top) > 1 and any(all(re.search(rf"{mark}\S", line) for line in top[:5]) for mark in ",;\t"):
        return [f"each line of {name} is searched whole. If it is a table, pass --query '{{COLUMN}}'."]
    return []


def _table(file: BinaryIO, path: str, column: str | None) -> Table:
    with reading(path):
        data, name = file.read(limits.TABLE_BYTES + 1), input_name(path)
    if len(data) > limits.TABLE_BYTES:
        raise too_large(name)
    return Table(Delimited(data, name, _DELIMITERS.get(_suffix(path), ","), column or "query"), name)


def _from_table(table: Table, template: Template | None) -> Source:
    columns = table.headed_by(["query"]).columns
    if template or len(columns) > 1 or "query" in map(folded, columns) or table.has_title:
        table = fitted(table, template)
        return Source(as_items(table, template), table.heading, table.notices)
    doubts = [
        f"{table.name} has one column, so it is a list, and {name[:60]!r} is searched too. "
        f"If that is its header, pass --query {'{' + name[:60] + '}'!r}."
        for name in columns
    ]
    return Source(_items(table.lines()), notices=[*table.notices, *doubts])


def _items(lines: Lines, template: Template | None = None) -> Iterator[Item]:
    return (parse_item(number, line, template) for number, line in lines)


def _json_lines(lines: Lines, is_fenced: bool) -> Lines:
    """Without comments, and without what is outside a code fence if there is one."""
    is_inside, has_begun = not is_fenced, False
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
            has_begun = True
            yield number, line


class _KeptLines:
    """JSON lines that have been read to the end, to learn all of their keys."""

    def __init__(self, lines: Lines, name: str) -> None:
        self._name = name
        self._database = scratch_database(self, "CREATE TABLE lines (number INTEGER PRIMARY KEY, line BLOB)")
        self.keys: dict[str, None] = {}
        size = 0
        with indexing(name):
            for number, line in lines:
                data = line.encode(errors="surrogateescape")
                if (size := size + len(data)) > limits.TABLE_BYTES:
                    raise too_large(name)
                self._database.execute("INSERT INTO lines VALUES (?, ?)", (number, data))
                with suppress(VeraError):  # that line fails in its turn
                    self.keys |= dict.fromkeys(json_object(line) if JSON_LINE.match(line) else ())

    def __iter__(self) -> Lines:
        with indexing(self._name):
            for number, data in self._database.execute("SELECT number, line FROM lines ORDER BY number"):
                yield number, data.decode(errors="surrogateescape")


def _json_table(lines: Lines, template: Template, name: str) -> Source:
    kept = _KeptLines(lines, name)
    keys = list(kept.keys)
    template.check({folded(key): key for key in keys}.values(), name)  # lines may differ in letter case
    return Source(_items(iter(kept), template), Heading(keys, keys))
