"""What has changed between two readings of a page, as a diff that a person can read."""

import re
from collections.abc import Iterator

from vera_cli.net.urls import without_tracking
from vera_cli.pages.spelling import without_sessions
from vera_cli.text import shorten

_CONTEXT_CHARS = 100
_LONG_LINE_CHARS = 1000
_HEADING = re.compile(r"#{1,6} +(.*)")


def essence(text: str) -> str:
    """Equal for texts that differ only in what each visit changes."""
    # Where the first parameter goes, the second is left with its `&`.
    return without_sessions(without_tracking(text)).replace("&", "?")


def changes_between(before: str, after: str) -> str:
    """Each change under its heading, between the starts of the lines around it; or nothing."""
    old, new = _lines(before), _lines(after)
    numbers: dict[str, int] = {}
    old_numbers, new_numbers = (
        [numbers.setdefault(essence(line), len(numbers)) for line in lines] for lines in (old, new)
    )
    if old_numbers == new_numbers:
        return ""
    return "".join(f"{line}\n" for line in _diff(old, new, _edits(old_numbers, new_numbers)))


def _lines(text: str) -> list[str]:
    return [line for line in map(str.rstrip, text.split("\n")) if line]


def _edits(old: list[int], new: list[int]) -> Iterator[tuple[slice, slice]]:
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


def _diff(old: list[str], new: list[str], edits: Iterator[tuple[slice, slice]]) -> Iterator[str]:
    heading, passed, shown = "", 0, -1
    for gone, come in edits:
        for line in new[passed : come.start]:
            heading = found[1] if (found := _HEADING.match(line)) else heading
        passed = come.start
        if come.start > shown:  # or the line before it has just been shown
            yield f"@@ {shorten(heading, _CONTEXT_CHARS)} @@" if heading else "@@"
            yield from _context(new, come.start - 1)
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
