"""Finds text that is laid out on the page, but styled so that nobody could read it."""

import re
from collections.abc import Iterator
from itertools import islice, permutations
from typing import NamedTuple

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import Inventory, children_of, class_of, has_text
from vera_cli.extract.normalize.style_rules import StyleSheet

_END = r"\s*(?:[;}!]|$)"
_ZERO = rf"(?:0*\.)?0+[a-z%]*{_END}"
_SPECK = rf"(?:{_ZERO}|(?:0?\.\d+|1)p[xt]{_END})"
_FAR = r"(?:(?:\d{4,}|999)(?:\.\d+)?(?:p[xt]|%)|\d{3,}(?:r?em|v[wh]|cm|in))"
_VERY_FAR = r"(?:[4-9]\d{3}|\d{5})"  # a smaller margin may centre a wide box
_WHITE = rf"(?:white|#fff(?:fff)?|#FFF(?:FFF)?){_END}"
_TINY = rf"(?:{_SPECK}|0?\.0\d+r?em|\d%)"
_FAINT = rf"(?:0|0?\.0(?:[0-4]\d*)?|[0-4]%){_END}"
_CLEAR = (
    r"(?:transparent|#\w{3}0\b|#\w{6}00\b"
    r"|(?:rgb|hsl)a?\((?:(?:[^,)]{1,9},){3}|[^/)]{1,30}/)\s*(?:0|0?\.0(?:[0-4]\d*)?|[0-4]%)\s*\))"
)
_NO_AREA = (
    r"(?:inset\(\s*(?:[5-9]\d|100)%\s*\)|circle\(\s*0(?:px|%)?[\s)]"
    r"|polygon\((?:\s*0(?:px|%)?[\s,]*+)+\))"
)
_NO_RECTANGLE = r"rect\((?:\s*[01](?:px)?[\s,]*+){4}\)"
_ROOM = r"[^;}]{0,30}(?:[1-9]\d*+(?:\.\d+)?(?:%|r?em|v[wh])|\d\dpx)"
_MOVES = r"(?:transition|animation)(?!\s*:\s*none)|will-change"
_FADES_IN = re.compile(
    r"fade|reveal|anim|\baos|\bwow\b|scroll|motion|appear|transition|duration|lazy|cloak|in-?view|gsap"
    r"|\bjs-|x-show|data-(?:w-id|ix|sal|sr|framer)"
)


class _Trick(NamedTuple):
    """One way to hide text. Each pattern starts with a fixed word, which is quick to find in a long sheet."""

    hides: str
    shows: str  # a declaration that undoes it, in some state or on some screen
    needs: str = ""  # one without which it hides nothing
    is_inherited: bool = False  # so that a child can undo it
    folds: bool = False  # tabs, slides and accordions are closed this way too


_CUTS_OFF = r"overflow(?:-[xy])?\s*:\s*(?:hidden|clip)"
_PLACED = rf"position\s*:\s*(?:absolute|fixed)|:\s*-{_VERY_FAR}"
_ON_WHITE = _Trick(
    rf"color(?<![\w-]color)\s*:\s*{_WHITE}",
    rf"(?<![\w-])(?:color|background(?:-color|-image)?)\s*:\s*+(?!{_WHITE})|text-s(?:troke|hadow)",
    is_inherited=True,
)
_TRICKS = (
    _ON_WHITE,
    _Trick(
        rf"font(?:-size\s*:\s*{_TINY}|\s*:\s*0(?:px)?[/ ])",
        rf"font(?:-size)?\s*:\s*+(?!{_TINY}|inherit|0(?:px)?[/ ]|[\d.]+(?:em|%))|animation",
        is_inherited=True,
    ),
    _Trick(
        rf"color(?:(?<![\w-]color)|(?<=fill-color))\s*:\s*{_CLEAR}",
        rf"(?<![\w-])color\s*:\s*+(?!{_CLEAR}|inherit)|background-clip\s*:\s*text|text-s(?:troke|hadow)|animation",
        is_inherited=True,
    ),
    _Trick(
        rf"text-indent\s*:\s*-{_FAR}",
        rf"text-indent\s*:\s*+(?!-{_FAR})|padding-left\s*:\s*{_FAR}"
        r"|background[^;}]{0,80}url\(",  # a picture of the same words
        is_inherited=True,
    ),
    _Trick(rf"clip-path\s*:\s*{_NO_AREA}", rf"clip-path\s*:\s*+(?!{_NO_AREA})|{_MOVES}"),
    _Trick(rf"clip\s*:\s*{_NO_RECTANGLE}", rf"clip\s*:\s*+(?!{_NO_RECTANGLE})|{_MOVES}", _PLACED),
    _Trick(
        rf"opacity(?<!-opacity)(?:\s*:\s*{_FAINT}|\(0%?\))",
        rf"opacity\s*:\s*+(?!{_FAINT})|{_MOVES}|(?<!text-)transform\s*:\s*+(?!none)|blur\(",
        folds=True,
    ),
    _Trick(
        rf"height(?:(?<!-height)|(?<=max-height))\s*:\s*{_SPECK}",
        rf"(?<!line-)height\s*:\s*+(?!{_SPECK})|padding(?:-top|-bottom)?\s*:{_ROOM}|{_MOVES}",
        _CUTS_OFF,
        folds=True,
    ),
    _Trick(
        rf"width(?:(?<!-width)|(?<=max-width))\s*:\s*{_SPECK}",
        rf"width\s*:\s*+(?!{_SPECK})|flex(?:-grow)?\s*:|{_MOVES}",
        _CUTS_OFF,
        folds=True,
    ),
    _Trick(
        r"transform\s*:\s*(?:scale[xyXY]?\(0(?:,\s*0)?\)|translate[xyXY]?\(-(?:9999|\d{5}))",
        rf"transform\s*:\s*(?:none|scale[xyXY]?\(1|translate[xyXY]?\(0)|{_MOVES}",
        folds=True,
    ),
    *(
        _Trick(
            rf"{side}(?:(?<!-{side})\s*:\s*-{_FAR}|\s*:\s*-{_VERY_FAR})",
            rf"{side}\s*:\s*+(?!-{_FAR}|-{_VERY_FAR})|{_MOVES}",
            _PLACED,
            folds=True,
        )
        for side in ("left", "right", "top")
    ),
    *(
        _Trick(
            rf"{first}\s*:\s*{_WHITE}(?<=;)[^}}]{{0,200}}?(?<![\w-]){second}\s*:\s*{_WHITE}",
            _ON_WHITE.shows,
            is_inherited=True,
        )
        for first, second in permutations((r"color(?<![\w-]color)", "background(?:-color)?"))
    ),
)
_INHERITS = frozenset(("span", "b", "i", "em", "strong", "small", "u", "font", "p", "div"))
_WHITE_GROUND = re.compile(rf"background(?:-color)?\s*:\s*{_WHITE}")
_OTHER_GROUND = re.compile(
    rf"background(?:-color|-image)?\s*:\s*+(?!{_WHITE})|position\s*:|margin[^;}}]{{0,30}}-\d"
)


