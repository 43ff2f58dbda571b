"""The cache's part in one fetch: when a URL's copy may be used, and what a new response does to it."""

import hashlib
import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.options import FetchOptions, shaping
from vera_cli.pages.cache import freshness
from vera_cli.pages.cache.folder import CacheFolder
from vera_cli.pages.cache.names import record_name, response_name
from vera_cli.pages.document import Document, Head, NotModified, Redirect

_WHOLE_AND_FINAL = (200, 203)
_CLOCK_SLACK_SECONDS = 1.0
_NOT_THE_PAGES_FAULT = ("usage", "timeout", "cancelled")


class _Copy(NamedTuple):
    """A response without its body, as it is stored."""

    asked_at: float
    asked_at_uptime: float
    maybe_private: bool  # nobody checked the URL that it came from
    headers: dict[str, str]
    fresh_seconds: float
    conditions: dict[str, str]
    location: str | None = None
    digest: str = ""
    kind: str = ""
    content_type: str | None = None
    refresh: str = ""

    @property
    def age(self) -> float:
        """The time since the server was asked. It is unknown once the clock has been set back."""
        by_clock, by_uptime = time.time() - self.asked_at, time.monotonic() - self.asked_at_uptime
        return by_clock if by_clock >= max(0.0, by_uptime - _CLOCK_SLACK_SECONDS) else math.inf


class CacheEntry:
    """Loads, renews and stores one URL's `response`, which may be stale until `update` has been called."""

    def __init__(self, url: str, folder: CacheFolder, options: FetchOptions, limit_bytes: int) -> None:
        self.name = response_name(url)
        self.response: Document | Redirect | None = None
        self._url, self._folder, self._options, self._limit_bytes = url, folder, options, limit_bytes
        self._copy: _Copy | None = None
        self.head = Head(200, {})  # as far as it is stored
        self._body_name: str | None = None
        self._read_at = -math.inf
        self._is_new = False
        self._is_on_borrowed_time = False
        self._began = time.time(), time.monotonic()

    def load(self) -> None:
        # Where an outdated copy could not have been removed, none can be trusted.
        if not ((record := self._folder.load(self.name)) and self._folder.is_writable):
            return
        with suppress(ValueError, TypeError):
            copy = _Copy(**json.loads(record.data))
            self._body_name = record_name("body", self.name, copy.digest)
            if copy.maybe_private and not self._options["allow_private"]:
                return  # nor is it asked about: the name may now lead to a public host that says 304
            if copy.location is not None:
                self.response = Redirect(copy.location)
            elif body := self._folder.load(self._body_name):
                self.response = Document(
                    copy.kind, body.data, self._url, copy.content_type, True, copy.refresh
                )
            if self.response:
                self._copy, self._read_at, self.head = copy, record.used_at, Head(200, copy.headers)

    @property
    def digest(self) -> str:
        return self._copy.digest if self._copy else ""

    @property
    def conditions(self) -> dict[str, str]:
        return self._copy.conditions if self._copy else {}

    def holds(self, document: Document) -> bool:
        return isinstance(self.response, Document) and self.response.body is document.body

    def is_fresh(self) -> bool:
        """Whether the copy may be used without a request."""
        max_age = self._options["max_age"]
        if not self._copy or max_age == 0 or (age := self._copy.age) == math.inf:
            return False
        if age < (max_age or self._copy.fresh_seconds):
            return True
        was_just_read = 0 <= time.time() - self._read_at <= limits.READING_ON_SECONDS
        self._is_on_borrowed_time = bool(self._options["offset"]) and was_just_read
        return self._is_on_borrowed_time

    def update(self, response: Document | Redirect | NotModified, head: Head) -> None:
        """Takes the server's new response, or its word that the copy still holds."""
        if isinstance(response, NotModified):
            self._renew(head)
            return
        self.response, self.head, self._copy, self._is_new = response, head, None, True
        if not freshness.may_store(head.headers):
            return
        if isinstance(response, Redirect):
            self._copy = self._new_copy()._replace(location=response.location)
        elif head.status in _WHOLE_AND_FINAL:
            self._copy = self._new_copy()._replace(
                conditions=freshness.conditions(head.headers),
                digest=hashlib.sha256(response.body).hexdigest(),
                kind=response.kind,
                content_type=response.content_type,
                refresh=response.refresh,
            )

    @property
    def is_storable(self) -> bool:
        return self._copy is not None

    def store(self, articles: dict[str, bytes], forwards: bool) -> None:
        """Stores what is new, and notes that the rest has just been read."""
        assert self._copy
        records = dict(articles)
        if self._is_new:
            if isinstance(self.response, Document):
                self._body_name = record_name("body", self.name, self._copy.digest)
                records[self._body_name] = self.response.body
            if forwards and "set-cookie" in self.head.headers:  # a later request may need it
                self._copy = self._copy._replace(fresh_seconds=0.0, conditions={})
            if self._is_overtaken():
                return
            records[self.name] = _encoded(self._copy)
        if records:
            self._folder.save(records, self._limit_bytes)
        if not self._is_on_borrowed_time:  # or polling with an offset would keep a stale copy for ever
            self._folder.mark_used(*filter(None, (self._body_name, self.name)))

    def remove(self) -> None:
        if self._body_name:
            self._folder.remove(self._body_name)
        self._folder.remove(self.name)
        self._is_new = True  # should a retry bring a 304, all of it is stored again

    def _renew(self, head: Head) -> None:
        old, self._copy = self._copy, None
        assert old and isinstance(self.response, Document)
        self.head = head._replace(headers=old.headers | head.headers)
        self.response = self.response._replace(refresh=self.head.headers.get("refresh", old.refresh))
        if not freshness.may_store(self.head.headers):
            self.remove()
            return
        self._copy = self._new_copy()._replace(
            conditions=old.conditions,  # a later Date does not make a doubtful validator sound
            digest=old.digest,
            kind=old.kind,
            content_type=old.content_type,
            refresh=self.response.refresh,
        )
        if not (self._is_new or self._is_overtaken()):
            self._folder.save({self.name: _encoded(self._copy)}, self._limit_bytes)

    def _new_copy(self) -> _Copy:
        headers = self.head.headers
        fresh_seconds = freshness.fresh_seconds(headers, self._began[0])
        maybe_private = bool(self._options["allow_private"])
        return _Copy(*self._began, maybe_private, freshness.lasting(headers), fresh_seconds, {})

    def _is_overtaken(self) -> bool:
        """Whether a read that began later has stored its response meanwhile."""
        if record := self._folder.load(self.name):
            with suppress(ValueError, TypeError):
                return self._began[0] < _Copy(**json.loads(record.data)).asked_at <= time.time()
        return False


def _encoded(copy: _Copy) -> bytes:
    return json.dumps(copy._asdict()).encode()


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
