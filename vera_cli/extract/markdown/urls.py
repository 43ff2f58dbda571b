"""Works out the URL of a link or a picture, ready to go between Markdown's brackets."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, urljoin

from turbohtml import Element

from vera_cli.text import printable

_LINK_SCHEME = re.compile(r"(?:https?|ftp|mailto|tel):|(?![^/?#]*:)", re.I)
# Most URLs need neither resolving nor escaping, and are spared the cost of urljoin.
_PLAIN = re.compile(r"(https?://[\w.-]+)?(/(?!/)[\w/.%+=&?#:,~@-]*)", re.ASCII)
_BESIDE = re.compile(r"([\w/.-]*+)(#[\w.-]++)?", re.ASCII)
_FOLDER = re.compile(r"https?://[^?#]*/")
_ORIGIN = re.compile(r"https?://[\w.:-]+(?=/|$)", re.ASCII)
_ENDS_A_URL = re.compile(r'[\s<>\\`|"]')
_BRACKETS = re.compile(r"[()]")
_PAIRED_BRACKETS = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_LAZY_SOURCES = (
    "data-src", "data-lazy-src", "data-original", "data-lazy", "data-actualsrc", "data-original-src",
    "data-orig-src", "data-url", "data-echo",
)  # fmt: skip
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"[\s,]*+(\S+?)(?:,+(?:\s|$)|\s+(?:(\d{1,6}(?:\.\d+)?)[wx])?[^,]*|$)")
_FILLER = re.compile(
    r"/(?:[\w-]{0,20}[_-])?(?:spacer|blank|pixel|transparent|placeholder|lazy(?:load)?|loading|clear|1x1)"
    r"\.(?:gif|png|svg)\b",
    re.I,
)
_TINY_STYLE = re.compile(r"(?:^|[;\s])(?:width|height)\s*:\s*[012]px")


def link_url(reference: str, base: str) -> str | None:
    """None for a URL that leads nowhere, or would run a script."""
    if plain := _PLAIN.fullmatch(reference):
        if plain[1]:
            return reference
        if "/." not in reference and (origin := _ORIGIN.match(base)):
            return origin[0] + reference
    elif reference and (beside := _BESIDE.fullmatch(reference)):
        # The pages of a manual link many times to each of a few files.
        folder = _FOLDER.match(base) if beside[1].strip("/") else None
        file = _file_url(beside[1], folder[0] if folder else base)
        if file is not None:
            return file + (beside[2] or "")
    return _resolved(reference, base)


@lru_cache(maxsize=2048)
def _file_url(path: str, base: str) -> str | None:
    """None unless a fragment can simply be added."""
    url = _resolved(f"{path}#x", base)
    return url.removesuffix("#x") if url and "&" not in url else None


def _resolved(reference: str, base: str) -> str | None:
    reference = printable(reference).replace("\t", "").replace("\n", "").strip()
    if reference in ("", "#"):
        return None
    try:
        reference = base.partition("#")[0] + reference if reference[0] == "#" else urljoin(base, reference)
    except ValueError:
        return None
    if not _LINK_SCHEME.match(reference):
        return None
    url = _ENDS_A_URL.sub(_quoted, reference)
    if ("(" in url or ")" in url) and not _PAIRED_BRACKETS.fullmatch(url):
        url = _BRACKETS.sub(_quoted, url)
    return _ENTITY.sub(r"\\&", url) if ";" in url else url


def _quoted(found: re.Match[str]) -> str:
    return quote(found[0])


def picture_url(image: Element, base: str) -> str | None:
    """None for a spacer or a tracking pixel, and for a picture that has no URL."""
    is_lazy = any(map(image.attr, (*_LAZY_SOURCES, *_SOURCE_SETS)))
    sizes = {(image.attr(side) or "").removesuffix("px") for side in ("width", "height")}
    if not is_lazy and (sizes & {"0", "1", "2"} or _TINY_STYLE.search(image.attr("style") or "")):
        return None
    urls = (link_url(source, base) for source in _sources(image) if not _FILLER.search(f"/{source}"))
    return next((found for found in urls if found and not found.startswith(("mailto:", "tel:"))), None)


def _sources(image: Element) -> Iterator[str]:
    """The best first. Where a picture loads late, `src` is only a stand-in."""
    yield from filter(None, map(image.attr, _LAZY_SOURCES))
    yield from _largest(image)
    yield image.attr("src") or ""
    if (picture := image.parent) and picture.matches("picture"):
        for source in picture.select("source"):
            yield from _largest(source)


def _largest(element: Element) -> Iterator[str]:
    for candidates in filter(None, map(element.attr, _SOURCE_SETS)):
        if found := _CANDIDATE.findall(candidates):
            yield max(found, key=lambda candidate: float(candidate[1] or 1))[0]
