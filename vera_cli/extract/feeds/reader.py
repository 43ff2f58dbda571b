"""Reads a feed into an Article, whose content is a list of its entries."""

import hashlib
import json
import re
from typing import Any

from vera_cli import limits
from vera_cli.dates import parse_hit_date
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article, Entry, entry_list
from vera_cli.extract.decoding import decode
from vera_cli.extract.feeds.written import Feed, FeedItem, text_of_html
from vera_cli.extract.markdown import inline
from vera_cli.extract.markdown.style import Style
from vera_cli.extract.markdown.urls import link_url
from vera_cli.extract.urls import resolved_url
from vera_cli.text import one_line, printable, shorten

_CUT_SHORT = "the feed is cut short, so entries may be missing"


def read_feed(body: bytes, content_type: str | None, style: Style, metadata_only: bool) -> Article:
    text = decode(content_type, body)
    if text.lstrip().startswith("{"):
        feed = read_json_feed(text)
    else:
        from vera_cli.extract.feeds.xml_feed import read_xml_feed

        feed = read_xml_feed(text)
    if feed is None:
        return Article(content=None if metadata_only else printable(text), headings=())
    article = Article(
        title=_line(feed.title, limits.TITLE_CHARS),
        description=_line(feed.description, limits.SNIPPET_CHARS),
        author=_line(feed.author, limits.TITLE_CHARS),
        language=_line(feed.language, 35),
    )
    if metadata_only:
        return article
    pairs = _entries(feed, style.base or resolved_url(feed.home, "") or "")
    entries = [entry for entry, _ in pairs]
    content, spans = entry_list([_listed(entry, style) for entry in entries])
    return article._replace(
        content=content or "The feed has no entries.",
        entries=entries,
        entry_spans=spans,
        entry_marks=[(one.id, one.link, one.dates[:1], one.title, one.summary) for _, one in pairs],
        headings=() if style.as_text else None,
        notices=(_CUT_SHORT,) if feed.is_cut_short else (),
    )


def _entries(feed: Feed, base: str) -> list[tuple[Entry, FeedItem]]:
    """Where a feed gives different entries one id, each after the oldest gets an id made from its words."""
    entries: dict[str, tuple[Entry, FeedItem]] = {}
    for item in reversed(feed.items):
        entry = Entry(
            _id(item),
            _line(item.title, limits.TITLE_CHARS),
            resolved_url(item.link, base),
            next(filter(None, map(_day, item.dates)), None),
            _line(item.author or feed.author, limits.TITLE_CHARS),
            _line(item.summary, limits.SNIPPET_CHARS),
        )
        if entry.id in entries and entries[entry.id][0] != entry:
            entry = entry._replace(id=_digest(entry.id, item.link, item.title, item.dates, item.summary))
        if entry.title or entry.url or entry.summary:
            entries[entry.id] = entry, item
    return list(entries.values())[::-1]


def _id(item: FeedItem) -> str:
    """From the entry as it is written, so neither its place nor the feed's URL changes it."""
    own = one_line(item.id or item.link)
    if own and len(own) <= limits.TITLE_CHARS and not re.search(r"//[^/]*@", own):
        return own
    return _digest(own) if own else _digest(item.title or item.summary, item.dates[:1])


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _day(written: str) -> str | None:
    return parse_hit_date(written) if re.search(r"\d", written) and "ago" not in written else None


def _line(text: str, length: int) -> str | None:
    return shorten(one_line(text), length) or None


def _listed(entry: Entry, style: Style) -> str:
    def words(text: str) -> str:
        return text if style.as_text else inline.escaped_line(inline.escaped(text))

    url = entry.url if style.links else None
    heading = entry.title or "Untitled"
    if style.as_text:
        lines = [heading, url]
    elif url:
        label = re.sub(
            r"\\.|([\[\]])", lambda found: f"\\{found[1]}" if found[1] else found[0], inline.escaped(heading)
        )
        lines = [f"[{label}]({link_url(url, '')})"]
    else:
        lines = [words(heading)]
    details = ", ".join(filter(None, (entry.published, entry.author)))
    lines += [words(details), words(entry.summary or "")]
    return "- " + ("\n  " if style.as_text else "  \n  ").join(filter(None, lines))


def read_json_feed(text: str) -> Feed | None:
    """None for JSON that only quotes a feed."""
    try:
        feed = json.loads(text, strict=False)
    except ValueError, RecursionError:
        if re.match(r'\s*\{\s*"version"\s*:\s*"[^"]*jsonfeed', text):
            raise VeraError("unreadable", "the feed is damaged or cut short") from None
        return None
    if "jsonfeed.org" not in _text(feed, "version"):
        return None
    if not isinstance(feed.get("items"), list):
        raise VeraError("unreadable", "the feed has no list of items")
    return Feed(
        _text(feed, "title"),
        _text(feed, "description"),
        _authors(feed),
        _text(feed, "language"),
        _text(feed, "feed_url", "home_page_url"),
        [_item(item) for item in _objects(feed["items"])],
    )


def _item(item: dict[str, Any]) -> FeedItem:
    return FeedItem(
        _text(item, "id"),
        _text(item, "title"),
        _text(item, "url", "external_url"),
        [_text(item, "date_published"), _text(item, "date_modified")],
        _authors(item),
        _text(item, "summary", "content_text") or text_of_html(_text(item, "content_html")),
    )


def _authors(holder: dict[str, Any]) -> str:
    people = _objects(holder.get("authors")) or _objects([holder.get("author")])
    return ", ".join(filter(None, (_text(person, "name") for person in people)))


def _objects(value: object) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _text(holder: dict[str, Any], *names: str) -> str:
    values = (holder.get(name) for name in names)
    return next((str(value) for value in values if type(value) in (str, int, float) and value != ""), "")
