"""Marks the words that a line is drawn through."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import groupby

from vera_cli.extract.pdf.drawings import join_rules
from vera_cli.extract.pdf.marks import BULLETS, STROKE
from vera_cli.extract.pdf.types import Box, Rule, Word
from vera_cli.extract.pdf.words import upright

_LOWEST, _HIGHEST = 0.14, 0.5  # above the baseline, in ems as are the other lengths here
_THICKEST = 0.3
_OVERHANG = 0.7  # a table's rule or a chart's goes further past the words that it meets
_MOST_TESTS = 200_000
_STRIKABLE = re.compile(f"[^\ufffe{BULLETS}]")


def mark_strikes(
    words: list[Word], shapes: Sequence[Box], direction: int, letters_of: Callable[[Word], list[Box]]
) -> None:
    """Puts a stroke on each struck letter of `words`. `letters_of` gives the boxes of a word's letters."""
    boxes = [upright(box, direction) for box in shapes] if direction % 90 == 0 else []
    thickest = _THICKEST * max([word.style.size for word in words], default=0) if boxes else 0
    pieces = [
        Rule((top + bottom) / 2, left, right)
        for left, top, right, bottom in boxes
        if bottom - top < min(thickest, (right - left) / 1.5)
    ]
    if not pieces:
        return
    rules = join_rules(pieces)
    levels = [rule.at for rule in rules]
    crossed: dict[Rule, list[int]] = {}
    room = _MOST_TESTS
    for (y, em), group in groupby(enumerate(words), lambda pair: (pair[1].y, pair[1].style.size)):
        near = rules[bisect_left(levels, y - _HIGHEST * em) : bisect_left(levels, y - _LOWEST * em)]
        for at, word in group if near and room > 0 else ():
            room -= len(near)
            for rule in near:
                if (
                    min(word.right, rule.end) - max(word.left, rule.start)
                    > min(em, word.right - word.left) / 3
                ):
                    crossed.setdefault(rule, []).append(at)
    struck: dict[int, set[int]] = {}
    for rule, indexes in crossed.items():
        if _is_strike(rule, [words[at] for at in indexes], boxes):
            for at in indexes:
                letters = (upright(box, direction) for box in letters_of(words[at]))
                places = [n for n, box in enumerate(letters) if rule.start < (box[0] + box[2]) / 2 < rule.end]
                struck.setdefault(at, set()).update(places)
    for at, chosen in struck.items():
        marked = (
            c + STROKE * (n in chosen and bool(_STRIKABLE.match(c))) for n, c in enumerate(words[at].text)
        )
        words[at] = words[at]._replace(text="".join(marked))


def _is_strike(rule: Rule, words: list[Word], boxes: list[Box]) -> bool:
    em = max(word.style.size for word in words)
    left, right = min(word.left for word in words), max(word.right for word in words)
    inked = sum(word.right - word.left for word in words)
    if max(left - rule.start, rule.end - right) > _OVERHANG * em or inked < (rule.end - rule.start) / 3:
        return False
    if not any(letter.isalnum() for word in words for letter in word.text):
        return False
    # A highlight or a cell's background has its middle there too.
    return any(
        abs((box[1] + box[3]) / 2 - rule.at) < 1.2 and box[3] - box[1] < _THICKEST * em and box[0] < rule.end
        for box in boxes
    )
