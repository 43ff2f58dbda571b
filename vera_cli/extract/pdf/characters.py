"""A page's characters as they are meant: accents on their letters, and garbage known for what it is.

pdfium gives the syllable the place of its first sign, takes the rest for a space, and may give it twice.
"""

import re
import unicodedata
from collections.abc import Sequence
from ctypes import c_void_p
from itertools import repeat
from typing import Any

from vera_cli.extract.pdf import calls
from vera_cli.extract.pdf.drawings import Drawings, bounds, placed
from vera_cli.extract.pdf.types import Word

_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
_ACCENTS = dict(zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", _COMBINING, strict=True))
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_DOTTED = {"ı": "i", "ȷ": "j"}
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_MEANINGLESS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_THAI_ECHO = re.compile("([ก-ฮ][\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]{1,2})[ก-ๆ](\\1)")
_MEANINGLESS_WORD = re.compile("[\x00-\x08\x0e-\x1f\ufffd]{4,}")
_SAMPLES = 40
INDIC = re.compile("[\u0900-\u0dff]")
_WORD_GAP = 0.12  # in ems
_MOST_SIGNS = 6


def read_characters(text_page: Any) -> tuple[str, Sequence[int]]:
    """The page's text, and pdfium's index of each of its characters."""
    count, page = text_page.count_chars(), calls.handle(text_page)
    text: str = text_page.get_text_range() if count > 0 else ""
    if len(text) != count:  # it leaves some characters out, and would put the indexes off
        codes = map(calls.unicode_at, repeat(page), range(count))
        text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
        text = text.replace("\x02", "\ufffe")
    changes = _accent_changes(text, page)
    changes |= dict.fromkeys(_doubled_thai(text, page), "")
    for pair in _SURROGATE_PAIR.finditer(text):
        changes[pair.start()] = pair[0].encode("utf-16", "surrogatepass").decode("utf-16")
        changes[pair.start() + 1] = ""
    if not changes:
        return text, range(count)
    pieces = list(text)
    for index, piece in changes.items():
        pieces[index] = piece
    return "".join(pieces), [index for index, piece in enumerate(pieces) for _ in piece]


def _accent_changes(text: str, page: c_void_p) -> dict[int, str]:
    """TeX draws an accent as a character of its own, over or under the letter."""
    changes: dict[int, str] = {}
    for accent in _ACCENT.finditer(text):
        at = accent.start()
        near = [i for i in (at + 1, at - 1, at + 2, at - 2, at + 3, at - 3) if 0 <= i < len(text)]
        near = [i for i in near if text[i].isalpha() and text[i] not in _ACCENTS]
        left, top, right, bottom, *boxes = calls.boxes_at(page, [at, *near])
        for place, index in enumerate(near):
            box = boxes[4 * place : 4 * place + 4]
            if box[0] < (left + right) / 2 < box[2] and box[3] < (top + bottom) / 2 < box[1] + top - bottom:
                letter = changes.get(index) or _DOTTED.get(text[index], text[index])
                changes[index] = unicodedata.normalize("NFC", letter + _ACCENTS[accent[0]])
                changes[at] = ""
                between = range(min(at, index) + 1, max(at, index))
                changes.update((i, "") for i in between if text[i].isspace())
                break
    return changes


def _doubled_thai(text: str, page: c_void_p) -> list[int]:
    """pdfium gives a Thai syllable twice where a browser draws its vowel sign apart."""
    doubled: list[int] = []
    for found in _THAI_ECHO.finditer(text):
        between, _, _, _, echo, *_ = calls.boxes_at(page, [found.start(2) - 1, found.start(2)])
        if echo < between:
            doubled += range(*found.span(2))
    return doubled


def is_patchy(text: str) -> bool:
    """Whether whole words are garbage. Single signs, as in formulas, are not worth a notice."""
    return len(_MEANINGLESS_WORD.findall(text)) >= 3


def is_garbage(text_page: Any, text: str) -> bool:
    """Whether most characters are only a font's own numbers for its glyphs."""
    letters = "".join(text.split())
    if (not letters.isprintable() or "\ufffd" in letters) and len(_MEANINGLESS.findall(letters)) > len(
        letters
    ) / 2:
        return True
    if len(letters) < _SAMPLES:
        return False
    count, page = text_page.count_chars(), calls.handle(text_page)
    sample = range(0, count, count // _SAMPLES + 1)
    if not (unmapped := [index for index in sample if calls.is_unmapped_at(page, index) == 1]):
        return False
    drawn = {index for index in sample if calls.unicode_at(page, index) not in (10, 13, 32)}
    if len(drawn.intersection(unmapped)) <= 0.6 * len(drawn):
        return False
    # TeX's bitmap fonts have no map either, but their numbers are ASCII's.
    usual = sum(map(letters.count, "etaoinsr.0123456789"))
    return usual < 0.45 * len(letters) or len(_MEANINGLESS.findall(letters)) > len(letters) / 12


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
