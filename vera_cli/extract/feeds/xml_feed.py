"""Reads RSS and Atom, well formed or not."""

import io
import re
from typing import Any

import feedparser  # type: ignore[import-untyped]

from vera_cli.errors import VeraError
from vera_cli.extract.feeds.written import Feed, FeedItem, text_of_html
from vera_cli.extract.loose_xml import CDATA, mended

_END = re.compile(r"</(?:[\w.-]+:)?(?:rss|feed|RDF|channel)\s*>")
_NAME_AND_URL = re.compile(r"[^\s@]+@\S+ \((.+)\)|(.+) [(<][^\s@]+@\S+[)>]")
_LAST_ENTRY = re.compile(r"(?s).*</(?:[\w.-]+:)?(?:item|entry)\s*>")


def read_xml_feed(text: str) -> Feed:
    text = mended(text)
    if is_cut_short := not _END.search(re.sub(f"(?s){CDATA}", "", text)):
        if not (whole := _LAST_ENTRY.match(text)):
            raise VeraError("unreadable", "the feed is damaged or cut short")
        text = whole[0]
    # A stream, since feedparser takes a string or bytes for a URL or a path to open.
    parsed = feedparser.parse(
        io.BytesIO(text.encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        resolve_relative_uris=False,
        sanitize_html=False,
    )
    if parsed.bozo and not parsed.entries and re.search(r"<(?:item|entry)[\s>]", text):
        raise VeraError("unreadable", "the feed is damaged")
    feed = parsed.feed
    return Feed(
        _text(feed.get("title_detail")),
        _text(feed.get("subtitle_detail")),
        _authors(feed) if parsed.get("version", "").startswith("atom") else "",  # RSS names its editor
        feed.get("language") or "",
        feed.get("link") or "",
        [_item(entry) for entry in parsed.entries],
        is_cut_short,
    )


def _item(entry: Any) -> FeedItem:
    link = entry.get("link") or ""
    if entry.get("guidislink") and link == entry.get("id") and not link.startswith(("http", "/")):
        link = ""  # feedparser takes any id for a URL
    enclosures = (one.get("href") for one in entry.get("enclosures", ()))
    summaries = map(_text, [entry.get("summary_detail"), *entry.get("content", ())])
    return FeedItem(
        entry.get("id") or "",
        _text(entry.get("title_detail")),
        link or next(filter(None, enclosures), ""),
        [entry[name] for name in ("published", "created", "updated") if dict.get(entry, name)],
        _authors(entry),
        next(filter(str.strip, summaries), ""),
    )


def _authors(holder: Any) -> str:
    people = holder.get("authors", ())
    if len(people) > 1:
        names = dict.fromkeys(one.get("name") or one.get("email") for one in people)
        return text_of_html(", ".join(filter(None, names)))
    # feedparser's own parting of name and URL leaves the end of a long domain in the name.
    written = (holder.get("author") or "")[:1000]
    found = _NAME_AND_URL.fullmatch(written)
    return text_of_html((found[1] or found[2]) if found else written)


def _text(detail: Any) -> str:
    value = str(detail.get("value") or "") if detail else ""
    return text_of_html(value) if value and "html" in detail.get("type", "") else value
