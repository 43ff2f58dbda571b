"""Where and how the results of a search are printed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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

    @property
    def format_name(self) -> str:
        for_a_person = STDOUT.is_terminal and not (self.as_json or self.batch or self.output)
        return self.format or ("table" if for_a_person else "json")

    @property
    def resumable(self) -> bool:
        return bool(self.batch and self.output) and self.format_name == "json"


@contextmanager
def open_output(printing: Printing, is_alert: bool, succeeded: Callable[[], bool]) -> Iterator[Output]:
    """Stdout, or the --output file. An empty file would block the next run, so it stays only as an answer."""
    path = printing.output
    if printing.resume and not printing.resumable:
        raise VeraError("usage", "--resume needs the json format, which records failures too.")
    if path is None:
        yield STDOUT
        return
    existed = os.path.lexists(path)
    if existed and not printing.resume:
        raise VeraError("usage", f"{path} already exists", _way_past_existing_file(printing, is_alert))
    flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
    with writing(path):
        descriptor = os.open(path, flags | (os.O_APPEND if printing.resume else os.O_EXCL), 0o666)
    try:
        yield Output(descriptor, path)
    finally:
        is_empty = not os.fstat(descriptor).st_size
        os.close(descriptor)
        if is_empty and not existed and (is_alert or not succeeded()):
            with suppress(OSError):
                os.remove(path)


def _way_past_existing_file(printing: Printing, is_alert: bool) -> str:
    if not printing.resumable:
        return "Move it away, or choose another name."
    if is_alert:
        return "To look for new hits, move it away or choose another name, such as one with the date."
    return "Pass --resume to go on with it, or remove it."
