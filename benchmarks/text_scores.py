"""Compares extracted text with the right answers."""

import re
from collections import Counter
from collections.abc import Iterable

_WORD = re.compile(r"\w+")
_WORD_OR_HAN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")


def overlap_f1(found: str, truth: str, shingle: int = 1, han_apart: bool = False) -> float:
    """F1 of the multisets of lower-cased words, or of runs of `shingle` words.

    With `han_apart`, each Han character is a word.
    """
    ours, theirs = _shingles(found, shingle, han_apart), _shingles(truth, shingle, han_apart)
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0


def passage_f1(pages: Iterable[tuple[str, list[str], list[str]]]) -> float:
    """F1 over all passages, given each page's text, wanted passages and unwanted passages."""
    right = wrong = 0
    for found, wanted, unwanted in pages:
        text = " ".join(found.split())
        hits = sum(" ".join(passage.split()) in text for passage in wanted)
        right += hits
        wrong += len(wanted) - hits + sum(" ".join(passage.split()) in text for passage in unwanted)
    return 2 * right / max(2 * right + wrong, 1)


def _shingles(text: str, length: int, han_apart: bool) -> Counter[tuple[str, ...]]:
    words = (_WORD_OR_HAN if han_apart else _WORD).findall(text.lower())
    return Counter(zip(*(words[offset:] for offset in range(length)), strict=False))
