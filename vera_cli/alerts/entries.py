"""What a feed's entries are known by, since sites rewrite IDs and edit titles."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vera_cli.alerts.changes import without_trackers
from vera_cli.extract.article import Entry, entry_list
from vera_cli.pages.canonical_url import without_sessions
from vera_cli.pages.page import Page


class Marks(NamedTuple):
    """An entry as the feed wrote it."""

    id: str
    link: str
    dates: Sequence[str]  # at most one
    title: str
    summary: str

    @property
    def words(self) -> str:
        return f"{self.link} {list(self.dates)} {self.title or self.summary}"


def entry_keys(entries: Sequence[Marks]) -> list[list[str]]:
    """An entry has been seen if any of its keys has. Their hashes are stored."""
    ids, links = Counter(one.id for one in entries), Counter(one.link for one in entries)
    # A feed of notices may give every entry the same link, and with only one there is no telling.
    links_tell = len(links) == len(entries) > 1
    offered = []
    for entry in entries:
        has_id = entry.id and ids[entry.id] == 1
        words = f"{entry.words} {entry.summary}" if has_id else without_sessions(entry.words)
        words = words.replace("https:", "http:", 1)
        # An edit leaves one of these as it was. With none left, the feed has used the ID again.
        keys = [f"id {entry.id} {mark}" for mark in (entry.link, list(entry.dates), entry.title) if has_id]
        if entry.dates or not has_id:  # or the same words under a new ID are the same notice, given again
            keys.append(without_trackers(words) if "://" in words else words)
        if entry.dates and entry.link and links[entry.link] == 1 and not has_id:
            place = f"at {without_trackers(entry.link)} {entry.dates[0]}"
            keys += [place] * links_tell + [f"{place} {entry.summary}"] * bool(entry.summary)
        offered.append(keys)
    uses = Counter(key for keys in offered for key in keys)
    return [
        [key for key in keys if uses[key] == 1] or [f"{entry.words} {entry.summary}"]
        for entry, keys in zip(entries, offered, strict=True)
    ]


def feed_items(feed: Page) -> list[tuple[Entry, str]]:
    """Each entry with its part of the content."""
    texts = ((feed.content or "")[start:end] for start, end in feed.entry_spans)
    return list(zip(feed.entries or (), texts, strict=True))


def with_items(feed: Page, items: Sequence[tuple[Entry, str]]) -> Page:
    content, spans = entry_list([text for _, text in items])
    entries = tuple(entry for entry, _ in items)
    return feed._replace(content=content, total_chars=len(content), entries=entries, entry_spans=spans)
