"""Collects the text, emphasis, links, code and pictures of one paragraph."""

import re
from collections.abc import Callable
from itertools import islice

from turbohtml import Element, Node, Text

from vera_cli.extract.markdown import inline
from vera_cli.extract.markdown.inline import BREAK, CODE, LINK, PICTURE, STRUCK
from vera_cli.extract.markdown.style import Style
from vera_cli.extract.markdown.urls import link_url, picture_url
from vera_cli.text import one_line

# What to do once an element's children are written. None if there is nothing to do, and False to skip them.
Leave = Callable[[], None] | bool | None

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_BLOCKS = (
    "h1", "h2", "h3", "h4", "h5", "h6", "p", "div", "ul", "ol", "li", "dl", "table", "pre", "blockquote",
    "section", "article", "figure", "header", "footer",
)  # fmt: skip
_NOT_IN_CODE = (*_BLOCKS, "del", "s", "strike")
_PERMALINK_SIGNS = " \t\n\xa0\u200b¶#§🔗\uf0c1\ufe0e\ufe0f↩"
_PARAGRAPH_BREAK = re.compile(f"{BREAK}(?: ?{BREAK})+")
_CONTROLS = {"button", "label", "time"}
# Editors cut text into runs anywhere, even inside a number.
_EDITORS_RUN = re.compile(
    r"[a-zA-Z]{1,2}\d+|.*(?:TextRun|Mso|Apple-|font|color|char|letter|drop-?cap).*", re.I
)
_HIGHLIGHT = re.compile(r"highlight|hilite|match|(?<![a-z])(?:hit|hl|mark|search)", re.I)
_OWN_NUMBER = re.compile(
    r"count|badge|num|score|vote|rank|total|price|year|date|time|unit|verse|label|ref|note", re.I
)
_OPEN_GROUP = re.compile(r"\d,\d\d?$")
_WORD = re.compile(r"[^\W\d]{3}")
_DEEPEST = 8


class InlineRun:
    """Collects the inline content of a paragraph. Spans that are open at its end go on in the next."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self.pieces: list[str] = []
        self.touching: Node | None = None  # the last text, if no space has followed it
        self._literals: list[str] = []
        self._open: dict[str, str] = {}  # for each span, the literal that closes it
        self._reopened = ""
        self._last_picture: str | None = None

    @property
    def is_in_span(self) -> bool:
        return bool(self._open)

    def take(self, unclosed: str = "") -> list[list[str]]:
        """Ends the run, and gives the lines of each paragraph in it."""
        run, literals = self._reopened + "".join(self.pieces), self._literals
        self.pieces.clear()
        self.touching, self._literals = None, []
        if self._open or self._reopened:
            run += "".join(pair[1] for pair in reversed(self._open))
            literals += filter(None, self._open.values())
            self._reopened = "".join(pair[0] for pair in self._open)
        if not run or run.isspace():
            return []
        text = inline.as_text(run) if self.style.as_text else inline.as_markdown(run, literals, unclosed)
        if BREAK not in text:
            return [[text]] if text else []
        paragraphs = ([line.strip() for line in part.split(BREAK)] for part in _PARAGRAPH_BREAK.split(text))
        return [shown for lines in paragraphs if (shown := list(filter(None, lines)))]

    def line_break(self, _: Element) -> Leave:
        if LINK in self._open:
            self.pieces.append(" ")
        else:
            spans = list(self._open)
            self.pieces += [*(pair[1] for pair in reversed(spans)), BREAK, *(pair[0] for pair in spans)]
        self.touching = None
        return False

    def span(self, pair: str, literal: str = "") -> Leave:
        if pair in self._open or (self.style.as_text and pair != STRUCK):
            return None
        self._open[pair] = literal
        self.pieces.append(pair[0])
        return self._close

    def _close(self) -> None:
        pair, literal = self._open.popitem()
        self.pieces.append(pair[1])
        if literal:
            self._literals.append(literal)

    def quotation(self, element: Element) -> Leave:
        if element.text.strip()[:1] in '"“„«‘':
            return None
        self.pieces.append('"')
        return lambda: self.pieces.append('"')

    def code(self, element: Element) -> Leave:
        is_simple = len(element) == 1 and type(element[0]) is Text
        if self.style.as_text or (not is_simple and next(element.iter_elements(_NOT_IN_CODE), None)):
            return None
        text = element.text
        if len(element) > 1:
            text = f"{' ' * text[:1].isspace()}{element.to_text().strip()}{' ' * text[-1:].isspace()}"
        words = " ".join(text.split())
        if not words:
            return None
        link = None if is_simple else next(element.iter_elements("a"), None)
        leave = self.link(link) if link and link.text.strip() == words else None
        if self.touching and text[0].isalnum():
            self.pieces.append(gap_between(self.touching, element))
        self.pieces.append(" " * text[0].isspace() + CODE + " " * text[-1].isspace())
        self._literals.append(words)
        self.touching = None if text[-1].isspace() else element
        if callable(leave):
            leave()
        return False

    def link(self, link: Element) -> Leave:
        label = link.text
        reference = link.attr("href") or ""
        if not label.strip(_PERMALINK_SIGNS):
            if "#" in reference and label.strip() and link.closest("code, td") is None:
                return False
            if not label.strip() and not (self.style.images and self._has_picture(link)):
                return None
        if self.style.as_text or not self.style.links:
            return None
        url = link_url(reference, self.style.base)
        if not url or (reference[0] == "#" and link.closest(_HEADINGS)):
            return None
        if (len(link) != 1 or type(link[0]) is not Text) and next(link.iter_elements(_BLOCKS), None):
            _move_into_card(link, reference)
            return None
        return self.span(LINK, f"]({url})")

    def _has_picture(self, link: Element) -> bool:
        urls = (picture_url(image, self.style.base) for image in link.iter_elements("img"))
        return any(url and url != self._last_picture for url in urls)

    def picture(self, image: Element) -> Leave:
        url = picture_url(image, self.style.base) if self.style.images else None
        if url and url != self._last_picture and not self._is_fallback(image):
            self._last_picture = url
            alt = one_line(image.attr("alt") or image.attr("title") or "")
            if self.style.as_text:
                self.pieces.append(f" {alt} ({url}) " if alt else f" {url} ")
            else:
                self.pieces.append(PICTURE)
                self._literals.append(inline.picture(alt, url))
            self.touching = None
        return False

    def _is_fallback(self, image: Element) -> bool:
        """Whether this is the copy, for browsers without scripts, of the picture just before it."""
        fallback = image.closest("noscript")
        before = fallback and fallback.previous_sibling
        if type(before) is Text and not before.data.strip():
            before = before.previous_sibling
        return type(before) is Element and before.tag == "img" and bool(picture_url(before, self.style.base))


def _move_into_card(link: Element, reference: str) -> None:
    """Markdown cannot link a whole card, so the link moves to the card's heading or first text."""
    heading = link.select_one(_HEADINGS)
    texts = (node for node in (heading or link).descendants if type(node) is Text and node.data.strip())
    if first := next(texts, None):
        first.wrap(Element("a", {"href": reference}))


