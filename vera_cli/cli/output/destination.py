"""Where and how the results of a search are printed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from vera_cli.cli.output.console import STDOUT, Output
from vera_cli.errors import VeraError
from vera_cli.store.files import writing


class Printing(NamedTuple):
    """The flags of `vera search` that the library has no part in."""

    batch: str | None
    output: str | None
    resume: bool
    as_json: bool
    format: str | None
    fields: str | None
    no_header: bool
    encoding: str | None  # of the batch's input
    as_list: bool

    @property
    def suffix(self) -> str:
        return Path(self.output or "").suffix.lower()

    @property
    def format_name(self) -> str:
        for_a_person = STDOUT.is_terminal and not (self.as_json or self.batch or self.output)
        return self.format or ("table" if for_a_person else "json")

    @property
    def resumable(self) -> bool:
        return bool(self.batch and self.output) and self.format_name in ("json", "csv", "tsv")


def journal_path(sheet: Path) -> Path:
    """Where a csv or tsv file has the record that lets it be resumed."""
    sheet = sheet.resolve()
    return sheet.with_name(f".{sheet.name}.journal")


def check_destination(printing: Printing, is_alert: bool) -> None:
    if printing.format == "tsv" and printing.suffix == ".csv":  # text after a comma could run as a formula
        raise VeraError(
            "usage",
            f"a spreadsheet would split {printing.output} at commas, and tsv has tabs",
            "Name it .tsv, or pass --format csv.",
        )
    if printing.resume and not printing.resumable:
        raise VeraError("usage", "--resume needs the format json, csv or tsv.")
    if printing.output is not None and os.path.lexists(printing.output) and not printing.resume:
        advice = _way_past_existing_file(printing, is_alert)
        raise VeraError("usage", f"{printing.output} already exists", advice)


@contextmanager
def open_output(
    printing: Printing, is_alert: bool, succeeded: Callable[[], bool], encoding: str = "utf-8"
) -> Iterator[Output]:
    """Stdout, or the --output file. An empty file would block the next run, so it stays only as an answer."""
    path = printing.output
    check_destination(printing, is_alert)
    if path is None:
        yield (STDOUT if encoding == "utf-8" else Output(STDOUT.descriptor, "to standard output", encoding))
        return
    existed = os.path.lexists(path)
    flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
    with writing(path):
        descriptor = os.open(path, flags | (os.O_APPEND if printing.resume else os.O_EXCL), 0o666)
    try:
        yield Output(descriptor, path, encoding)
    finally:
        is_empty = not os.fstat(descriptor).st_size
        os.close(descriptor)
        if is_empty and not existed and (is_alert or not succeeded()):
            with suppress(OSError):
                os.remove(path)


def _way_past_existing_file(printing: Printing, is_alert: bool) -> str:
    is_known = printing.format_name == "json" or journal_path(Path(printing.output or "")).exists()
    if not (printing.resumable and is_known):
        return "Move it away, or choose another name."
    if is_alert:
        return "To look for new hits, move it away or choose another name, such as one with the date."
    return "Pass --resume to go on with it, or remove it."
