"""Makes `--exec` get what would have been printed."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from vera_cli.cli.output.console import STDOUT, Output
from vera_cli.options import AlertOptions

T = TypeVar("T")
Render = Callable[[T, Output], str]

_NO_TERMINAL = Output(-1, "to the command")


def hand_to_command(options: AlertOptions, render: Render[Any]) -> None:
    from vera_cli.runtime.delivery import Recipient

    def render_all(answers: Sequence[Any]) -> bytes:
        return "".join(render(answer, _NO_TERMINAL) for answer in answers).encode(errors="replace")

    options["exec"] = Recipient(options["exec"] or "", render_all, STDOUT.descriptor)  # type: ignore[typeddict-item]