def gap_between(left: Node, right: Node) -> str:
    """What belongs between two runs of text that have no space between them."""
    lefts, rights = [left, *islice(left.ancestors, _DEEPEST)], [right, *islice(right.ancestors, _DEEPEST)]
    shared = set(lefts).intersection(rights)
    closed = [node for node in lefts if type(node) is Element and node not in shared]
    opened = [node for node in rights if type(node) is Element and node not in shared]
    before, after = left.text, right.text
    last, first = before[-1:], after[:1]
    if closed and opened:
        if closed[-1].tag == opened[-1].tag == "a":
            is_one_name = closed[-1].attr("href") == opened[-1].attr("href") or last in ":."
            return "" if is_one_name else " "
        if opened[-1].tag in _CONTROLS or closed[-1].tag in _CONTROLS:
            return " "
    names = [name for name in map(_name, closed + opened) if name]
    if last.isdigit() and first.isdigit():
        if not (closed and opened) and not _is_number_of_its_own(closed + opened):
            return ""
        if (
            (group := _OPEN_GROUP.search(before[-4:]))
            and re.match(rf"\d{{{5 - len(group[0])}}}(?!\d)", after)
            and not closed
        ):
            return ""
        is_counter = len(before) == len(after) == 1 and len(names) == 2 and names[0] == names[1]
        is_marked = names or any(element.tag in ("a", "small") for element in opened)
        return " " if (is_marked and not is_counter) or _are_cells(closed, opened) else ""
    starts_anew = (
        (last.islower() and (first.isupper() or first.isdigit() or first in "$€£"))
        or (last.isdigit() and (first.isupper() or _WORD.match(after) or first in "$€£"))
        or (last in ":%)" and (first.isalnum() or first in "$€£") and before[-2:-1] not in "0123456789:")
    )
    is_apart = closed and opened and len(before) > 1 and (names or _are_cells(closed, opened))
    return " " if starts_anew and is_apart and first < "\u2e80" and not _is_token(opened) else ""


def _name(element: Element) -> str:
    """What marks the element as a thing of its own."""
    name = element.attr("class") or element.attr("title") or element.attr("itemprop") or ""
    if element.tag == "mark" or _HIGHLIGHT.search(name):
        return ""
    return "" if len(name) < 200 and _EDITORS_RUN.fullmatch(name) else name


def _is_number_of_its_own(elements: list[Element]) -> bool:
    """Whether digits that touch bare digits are marked as another thing, and not only styled."""
    return any(
        element.tag in ("a", "small") or "title" in element.attrs or _OWN_NUMBER.search(_name(element))
        for element in elements
    )


def _is_token(opened: list[Element]) -> bool:
    return opened[-1].closest("code, tt, .highlight, .texhtml, .katex, .MathJax") is not None


def _are_cells(closed: list[Element], opened: list[Element]) -> bool:
    """Whether two unstyled elements are in a row that has no text of its own."""
    if not closed or not opened or any("style" in e.attrs or "lang" in e.attrs for e in closed + opened):
        return False
    if closed[-1].tag == opened[-1].tag != "span":
        return False
    row = opened[-1].parent
    beside = [*islice(closed[-1].previous_siblings, 6), *islice(opened[-1].next_siblings, 6)]
    return (
        type(row) is Element
        and row.tag in ("div", "li", "a", "dd")
        and not any(type(node) is Text and node.data.strip() for node in beside)
    )
