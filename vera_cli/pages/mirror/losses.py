"""Tells a page that has changed from a poorer copy of it, such as its teaser."""

import re

from vera_cli.markdown_syntax import TARGET
from vera_cli.pages.mirror.page_file import PageFile

# Links and pictures come and go with the options. Scripts without spaces count by the character.
_ADDRESS_OR_WORD = re.compile(rf"!\[[^\[\]]*+\]|{TARGET}|([^\W\u0e00-\u0eff\u3040-\u9fff]++|\w)")
_FEW_WORDS = 10
_MOST, _HALF, _LITTLE = 0.9, 0.5, 0.2


def how_poorer(
    new: PageFile, old: PageFile, is_partial: bool, had_login: bool, has_login: bool
) -> str | None:
    """Why the page's new file is no fit replacement for its old one."""
    words, old_words = _words(new), _words(old)
    lost = len(old_words) - len(words)
    if is_partial and (lost > 0 or not old.detail("notices")):
        return "only a part of it could be read this time"
    if new.detail("truncated") and not old.detail("truncated"):
        return "these options cut a page that was saved whole"
    if new.detail("offset") not in (None, old.detail("offset")):
        return "these options give another part of it than was saved"
    if had_login and not has_login and _share_within(old_words, words) < _MOST:
        return "it was saved with a login, and says less without one"
    if lost < _FEW_WORDS or any(
        new.detail(name) not in (None, old.detail(name)) for name in ("selector", "find")
    ):
        return None
    left = len(words) / len(old_words)
    if left < _MOST and new.detail("notices") and not old.detail("notices"):
        return f"it has shrunk to {left:.0%}, and now has the notices {new.detail('notices')}"
    is_opening = _share_within(words, old_words[: 2 * len(words)]) >= _HALF
    if left < (_HALF if is_opening or had_login or has_login else _LITTLE):
        return f"it has shrunk to {left:.0%}, as a teaser or an error page would"
    return None


def _words(file: PageFile) -> list[str]:
    return list(filter(None, _ADDRESS_OR_WORD.findall(file.body)))


def _share_within(words: list[str], others: list[str]) -> float:
    """How many of the runs of three words are among the others'."""
    known = set(zip(others, others[1:], others[2:], strict=False))
    runs = [run in known for run in zip(words, words[1:], words[2:], strict=False)]
    return sum(runs) / len(runs) if runs else 1
