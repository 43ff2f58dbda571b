"""Finds a page's byline, and the author in it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from turbohtml import Document, Element, Node, Text

from vera_cli.extract.metadata.linked_data import LinkedData
from vera_cli.text import one_line

_NOT_PROSE = frozenset({"script", "style", "noscript", "title", "option", "button"})
_SOMEONE_ELSE = re.compile(r"\breview|testimon|quote|related|\bcomments?-?(?:list|area)|recent|teaser", re.I)

_AUTHOR_TAGS = (
    "citation_author", "author", "parsely-author", "sailthru.author", "dc.creator", "dcterms.creator", "byl",
    "article:author",
)  # fmt: skip
_MARKED = (
    "[rel~=author], [itemprop~=author], [class*=author i], [class*=byline i], "
    '[class*=username i], [class*=autor i], [class*=auteur i], a[href*="/author"]'
)
_CONTAINERS = frozenset({"html", "body", "main", "article", "form", "label"})
_OTHER_MEANING = re.compile(r"authori[stz]|(?:author|byline)\S*(?:role|job|position|date|label)", re.I)
_BY = (
    r"(?:(?:written|posted|published|authored|submitted|started|created|story|words|article|text) )?by\b"
    r"|(?:about the |post |topic )?authors?\b|autor(?:in|a)?\b|auteure?\b|автор\b|作者|著者|執筆者|撰文"
)
_LEAD_IN = re.compile(rf"(?:{_BY}|(?:von|par|por|door)\b)(?:[\s:：]+|$)", re.I)
_BYLINE = re.compile(rf"(?:^\W*|[|·•/–—,-] |\d )(?:{_BY}|(?-i:Von|Par|Por|Door)\b)(?:[\s:：]+|$)", re.I)
_AFTER_NAME = re.compile(
    r"[|·•]| [/–—-](?: |$)| (?:on|am|le|in|at|[Uu]pdated|[Pp]ublished|[Pp]osted)\b"
    r"| (?:\w+\.? \d\d?\w*,?|\d\d?\w*\.? \w+\.?,?) \d{4}"
)
_NOT_A_NAME = re.compile(
    r"https?:|www\.|^/|\S@\S+\.|[{}<>?!]|:$|^[\W\d]*$|^(?:unknown|null|none|undefined)$", re.I
)
_INTERFACE_TEXT = re.compile(
    r"^\W*\d+\b(?!-)|\b\d{4}\b|^\w+ \d\d?$|^(?:mon|tue|wed|thu|fri|sat|sun)$"
    r"|\b(?:ago|read|more|view|follow|share|log ?in|sign|posts?|comments?"
    r"|updated|published|posted|reviewed|edited|profile|(?:user)?name|bio|all|via|and$)\b",
    re.I,
)


class Byline:
    """The places where a page says who wrote it and when. Only a bounded part of each is looked at."""

    def __init__(
        self, document: Document, tags: dict[str, str], linked: LinkedData, headline: Element | None
    ):
        self.tags = tags
        self.linked = linked
        self._document = document
        self._headline = headline

    @cached_property
    def after_headline(self) -> list[str]:
        texts: list[str] = []
        length = 0
        for text in _texts(islice(self._headline.following, 300)) if self._headline else ():
            texts.append(text)
            length += len(text)
            if len(texts) == 20 or length > 600:
                break
        return texts

    @property
    def before_headline(self) -> list[str]:
        return list(islice(_texts(islice(self._headline.preceding, 60)), 4)) if self._headline else []

    @property
    def is_product(self) -> bool:
        """Whether this is a product's page, where the names and dates shown belong to reviews."""
        return not self.linked.is_article and (
            self.linked.is_product or "product" in self.tags.get("og:type", "")
        )

    def marked(self, selector: str) -> Iterator[Element]:
        """The first matches outside side bars, comments, quotations and teasers."""
        return (element for element in self._document.select(selector)[:30] if not _is_aside(element))


def find_author(byline: Byline, site_names: list[str]) -> str | None:
    """The most credible author's name.

    Many sites give their own name as the author, so that counts only if nobody else is credited.
    """
    sites = {name.casefold() for name in site_names}
    fallback = None
    for name in filter(None, _candidates(byline)):
        if name.casefold() not in sites:
            return name
        fallback = fallback or name
    return fallback


def first_texts(element: Element, count: int) -> list[str]:
    """The first few pieces of visible text inside the element."""
    return list(islice(_texts(islice(element.descendants, 80)), count))


def _texts(nodes: Iterator[Node]) -> Iterator[str]:
    for node in nodes:
        if type(node) is Text and (text := node.data.strip()):
            parent = node.parent
            if isinstance(parent, Element) and parent.tag not in _NOT_PROSE:
                yield " ".join(text[:400].split())


def _is_aside(element: Element) -> bool:
    for ancestor in islice(element.ancestors, 8):
        if not isinstance(ancestor, Element) or ancestor.tag in ("body", "main"):
            break
        if ancestor.tag in ("aside", "nav", "blockquote") or _SOMEONE_ELSE.search(
            (ancestor.attr("class") or "")[:80]
        ):
            return True
    return False


def _candidates(byline: Byline) -> Iterator[str | None]:
    """Names that may be the author's, the most trustworthy first."""
    yield ", ".join(dict.fromkeys(filter(None, map(_name, byline.linked.values("author")[:20]))))
    yield from (_name(byline.tags[name]) for name in _AUTHOR_TAGS if name in byline.tags)
    if byline.is_product:
        return
    texts = byline.after_headline
    for index, text in enumerate(texts):
        if len(text) < 120 and (match := _BYLINE.search(text)):
            yield _shown_name(text[match.end() :] or "".join(texts[index + 1 : index + 2]))
    for element in byline.marked(_MARKED):
        if element.tag not in _CONTAINERS and not _OTHER_MEANING.search(_markers(element)):
            yield from map(_shown_name, first_texts(element, 3))


def _markers(element: Element) -> str:
    return f"{element.attr('class') or ''} {element.attr('href') or ''}"[:200]


def _name(text: str) -> str | None:
    text = one_line(text[:300])
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    text = _AFTER_NAME.split(text, maxsplit=1)[0].strip(" ,;")
    return None if _NOT_A_NAME.search(text) else text


def _shown_name(text: str) -> str | None:
    """The name in a piece of visible text, if it is short and not a sentence, a date or a control's label."""
    name = _name(text)
    if not name or not 1 < len(name) < 70 or _INTERFACE_TEXT.search(name):
        return None
    words = name.split()
    return name if len(words) == 1 or sum(word.islower() for word in words) * 2 < len(words) else None
