"""Where data is written: a terminal, a pipe or a file."""

import json
import os
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.runtime.streams import write_all
from vera_cli.text import printable


class Output:
    """Unbuffered, whatever the locale. When `write` returns, the data has left the process."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.descriptor = descriptor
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
        if not (self._colour and text):
            return text
        import click

        return click.style(text, **styles)

    def write(self, data: str | bytes) -> None:
        try:
            write_all(self.descriptor, data.encode(errors="replace") if isinstance(data, str) else data)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise VeraError("storage", f"cannot write {self._name}: {error.strerror}") from None

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self.descriptor = -1

    def json(self, value: object, one_line: bool = False) -> str:
        layout: dict[str, Any] = (
            {"indent": 2} if self.is_terminal and not one_line else {"separators": (",", ":")}
        )
        return printable(json.dumps(value, ensure_ascii=False, default=str, **layout)) + "\n"


NO_TERMINAL = Output(-1, "nowhere")  # for rendering what is written elsewhere
