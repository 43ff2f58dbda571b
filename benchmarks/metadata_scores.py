"""Compares a page's title, author and date with the right answers.

Giving nothing is right where the page has no answer, and giving something is wrong there.
"""

import re
import unicodedata

FIELDS = ("title", "author", "published")

Pair = tuple[str | None, str | None]  # what was found, and the right answer


def _words(value: str | None) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", value or "").casefold())


def is_right(field: str, found: str | None, truth: str | None, *, lenient: bool = False) -> bool:
    """Exact matching ignores case and punctuation. Lenient lets one title or author contain the other."""
    if field == "published":
        return (found or "")[:10] == (truth or "")[:10]
    ours, theirs = (" ".join(_words(value)) for value in (found, truth))
    if field == "author":  # lists of names are joined in many ways
        ours, theirs = (names.replace(" and ", " ") for names in (ours, theirs))
    if lenient and ours and theirs:
        return f" {ours} " in f" {theirs} " or f" {theirs} " in f" {ours} "
    return ours == theirs


def split_by_answer(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The pages that have an answer, and the rest. One score for both would reward finding nothing."""
    return [pair for pair in pairs if pair[1]], [pair for pair in pairs if not pair[1]]


def accuracy(field: str, pairs: list[Pair], *, lenient: bool = False) -> float:
    """The share of pairs that are right."""
    return sum(is_right(field, found, truth, lenient=lenient) for found, truth in pairs) / max(len(pairs), 1)
