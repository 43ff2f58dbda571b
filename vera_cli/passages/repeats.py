"""Notices when a page says what another has already said."""

import re

_TOKEN = re.compile(
    r"[^\W_](?:(?<![\x00-\u0dff])|[a-z0-9\xe0-\u02af\u0370-\u0963]*)"
)  # in Chinese, one character
_RUN = 3
_SAME = 0.85  # high, so that a sentence in which a figure has changed is new


class Repeats:
    """The runs of words given so far, each with the first page that gave it."""

    def __init__(self) -> None:
        self._said_by: dict[tuple[str, ...], int] = {}

    def is_repeat(self, words: str, page: int) -> bool:
        """Whether other pages gave nearly all of `words`."""
        runs = _runs(words)
        return sum(self._said_by.get(run, page) != page for run in runs) >= _SAME * len(runs)

    def note(self, words: str, page: int) -> None:
        """Remember that this page gave `words`."""
        for run in _runs(words):
            self._said_by.setdefault(run, page)


def _runs(words: str) -> list[tuple[str, ...]]:
    tokens = _TOKEN.findall(words)
    return list(zip(*(tokens[shift:] for shift in range(_RUN)), strict=False)) or [tuple(tokens)]
