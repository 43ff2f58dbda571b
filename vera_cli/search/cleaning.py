"""Turns what a provider returned into hits that are plain text, have URLs, show no key and come once."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from itertools import islice
from urllib.parse import unquote

from vera_cli import limits
from vera_cli.dates import exact_hit_time, parse_hit_date, parse_hit_time
from vera_cli.errors import ProviderError
from vera_cli.markdown_syntax import TARGET
from vera_cli.net.urls import fallback_favicon, host_of, identity, web_url
from vera_cli.sdk.types import Request, Result
from vera_cli.search.results import Hit
from vera_cli.text import one_line, shorten

_MOST_RESULTS = 200  # a generator may be endless
_ANY_TAG = r"</?[a-zA-Z][^<>]*>"
# In plain text `<div>` and `vector<int>` are content. Only a closed highlight is markup.
_HIGHLIGHT = r"<(b|i|u|em|strong|mark|span)(?: [^<>]*)?>(.{0,500}?)</\1>"
_MARKDOWN = (
    (rf"!?\[([^\[\]]*)(?=\]\((?:https?:|/|#)){TARGET}", r"\1"),
    (r"(?<![\w*])\*\*(?=[^\s*])([^*]*[^\s*])\*\*", r"\1"),
    (r"(?m)(?:^|(?<=\. ))#{1,6} |(?<!\S)#{2,6} |`{3,}", ""),
)
_HIDDEN = "[key]"
_SHORTEST_SECRET = 6  # hiding a "key" of a few letters would garble ordinary words
_SHORTEST_LOOSE_MATCH = 8  # letters and digits
_MOST_ENCODINGS = 3  # one inside another
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
# Markup with letters of its own: tags, the targets of Markdown links, and terminal colours.
_MARKUP = r"<[/!]?[a-zA-Z-][^<>]*>|\]\([^()]*(?:\([^()]*\)[^()]*)?\)|\x1b\[[0-9;]*[a-zA-Z]"
_BACKSLASH_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt])"


def clean_results(results: Iterable[object], markup: str, request: Request) -> tuple[Hit, ...]:
    if isinstance(results, str | bytes | Mapping) or not isinstance(results, Iterable):
        raise ProviderError("service_error", "the provider did not return a list of results")
    given = list(islice(results, _MOST_RESULTS))
    hits: dict[str, Hit] = {}
    for item in given:
        result = _redacted(item, request.key)
        if (url := web_url(result.url)) and (name := identity(url)) not in hits:
            hits[name] = _hit(result, url, markup, request)
    if given and not hits:
        raise ProviderError("service_error", "none of the results has an http(s) URL")
    return tuple(hits.values())


def _redacted(item: object, key: str | None) -> Result:
    fields = (
        item.get(name) if isinstance(item, dict) else getattr(item, name, None) for name in Result._fields
    )
    return Result._make(redact(value, key) if isinstance(value, str) else value for value in fields)


def _hit(result: Result, url: str, markup: str, request: Request) -> Hit:
    page_url = web_url(result.page_url) if request.type == "images" else None
    written = str(result.published) if isinstance(result.published, str | date) else ""
    hit = Hit(
        _plain(result.title, markup, limits.TITLE_CHARS, request.key) or one_line(host_of(page_url or url)),
        url,
        _plain(result.snippet, markup, limits.SNIPPET_CHARS, request.key),
        parse_hit_date(written) if written else None,
        web_url(result.favicon) or fallback_favicon(page_url or url),
        type=request.type,
        published_by=parse_hit_time(written) if written and request.filters.since_time else None,
    )
    if request.type == "news":
        publisher = _plain(result.source, markup, limits.TITLE_CHARS, request.key)
        return hit._replace(source=publisher or one_line(host_of(url)), published_at=exact_hit_time(written))
    if request.type == "images":
        width, height = _pixels(result.width), _pixels(result.height)
        return hit._replace(
            page_url=page_url, width=width, height=height, thumbnail=web_url(result.thumbnail)
        )
    return hit


def _pixels(value: object) -> int | None:
    size = re.fullmatch(r"([1-9][0-9]{0,6})(?:\.0)?", str(value).strip())
    return int(size[1]) if size else None


def _plain(value: object, markup: str, length: int, key: str | None) -> str:
    text = str(value)[: length * 4] if isinstance(value, str | int | float) else ""
    if "<" in text:
        text = re.sub(_ANY_TAG, "", text) if markup == "html" else re.sub(_HIGHLIGHT, r"\2", text)
    if markup == "markdown" and any(mark in text for mark in ("](", "**", "# ", "```")):
        for pattern, replacement in _MARKDOWN:
            text = re.sub(pattern, replacement, text)
    return shorten(redact(one_line(decode_entities(text)), key), length)  # cleaning can join a key's parts


def redact(text: str, key: str | None) -> str:
    """`text` without the key. If the key was disguised, the rest comes back decoded as far as it was."""
    if not key or len(key) < _SHORTEST_SECRET:
        return text
    text = reading = _hide(text, key)
    if not any(mark in text for mark in "%&\\<]\x1b"):  # as in most texts, nothing can be a disguise
        return text
    for simplify in (*(unquote, decode_entities, _decode_backslashes) * _MOST_ENCODINGS, _drop_markup):
        if (simpler := simplify(reading)) != reading:
            reading = _hide(simpler, key)
            if reading != simpler:
                text = reading
    return text


def decode_entities(text: str) -> str:
    """Only whole entities, so that `?a=1&copy=2` stays."""
    if "&" not in text:
        return text
    import html

    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)


def _hide(text: str, key: str) -> str:
    """Hides the key, and its letters and digits in any case and with anything else between them."""
    text = text.replace(key, _HIDDEN)
    letters = _letters(key)
    if len(letters) < _SHORTEST_LOOSE_MATCH or letters not in _letters(text):  # spares compiling a pattern
        return text
    return re.sub("[^a-z0-9]*".join(letters), _HIDDEN, text, flags=re.ASCII | re.IGNORECASE)


def _letters(text: str) -> str:
    return text.encode("ascii", "ignore").translate(None, _NOT_ALPHANUMERIC).lower().decode()


def _decode_backslashes(text: str) -> str:
    """JSON that is quoted whole, and the words of an exception, spell characters this way."""
    if "\\" not in text:
        return text
    return re.sub(_BACKSLASH_ESCAPE, lambda escape: escape[0].encode().decode("unicode_escape"), text)


def _drop_markup(text: str) -> str:
    return re.sub(_MARKUP, "", text) if any(mark in text for mark in ("<", "](", "\x1b")) else text
