"""Finds Chinese or Japanese that runs down the page, where the file places each character by itself."""

import re

from vera_cli.extract.pdf.types import Word

_HAN_OR_KANA = re.compile("[\u2e80-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uff60]{1,3}$")
_STOPS = "、。，．"
_SHORTEST = 5


def take_vertical(words: list[Word]) -> list[Word]:
    """Removes such characters from `words`, and returns them as one who reads downward sees them."""
    stacks: list[list[Word]] = []
    for word in words:
        if stacks and _is_under(word, stacks[-1]):
            stacks[-1].append(word)
        else:
            stacks.append([word])
    kept: list[Word] = []
    turned: list[Word] = []
    follows = False
    for stack in stacks:
        first, em = stack[0], stack[0].style.size
        is_tail = follows and 0 < -first.left - turned[-1].y < 3 * em  # the short last line of a paragraph
        steps = sum(len(word.text) for word in stack[:-1])
        is_solid = stack[-1].y - first.y <= 1.12 * em * steps  # a table's rows are further apart
        follows = is_solid and (len(stack) >= _SHORTEST or (is_tail and bool(_HAN_OR_KANA.match(first.text))))
        if not follows:
            kept += stack
            continue
        at = first.y - em
        for word in stack:
            turned.append(word._replace(left=at, right=at + len(word.text) * em, y=-first.left, spaced=False))
            at = turned[-1].right
    words[:] = kept
    return turned


def _is_under(word: Word, stack: list[Word]) -> bool:
    """Loosely, since punctuation and small kana sit in a corner of their square."""
    last, em = stack[-1], word.style.size
    if not (_HAN_OR_KANA.match(word.text) and _HAN_OR_KANA.match(last.text)):
        return False
    aside, step = abs(word.left - stack[0].left) / em, (word.y - last.y) / em
    if word.text[0] in _STOPS:
        return len(stack) > 1 and aside < 1 and -0.3 < step < 2
    return aside < 0.5 and 0.1 < step < len(last.text) + (1.6 if last.text[-1] in _STOPS else 0.9)
