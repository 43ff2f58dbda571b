"""Data goes to stdout or a file, and everything else to stderr."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import click

from vera_cli.errors import VeraError
from vera_cli.runtime.collector import start_collecting
from vera_cli.runtime.streams import write_all
from vera_cli.text import printable


class Output:
    """Unbuffered, in `encoding` whatever the locale. When `write` returns, the text has left the process."""

    def __init__(self, descriptor: int, name: str, encoding: str = "utf-8") -> None:
        self.descriptor = descriptor
        self._encoding = encoding
        self.is_terminal = os.isatty(descriptor)
        self._name = name
        self._colour = (
            self.is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )

    @property
    def width(self) -> int:
        columns = os.environ.get("COLUMNS", "")
        actual = os.get_terminal_size(self.descriptor).columns if self.is_terminal else 0
        return max(20, int(columns) if columns.isdecimal() else actual or 100)

    def style(self, text: str, **styles: Any) -> str:
        return click.style(text, **styles) if self._colour and text else text

    def write(self, text: str) -> None:
        try:
            write_all(self.descriptor, text.encode(self._encoding, "replace"))
        except BrokenPipeError:
            raise
        except OSError as error:
            raise VeraError("storage", f"cannot write {self._name}: {error.strerror}") from None

    def json(self, value: object, one_line: bool = False) -> str:
        layout: dict[str, Any] = (
            {"indent": 2} if self.is_terminal and not one_line else {"separators": (",", ":")}
        )
        return printable(json.dumps(value, ensure_ascii=False, **layout)) + "\n"


STDOUT = Output(1, "to standard output")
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
    """A count on the last line of the terminal, which steps aside for other output."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._started = time.monotonic()
        self._line = ""
        self.done = self.failed = 0

    def __enter__(self) -> Progress:
        NOTICES.progress = self
        self._draw()
        return self

    def __exit__(self, *exception: object) -> None:
        NOTICES.progress = None
        self._erase()

    @contextmanager
    def aside(self) -> Iterator[None]:
        self._erase()
        yield
        self._draw()

    @contextmanager
    def step(self, failed: bool) -> Iterator[None]:
        """Count an item, which the block prints."""
        with self.aside():
            yield
            self.done += 1
            self.failed += failed
        start_collecting()  # a list may have no end

    def _draw(self) -> None:
        if STDERR.is_terminal:
            failed = f", {self.failed} failed" if self.failed else ""
            line = f"{self._noun}: {self.done} done{failed}, {time.monotonic() - self._started:.0f} s"
            with suppress(OSError):  # a terminal that has gone has no width
                self._line = line[: STDERR.width - 1]
            _write_if_possible(self._line)

    def _erase(self) -> None:
        if self._line:
            _write_if_possible(f"\r{' ' * len(self._line)}\r")
            self._line = ""
