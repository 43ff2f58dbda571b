"""Recognises by their names the things that sit inside the content and are not part of it."""

import re
from functools import lru_cache

from turbohtml import Element

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile("[a-z]+")
_BYLINE = {"author", "authors", "byline", "date", "dateline", "meta", "posted", "timestamp", "updated"}
_CAPTION = {"caption", "credit", "credits", "figcaption"}
_NAVIGATION = {
    "bottomlang", "breadcrumb", "breadcrumbs", "button", "feedback", "footer", "menu", "nav", "navbar", "navfooter",
    "navheader", "navigation", "next", "pager", "pagination", "prev", "previous", "toolbar",
}  # fmt: skip
_PROMOTION = {
    "ad", "ads", "adsbygoogle", "advert", "advertisement", "advertising", "affiliate", "banner", "bio", "comment",
    "comments", "cta", "dfp", "donate", "follow", "form", "newsletter", "outbrain", "popular", "promo", "readmore",
    "recirc", "recirculation", "recommended", "related", "share", "sharedaddy", "sharing", "signup", "social",
    "sponsor", "sponsored", "subscribe", "subscription", "taboola", "tags", "teaser", "trending",
}  # fmt: skip
# What a page of prose leaves out, and a reference page keeps.
_EXTRAS = {"carousel", "contents", "gallery", "player", "pullquote", "slideshow", "toc", "video"}
_NEVER_CONTENT = _NAVIGATION | _PROMOTION
_NOT_THE_STORY = _NEVER_CONTENT | _BYLINE | _CAPTION | _EXTRAS


def is_furniture(element: Element, in_manual: bool = False) -> bool:
    """In a manual an ID is made of a heading's words, and a class may name a token or a part of an API."""
    if in_manual:
        return element.tag in ("div", "table", "ul", "footer", "form", "button", "address") and not _NAVIGATION.isdisjoint(_words(f"{element.tag} {element.attr('class') or ''}"))
    name = f"{element.tag} {element.attr('class') or ''} {element.attr('id') or '' if element.tag == 'div' else ''}"
    return not _NOT_THE_STORY.isdisjoint(_words(name))


def is_byline(element: Element) -> bool:
    return element.tag == "time" or not _BYLINE.isdisjoint(_words(element.attr("class") or ""))


def is_caption(element: Element) -> bool:
    return not _CAPTION.isdisjoint(_words(f"{element.tag} {element.attr('class') or ''}"))


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    return frozenset(_WORD.findall(_HUMP.sub(" ", name[:200]).lower()))
