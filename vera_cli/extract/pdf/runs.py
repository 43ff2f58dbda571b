"""Gathers the words that belong on one line, however the file has stored or drawn them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from vera_cli.extract.pdf.bidi import RIGHT_TO_LEFT
from vera_cli.extract.pdf.types import Box, Word

_SAME_LINE = 0.55  # in ems, as are the other lengths here
_NEIGHBOURS = 10
_LEFT = attrgetter("left")


def find_runs(words: Sequence[Word], specks: Sequence[Box]) -> list[list[Word]]:
    """`specks` are the page's small shapes."""
    runs = _with_strays_placed(list(_stored_runs(words)))
    if specks:
        specks = sorted(specks, key=lambda box: box[3])
        bottoms = [box[3] for box in specks]
        for run in runs:
            y, em = run[0].y, run[0].style.size
            for speck in specks[bisect_left(bottoms, y - em / 2) : bisect_left(bottoms, y + em / 4)][:20]:
                _add_drawn_character(run, speck)
    return runs


def _stored_runs(words: Sequence[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    y = size = left = 0.0
    for word in words:
        own = word.style.size
        if len(run) == 1 and size > 1.8 * own and _is_drop_cap(run[0], word):
            word, run = word._replace(left=left, text=run[0].text + word.text), []
        em = own if own > size else size
        is_level = abs(word.y - y) < _SAME_LINE * (em if em < 2 * own else own)
        if run and is_level and (word.left > left - em or _is_turning(word, run)):
            run.append(word)
            if own > size and (len(run) < 4 or own < 1.5 * size):
                y, size = word.y, own
        else:
            if run:
                yield run
            run, y, size = [word], word.y, own
        left = word.left
    if run:
        yield run


def _is_drop_cap(letter: Word, word: Word) -> bool:
    beside = -1 < word.left - letter.right < word.style.size and word.text[0].isalpha()
    hangs = 0.8 * word.style.size < letter.y - word.y < letter.style.size
    return beside and hangs and len(letter.text) == 1 and letter.text.isupper()


def _is_turning(word: Word, run: list[Word]) -> bool:
    return any(RIGHT_TO_LEFT.search(other.text) for other in (word, *run[-40:]))


def _with_strays_placed(runs: list[list[Word]]) -> list[list[Word]]:
    """Some programs store a line's superscripts, links or italics after the rest of it."""
    order = sorted(range(len(runs)), key=lambda index: runs[index][0].y)
    for place, index in enumerate(order):
        for other in order[place + 1 : place + _NEIGHBOURS]:
            upper, lower = runs[index], runs[other]
            if not upper:
                break
            if not lower:
                continue
            em = max(upper[0].style.size, lower[0].style.size)
            if lower[0].y - upper[0].y > _SAME_LINE * em:
                break
            if upper[0].left < lower[-1].right + em / 3 and lower[0].left < upper[-1].right + em / 3:
                both = sorted(upper + lower, key=_LEFT)
                if em < 2 * min(upper[0].style.size, lower[0].style.size) and _interlock(both, em):
                    runs[min(index, other)], runs[max(index, other)] = both, []
                    index = min(index, other)
    return [run for run in runs if run]


def _interlock(words: list[Word], em: float) -> bool:
    return len(words) < 400 and all(a.right - b.left < 0.3 * em for a, b in pairwise(words))


def _add_drawn_character(run: list[Word], speck: Box) -> None:
    """Browsers draw bullets as shapes, and TeX draws underscores as rules."""
    left, top, right, bottom = speck
    first = run[0]
    em, width, height = first.style.size, right - left, bottom - top
    if height > 0.18 * em:
        if abs(width - height) < 1 and width < 0.6 * em and 0.2 * em < first.left - right < 1.5 * em:
            run[:1] = [first._replace(left=left, right=right, text="•"), first._replace(spaced=True)]
    elif 0.22 * em < width < 0.7 * em and bottom > first.y - 0.1 * em:
        at = bisect_left(run, left, key=_LEFT)
        if (
            0 < at < len(run)
            and -0.2 * em < left - run[at - 1].right < em / 3
            and run[at].left > right - 0.2 * em
        ):
            run[at] = run[at]._replace(spaced=False)
            run.insert(at, run[at - 1]._replace(left=run[at - 1].right, right=right, text="_", spaced=False))
