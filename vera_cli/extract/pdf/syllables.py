"""Mends Indic text that a browser printed, which draws a syllable's signs one by one.

pdfium gives the syllable the place of its first sign, takes the rest for a space, and may give it twice.
"""

import re

from vera_cli.extract.pdf.drawings import Drawings, bounds, placed
from vera_cli.extract.pdf.types import Word

INDIC = re.compile("[\u0900-\u0dff]")
_WORD_GAP = 0.12  # in ems
_MOST_SIGNS = 6


def with_whole_syllables(words: list[Word], drawings: Drawings) -> list[Word]:
    words = [word for at, word in enumerate(words) if not _is_echo(word, words[max(at - 3, 0) : at])]
    order = {item.value: at for at, item in enumerate(drawings.texts)}
    read = {word.owner for word in words}
    for at in range(1, len(words)):
        before, word = words[at - 1], words[at]
        is_next = before.owner != word.owner and abs(before.y - word.y) < word.style.size / 2
        if not is_next or before.owner not in order or not INDIC.match(before.text[-1]):
            continue
        right, first = before.right, order[before.owner] + 1
        for item in drawings.texts[first : first + _MOST_SIGNS]:
            if item.value in read:
                break
            form = drawings.forms.get(item.value)
            left, _, end, _ = placed(bounds(item), form and form.matrix)
            if left < end < word.right:
                right = max(right, end)
        words[at] = word._replace(spaced=word.left - right > _WORD_GAP * word.style.size)
    return words


def _is_echo(word: Word, earlier: list[Word]) -> bool:
    x, em = (word.left + word.right) / 2, word.style.size
    return any(
        word.text == other.text and other.left < x < other.right and abs(word.y - other.y) < em / 2
        for other in earlier
    )