class Unreadable(NamedTuple):
    element: Element
    by_rule: bool  # and not by its own `style`
    may_open: bool


def unreadable(page: Inventory, sheet: StyleSheet) -> Iterator[Unreadable]:
    for trick in _TRICKS:
        hides = re.compile(trick.hides)
        inline = dict.fromkeys(page.styled(hides))
        walked: set[Element] = set()
        for element in inline | dict.fromkeys(() if trick is _ON_WHITE else sheet.elements_with(hides)):
            if (
                element not in walked
                and has_text(element)
                and _holds(trick, element, sheet, element in inline)
            ):
                parts = _heirs(element, trick, sheet, walked) if trick.is_inherited else [element]
                yield from (Unreadable(part, element not in inline, trick.folds) for part in parts)


def fades_in(element: Element) -> bool:
    """Whether its names say that a script shows it as the page loads or scrolls."""
    return _FADES_IN.search(f"{class_of(element)} {' '.join(element.attrs)}".lower()) is not None


def _holds(trick: _Trick, element: Element, sheet: StyleSheet, is_inline: bool) -> bool:
    if trick.needs and not sheet.may_have(element, re.compile(trick.needs)):
        return False
    if fades_in(element) or (trick.hides.startswith("color") and _is_painted(element, sheet)):
        return False
    if trick is _ON_WHITE and not _is_on_white(element, sheet):
        return False
    if trick.hides.startswith("opacity") and not is_inline and sheet.is_partial and sheet.is_scripted:
        return False  # a script adds a class, and the linked sheet has the rule that fades it in
    shows = re.compile(trick.shows)
    if is_inline and trick.is_inherited:  # no rule outweighs that
        return not shows.search((element.attr("style") or "").lower())
    return not sheet.may_have(element, shows)


def _is_on_white(element: Element, sheet: StyleSheet) -> bool:
    """Whether a box close around it is white, and nothing could come between the two."""
    for box in (element, *islice(element.ancestors, 3)):
        if (
            type(box) is not Element
            or sheet.may_have(box, _OTHER_GROUND)
            or box.matches("[bgcolor], [background]")
        ):
            break
        if _WHITE_GROUND.search((box.attr("style") or "").lower()):
            return True
        if sheet.is_partial and not (box.tag in _INHERITS and box.matches(":not([class], [id])")):
            break
    return False


def _is_painted(element: Element, sheet: StyleSheet) -> bool:
    """Whether a gradient or an outline shows the shape of transparent letters."""
    paint = re.compile(r"background-clip\s*:\s*text|text-s(?:troke|hadow)")
    return any(
        sheet.may_have(own, paint) or re.search("gradient|clip-text|stroke|outline", class_of(own))
        for own in (element, element.parent)
        if type(own) is Element
    )


def _heirs(element: Element, trick: _Trick, sheet: StyleSheet, walked: set[Element]) -> list[Element]:
    """The parts of the element that nothing sets back. `font-size: 0` may only close gaps between boxes."""
    shows = re.compile(trick.shows)
    # A browser's own style gives these a size or a colour.
    by_default = (
        "font[size], button" if trick.hides.startswith("font") else "font[color], a[href], mark, button"
    )

    def is_set_back(inner: Element, is_wrapped: bool) -> bool:
        is_reached = "class" in inner.attrs or inner.tag not in _INHERITS or inner.matches("[class] > div")
        return (
            (is_wrapped and sheet.is_partial and is_reached)
            or (not trick.hides.startswith("text-indent") and inner.matches(by_default))
            or sheet.may_have(inner, shows)
            or (is_wrapped and sheet.is_declared_for_tag(inner.tag, shows))
        )

    heirs, waiting = [], [element]
    while waiting:
        walked.add(outer := waiting.pop())
        if not (children := children_of(outer)):
            heirs.append(outer)
            continue
        texts = [node for node in outer if type(node) is Text and has_text(node)]
        heirs += [text.wrap(Element("span")) for text in texts]
        # Words of its own show that it is no mere wrapper.
        waiting += [child for child in children if not is_set_back(child, not texts)]
    return heirs
