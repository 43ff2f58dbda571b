"""The kinds of value that an option can take, each with its limits."""

import os
from datetime import date, timedelta
from typing import Any, Protocol

from vera_cli import limits
from vera_cli.text import one_line


class Kind(Protocol):
    @property
    def expected(self) -> str:
        """Ends the sentence "It must be …"."""

    @property
    def schema(self) -> dict[str, Any]:
        """Its JSON Schema."""

    def clean(self, value: object) -> object | None:
        """The value in its usual form, or None if it is not of this kind."""


class Switch:
    expected = "true or false"

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}

    def clean(self, value: object) -> bool | None:
        return value if isinstance(value, bool) else None


class Whole:
    def __init__(self, least: int, most: int | None = None) -> None:
        self.least, self.most = least, most
        self.expected = (
            f"a whole number from {least} to {most}" if most else f"a whole number of {least} or more"
        )
        self.schema = {"type": "integer", "minimum": least, **({"maximum": most} if most else {})}

    def clean(self, value: Any) -> int | None:
        whole = value.is_integer() if isinstance(value, float) else hasattr(value, "__index__")
        fits = whole and not isinstance(value, bool) and self.least <= value <= (self.most or value)
        return int(value) if fits else None


class Seconds:
    def __init__(self, zero_allowed: bool = False, most: int = limits.MAX_SECONDS) -> None:
        self.zero_allowed, self.most = zero_allowed, most
        self.expected = f"a number of seconds, {'from' if zero_allowed else 'above'} 0 and up to {most}"
        self.schema = {
            "type": "number",
            "minimum" if zero_allowed else "exclusiveMinimum": 0,
            "maximum": most,
        }

    def clean(self, value: object) -> float | None:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return float(value) if 0 < value <= self.most or (self.zero_allowed and value == 0) else None


class Choice:
    def __init__(self, *words: str) -> None:
        self.words = words
        self.expected = f"{', '.join(words[:-1])} or {words[-1]}"
        self.schema = {"type": "string", "enum": list(words)}

    def clean(self, value: object) -> str | None:
        return word if isinstance(value, str) and (word := value.strip().lower()) in self.words else None


class Text:
    """`placeholder` stands for the value in the command's help."""

    expected = "a string"

    def __init__(self, placeholder: str) -> None:
        self.placeholder = placeholder

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "string"}

    def clean(self, value: object) -> object | None:
        return value if isinstance(value, str) else None


class Words(Text):
    expected = f"some words, of at most {limits.QUERY_CHARS} characters"

    def clean(self, value: object) -> object | None:
        words = one_line(value) if isinstance(value, str) else ""
        return words if 0 < len(words) <= limits.QUERY_CHARS else None


class Folder(Text):
    expected = "the path of a folder"

    def clean(self, value: object) -> object | None:
        path = os.fspath(value) if isinstance(value, os.PathLike) else value
        return path if isinstance(path, str) and path and "\0" not in path else None


class Day(Text):
    """Text, or from the library also a date, a datetime or a timedelta."""

    def clean(self, value: object) -> object | None:
        if isinstance(value, date):
            return value.isoformat()
        return value if isinstance(value, timedelta) else super().clean(value)


class File(Text):
    def clean(self, value: object) -> object | None:
        return super().clean(os.fspath(value) if isinstance(value, os.PathLike) else value)


class Destination(File):
    """A file, or from vera's own front ends, an `Output` that is open."""

    def clean(self, value: object) -> object | None:
        return value if hasattr(value, "descriptor") else super().clean(value)


class Names(Text):
    """Names with commas between them, or from the library also a list."""

    def clean(self, value: object) -> object | None:
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else super().clean(value)


class Texts(Text):
    """One string or several."""

    expected = "a string or a list of strings"

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": {"type": "string"}}

    def clean(self, value: object) -> tuple[str, ...] | None:
        texts = tuple(value) if isinstance(value, list | tuple | set | frozenset) else (value,)
        return texts if all(isinstance(text, str) for text in texts) else None


class ProviderIds(Texts):
    """A kind of its own, so that Tab can offer the providers."""
