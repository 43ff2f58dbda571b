"""What a watch compares of an HTML page: every line that a visitor sees, and the area that it is in."""

import re
from collections.abc import Iterator
from itertools import compress

from turbohtml import Document, Element, Text

from vera_cli.extract.article import OFFER, Area, Line
from vera_cli.extract.content.blocks import read_layout
from vera_cli.extract.content.surroundings import find_areas
from vera_cli.extract.content.visibility import readable_copy, visible_body
from vera_cli.extract.markdown.writer import Style, render
from vera_cli.extract.metadata.linked_data import stated_offers
from vera_cli.markdown_syntax import TARGET

_MARKS = "\ufdd0\ufdd1\ufdd2"  # noncharacters, which carry a block's area through the writer
_MARK = re.compile(f"[{_MARKS}]")
_MARKUP = re.compile(rf"{TARGET}|^[ >]*\d+[.)] |[*`\\\[\]]", re.MULTILINE)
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


def lines_of_page(document: Document, content: str, style: Style) -> list[Line]:
    """`content` is what the reader took, which shows where on the page the content is."""
    show_controls(document)
    phrases, size = _phrases(content), len(_MARKUP.sub("", content))
    for body in _bodies(document):
        layout = read_layout(body)
        kept = [_opening(block.text) in phrases for block in layout.blocks]
        if has_content := 2 * sum(len(block.text) for block in compress(layout.blocks, kept)) >= size:
            break
    for block, area in zip(layout.blocks, find_areas(layout, kept), strict=True):
        words = (first := block.nodes[0]).data.lstrip()
        first.data = first.data.removesuffix(words) + _MARKS[area] + words
    lines = _lines(body, style)
    if not has_content:  # as when the story is only in the page's data
        known = {_opening(line.text) for line in lines}
        lines += [Line(text) for text in content.split("\n") if text.strip() and _opening(text) not in known]
    return lines + [Line(OFFER + offer) for offer in stated_offers(document)]


def _bodies(document: Document) -> Iterator[Element]:
    """The reader takes hidden text if that is all there is, since a script will show it."""
    yield visible_body(document)
    yield readable_copy(document.select_one("body") or Element("body"))


def _lines(root: Element, style: Style) -> list[Line]:
    """A line with no mark, such as the second of a code sample, is in the area of the one before."""
    for button in root.select("button"):
        button.tag = "p"
    lines, area = [], int(Area.CONTENT)
    for marked in render(root, style).split("\n"):
        area = max(map(_MARKS.index, _MARK.findall(marked)), default=area)
        if text := _MARK.sub("", marked).rstrip():
            lines.append(Line(text, area))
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
    return tuple(_WORD.findall(_MARKUP.sub("", text[:1000]))[:_PHRASE_WORDS])
