"""Writes results to a stream or a new file as they come, and says what format a file's name asks for."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vera_cli.errors import VeraError
from vera_cli.formats import Layout, make_format
from vera_cli.runtime.output import NO_TERMINAL, Output
from vera_cli.store.files import writing

if TYPE_CHECKING:
    from vera_cli.runs.inputs.items import Task

WORKBOOK_SUFFIX = re.compile(r"\.(xls[xmb]?|xlt[xm]?|f?ods|ots|numbers)")
_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".md": "markdown",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}


class Writer:
    """With no `output`, it writes nothing."""

    def __init__(self, layout: Layout, output: Output | None) -> None:
        self._format = make_format(layout, output or NO_TERMINAL)
        self._output = output or NO_TERMINAL

    def write(self, task: Task, result: Any) -> None:
        if self._output is not NO_TERMINAL:
            self._output.write(self._format.render(result))

    def end(self) -> None:
        """Call it once every result has been written."""
        if self._output is not NO_TERMINAL:
            self._output.write(self._format.end())


def format_for(path: Path, stated: str | None, default: str) -> str:
    suffix = path.suffix.lower()
    if WORKBOOK_SUFFIX.fullmatch(suffix):
        raise VeraError(
            "usage", f"vera cannot write a workbook such as {path}", "Name it .csv, which opens as one."
        )
    if stated == "tsv" and suffix == ".csv":  # text after a comma could run as a formula
        message = f"a spreadsheet would split {path} at commas, and tsv has tabs"
        raise VeraError("usage", message, "Name it .tsv, or pass --format csv.")
    return stated or _SUFFIXES.get(suffix, default)


def check_destination(path: Path, layout: Layout, has_journal: bool = False) -> None:
    if not os.path.lexists(path):
        return
    advice = "Move it away, or choose another name."
    if layout.is_list and layout.only_news:
        advice = "To look for what is new, move it away or choose another name, such as one with the date."
    elif has_journal or (layout.is_list and layout.format == "json"):
        advice = "Pass --resume to go on with it, or remove it."
    raise VeraError("usage", f"{path} already exists", advice)


@contextmanager
def new_file(path: Path, keeps_if_empty: Callable[[], bool], append: bool = False) -> Iterator[Output]:
    """An empty file would block the next run, so it stays only as an answer."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0) | (0 if append else os.O_EXCL)
    with writing(path):
        output = Output(os.open(path, flags, 0o666), str(path))
    try:
        yield output
    finally:
        output.close()
        with suppress(OSError, VeraError):
            if not (append or path.stat().st_size or keeps_if_empty()):
                path.unlink()
