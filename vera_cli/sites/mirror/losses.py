"""Tells a page that has changed or gone from one that is withheld, as when a login has expired."""

import re
from collections import Counter

from vera_cli.markdown_syntax import TARGET
from vera_cli.sites.mirror.page_file import PageFile

# Links and pictures come and go with the options. Scripts without spaces count by the character.
_URL_OR_WORD = re.compile(rf"!\[[^\[\]]*+\]|{TARGET}|([^\W\u0e00-\u0eff\u3040-\u9fff]++|\w)")
_FEW_WORDS = 10
_MOST, _HALF, _LITTLE = 0.9, 0.5, 0.2


class Evidence:
    """What a run has seen of one site's saved pages. It is whole only when the run has ended."""

    def __init__(self) -> None:
        self.answering: set[str] = set()  # the keys of those that could be read as before
        self.missing: set[str] = set()  # and of those that have begun to answer 404
        self.start: str | None = None
        self.phrases: Counter[int] = Counter()  # of the `new_phrases` of each

    def doubt(self, is_private: bool) -> str | None:
        """Why a 404 proves no deletion. An expired login hides only a part of some sites."""
        if self.answering <= {self.start}:
            return "nothing shows that the site can still be read as before"
        if len(self.missing) > (max(1, len(self.answering) // 10) if is_private else len(self.answering)):
            return f"{len(self.missing)} saved pages have vanished at once"
        return None

    def is_shared(self, phrases: list[int]) -> bool:
        """Whether another page has turned into the same text."""
        return sum(self.phrases[one] > 1 for one in phrases) > _HALF * len(phrases)


def new_phrases(new: PageFile, old: PageFile) -> list[int]:
    """What the page says now, if it has lost most of what it said. Otherwise empty."""
    words, old_words = _words(new), _words(old)
    if _is_other_part(new, old) or _share_within(old_words, words) >= _HALF:
        return []
    now, before = ([hash(tuple(one[n : n + 6])) for n in range(len(one) - 5)] for one in (words, old_words))
    known = set(before)
    return [one for one in now if one not in known]


def is_copy(old: PageFile, other: PageFile) -> bool:
    return _share_within(_words(old), _words(other)) >= _MOST


def how_poorer(
    new: PageFile, old: PageFile, is_partial: bool, lacks_login: bool, is_private: bool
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
    if lacks_login and _share_within(old_words, words) < _MOST:
        return "it was saved with a login, and says less without one"
    if lost < _FEW_WORDS or _is_other_part(new, old):
        return None
    left = len(words) / len(old_words)
    if left < _MOST and new.detail("notices") and not old.detail("notices"):
        return f"it has shrunk to {left:.0%}, and now has the notices {new.detail('notices')}"
    if left < (_MOST if is_private and _share_within(words, old_words) < _LITTLE else _HALF):
        return f"it has shrunk to {left:.0%}, as a teaser or an error page would"
    return None


def _is_other_part(new: PageFile, old: PageFile) -> bool:
    return any(new.detail(name) not in (None, old.detail(name)) for name in ("selector", "find"))


def _words(file: PageFile) -> list[str]:
    return list(filter(None, _URL_OR_WORD.findall(file.body)))


def _share_within(words: list[str], others: list[str]) -> float:
    """How many of the runs of three words are among the others'."""
    known = set(zip(others, others[1:], others[2:], strict=False))
    runs = [run in known for run in zip(words, words[1:], words[2:], strict=False)]
    return sum(runs) / len(runs) if runs else 1
