"""Failures that vera explains to the user, and the exit code of each kind."""

import signal
from collections.abc import Callable, Iterable
from typing import Any

from vera_cli import limits
from vera_cli.wording import Audience, option_name, reworded, said_to, worded

NO_MATCH = "no_match"  # the page was read, and lacks what `find` asks for
EMPTY = "empty"  # the kind of error of a row with no query or URL in it, which is no failure
_EXIT_CODES = {
    "usage": 2,
    "query": 2,
    "config": 2,
    "unsupported": 2,
    "no_provider": 3,
    "no_key": 3,
    "key_rejected": 4,
    "rate_limited": 5,
    "quota": 5,
    "readonly": 6,
    "private_address": 6,
}


class VeraError(Exception):
    """A failure. `kind` is a stable name for programs, `message` is the cause, and `hint` is the way out.

    The last two may come from `wording`, and read here in the library's terms. `text` has every wording.
    """

    def __init__(self, kind: str, message: str, hint: str = "") -> None:
        super().__init__(kind, message)
        self.kind = kind
        self._message, self._hint = message, hint
        self.attempts: list[Any] = []  # each `Attempt` of a search that failed
        self.result: Any = None  # the `Page` or `SearchResult`, if it got as far as that

    def __str__(self) -> str:
        return said_to("python", self.text)

    @property
    def message(self) -> str:
        return said_to("python", self._message)

    @property
    def hint(self) -> str | None:
        return said_to("python", self._hint) or None

    @property
    def text(self) -> str:
        """The cause and then the way out."""
        return worded(
            lambda audience: _joined(said_to(audience, self._message), said_to(audience, self._hint))
        )

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.kind, 1)

    def reworded(self, change: Callable[[str], str]) -> VeraError:
        """A copy with `change` made to its message, and with no traceback to keep other objects alive."""
        return VeraError(self.kind, reworded(self._message, change), self._hint)

    def to_dict(self, audience: Audience = "command") -> dict[str, str]:
        return {"kind": self.kind, "message": said_to(audience, self.text)}


def _joined(message: str, hint: str) -> str:
    if not hint:
        return message
    return message + ("\n" if "\n" in message + hint else " " if message.endswith(".") else ". ") + hint


class ProviderError(VeraError):
    """A failed attempt. `retry_after` is the number of seconds that the service asked vera to stay away."""

    def __init__(self, status: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(str(status), str(message))  # an extension may pass anything
        usable = isinstance(retry_after, int | float) and retry_after > 0  # it comes from a response
        self.retry_after = min(retry_after or 0, limits.COOLDOWN_SECONDS) if usable else None


class ContentElsewhere(VeraError):
    """A page whose content is at another URL, `next_page`."""

    next_page: str


def in_a_frame(url: str) -> ContentElsewhere:
    error = ContentElsewhere("no_content", f"The page only shows a frame: {url}", "Fetch that instead.")
    error.next_page = url
    return error


def bad_option(option: str, problem: str, other: str = "") -> VeraError:
    """`problem` may end by naming an `other` option."""
    return VeraError(
        "usage", worded(lambda to: f"{option_name(option, to)} {problem}{other and option_name(other, to)}")
    )


def common_exit_code(errors: Iterable[VeraError]) -> int:
    """The code that all of these errors share, or 1 for mixed causes."""
    codes = {error.exit_code for error in errors}
    return codes.pop() if len(codes) == 1 else 1


def describe(error: BaseException) -> str:
    """Words for an exception that came from code other than vera's."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Stopped(BaseException):
    """Ctrl-C, SIGTERM or SIGHUP. Not a KeyboardInterrupt, which click would turn into a plain failure."""

    def __init__(self, signal: int) -> None:
        self.signal = signal
