"""Turns markup and text into the words that the linear model weighs."""

import re
from functools import cache, lru_cache

from vera_cli.extract.content.blocks import Block, Box

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_MOST_NAME_WORDS = 12
_LONGEST_PLAIN_WORD = 5
# A word, a pair of Chinese or Japanese characters, or a sign. Of a number only the last digit is kept.
_TEXT_PART = re.compile(r"[^\W\d\u2e80-\u9fff]+|[\u2e80-\u9fff]{1,2}|[^\s\d]|\d(?!\d)")
_ASCII_PART = re.compile(r"[a-z_]+|[^\s\d]|\d(?!\d)", re.ASCII)  # the same, in two thirds of the time
_OPENING = 48  # characters


def box_names(boxes: list[Box]) -> list[str]:
    """A name for each box: its tag, classes and other naming attributes, one to a line.

    Equal names have equal clues.
    """
    names = ["body\n\n"]  # its classes describe the whole page, and so tell no part from another
    for box in boxes[1:]:
        element = box.element
        attribute = element.attr
        classes = attribute("class")
        if len(element.attrs) == (classes is not None):  # most have no other attribute
            names.append(f"{box.tag}\n{classes or ''}\n")
            continue
        other = attribute("id") or attribute("itemprop") or attribute("role") or attribute("data-testid")
        hidden = " ariahidden" if attribute("aria-hidden") == "true" else ""
        names.append(f"{box.tag}\n{classes or ''}\n{other or ''}{hidden}")
    return names


@lru_cache(maxsize=8192)  # the pages of a site share their names
def markup_clues(name: str) -> list[str]:
    """The clues in a box's name: its words, their `star-` and `-ends`, `<tag` and `.first-class`."""
    tag, classes, other = name.split("\n", 2)
    words = f"{other[:60]} {classes[:100]} {tag if '-' in tag else ''}"
    if not words.islower():
        words = _HUMP.sub(" ", words).lower()
    clues = words.encode("ascii", "ignore").translate(_LETTERS_ONLY).decode().split()[:_MOST_NAME_WORDS]
    for word in clues[:]:
        if len(word) > _LONGEST_PLAIN_WORD:  # as in "navfooter" and "rightbar"
            clues += word[:4] + "-", "-" + word[-4:]
    clues.append("<" + tag)
    if classes:
        clues.append("." + classes.partition(" ")[0])
    return clues


def text_clues(text: str) -> list[str]:
    """The clues in a block's text: its opening words, `^first-word` and `$last-character`."""
    opening = text[:_OPENING].lower()
    words = (_ASCII_PART if opening.isascii() else _TEXT_PART).findall(opening)
    return ["^" + words[0], "$" + text[-1], *words] if words else []


def shape_clue(block: Block) -> str:
    """One clue for a block's tag, rough size, rough share of links, and whether it follows an image."""
    return _shape(block.tag, block.size.bit_length(), int(block.linked * 1.5 + 0.9), block.after_image)


@cache
def _shape(tag: str, size: int, links: int, after_image: bool) -> str:
    return f"{tag} {size} {links} {after_image:d}"
