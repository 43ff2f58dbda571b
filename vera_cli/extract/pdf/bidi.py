"""Puts Hebrew and Arabic, which a page shows from right to left, in the order that they are read in."""

import re
import unicodedata

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LATIN = re.compile(f"[^\\W\\d_{_LETTERS}]")
_BRACKET = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\S)[(\[](?![\w)\]])")  # one that faces the wrong way
_MIRRORED = str.maketrans("()[]", ")(][")
# In a string of one letter for each glyph: L and R for letters, 1 for digits, `,` for what joins digits.
_LEFT_TO_RIGHT_RUN = re.compile(r"(?:1[1,]*)?L(?:[^R]*L)?(?:[ ,]?1+)*|1+(?:,1+)*%?")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")


def is_right_to_left(text: str) -> bool:
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > len(_LATIN.findall(text))


def in_reading_order(glyphs: list[str]) -> str:
    """`glyphs` are a line's, spaces included, from left to right."""
    kinds = "".join(map(_kind, glyphs))
    if is_right_to_left("".join(glyphs)):
        # Files differ on whether a mirrored bracket is stored as it looks or as it is meant.
        return _BRACKET.sub(lambda found: found[0].translate(_MIRRORED), _reversed(glyphs, kinds))
    glyphs = glyphs.copy()
    for run in reversed(list(_RIGHT_TO_LEFT_RUN.finditer(kinds))):
        glyphs[run.start() : run.end()] = [_reversed(glyphs[run.start() : run.end()], run[0])]
    return "".join(glyphs)


def _reversed(glyphs: list[str], kinds: str) -> str:
    turned = glyphs.copy()
    for run in _LEFT_TO_RIGHT_RUN.finditer(kinds):
        turned[run.start() : run.end()] = glyphs[run.start() : run.end()][::-1]
    return "".join(reversed(turned))


def _kind(glyph: str) -> str:
    if RIGHT_TO_LEFT.search(glyph):
        return "R"
    kinds = {"L": "L", "EN": "1", "AN": "1", "CS": ",", "ES": ",", "ET": "%"}
    return kinds.get(unicodedata.bidirectional(glyph[0]), " ")
