"""Finds what a page is about: the blocks that show its title and description, and those that discuss it."""

import re
from typing import NamedTuple

from vera_cli.extract.article import Article
from vera_cli.extract.content.blocks import HEADINGS, Block, BlockTree, Box

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")
_LONGEST = 300


class PageSubject(NamedTuple):
    """What the page is about, and where it says so."""

    headline: int | None  # the block that shows the title
    summary: int | None  # the block that shows the description
    keywords: frozenset[str]  # the longer words of the title and the description
    has_author: bool
    has_date: bool
    comments: list[bool]  # for each block, whether it is in a comments area
    main: Box | None = None  # the element that the page declares to be its main one
    is_title: bool = False  # whether the headline says no more than the title, and so can be left out


def find_subject(layout: BlockTree, article: Article) -> PageSubject:
    """Locates the page's metadata among its blocks."""
    blocks = layout.blocks
    title, description = article.title or "", article.description or ""
    headline = _find_headline(blocks, title)
    return PageSubject(
        headline,
        _find_summary(blocks, description),
        frozenset(word for word in f"{title} {description}".lower().split() if len(word) > 3),
        bool(article.author),
        bool(article.published),
        _find_comments(layout, headline or 0),
        _find_main(layout.boxes),
        headline is not None and repeats_title(blocks[headline].text, title),
    )


def _find_main(boxes: list[Box]) -> Box | None:
    element = boxes[0].element.select_one("main, [role=main]")
    return next((box for box in boxes if box.element == element), None) if element else None


def repeats_title(heading: str, title: str) -> bool:
    """Whether the heading says little more than the title."""
    words = set(_WORD.findall(heading.lower()))
    return 2 * len(words.intersection(_WORD.findall(title.lower()))) >= len(words)


def _find_comments(layout: BlockTree, headline: int) -> list[bool]:
    named = set(layout.boxes[0].element.select("[class*=comment i], [id*=comment i]"))
    comments = [False] * len(layout.blocks)
    for box in layout.boxes if named else ():
        if box.element in named and not comments[box.start] and not box.start <= headline < box.end:
            comments[box.start : box.end] = [True] * (box.end - box.start)
    return comments


def _find_summary(blocks: list[Block], description: str) -> int | None:
    sample = description[10:45]
    holders = (index for index, block in enumerate(blocks) if sample in block.text)
    return next(holders, None) if len(sample) > 20 else None


def _find_headline(blocks: list[Block], title: str) -> int | None:
    """The heading most like the title, or a line that repeats it, or else the first h1."""
    title_words = set(_WORD.findall(title.lower()))
    opening = title[:12]
    best, best_score = None, 0.45
    for index, block in enumerate(blocks):
        if block.size > _LONGEST or not (
            block.tag in HEADINGS or (opening and block.text.startswith(opening))
        ):
            continue
        words = set(_WORD.findall(block.text.lower()))
        likeness = len(words & title_words) / (len(words | title_words) or 1)
        if block.tag == "h1":
            score = likeness + 0.5 - 0.04 * block.linked
        else:
            score = likeness - (0.2 if block.tag in HEADINGS else 0.4) - 0.04 * block.linked
        if score > best_score:
            best, best_score = index, score
    return best
