"""Shows where an extension or a provider went wrong, when VERA_DEBUG is set."""

import os
import sys
from contextlib import suppress

from vera_cli.text import printable


def show_traceback(error: BaseException) -> None:
    """Prints the frames and the type of the error and of its causes. Their words may hold a key."""
    if not os.environ.get("VERA_DEBUG"):
        return
    import traceback

    parts: list[str] = []
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        frames = "".join(traceback.format_tb(cause.__traceback__))
        parts.insert(0, f"Traceback (most recent call last):\n{frames}{type(cause).__name__}\n")
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    with suppress(OSError, ValueError):  # stderr may be closed
        print(printable("\nThat led to:\n\n".join(parts)), end="", file=sys.stderr, flush=True)
