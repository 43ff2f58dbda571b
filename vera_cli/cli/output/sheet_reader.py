"""Reads back a sheet that vera wrote, for when its journal is gone."""

import filecmp
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vera_cli.cli.output.marks import NOT_READ
from vera_cli.cli.output.sheet import FORMULA_STARTS, Json, Sheet
from vera_cli.errors import VeraError
from vera_cli.search.batch.delimited import BrokenRow, Delimited
from vera_cli.search.batch.items import as_item
from vera_cli.search.batch.template import Template


def has_header(path: Path, sheet: Sheet) -> bool:
    """Whether the file begins with the sheet's header, however a spreadsheet has saved it since."""
    with suppress(VeraError):
        return sheet.has_header and _is_header(next(_text(path, sheet).rows(), (0, []))[1], sheet)
    return False


def is_within(earlier: Path, later: Path, sheet: Sheet) -> bool:
    """Whether every row of one sheet, failures aside, is in another."""
    if filecmp.cmp(earlier, later, shallow=False):
        return True
    with suppress(VeraError):
        return set(_digests(earlier, sheet)) <= set(_digests(later, sheet))
    return False


def _digests(path: Path, sheet: Sheet) -> Iterator[int]:
    own, end = len(sheet.keys), len(sheet.keys) + len(sheet.fields)
    for _, cells in _text(path, sheet).rows():
        is_failure = any(cells[end : end + 1]) and not any(cells[own:end])
        if any(cells) and not is_failure:
            yield hash("\0".join(cells).rstrip("\0"))


class SavedSheet:
    """The answers in a sheet, as JSON lines without receipts."""

    def __init__(self, path: Path, sheet: Sheet, query: str | None) -> None:
        self._sheet = sheet
        self._template = Template(query or "{query}")
        self._text = _text(path, sheet)
        self._is_torn = False
        if not (sheet.has_header and (sheet.names is not None or "query" in sheet.fields)):
            raise VeraError(
                "usage",
                f"{path} has no journal, and without a header and the queries its rows cannot be matched",
                "Choose another --output.",
            )
        if not _is_header(next(self._rows(), []), sheet):
            raise VeraError(
                "usage",
                f"{path} has no journal, nor the header of this batch, so it is left as it is",
                "Give the input and options that wrote it, or choose another --output.",
            )

    def answers(self) -> Iterator[Json]:
        rows, group = self._rows(), list[list[str]]()
        next(rows)
        width = len(self._sheet.header)
        for cells in rows:
            cells = (cells + [""] * width)[:width]  # Excel leaves out empty cells at the end
            if group and not self._goes_on(group[0], cells):
                yield from self._answer(group)
                group = []
            group.append(cells)
        # A torn row may be one more hit of the last answer, so that cannot count as whole.
        if group and self._text.ends_with_line_end and not self._is_torn:
            yield from self._answer(group)

    def _rows(self) -> Iterator[list[str]]:
        try:
            yield from (cells for _, cells in self._text.rows() if any(cells))
        except BrokenRow as error:
            if "unexpected end of data" not in error.message:
                raise
            self._is_torn = True

    def _parts(self, cells: list[str]) -> tuple[list[str], Json]:
        """A row's own cells, and its hit."""
        sheet = self._sheet
        own = len(sheet.keys)
        return cells[:own], dict(zip((*sheet.fields, "error"), cells[own:], strict=False))

    def _goes_on(self, first: list[str], cells: list[str]) -> bool:
        """Whether a row is a further hit of the search that began with `first`, and no repeat of it."""
        (own, hit), (next_own, next_hit) = self._parts(first), self._parts(cells)
        is_same_search = own == next_own and all(
            hit.get(name) == next_hit.get(name) for name in ("id", "query")
        )
        if not self._text.ends_with_line_end and not any(next_hit.values()):
            return "".join(own).startswith("".join(next_own))  # torn before its hit
        return is_same_search and cells != first and next_hit.get("rank") != "1"

    def _answer(self, group: list[list[str]]) -> Iterator[Json]:
        own, first = self._parts(group[0])
        hits = [self._parts(cells)[1] for cells in group]
        for hit in hits:  # a page that is still owed must not pass for one that was read
            hit |= {name: "" for name, text in hit.items() if text.startswith(f"[vera: {NOT_READ}")}
        shared = ("id", "query", "provider", "error")
        hits = [hit for hit in hits if any(value for name, value in hit.items() if name not in shared)]
        if not hits and first.get("error"):
            return
        answer: Json = {"provider": first.get("provider"), "results": hits, "error": None}
        if self._sheet.names is None:
            item_id = {"id": _as_given(first["id"])} if first.get("id") else {}
            yield item_id | {"query": _as_given(first["query"])} | answer
        else:
            row = dict(zip(self._sheet.keys, own, strict=True))
            yield {"query": as_item(row, self._template).query} | answer | {"row": row}


def _text(path: Path, sheet: Sheet) -> Delimited:
    return Delimited(
        path.read_bytes(), str(path), sheet.delimiter, sheet.header[-1], errors="replace"
    )  # it may be torn


def _is_header(cells: list[str], sheet: Sheet) -> bool:
    return "\0".join(map(str.strip, cells)).rstrip("\0") == "\0".join(map(str.strip, sheet.header))


def _as_given(text: str) -> str:
    """Without the mark that kept it from being taken for a formula."""
    return text[1:] if text[:1] == "'" and text[1:].startswith((*FORMULA_STARTS, '"')) else text
