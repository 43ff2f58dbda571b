"""Joins lines into running text, and decides whether a hyphen at the end of one belongs to the word."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from vera_cli.extract.pdf.marks import DENSE, STROKE
from vera_cli.text import printable

_HYPHENS = "-\u2010\ufffe"  # the last is pdfium's sign for one at the end of a line
_PUNCTUATION = ".,;:!?()[]\"'“”‘’«»"
_DENSE = re.compile(f"[{DENSE}]")
_URL = re.compile(r"(?:https?:|www\.)\S*$")
# Ligatures, the shapes of Arabic letters and vertical punctuation, and radicals that stand for Han.
_SHAPED = re.compile("[\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc\u2f00-\u2fd5]+")
# English words that are far more often a part of a compound than a syllable of a longer word.
_FIRST_PART = re.compile("self|well|non|cross|half|high|low|long|short|third|user|open")
_LAST_PART = re.compile(
    "based|(?:in)?dependent|specific|related|like|free|known|term|scale|level|wide|induced|associated|driven"
    "|oriented|defined|specified|mediated|linked|friendly|aware|sized|quality|flowing|making"
)
_PREFIX = re.compile("inter|over|under|where|there|with|some|through|world|nation|like|other")
_SELDOM_HYPHENATES = re.compile("Skia|Microsoft")  # browsers, Google Docs and Word
_ENOUGH_LINES = 150


def clean(text: str) -> str:
    if not text.isascii():
        text = _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)
        text = text.replace("\ufffe", "-").replace("\xad", "")
    return text if text.isprintable() else printable(text)


class Speller:
    """Knows how a document spells its words where no line's end cuts them."""

    def __init__(self, lines: Sequence[str], producer: str) -> None:
        self._lines, self._producer = lines, producer

    @cached_property
    def _words(self) -> set[str]:
        tokens: set[str] = set()
        was_cut = False
        for line in self._lines:
            tokens.update(line.split()[was_cut:])
            was_cut = line.endswith(tuple(_HYPHENS))
        return {clean(token).strip(_PUNCTUATION).lower() for token in tokens}

    @cached_property
    def _breaks_words(self) -> bool:
        """False if the document seems to end a line with a hyphen only where the word has one."""
        cuts = [
            clean(line[:-1].rpartition(" ")[2] + following.partition(" ")[0]).strip(_PUNCTUATION).lower()
            for line, following in pairwise(self._lines)
            if line.endswith(tuple(_HYPHENS)) and line[-2:-1].isalpha()
        ]
        if sum(cut in self._words for cut in cuts) > len(cuts) / 5:
            return True
        full_lines = sum(len(line) > 40 for line in self._lines)
        is_plain = full_lines >= _ENOUGH_LINES or _SELDOM_HYPHENATES.search(self._producer)
        return not is_plain or len(cuts) > 2 + full_lines / 20

    def join(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in filter(None, lines):
            if parts:
                parts[-1] = self._ending(parts[-1], line.replace(STROKE, ""))
            parts.append(line)
        return "".join(parts)

    def _ending(self, line: str, following: str) -> str:
        last = line[-1]
        if last == "\xad":
            return line[:-1]
        if last in _HYPHENS and line[-2:-1].strip():
            word, rest = line[:-1].rpartition(" ")[2], following.partition(" ")[0]
            if rest in ("and", "or", "und", "oder") and f"{word}{rest}".lower() not in self._words:
                return f"{line} "  # as in "pre- and post-war"
            return line if self._keeps_hyphen(clean(word).replace(STROKE, ""), clean(rest)) else line[:-1]
        if _DENSE.match(last) and _DENSE.match(following):
            return line
        if (
            last in "–—/"
            and line[-2:-1].strip()
            and (last != "/" or "/" in line[-40:-1] or line[-2].isalpha())
        ):
            return (
                line if not _URL.search(line[-200:]) or re.match(r"\S*[/.#=_-]\w", following) else f"{line} "
            )
        if (
            last in ".:_"
            and _URL.search(line[-200:])
            and re.match(r"[a-z/]\S*[/.]\w|(?:html?|pdf|org|com|net)\b", following)
        ):
            return line
        return f"{line} "

    def _keeps_hyphen(self, word: str, rest: str) -> bool:
        head = re.split(r"[\W\d_]", word[-40:])[-1]
        tail = re.split(r"[\W\d_]", rest[:40])[0]
        if not head or not tail or _URL.search(word[-200:]) or (tail[0].isupper() and not head.isupper()):
            return True
        if head.isupper() and len(head) > 1 and tail.islower():
            return True
        head, tail, words = head.lower(), tail.lower(), self._words
        if f"{head}-{tail}" in words:
            return True
        if head + tail in words or _PREFIX.fullmatch(head):
            return False
        if ("-" in word or "-" in rest) and head in words and tail in words:
            return True
        if not self._breaks_words or len(head) == 1 or (_LAST_PART.fullmatch(tail) and len(head) > 3):
            return True
        is_word = len(tail) > 3 and tail in words
        return is_word and (bool(_FIRST_PART.fullmatch(head)) or (len(head) > 3 and head in words))
