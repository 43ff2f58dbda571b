"""What a nearly empty page shows, apart from its site's menus. A fuller page is given up on early."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from turbohtml import Document, Element, Node, Text

MOST_TEXT = 2500
_MOST_ELEMENTS = 1500
_UNSEEN = frozenset({"script", "style", "title", "noscript", "noframes", "iframe", "template"})
_NOT_TEXT = _UNSEEN | {"svg", "select", "textarea", "canvas", "video", "audio", "object"}
_INLINE = frozenset(
    [
        "abbr",
        "b",
        "bdi",
        "big",
        "br",
        "cite",
        "code",
        "em",
        "font",
        "i",
        "kbd",
        "mark",
        "q",
        "s",
        "small",
        "span",
        "strong",
        "sub",
        "sup",
        "time",
        "tt",
        "u",
    ]
)
_CHROME_TAGS = frozenset({"nav", "footer", "aside"})
_CHROME_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search"})
_CHROME_NAME = re.compile(
    r"(?:^| )(?:(?:site|page|global|main|top)[-_]?)?(?:footer|nav|navbar|navigation|menu|sidebar|topbar"
    r"|breadcrumbs?|copyright|masthead)(?: |$)"
)
_BANNER_NAME = re.compile(
    r"cookie(?!s?(?: |$))|consent|gdpr|onetrust|didomi|usercentrics|klaro|sp_message|\bcmp\b|\bcc-(?:main"
    r"|window)"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_SMALL_PRINT = re.compile(r"(?:^[^.…。]{0,40}©|©|\(c\) ?\d{4}|copyright\W+(?:c\W+)?\d{4}).{0,120}$", re.I)
TITLE_SEPARATOR = re.compile(r" [-–—·•»/] | ?[|｜] ?|:+ |：")

Role = Literal["text", "heading", "link", "control"]


class ScreenLine(NamedTuple):
    """A run of text, and the block, link or control that it is in."""

    text: str
    role: Role
    holder: Element
    in_banner: bool  # what the markup calls a consent banner

    @property
    def is_sentence(self) -> bool:
        """Whether it says something, as a date, a byline or a label does not."""
        return self.role == "text" and (weight(self.text) >= 60 or self.text[-1] in ".!?。！？।؟")


class Screen:
    """The lines of a page's own, and its fields and frames. Make one with `read_screen`."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.lines: list[ScreenLine] = []
        self.fields: list[Element] = []
        self.frames: list[Element] = []

    def having(self, role: Role) -> list[ScreenLine]:
        return [line for line in self.lines if line.role == role and not line.in_banner]

    def amount(self, role: Role) -> int:
        return sum(weight(line.text) for line in self.having(role))

    @cached_property
    def sentences(self) -> list[ScreenLine]:
        return [line for line in self.having("text") if line.is_sentence]

    @cached_property
    def headline(self) -> str:
        """The first `<h1>`, or else a heading that comes before all that the page says."""
        first = next((line for line in self.lines if line.role == "heading" or line.is_sentence), None)
        top = next((line for line in self.having("heading") if line.holder.tag == "h1"), first)
        return top.text if top and top.role == "heading" else ""

    @cached_property
    def names(self) -> list[str]:
        """What the page calls itself: its headline, its title, and their parts."""
        title = self.document.select_one("title")
        wholes = (self.headline[:200], " ".join(title.text[:200].split()) if title else "")
        return [name for whole in wholes for name in (whole, *TITLE_SEPARATOR.split(whole)) if name]

    def has_story_without(self, element: Element) -> bool:
        """Whether the page marks a main part that says something, and `element` is outside it."""
        parts = {
            part for line in self.sentences if (part := line.holder.closest("main, article, [role=main]"))
        }
        return bool(parts) and parts.isdisjoint(element.ancestors)

    @cached_property
    def has_samples(self) -> bool:
        """Code and data mark a page that explains a wall, and is none."""
        return self.document.select_one("pre, samp, blockquote, dl, th ~ th") is not None


