"""Finds the frame that holds a page's content."""

import re

from turbohtml import Element

from vera_cli.extract.barriers.shells import only_waits
from vera_cli.extract.screen import Screen
from vera_cli.extract.urls import resolved_url

_LONGEST_INTRODUCTION = 300
_FEW_LINKS = 200
_SMALL_PIXELS, _LARGE_PIXELS = 100, 500
_MAIN = "main|content|body|text|right|haupt|inhalt|class"
_SIDE = r"nav|menu|toc\b|top|banner|head|foot|bottom|left|side|logo|list|blank"
_WIDGET = (
    r"captcha|doubleclick|googletagmanager|syndication|\bads?\b|advert|analytics|pixel|consent|cookie|chat"
    r"|widget|plugins|comments|newsletter"
)
_PLAYER = r"/embed|player|video|/maps?\b"


def only_frame(screen: Screen, base: str) -> str | None:
    """The URL of the frame, if the page has nothing of its own to say."""
    if frames := screen.document.select("frameset frame[src]")[:20]:
        return _best(frames, base)
    if not all(only_waits(line.text) for line in screen.having("text")) or screen.amount("link") > _FEW_LINKS:
        return None
    return _best(_inline_frames(screen), base)


def main_frame(screen: Screen, base: str) -> str | None:
    """The URL of a large frame that the page only introduces."""
    if screen.amount("text") > _LONGEST_INTRODUCTION:
        return None
    large = (frame for frame in _inline_frames(screen) if _height(frame) >= _LARGE_PIXELS)
    return _best([frame for frame in large if not re.search(_PLAYER, _source(frame))], base)


def _inline_frames(screen: Screen) -> list[Element]:
    return [
        frame
        for frame in screen.frames[:20]
        if _height(frame) >= _SMALL_PIXELS and not re.search(_WIDGET, _label(frame))
    ]


def _best(frames: list[Element], base: str) -> str | None:
    """By its name, then its size. Among equals the last, since menus come first."""

    def rank(frame: Element) -> tuple[int, int]:
        label = _label(frame)
        return bool(re.search(_MAIN, label)) - bool(re.search(_SIDE, label)), _height(frame)

    urls = (resolved_url(_source(frame), base) for frame in sorted(frames, key=rank)[::-1])
    return next(filter(None, urls), None)


def _source(frame: Element) -> str:
    return frame.attr("data-src") or frame.attr("src") or ""


def _label(frame: Element) -> str:
    names = (frame.attr(attribute) or "" for attribute in ("name", "id", "class"))
    return " ".join([*names, _source(frame).partition("?")[0]]).lower()


def _height(frame: Element) -> int:
    """In pixels, taking a window for 1,000. A browser's default is 150."""
    styled = re.search(r"(?<![\w-])height\s*:([^;]*)", frame.attr("style") or "")
    size = re.search(r"(\d{1,5})[\d.]*\s*(%|vh)?", styled[1] if styled else frame.attr("height") or "")
    return int(size[1]) * (10 if size[2] else 1) if size else 150
