"""Recognises by their names the things that sit inside the content and are not part of it."""

import re
from functools import lru_cache

from turbohtml import Element

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile("[a-z]+")
_BYLINE = {"author", "authors", "byline", "date", "dateline", "meta", "posted", "timestamp", "updated"}
_CAPTION = {"caption", "credit", "credits", "figcaption"}
_NAVIGATION = {
    "bottomlang", "breadcrumb", "breadcrumbs", "button", "feedback", "footer", "menu", "nav", "navbar",
    "navfooter", "navheader", "navigation", "navigationbar", "printfooter", "next", "pager", "pagination",
    "prev", "previous", "toolbar",
}  # fmt: skip
_PROMOTION = {
    "ad", "ads", "adsbygoogle", "advert", "advertisement", "advertising", "affiliate", "banner", "bio",
    "comment", "comments", "cta", "dfp", "donate", "follow", "form", "newsletter", "outbrain", "popular",
    "promo", "readmore", "recirc", "recirculation", "recommended", "related", "share", "sharedaddy",
    "sharing", "signup", "social", "sponsor", "sponsored", "subscribe", "subscription", "taboola", "tags",
    "teaser", "trending",
}  # fmt: skip
# What a page of prose leaves out, and a reference page keeps.
_EXTRAS = {"carousel", "contents", "gallery", "player", "slideshow", "toc", "video"}
_INSERT = re.compile(
    r"(?:^| )(?!no|has|with)(?:[a-z]+[-_]+){0,2}"
    r"(?:ads?|advert\w*|newsletter|related|shar(?:e|ing)|sign-?up|subscribe)(?![a-z])(?![-_]free)",
    re.I,
)
_BARS = {"address", "button", "div", "footer", "table", "ul"}
_NO_ILLUSTRATION = _NAVIGATION | _PROMOTION | _BYLINE | {"avatar", "icon", "logo", "sidebar"}
_NOT_THE_STORY = _NAVIGATION | _PROMOTION | _BYLINE | _CAPTION | _EXTRAS


def is_furniture(element: Element) -> bool:
    # The ID of a section or a heading is made of its own words.
    name = element.attr("id") if element.tag == "div" else None
    return not _NOT_THE_STORY.isdisjoint(_words(f"{element.tag} {element.attr('class') or ''} {name or ''}"))


def is_insert(element: Element) -> bool:
    """Stricter, for what the model would keep. A page about advertising has the word deep in longer names."""
    classes = element.attr("class")
    return (
        classes is not None and _INSERT.search(classes) is not None and not element.select_one("pre, table")
    )


def is_around_the_story(element: Element) -> bool:
    """Whether a picture in the element is the site's or an advertiser's, and no illustration."""
    return not _NO_ILLUSTRATION.isdisjoint(_words(f"{element.tag} {element.attr('class') or ''}"))


def is_navigation(element: Element) -> bool:
    """Stricter, for manuals, where a name may be that of a token or of a part of an API."""
    return element.tag in _BARS and (
        element.attr("id") in _NAVIGATION
        or not _NAVIGATION.isdisjoint(_words(f"{element.tag} {element.attr('class') or ''}"))
    )


def is_byline(element: Element) -> bool:
    return element.tag == "time" or not _BYLINE.isdisjoint(_words(element.attr("class") or ""))


def is_caption(element: Element) -> bool:
    return not _CAPTION.isdisjoint(_words(f"{element.tag} {element.attr('class') or ''}"))


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    return frozenset(_WORD.findall(_HUMP.sub(" ", name[:200]).lower()))
