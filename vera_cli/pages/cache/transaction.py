"""The cache's part in fetching one page. Nothing new is stored until the page has proved readable."""

import json
from collections.abc import Callable

from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.options import FetchOptions, shaping
from vera_cli.pages.cache.entry import CacheEntry
from vera_cli.pages.cache.folder import CacheFolder
from vera_cli.pages.cache.names import record_name
from vera_cli.pages.document import Document, Redirect

_NOT_THE_PAGES_FAULT = ("usage", "timeout", "cancelled")


class CacheTransaction:
    """Holds the responses that lead to a page, and the articles made of them, to store them together."""

    def __init__(
        self, folder: CacheFolder, limit_bytes: int, options: FetchOptions, metadata_only: bool
    ) -> None:
        self._folder, self._limit_bytes = folder, limit_bytes
        self._options, self._metadata_only = options, metadata_only
        self._entries: dict[CacheEntry, dict[str, bytes]] = {}  # each with its new articles, by name
        self._visited: set[str] = set()

    def look_up(self, url: str) -> CacheEntry:
        entry = CacheEntry(url, self._folder, self._options, self._limit_bytes)
        if entry.name not in self._visited:  # whoever is sent back is meant to get another answer
            self._visited.add(entry.name)
            entry.load()
        return entry

    def will_need_worker(self, entry: CacheEntry, is_fresh: bool) -> bool:
        """A guess, made before the request. A worker that starts for nothing takes a core from the read."""
        if isinstance(entry.response, Document) and (is_fresh or entry.conditions):
            return not self._folder.has(self._article_name(entry, entry.response))
        return not isinstance(entry.response, Redirect)

    def add(self, entry: CacheEntry) -> None:
        if entry.is_storable:
            self._entries[entry] = {}
        else:
            self.roll_back()

    def roll_back(self) -> None:
        """For when the way goes on where the cache cannot: what led there may hold secrets, or work once."""
        for entry in self._entries:
            entry.remove()
        self._entries.clear()

    def read(self, document: Document, extract: Callable[[Document], Article]) -> Article:
        """The document's article: the stored one, or else what `extract` makes of it."""
        if not (entry := next((one for one in reversed(self._entries) if one.holds(document)), None)):
            return extract(document)
        name = self._article_name(entry, document)
        if stored := self._folder.load(name):
            self._folder.mark_used(name)
            article = Article(**json.loads(stored.data))
        else:
            try:
                article = extract(document)
            except VeraError as error:
                if error.kind == "no_content" and self._options["selector"]:  # another selector will follow
                    self._commit_up_to(entry)
                elif error.kind not in _NOT_THE_PAGES_FAULT:
                    entry.remove()
                raise
            if not article.is_partial:
                self._entries[entry][name] = json.dumps(article._asdict()).encode()
        if article.forwards_to is None:
            self._commit_up_to(entry)
        return article

    def _commit_up_to(self, last: CacheEntry) -> None:
        for entry, articles in self._entries.items():
            entry.store(articles, forwards=entry is not last)
            if entry is last:
                break

    def _article_name(self, entry: CacheEntry, document: Document) -> str:
        """From everything that the worker is given. The entry's digest stands for the body."""
        given = document._replace(body=b""), shaping(self._options, "article"), self._metadata_only
        return record_name("article", Article._fields, entry.digest, *given)
