"""Failures that vera explains to the user, and the exit code of each kind."""

import signal
from collections.abc import Iterable

from vera_cli import limits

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
    """`kind` is a stable name for scripts; `message` gives the cause and the way out."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.kind, 1)

    def to_dict(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message}


class ProviderError(VeraError):
    """A failed attempt. `retry_after` is the number of seconds that the service asked vera to stay away."""

    def __init__(self, status: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(str(status), str(message))  # an extension may pass anything
        usable = isinstance(retry_after, int | float) and retry_after > 0  # it comes from a reply
        self.retry_after = min(retry_after or 0, limits.COOLDOWN_SECONDS) if usable else None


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
