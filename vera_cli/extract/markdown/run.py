"""Collects the text, emphasis, links, code and pictures of one paragraph."""

import re
from collections.abc import Callable

from turbohtml import Element, Node, Text

from vera_cli.extract.markdown import inline
from vera_cli.extract.markdown.inline import BREAK, CODE, LINK, PICTURE, STRUCK
from vera_cli.extract.markdown.neighbours import gap_between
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
