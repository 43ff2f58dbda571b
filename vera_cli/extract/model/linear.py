"""The first guess: a linear model over each block's text and the names of the elements around it."""

import re
from functools import cache, lru_cache
from itertools import repeat
from math import exp, sqrt
from typing import NamedTuple

from vera_cli.extract.content.blocks import Block, BlockTree, Box

NEAR_DECAY = 0.6  # of the "near" weights, with each step from a block up to the root
PAGE_TYPES = ("article", "forum", "listing", "manual", "product", "service")
_BEYOND_RESCUE = -3.8  # log-odds below which a block's wording is not worth reading
_ZEROS = repeat(0.0)

Weights = dict[str, float]
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_MOST_NAME_WORDS = 12
_LONGEST_PLAIN_WORD = 5
# A word, a pair of Chinese or Japanese characters, or a sign. Of a number only the last digit is kept.
_TEXT_PART = re.compile(r"[^\W\d\u2e80-\u9fff]+|[\u2e80-\u9fff]{1,2}|[^\s\d]|\d(?!\d)")
_ASCII_PART = re.compile(r"[a-z_]+|[^\s\d]|\d(?!\d)", re.ASCII)  # the same, in two thirds of the time
_OPENING = 48  # characters


class Guess(NamedTuple):
    """What the linear model makes of a page. Scores are in log-odds."""

    chances: list[float]  # for each block
    markup: list[float]  # the part of a block's score that comes from the elements around it
    wording: list[float]  # the part that comes from its text
    names: list[str]  # for each box
    worst_name: list[float]  # for each box, the lowest far score among it and its ancestors, at most 0
    best_name: list[float]  # the highest, at least 0
    page_types: dict[str, float]  # a score for each of PAGE_TYPES


class Linear(NamedTuple):
    """A weight for each clue. An element's near weight fades with depth below it; its far one does not."""

    markup: dict[str, list[float]]  # a near and a far weight
    text: Weights
    shape: Weights
    page_types: dict[str, Weights]

    @classmethod
    def blank(cls) -> Linear:
        """A model that knows no clue, and so gives every block an even chance."""
        return cls({}, {}, {}, {name: {} for name in PAGE_TYPES})

    def guess(self, layout: BlockTree) -> Guess:
        """Scores every block, and the page as a whole."""
        names = box_names(layout.boxes)
        scores, page_clues = self._score_names(set(names))
        near, far, worst, best = ([0.0] * len(names) for _ in range(4))
        for index, box in enumerate(layout.boxes):
            own_near, own_far = scores[names[index]]
            parent = box.parent
            near[index] = own_near + NEAR_DECAY * near[parent]
            far[index] = own_far + far[parent]
            worst[index] = own_far if own_far < worst[parent] else worst[parent]
            best[index] = own_far if own_far > best[parent] else best[parent]
        chances, markup, wording = [], [], []
        for block in layout.blocks:
            around = near[block.box] + far[block.box]
            log_odds = around + self.shape.get(shape_clue(block), 0.0)
            said = _weigh(self.text, text_clues(block.text)) if log_odds > _BEYOND_RESCUE else 0.0
            chances.append(chance(log_odds + said))
            markup.append(around)
            wording.append(said)
        page_types = {name: _weigh(self.page_types[name], page_clues) for name in PAGE_TYPES}
        return Guess(chances, markup, wording, names, worst, best, page_types)

    def _score_names(self, names: set[str]) -> tuple[dict[str, tuple[float, float]], list[str]]:
        """Each name's near and far score, and the clues of all the names."""
        page_clues: set[str] = set()
        scores = {}
        for name in names:
            clues = markup_clues(name)
            page_clues.update(clues)
            near = far = 0.0
            for own_near, own_far in filter(None, map(self.markup.get, clues)):
                near += own_near
                far += own_far
            scale = sqrt(len(clues))
            scores[name] = near / scale, far / scale
        return scores, sorted(page_clues)


def chance(log_odds: float) -> float:
    """Turns log-odds into a probability."""
    return 1 / (1 + exp(-log_odds)) if log_odds > -50 else 0.0


def _weigh(weights: Weights, clues: list[str]) -> float:
    return sum(map(weights.get, clues, _ZEROS)) / sqrt(len(clues) or 1)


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
