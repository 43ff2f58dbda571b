"""What a watch compares of an HTML page: every line that a visitor sees, and whether a change to it counts."""

import re

from turbohtml import Document, Element, Text

from vera_cli.extract.article import Area, Line
from vera_cli.extract.content.blocks import read_layout
from vera_cli.extract.content.surroundings import find_areas
from vera_cli.extract.render.writer import Style, render

_MARKS = "\ufdd0\ufdd1\ufdd2"  # noncharacters, which carry a block's area through the writer
_MARK = re.compile(f"[{_MARKS}]")
_MARKUP = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)|^[ >]*\d+[.)] |[*`\\\[\]]", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
_PHRASE_WORDS = 5


def show_controls(document: Document) -> None:
    """Turns buttons and choices into text, since they say what is in stock."""
    for field in document.select("input:is([type=submit i], [type=button i])[value]"):
        field.tag = "button"
        field.text = field.attr("value") or ""
    for control in document.select("button[disabled], button[aria-disabled=true], option[disabled]"):
        if control.text.strip():
            control.append(Text(" (disabled)"))
    for element in document.select("select, select option"):
        element.tag = "ul" if element.tag == "select" else "li"


def watched_lines(root: Element, content: str | None, style: Style) -> list[Line]:
    """The lines of `root`, which is used up. Without the reader's `content`, all of it is content."""
    layout = read_layout(root)
    if content is not None:
        phrases = _phrases(content)
        areas = find_areas(layout, [_opening(block.text) in phrases for block in layout.blocks])
        for block, area in zip(layout.blocks, areas, strict=True):
            words = (first := block.nodes[0]).data.lstrip()
            first.data = first.data.removesuffix(words) + _MARKS[area] + words
    for button in root.select("button"):
        button.tag = "p"
    lines, place = [], int(Area.CONTENT)
    for marked in render(root, style).split("\n"):
        place = max(map(_MARKS.index, _MARK.findall(marked)), default=place)
        if text := _MARK.sub("", marked).rstrip():
            lines.append(Line(text, place))
    return lines


def _phrases(content: str) -> set[tuple[str, ...]]:
    """Each run of a few words, and each line or cell that is shorter."""
    phrases: set[tuple[str, ...]] = set()
    for line in _MARKUP.sub("", content).replace("|", "\n").split("\n"):
        words = _WORD.findall(line)
        phrases.add(tuple(words[:_PHRASE_WORDS]))
        phrases.update(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))
    return phrases - {()}


def _opening(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_MARKUP.sub("", text[:500]))[:_PHRASE_WORDS])
