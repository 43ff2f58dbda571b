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
_INTRUSION = {
    "ad", "ads", "adsbygoogle", "advert", "advertisement", "advertising", "bio", "comment", "comments", "dfp",
    "outbrain", "sponsor", "sponsored", "taboola",
}  # fmt: skip
_PROMOTION = {
    "affiliate", "banner", "cta", "donate", "follow", "form", "newsletter", "popular", "promo", "readmore",
    "recirc", "recirculation", "recommended", "related", "share", "sharedaddy", "sharing", "signup", "social",
    "subscribe", "subscription", "tags", "teaser", "trending",
}  # fmt: skip
_ADMONITION = {
    "admonition", "callout", "caution", "correction", "danger", "important", "note", "tip", "warning",
}  # fmt: skip
_DATA = "pre, table, blockquote"
# What a page of prose leaves out, and a reference page keeps.
_EXTRAS = {"carousel", "contents", "gallery", "player", "slideshow", "toc", "video"}
_INSERT = re.compile(
    r"(?:^| )(?!no|has|with)(?:[a-z]+[-_]+){0,2}"
    r"(?:(?P<ad>ads?|advert\w*)|newsletter|related|shar(?:e|ing)|sign-?up|subscribe)(?![a-z])(?![-_]free)",
    re.I,
)
_BARS = {"address", "button", "div", "footer", "table", "ul"}
_OFFERS = _NAVIGATION | _PROMOTION
_NO_ILLUSTRATION = _OFFERS | _INTRUSION | _BYLINE | {"avatar", "icon", "logo", "sidebar"}
_NOT_THE_STORY = _INTRUSION | _BYLINE | _CAPTION | _EXTRAS


def is_furniture(element: Element) -> bool:
    # The ID of a section or a heading is made of its own words.
    name = element.attr("id") if element.tag == "div" else None
    words = name_words(f"{element.tag} {element.attr('class') or ''} {name or ''}")
    if not _NOT_THE_STORY.isdisjoint(words):
        return True
    return not _OFFERS.isdisjoint(words) and _offers_something(element)


def is_insert(element: Element) -> bool:
    """Stricter, for what the model would keep. A page about advertising has the word deep in longer names."""
    found = _insert_name(element.attr("class") or "")
    return found is not None and (
        _offers_something(element) or bool(found["ad"] and not element.select_one(_DATA))
    )


def is_admonition(element: Element) -> bool:
    is_named = not _ADMONITION.isdisjoint(name_words(element.attr("class") or ""))
    return is_named and not element.select_one("button, form")


def _offers_something(element: Element) -> bool:
    """A share price or a restaurant's menu has nothing to click."""
    has_control = element.tag in ("button", "form") or element.select_one("a, button, form") is not None
    return has_control and not element.select_one(_DATA)


def is_around_the_story(element: Element) -> bool:
    """Whether a picture in the element is the site's or an advertiser's, and no illustration."""
    return not _NO_ILLUSTRATION.isdisjoint(name_words(f"{element.tag} {element.attr('class') or ''}"))


def is_navigation(element: Element) -> bool:
    """Stricter, for manuals, where a name may be that of a token or of a part of an API."""
    return element.tag in _BARS and (
        element.attr("id") in _NAVIGATION
        or not _NAVIGATION.isdisjoint(name_words(f"{element.tag} {element.attr('class') or ''}"))
    )


def is_byline(element: Element) -> bool:
    return element.tag == "time" or not _BYLINE.isdisjoint(name_words(element.attr("class") or ""))


def is_caption(element: Element) -> bool:
    return not _CAPTION.isdisjoint(name_words(f"{element.tag} {element.attr('class') or ''}"))


@lru_cache(maxsize=4096)
def _insert_name(classes: str) -> re.Match[str] | None:
    return _INSERT.search(classes[:200])


@lru_cache(maxsize=4096)
def name_words(name: str) -> frozenset[str]:
    return frozenset(_WORD.findall(_HUMP.sub(" ", name[:200]).lower()))
