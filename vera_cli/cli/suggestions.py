"""Finds the command that a user meant by a word that is not one."""

from collections.abc import Sequence
from difflib import get_close_matches

_LIKENESS = 0.65  # lets two letters of three be right
# Each row holds words for one action.
_SYNONYMS = (
    ("remove", "rm", "forget", "delete", "del", "uninstall", "unset", "clear", "drop"),
    ("list", "ls", "show", "status"),
    ("add", "set", "install", "connect", "save", "new", "create"),
    ("move", "mv", "reorder"),
    ("verify", "check", "test"),
    ("enable", "on"),
    ("disable", "off"),
    ("search", "find", "query"),
    ("fetch", "get", "read", "download"),
    ("extension", "plugin"),
)


def suggest_command(typed: str, commands: Sequence[str]) -> str | None:
    """The command that is spelled nearly like `typed`, means the same, or is alone in starting with it."""
    typed = typed.lower()
    meanings = {word: name for words in _SYNONYMS for name in commands if name in words for word in words}
    meanings |= {name: name for name in commands}
    started = [name for name in commands if name.startswith(typed)]
    if typed not in meanings and len(started) == 1:
        return started[0]
    return next((meanings[word] for word in get_close_matches(typed, meanings, cutoff=_LIKENESS)), None)
