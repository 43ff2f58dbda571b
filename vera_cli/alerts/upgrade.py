"""The first run of a watch that vera 0.2.0 made. It stored its reading of a page, and not the page."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from vera_cli.alerts.changes import changes_between
from vera_cli.alerts.entries import Marks
from vera_cli.alerts.noise import essence
from vera_cli.extract.article import OFFER, Area, Line
from vera_cli.net.urls import TRACKING
from vera_cli.pages.spelling import without_sessions

_TRACKER = re.compile(rf'[?&](?:{TRACKING.pattern}|(?:pk|mtm|hsa)_\w+|spm|trk)=[^\s&#<>()"]*', re.IGNORECASE)
_TARGET = re.compile(r"\]\(((?:[^()\s]|\([^()\s]*\))*)\)")
_NOT_WORDS = re.compile(r"(?m)^[\s>]*(?:\d+[.)] |- \[x\] |```.*)|\(disabled\)")
_MOST_SEARCHED_CHARS = 2_000_000_000  # each line in doubt costs passes over the page


def entry_keys_0_2(entries: Sequence[Marks]) -> list[str]:
    """What it knew each entry by, but for an ID that it cut short: that may have stood for another too."""
    ids = Counter(entry.id for entry in entries)
    return [
        _cut(
            entry.id
            if entry.id and ids[entry.id] == 1 and without_sessions(entry.id) == entry.id
            else entry.words
        )
        for entry in entries
    ]


def _cut(key: str) -> str:
    return without_sessions(_TRACKER.sub("", key)).replace("&", "?") if "://" in key else key


def changes_since_0_2(stored: Sequence[str], lines: Sequence[Line], content: str, *views: str) -> str:
    """Only what the words bear out: a line that is now less often on the page, or one that is more often.

    `stored` is that version's reading and any text that it was chosen from, and `views` are the `Views`.
    """
    old = [Line(text) for text in map(str.rstrip, stored[0].split("\n")) if text]
    now = "\n".join(line.text for line in lines)
    read, candidates, visible, taken = map(_letters, (*stored, now, content))
    everything, searched, doubtful = map(_letters, views)
    targets = set(_TARGET.findall(essence(now)))

    def has_gone(text: str, words: str) -> bool:
        if words in visible and not targets.issuperset(_TARGET.findall(essence(text))):
            return True
        count = (candidates or read).count(words)
        return count > max(everything.count(words), (searched if candidates else visible).count(words))

    def has_come(text: str, words: str) -> bool:
        count = min(one.count(words) for one in ((searched,) if candidates else (taken, everything or taken)))
        return count - doubtful.count(words) > max(candidates.count(words), read.count(words))

    before, after = (Counter(_key(line.text) for line in one) for one in (old, lines))
    gone, come = before - after, after - before
    has_time = (len(gone) + len(come)) * len(visible) < _MOST_SEARCHED_CHARS

    def judged(line: Line, surplus: Counter[str], is_borne_out: Callable[[str, str], bool]) -> Line:
        text, words = line.text, _letters(line.text)
        if _key(text) not in surplus:
            return Line(text, min(line.area, Area.NEAR))
        is_news = text.startswith(OFFER) or (words and (not has_time or is_borne_out(text, words)))
        return Line(text, line.area if is_news else Area.ELSEWHERE)

    return changes_between(
        [judged(line, gone, has_gone) for line in old], [judged(line, come, has_come) for line in lines], _key
    )


def _key(text: str) -> str:
    return " ".join([_letters(text), *_TARGET.findall(essence(text))])


def _letters(text: str) -> str:
    """What any reader makes of the same words. A number keeps its bounds, so that 12 is not found in 120."""
    words = _NOT_WORDS.sub("", _TARGET.sub("", essence(text)))
    return re.sub(r"[^\w<>]+|_", "", re.sub(r"\d+", r"<\g<0>>", re.sub("[<>]", " ", words)))
