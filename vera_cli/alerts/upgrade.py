"""The first run of a watch that vera 0.2.0 made. It stored its reading of a page, and not the page."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from vera_cli.alerts.changes import changes_between, essence
from vera_cli.alerts.entries import Marks
from vera_cli.extract.article import OFFER, Area, Line
from vera_cli.markdown_syntax import URL
from vera_cli.net.urls import TRACKING
from vera_cli.pages.canonical_url import without_sessions

_TRACKER = re.compile(rf'[?&](?:{TRACKING.pattern}|(?:pk|mtm|hsa)_\w+|spm|trk)=[^\s&#<>()"]*', re.IGNORECASE)
_TARGET = re.compile(rf"\]\(({URL})\)")
_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.)*)\]\(\)")
_NOT_WORDS = re.compile(r"(?m)^[\s>]*(?:(?:- )?\d+[.)] |- \[x\] |```.*)|\(disabled\)")
_ASIDE = re.compile(r"\[[^\[\]\n]*\]")  # as later readers put in notes and comments
_WORD = re.compile(r"\d+|[^\W\d_]+|[$€£¥₹%]|(?<= )[-−](?=\d)")
_MOST_SEARCHED_CHARS = 200_000_000  # each line in doubt costs passes over the page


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


class _LooseText:
    """What any reader makes of the same words. A number keeps its bounds, so that 12 is not found in 120."""

    def __init__(self, text: str) -> None:
        plain = _NOT_WORDS.sub("", _LINK.sub(r"\1", _TARGET.sub("]()", essence(text))))
        words = _WORD.findall(_ASIDE.sub("", plain))
        self.words = Counter(words)
        self.letters, self.with_asides = (
            "".join(f"<{word}>" if word.isdigit() else word for word in some)
            for some in (words, _WORD.findall(plain))
        )

    def count(self, letters: str) -> int:
        return max(self.letters.count(letters), self.with_asides.count(letters))

    def has_more(self, letters: str, *others: _LooseText) -> bool:
        count = self.count(letters)
        return bool(letters) and all(count > other.count(letters) for other in others)

    def exceeds(self, line: _LooseText, *others: _LooseText) -> bool:
        """Whether it has the line more often, and a word of it too: a reader may only have reordered them."""
        has_word = any(all(self.words[word] > other.words[word] for other in others) for word in line.words)
        return has_word and self.has_more(line.letters, *others)


def changes_since_0_2(stored: Sequence[str], lines: Sequence[Line], content: str, *views: str) -> str:
    """Only what the words bear out: a line that is now less often on the page, or one that is more often.

    `stored` is that version's reading and any text that it was chosen from, and `views` are the `Views`.
    """
    old = [Line(text) for text in map(str.rstrip, stored[0].split("\n")) if text]
    now = "\n".join(line.text for line in lines)
    read, candidates, visible, taken = map(_LooseText, (*stored, now, content))
    everything, searched, doubtful = map(_LooseText, views)
    targets = set(_targets(now))
    lost_links = {
        _LooseText(line.text).letters for line in old if not targets.issuperset(_targets(line.text))
    }
    relinked = lost_links & {_LooseText(line.text).letters for line in lines}

    def has_gone(line: _LooseText) -> bool:
        others = everything, searched, visible
        return candidates.has_more(line.with_asides, *others) if stored[1] else read.exceeds(line, *others)

    def has_come(line: _LooseText) -> bool:
        sights = (searched,) if stored[1] else (taken, everything) if everything.letters else (taken,)
        is_new = all(sight.exceeds(line, candidates, read) for sight in sights)
        return is_new and line.letters not in doubtful.letters

    def judged(line: Line, surplus: Counter[str], is_borne_out: Callable[[_LooseText], bool]) -> Line:
        if _key(line.text) not in surplus or not line.area:
            return Line(line.text, Area.ELSEWHERE)
        if len(gone) * len(visible.letters) > _MOST_SEARCHED_CHARS:  # no reader changes so much
            return line
        text = _LooseText(line.text)
        is_news = (
            line.text.startswith(OFFER) or (text.letters and text.letters in relinked) or is_borne_out(text)
        )
        return Line(line.text, line.area if is_news else Area.ELSEWHERE)

    before, after = (Counter(_key(line.text) for line in one) for one in (old, lines))
    gone, come = before - after, after - before
    return changes_between(
        [judged(line, gone, has_gone) for line in old], [judged(line, come, has_come) for line in lines], _key
    )


def _key(text: str) -> str:
    return " ".join([_LooseText(text).with_asides, *_targets(text)])


def _targets(text: str) -> list[str]:
    return _TARGET.findall(essence(text))
