"""Reads JSON Feed 1.0 and 1.1."""

import json
import re
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.extract.feeds.written import Feed, FeedItem, text_of_html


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
