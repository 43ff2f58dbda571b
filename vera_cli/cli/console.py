"""Data goes to stdout or a file, and everything else to stderr."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from vera_cli.errors import VeraError
from vera_cli.runtime.collector import start_collecting
from vera_cli.runtime.output import Output
from vera_cli.text import printable

if TYPE_CHECKING:
    from vera_cli.api import Summary


class _StandardOutput(Output):
    def write(self, data: str | bytes) -> None:
        if data and NOTICES.progress:
            NOTICES.progress.erase()
        super().write(data)


STDOUT = _StandardOutput(1, "to standard output")
STDERR = Output(2, "to standard error")


def reserve_stdout() -> None:
    """From now on only STDOUT reaches the real stdout. What an extension prints goes to stderr."""
    if STDOUT.descriptor == 1:
        STDOUT.descriptor = os.dup(1)
        os.dup2(2, 1)
        sys.stdout = sys.stderr


def tell(message: str) -> None:
    _write_if_possible(printable(message) + "\n")


def _write_if_possible(text: str) -> None:
    with suppress(OSError, VeraError):  # with stderr gone there is nobody to tell
        STDERR.write(text)


class _Notices:
    """Tells each of the library's notices once, or while `holding`, keeps it until there is more to say."""

    def __init__(self) -> None:
        self.holding = False
        self.progress: Progress | None = None
        self._held: list[str] = []
        self._known: set[str] = set()

    def add(self, message: str) -> None:
        if message not in self._known:
            self._known.add(message)
            self._held.append(message)
            if not self.holding:
                with self.progress.aside() if self.progress else nullcontext():
                    self.tell_held()

    def tell_held(self) -> None:
        with suppress(IndexError):
            while True:
                tell(f"vera: {self._held.pop(0)}")


NOTICES = _Notices()


class Progress:
    """A run's counts on the last line of the terminal, which steps aside for other output."""

    def __init__(self, noun: str, summary: Summary) -> None:
        self._noun, self._summary = noun, summary
        self._started = time.monotonic()
        self._line = ""

    def __enter__(self) -> Progress:
        NOTICES.progress = self
        self._draw()
        return self

    def __exit__(self, *exception: object) -> None:
        NOTICES.progress = None
        self.erase()

    @contextmanager
    def aside(self) -> Iterator[None]:
        self.erase()
        yield
        self._draw()
        if self._summary.done > 1:
            start_collecting()  # a list may have no end

    def _draw(self) -> None:
        summary, seconds = self._summary, time.monotonic() - self._started
        if STDERR.is_terminal and summary.total != 1:
            total, fresh = summary.total and max(summary.total, summary.done), summary.done - summary.saved
            line = f"{self._noun}: {summary.done}{f' of {total}' if total else ''} done"
            line += f", {summary.failed} failed" * bool(summary.failed) + f", {_duration(seconds)}"
            if fresh and total and total > summary.done:
                line += f", about {_duration(seconds / fresh * (total - summary.done))} left"
            with suppress(OSError):  # a terminal that has gone has no width
                self._line = line[: STDERR.width - 1]
            _write_if_possible(self._line)

    def erase(self) -> None:
        if self._line:
            _write_if_possible(f"\r{' ' * len(self._line)}\r")
            self._line = ""


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
