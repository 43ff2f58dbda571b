"""Makes a query or a URL from a row, as `--query '{Company} official site'` asks."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from vera_cli.errors import EMPTY, VeraError
from vera_cli.text import one_line, shorten
from vera_cli.wording import naming

_PART = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_NAMES_SHOWN = 30


def folded(name: object) -> str:
    """Equal for names that differ only in letter case, spaces, or how their accents are encoded."""
    return unicodedata.normalize("NFC", one_line(str(name).replace("\ufeff", ""))).casefold()


def listed(names: Iterable[object]) -> str:
    shown = [repr(shorten(one_line(str(name)), 60)) for name in names]
    return ", ".join(shown[:_NAMES_SHOWN]) + (", …" if shown[_NAMES_SHOWN:] else "")


class Template:
    """`option` is the one that gave the `text`: `query` or `url`."""

    def __init__(self, text: str, option: str = "query") -> None:
        self._text, self._verb = text, "searched" if option == "query" else "read"
        parts = [part for part in _PART.finditer(text) if part[0] not in ("{{", "}}")]
        self.names = [(part[1] or "").strip() for part in parts]
        if not (self.names and all(self.names)):
            fault = "has a brace with no column's name in it" if self.names else "names no column"
            raise VeraError(
                "usage",
                naming(option, after=f" {fault}"),
                "Write it as in '{Company} official site', with {{ and }} for braces of its own.",
            )

    def check(self, columns: Iterable[object], holder: str) -> None:
        """Refuse a name that is not that of exactly one of the columns."""
        columns = list(columns)
        for name in self.names:
            if not (meant := _meant(name, columns)):
                raise VeraError(
                    "usage",
                    f"{holder} has no column {name!r}",
                    f"Its columns are: {listed(columns)}.",
                )
            if len(meant) > 1:
                raise VeraError(
                    "usage", f"{holder} has {len(meant)} columns named {name!r}", "Rename all but one."
                )

    def fill(self, row: Mapping[str, object]) -> str:
        """The text for a row. An empty cell is an error, since the rest would find something else."""

        def replacement(part: re.Match[str]) -> str:
            if part[1] is None:
                return part[0][0]
            name = part[1].strip()
            column = name if name in row else next(iter(_meant(name, row)), name)
            if not one_line(text := _text(row.get(str(column)))):
                raise VeraError(EMPTY, f"not {self._verb}, since {one_line(str(column))} is empty")
            return text.strip()

        return _PART.sub(replacement, self._text)

    def uses(self, column: str) -> bool:
        return folded(column) in map(folded, self.names)


def _meant(name: str, columns: Iterable[object]) -> list[object]:
    wanted = folded(name)
    alike = [column for column in columns if folded(column) == wanted]
    return [column for column in alike if str(column).strip() == name] or alike


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    is_missing = value is None or (isinstance(value, float) and value != value)  # as pandas has it
    return "" if is_missing else str(value)
