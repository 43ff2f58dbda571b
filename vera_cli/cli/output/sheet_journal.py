"""Lets a csv or tsv file be resumed.

A sheet cannot say what has been bought, so each answer goes first to a hidden file of JSON lines beside it,
whose first line has the sheet's layout. The sheet is always the start of what those lines give, unless
somebody has changed it. So it can be written again at any time, wherever a kill has torn it.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from vera_cli.api import SearchResult
from vera_cli.cli.output.destination import journal_path
from vera_cli.cli.output.sheet import Json, Sheet
from vera_cli.cli.output.sheet_reader import SavedSheet, has_header, is_within
from vera_cli.errors import VeraError
from vera_cli.options import FilterOptions, declared
from vera_cli.search.batch.items import JSON_LINE
from vera_cli.search.batch.journal import Journal, parse_saved
from vera_cli.search.batch.receipt import PagesWanted, batch_record
from vera_cli.search.batch.template import listed
from vera_cli.store.files import replacing, writing
from vera_cli.wording import option_name

_VERSION = 1
_SHAPING = ("count", "type", "find", *declared(FilterOptions))  # the options that would have given other hits


class _Preface(NamedTuple):
    sheet: Sheet
    replaced: str  # the digest of the sheet from before the journal was last rewritten


class SheetJournal:
    """Use it under the sheet's lock."""

    def __init__(
        self, path: Path, sheet: Sheet, tell: Callable[[str], object], options: Mapping[str, object] = {}
    ) -> None:
        self._options = json.loads(
            json.dumps({name: options[name] for name in _SHAPING if options.get(name)})
        )
        self._sheet_path, self._path = path, journal_path(path)
        self._sheet = sheet
        self._tell = tell
        self._copy: Path | None = None

    def resume(self, wanted: PagesWanted, query: str | None) -> Journal:
        """Make the sheet whole again, without its failures, and return the index of what it has."""
        path = self._sheet_path
        with writing(path):
            if not path.exists() or not (path.stat().st_size or self._path.exists()):
                self.begin()
            elif _is_json(path):
                raise VeraError(
                    "usage",
                    f"{path} holds JSON lines, so it is left as it is",
                    "Resume it with --format json, or choose another --output.",
                )
            elif self._path.exists():
                self._check_sheet()
                self._rewrite(self._answers())
            else:
                self._rewrite(self._adopted(SavedSheet(path, self._sheet, query)))
            with self._path.open("rb") as file:
                return Journal(self._path, wanted, self._sheet.only_news, len(file.readline()))

    def begin(self) -> None:
        """Start afresh. Call it before the sheet is made, or a kill could leave that with the old answers."""
        with replacing(self._path) as draft:
            draft.write_bytes(self._preface_line())

    @contextmanager
    def recording(self) -> Iterator[Callable[[SearchResult], None]]:
        """Yields what takes each result, before the sheet does."""

        def record(found: SearchResult) -> None:
            with writing(self._path):
                bought = {} if found.amends else {"options": self._options}
                rest = memoryview(_line(batch_record(found) | bought))
                while rest:
                    rest = rest[file.write(rest) :]
                if self._sheet.only_news and found.results:  # on the disk before they count as seen
                    os.fsync(file.fileno())

        with writing(self._path):
            file = self._path.open("ab", buffering=0)
        try:
            with file:
                yield record
        finally:
            if self._copy:
                self._tell(f"{self._sheet_path} had no journal, so what it held is kept in {self._copy}")
            if not self._sheet_path.exists():  # it stayed empty, and was not kept
                with suppress(OSError):
                    self._path.unlink()

    def tidy(self, index: Journal) -> None:
        """Put the rows in input order. Call it with the sheet closed."""
        gone, other_options = 0, set[str]()
        # An alert's hits count as seen, so they must stay in sight.
        follows_input = self._sheet.names is not None and not self._sheet.only_news

        def marked() -> Iterator[bytes]:
            nonlocal gone
            for line, is_in_input in index.in_order():
                record = json.loads(line)
                was_gone = record.pop("gone", False)
                if is_in_input:
                    used = record.get("options", self._options)
                    other_options.update(
                        name for name in _SHAPING if used.get(name) != self._options.get(name)
                    )
                elif follows_input:
                    record["gone"] = True
                    gone += not was_gone
                yield _line(record)

        with writing(self._sheet_path):
            if not index.was_empty:
                self._rewrite(marked())
            self._settle_copy()
        if gone:
            self._tell(
                f"rows whose query is no longer in the input are left out of {self._sheet_path}: {gone}. "
                "Its journal keeps their answers."
            )
        if other_options:
            flags = ", ".join(sorted(option_name(name, "command") for name in other_options))
            self._tell(
                f"{self._sheet_path} keeps answers that were bought with another {flags}. "
                "To search again, choose another --output."
            )

    def _rewrite(self, lines: Iterable[bytes]) -> None:
        with replacing(self._path) as draft, draft.open("wb") as file:
            file.write(self._preface_line())
            file.writelines(lines)
        with replacing(self._sheet_path) as draft, draft.open("wb") as file:
            file.writelines(self._rendered(self._sheet))

    def _preface_line(self) -> bytes:
        return _line({"vera_sheet": _VERSION, "layout": self._sheet._asdict(), "replaced": self._digest()})

    def _digest(self) -> str:
        if not self._sheet_path.exists():
            return ""
        with self._sheet_path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _preface(self) -> _Preface:
        with self._path.open("rb") as file, suppress(ValueError, LookupError, TypeError):
            stated = json.loads(file.readline())
            if stated["vera_sheet"] == _VERSION:
                return _Preface(Sheet(**{"has_marks": False} | stated["layout"]), stated["replaced"])
        raise self._damaged()

    def _damaged(self) -> VeraError:
        return VeraError(
            "usage",
            f"{self._path} is damaged or from a later vera, so {self._sheet_path} is left as it is",
            "Remove that journal, and vera resumes from the rows alone.",
        )

    def _saved(self) -> Iterator[tuple[bytes, Json, bool]]:
        """Each whole line of the journal, its JSON, and whether it is an answer."""
        with self._path.open("rb") as file:
            file.readline()
            for line in file:
                if line.endswith(b"\n"):
                    if not (saved := parse_saved(line)) or not isinstance(saved.line.get("results"), list):
                        raise self._damaged()
                    yield line, saved.line, saved.answered

    def _answers(self) -> Iterator[bytes]:
        return (line for line, _, answered in self._saved() if answered)

    def _rendered(self, sheet: Sheet) -> Iterator[bytes]:
        top = sheet.top()
        for _, record, _ in self._saved():
            rows = sheet.rows(record)
            if rows or not (sheet.only_news or record["error"]):
                yield sheet.encoded(top + rows)
                top = ""
        if not sheet.only_news:
            yield sheet.encoded(top)

    def _check_sheet(self) -> None:
        """See that to write the sheet again would lose nothing."""
        before = self._preface()
        old, new = set(before.sheet.keys), set(self._sheet.keys)
        if (old or new) and not old & new:
            raise VeraError(
                "usage",
                f"{self._sheet_path} was written from an input with other columns, so it is left as it is",
                "Choose another --output.",
            )
        if self._digest() == before.replaced or self._is_as_written(before.sheet):
            if (
                lost := [key for key in before.sheet.keys if key not in new]
            ) and self._sheet_path.stat().st_size:
                self._tell(
                    f"{self._sheet_path} has columns that the input lacks: {listed(lost)}. "
                    f"What it held is now in {self._keep_copy()}."
                )
            return
        if not has_header(self._sheet_path, before.sheet):
            raise VeraError(
                "usage",
                f"{self._sheet_path} has been replaced, or has other columns now, so it is left as it is",
                "Copy it elsewhere and empty it, and --resume writes it again with what it has bought.",
            )
        self._tell(
            f"{self._sheet_path} has been changed since vera wrote it, so it is written again. "
            f"What it held is now in {self._keep_copy()}."
        )

    def _is_as_written(self, sheet: Sheet) -> bool:
        with self._sheet_path.open("rb") as file:
            return all(
                part.startswith(file.read(len(part))) for part in self._rendered(sheet)
            ) and not file.read(1)

    def _adopted(self, saved: SavedSheet) -> Iterator[bytes]:
        """With no journal, nothing tells whose edit a difference is. So the file is kept until the end."""
        yield from map(_line, saved.answers())
        self._copy = self._keep_copy()

    def _keep_copy(self) -> Path:
        path = self._sheet_path
        names = (
            f"{path.stem}.edited{'' if number == 1 else f'-{number}'}{path.suffix}" for number in count(1)
        )
        copy = next(other for other in map(path.with_name, names) if not os.path.lexists(other))
        with replacing(copy) as draft:
            shutil.copy2(path, draft)
        return copy

    def _settle_copy(self) -> None:
        """Remove the copy of a sheet that had no journal, unless the sheet now lacks one of its rows."""
        if self._copy and is_within(self._copy, self._sheet_path, self._sheet):
            self._copy.unlink()
            self._copy = None


def _is_json(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(JSON_LINE.match(file.read(100)))


def _line(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"
