"""What has changed between two readings of a page, as a diff that a person can read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vera_cli.net.urls import TRACKING
from vera_cli.pages.spelling import without_sessions
from vera_cli.text import shorten

_CONTEXT_CHARS = 100
_LONG_LINE_CHARS = 1000
_NEIGHBOUR_LETTERS = 20
_MOST_LINES_IN_DOUBT = 200  # each costs a pass over the page
_HEADING = re.compile(r"#{1,6} +(.*)")
_TRACKER = re.compile(rf'[?&](?:{TRACKING.pattern}|(?:pk|mtm|hsa)_\w+|spm|trk)=[^\s&#<>()"]*', re.IGNORECASE)
_SCRAMBLED_EMAIL = re.compile(r"(?<=/cdn-cgi/l/email-protection#)\w+")
_TABLE_RULE = re.compile(r"\|(?: ?:?-+:? ?\|)+")
_MARKUP = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)|^[\s>]*(?:\d+[.)] |- \[x\] |```.*)")

Edit = tuple[slice, slice]


class Reading(NamedTuple):
    """A page's content, and any text that it was chosen from."""

    text: str
    candidates: str = ""


def essence(text: str) -> str:
    """Equal for texts that differ only in what each visit changes."""
    if "://" not in text:
        return text
    plain = without_sessions(_TRACKER.sub("", _SCRAMBLED_EMAIL.sub("", text)))
    return plain.replace("&", "?")  # where the first parameter goes, the second is left with its `&`


def changes_between(before: Reading, after: Reading) -> str:
    """Each change under its heading, between the starts of the lines around it; or nothing."""
    old, new = _lines(before.text), _lines(after.text)
    numbers: dict[str, int] = {}
    old_numbers, new_numbers = (
        [numbers.setdefault(essence(line), len(numbers)) for line in lines] for lines in (old, new)
    )
    if old_numbers == new_numbers:
        return ""
    edits = list(_edits(old_numbers, new_numbers))
    in_doubt = [old[gone] + new[come] if not (old[gone] and new[come]) else [] for gone, come in edits]
    if before.candidates and 0 < sum(map(len, in_doubt)) <= _MOST_LINES_IN_DOUBT:
        pages = _letters(before.candidates), _letters(after.candidates)
        edits = [edit for edit, lines in zip(edits, in_doubt, strict=True) if not _have_stayed(lines, pages)]
    return "".join(f"{line}\n" for line in _diff(old, new, edits))


def _have_stayed(lines: list[str], pages: tuple[str, str]) -> bool:
    """Whether they stand where they stood. A new menu can tip a doubtful line into the content, or out."""
    wanted = [letters for line in lines if (letters := _letters(_MARKUP.sub("", line)))]
    places = ([_surroundings(letters, page) for page in pages] for letters in wanted)
    return (
        bool(wanted)
        and not any("![" in line for line in lines)
        and all(old and old == new for old, new in places)
    )


def _surroundings(letters: str, page: str) -> list[str]:
    found, at = [], page.find(letters)
    while at >= 0:
        found.append(page[max(0, at - _NEIGHBOUR_LETTERS) : at + len(letters) + _NEIGHBOUR_LETTERS])
        at = page.find(letters, at + len(letters))
    return found


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _lines(text: str) -> list[str]:
    return [line for line in map(str.rstrip, text.split("\n")) if line]


def _edits(old: list[int], new: list[int]) -> Iterator[Edit]:
    """Each stretch of `old` that gave way to one of `new`. difflib would take minutes on a long list."""
    from rapidfuzz.distance import Levenshtein

    in_both = set(old) & set(new)  # the other lines are changes whatever the alignment
    old_places, new_places = (
        [at for at, line in enumerate(lines) if line in in_both] for lines in (old, new)
    )
    edits = Levenshtein.editops([old[at] for at in old_places], [new[at] for at in new_places], score_hint=32)
    kept = [
        (old_places[block.a + step], new_places[block.b + step])
        for block in edits.as_matching_blocks()
        for step in range(block.size)
    ]
    old_start = new_start = 0
    for old_at, new_at in (*kept, (len(old), len(new))):
        if (old_at, new_at) != (old_start, new_start):
            yield slice(old_start, old_at), slice(new_start, new_at)
        old_start, new_start = old_at + 1, new_at + 1


def _diff(old: list[str], new: list[str], edits: list[Edit]) -> Iterator[str]:
    heading, table_top, passed, shown = "", -1, 0, -1
    for gone, come in edits:
        for at in range(passed, come.start):
            heading = found[1] if (found := _HEADING.match(new[at])) else heading
            table_top = at - 1 if _TABLE_RULE.fullmatch(new[at]) else table_top if new[at][0] == "|" else -1
        passed = come.start
        if come.start > shown:  # or the line before it has just been shown
            yield f"@@ {shorten(heading, _CONTEXT_CHARS)} @@" if heading else "@@"
            yield from _context(new, come.start - 1 if table_top < 0 else table_top)
        removed, added = _without_far_ends(old[gone], new[come])
        yield from (f"- {line}" for line in removed)
        yield from (f"+ {line}" for line in added)
        yield from _context(new, come.stop)
        shown = come.stop + 1


def _context(lines: list[str], at: int) -> list[str]:
    return [f"  {shorten(lines[at], _CONTEXT_CHARS)}"] if 0 <= at < len(lines) else []


def _without_far_ends(removed: list[str], added: list[str]) -> tuple[list[str], list[str]]:
    """A very long line, such as one of JSON, is shown only around what differs."""
    if len(removed) != 1 or len(added) != 1 or len(added[0]) < _LONG_LINE_CHARS:
        return removed, added
    from rapidfuzz.distance import Postfix, Prefix

    pair = removed[0], added[0]
    same_start = Prefix.similarity(*pair)
    same_end = Postfix.similarity(pair[0][same_start:], pair[1][same_start:])
    start, end = max(0, same_start - _CONTEXT_CHARS), max(0, same_end - _CONTEXT_CHARS)
    old, new = ("…" * bool(start) + line[start : len(line) - end] + "…" * bool(end) for line in pair)
    return [old], [new]
