"""Marks the words that a line is drawn through."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from operator import attrgetter

from vera_cli.extract.pdf.drawings import join_rules
from vera_cli.extract.pdf.marks import BULLETS, STROKE
from vera_cli.extract.pdf.types import Box, Rule, Word
from vera_cli.extract.pdf.words import upright

_LOWEST, _HIGHEST = 0.14, 0.5  # above the baseline, in ems as are the other lengths here
_THICKEST = 0.3  # more is a highlight
_OVERHANG = 0.7  # a table's rule or a chart's goes further past the words that it meets
_THIN = 2.5  # in points
_MOST_BESIDE = 100
_PLACE = attrgetter("y", "style.size")
_STRIKABLE = re.compile(f"[^\ufffe{BULLETS}]")


def mark_strikes(
    words: list[Word], shapes: Sequence[Box], direction: int, letters_of: Callable[[Word], list[Box]]
) -> None:
    """Puts a stroke on each struck letter of `words`. `letters_of` gives the boxes of a word's letters."""
    thin, thick = [], {}
    for shape in shapes if direction % 90 == 0 else ():
        left, top, right, bottom = upright(shape, direction)
        if (height := bottom - top) < (right - left) / 1.5:
            if height < _THIN:
                thin.append(Rule((top + bottom) / 2, left, right))
            else:
                thick[Rule((top + bottom) / 2, left, right)] = height
    if not thin and not thick:
        return
    rules = sorted([*join_rules(thin), *thick])
    levels = [rule.at for rule in rules]
    crossed: dict[Rule, list[int]] = {}
    bands = {
        (y, em): near
        for y, em in set(map(_PLACE, words))
        if (level := rules[bisect_left(levels, y - _HIGHEST * em) : bisect_left(levels, y - _LOWEST * em)])
        and (near := [rule for rule in level[:_MOST_BESIDE] if thick.get(rule, 0) < _THICKEST * em])
    }
    for at, word in enumerate(words) if bands else ():
        for rule in bands.get(_PLACE(word), ()):
            width = min(word.style.size, word.right - word.left)
            if min(word.right, rule.end) - max(word.left, rule.start) > width / 3:
                crossed.setdefault(rule, []).append(at)
    struck: dict[int, set[int]] = {}
    for rule, indexes in crossed.items():
        if _is_strike(rule, [words[at] for at in indexes]):
            for at in indexes:
                letters = [upright(box, direction) for box in letters_of(words[at])]
                struck.setdefault(at, set()).update(_under(rule, letters, words[at].text))
    for at, chosen in struck.items():
        text = words[at].text
        marked = (c + STROKE if n in chosen and _STRIKABLE.match(c) else c for n, c in enumerate(text))
        words[at] = words[at]._replace(text="".join(marked))


def _under(rule: Rule, letters: list[Box], text: str) -> list[int]:
    places = [at for at, box in enumerate(letters) if rule.start < (box[0] + box[2]) / 2 < rule.end]
    return places if len(places) == len(text) or any(text[at].isalnum() for at in places) else []


def _is_strike(rule: Rule, words: list[Word]) -> bool:
    em = max(word.style.size for word in words)
    left, right = min(word.left for word in words), max(word.right for word in words)
    inked = sum(word.right - word.left for word in words)
    if max(left - rule.start, rule.end - right) > _OVERHANG * em or inked < (rule.end - rule.start) / 3:
        return False
    return any(letter.isalnum() for word in words for letter in word.text)
