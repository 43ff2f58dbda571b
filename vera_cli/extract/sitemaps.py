"""Reads a sitemap or a sitemap index: XML or plain text, gzipped or not."""

import gzip
import io
import re
import zlib
from typing import NamedTuple
from xml.parsers import expat

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.extract.decoding import decode
from vera_cli.extract.kinds import GZIP, listing_kind
from vera_cli.extract.loose_xml import mended
from vera_cli.extract.urls import resolved_url

# Nearly every URL is like this, and is spared the cost of being taken apart.
_PLAIN_URL = re.compile(r"https?://[\w.-]+(?:/[\w/.%+=&?#:,~@-]{0,2000})?", re.ASCII)


class Sitemap(NamedTuple):
    """Absolute http(s) URLs, each once, in the file's order."""

    pages: list[str]
    sitemaps: list[str]


def parse_sitemap(body: bytes, url: str | None = None) -> Sitemap:
    """Raises VeraError if `body` is no sitemap, is damaged or unpacks to too much. `url` is its URL."""
    text = decode(None, _unpacked(body) if body.startswith(GZIP) else body)
    if listing_kind(text) == "sitemap":
        pages, sitemaps = _locations(text)
        return Sitemap(_urls(pages, url), _urls(sitemaps, url))
    if not text.lstrip().lower().startswith(("http://", "https://")):
        raise VeraError("unsupported_content", "this is not a sitemap")
    return Sitemap(_urls(text.splitlines(), None), [])


def read_sitemap(body: bytes, url: str | None, metadata_only: bool) -> Article:
    """One URL a line, and nothing else, so that the content can be given to `fetch -`."""
    if metadata_only:
        return Article()
    pages, sitemaps = parse_sitemap(body, url)
    if not pages and not sitemaps:
        raise VeraError("no_content", "the sitemap lists no URL")
    notices = ("this is a sitemap index, which lists further sitemaps",) if sitemaps else ()
    content = "\n".join([*pages, *sitemaps]).replace("](", "%5D(")  # which Markdown would take for a link
    return Article(content=content, notices=notices, headings=())


def _unpacked(body: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.DOCUMENT_BYTES + 1)
    except OSError, EOFError, zlib.error:
        raise VeraError("unreadable", "the sitemap's compression is damaged or cut short") from None
    if len(unpacked) > limits.DOCUMENT_BYTES:
        raise VeraError("too_large", f"the sitemap unpacks to over {limits.DOCUMENT_BYTES // limits.MIB} MiB")
    return unpacked


def _locations(text: str) -> tuple[list[str], list[str]]:
    """What each <url> and each <sitemap> gives as its own <loc>. Those of pictures and videos lie deeper."""
    found: dict[str, list[str]] = {"url": [], "sitemap": []}
    path: list[str] = []
    pieces: list[str] = []

    def enter(name: str, _: object) -> None:
        path.append(name)
        pieces.clear()

    def leave(name: str) -> None:
        if len(path) == 3 and name.endswith("loc"):
            prefix, colon, holder = path[1].rpartition(":")
            if holder in found and name == f"{prefix}{colon}loc":
                found[holder].append("".join(pieces))
        path.pop()

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.CharacterDataHandler = pieces.append
    try:
        parser.Parse(mended(text), True)
    except expat.ExpatError as error:
        # Caches and servers append notes of their own after the end.
        if path or not (found["url"] or found["sitemap"]):
            reason = expat.ErrorString(error.code)
            raise VeraError("unreadable", f"the sitemap is damaged or cut short ({reason})") from None
    return found["url"], found["sitemap"]


def _urls(written: list[str], base: str | None) -> list[str]:
    found = (
        one if _PLAIN_URL.fullmatch(one) else resolved_url(one, base or "") for one in map(str.strip, written)
    )
    return list(dict.fromkeys(filter(None, found)))