def weight(text: str) -> int:
    """The length of a text, with a Chinese, Japanese or Korean character as about three."""
    extra = len(text.encode(errors="replace")) - len(text)
    return len(text) + (extra if extra > len(text) and max(text) >= "\u2e80" else 0)


def read_screen(document: Document) -> Screen | None:
    """None as soon as the page proves to have plenty of its own."""
    screen, length, elements = Screen(document), 0, 0
    body = document.select_one("body") or Element("body")
    runs: list[tuple[list[str], Role, Element, bool]] = []
    pending: list[tuple[Iterator[Node], Role, Element, bool]] = [(iter(body), "text", body, False)]
    while pending:
        nodes, role, holder, in_banner = pending[-1]
        if (node := next(nodes, None)) is None:
            pending.pop()
        elif type(node) is Text:
            if runs and runs[-1][2] is holder:
                runs[-1][0].append(node.data)
            elif not node.data.isspace():
                runs.append(([node.data], role, holder, in_banner))
            length += weight(node.data.strip()) if role == "text" and not in_banner else 0
        elif type(node) is Element and not _is_skipped(node, name := _name(node)):
            elements += 1
            if node.tag == "iframe":
                screen.frames += [] if in_banner else [node]
            elif node.tag == "input":
                screen.fields.append(node)
                if (node.attr("type") or "").lower() in ("submit", "button"):
                    runs.append(([node.attr("value") or ""], "control", node, in_banner))
            elif node.tag not in _NOT_TEXT:
                inner = _role(node, role)
                stays = node.tag in _INLINE or (inner == role != "text")
                is_banner = in_banner or bool(name and _BANNER_NAME.search(name))
                pending.append((iter(node), inner, holder if stays else node, is_banner))
                if node.tag == "br" and runs:
                    runs[-1][0].append(" ")
        if length > MOST_TEXT or elements > _MOST_ELEMENTS:
            return None
    for texts, role, holder, in_banner in runs:
        text = _SMALL_PRINT.sub("", " ".join("".join(texts).split())).rstrip()
        if text and not (role == "link" and _is_jump(holder, is_first=not screen.lines)):
            screen.lines.append(ScreenLine(text, role, holder, in_banner))
    return screen


def _name(element: Element) -> str:
    return f"{element.attr('id') or ''} {element.attr('class') or ''}".strip().lower()


def _is_skipped(element: Element, name: str) -> bool:
    if element.tag in _CHROME_TAGS or element.attr("role") in _CHROME_ROLES or _CHROME_NAME.search(name):
        is_login_bar = element.select_one("[type=password i]") and not element.select_one("a")
        return not (
            element.select_one("main, article, h1") or (is_login_bar and "nav" in f"{element.tag} {name}")
        )
    if element.tag == "header" or name in ("header", "site-header"):
        return not element.closest("main, article") and not element.select_one("h1:not(:has(a))")
    return "hidden" in element.attrs or bool(_HIDING_STYLE.search(element.attr("style") or ""))


def _is_jump(link: Element, is_first: bool) -> bool:
    """Whether it is "Skip to main content", in any language."""
    target = link.attr("href") or ""
    return bool(re.match(r"#\w", target)) and (is_first or bool(re.search("(?i)main|content|skip", target)))


def _role(element: Element, outer: Role) -> Role:
    tag = element.tag
    if tag in ("button", "label", "legend") or element.attr("role") == "button":
        return "control"
    if outer != "text":
        return outer
    if tag == "a" and "href" in element.attrs:
        return "link"
    return "heading" if tag in ("h1", "h2", "h3", "h4", "h5", "h6") else "text"


def shown_text(document: Document) -> str | None:
    """All the text that a browser would show, menus included, or None as soon as there is much of it."""
    texts: list[str] = []
    length = 0
    pending: list[Iterator[Node]] = [iter(document)]
    while pending:
        node = next(pending[-1], None)
        if node is None:
            pending.pop()
        elif type(node) is Element and node.tag not in _UNSEEN:
            pending.append(iter(node))
        elif type(node) is Text and (text := " ".join(node.data.split())):
            texts.append(text)
            length += len(text)
            if length > MOST_TEXT:
                return None
    return " ".join(texts)
