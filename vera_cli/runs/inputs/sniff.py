"""Tells a table from a list by its first lines, where no file name or template says which it is."""

import csv
import re

from vera_cli.runs.inputs.delimited import SEP_LINE
from vera_cli.runs.inputs.items import JSON_LINE
from vera_cli.runs.inputs.template import folded

_TITLE_LINES, _SAMPLE_LINES, _SAMPLE_CHARS = 4, 30, 4000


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
