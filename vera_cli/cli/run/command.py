"""Makes `--exec` get what would have been printed."""

from collections.abc import Callable, Sequence
from typing import Any

from vera_cli.cli.output.console import STDOUT, Output

type Render[T] = Callable[[T, Output], str]

_NO_TERMINAL = Output(-1, "to the command")


def hand_to_command(options: Any, render: Render[Any], encoding: Callable[[], str] = lambda: "utf-8") -> None:
    """A table's `encoding` is known only once it has been opened."""
    from vera_cli.runtime.delivery import Recipient

    def render_all(answers: Sequence[Any]) -> bytes:
        return "".join(render(answer, _NO_TERMINAL) for answer in answers).encode(encoding(), "replace")

    options["exec"] = Recipient(options["exec"], render_all, STDOUT.descriptor)
