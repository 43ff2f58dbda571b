"""What becomes of each visit of a crawl: a page that is given and saved, a failure, or a URL skipped."""

from collections.abc import Iterator
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.pages.canonical_url import key_stem, link_key, tidy_url
from vera_cli.pages.page import Page
from vera_cli.pages.record import PageRecord, is_dead
from vera_cli.pages.summary import Summary
from vera_cli.sites.crawl.visit import CrawlVisit, Rules
from vera_cli.sites.mirror.mirror import Mirror, Pending
from vera_cli.sites.mirror.names import web_subject

# The errors that say only that a link led to nothing for the crawl, and the reason that each counts as.
_NO_FAILURES = {
    "duplicate": "duplicate",
    "redirected_away": "redirected_away",
    "robots": "robots",
    "unsupported_content": "not_a_document",
    "no_content": "no_content",
    "no_match": "no_match",
}
_MOST_HELD = 64


class _Read(NamedTuple):
    page: Page
    record: PageRecord
    way: dict[str, str]


class Results:
    """A page is a copy of another if it has the same content, and a like URL or names it as canonical.

    `rel=canonical` is not believed by itself: sites point it at their home page, or at a list's first page.
    """

    def __init__(self, rules: Rules, mirror: Mirror | None, summary: Summary) -> None:
        self._rules, self._mirror, self._summary = rules, mirror, summary
        self._originals: dict[int, str] = {}  # the key of the first page with each stem and content
        self._done: set[str] = set()
        self._held: dict[str, list[_Read]] = {}  # by the key of the canonical page that they wait for
        self._joined: dict[str, str] = {}  # by the key of a URL, that of the visit that it led to
        self.pending: list[Pending] = []
        self.held_count = 0
        self.skipped_visits = 0
        self.first_skipped: Page | None = None

    def take(self, visit: CrawlVisit, page: Page, record: PageRecord | None) -> Iterator[Page]:
        """`record` is None for a page with an error."""
        self._done.update(visit.way)
        if visit.joins and self._closes_circle(visit.way, visit.joins):
            visit.joins = None
            page = page._replace(error=VeraError("http_error", "its redirects go round in a circle"))
        if error := self._turned_away(visit, page, record):
            page, record, visit.joins = Page(page.url, page.final_url, error=error), None, None
        if not record:
            yield from self._failure(visit, page)
        elif (canonical := self._awaited(record)) and self.held_count < _MOST_HELD:
            self._held.setdefault(canonical, []).append(_Read(page, record, visit.way))
            self.held_count += 1
        else:
            yield from self._success(_Read(page, record, visit.way))
        for key in visit.way:
            yield from self._release(key)

    def release_all(self) -> Iterator[Page]:
        for key in list(self._held):
            yield from self._release(key)

    def conclude(self) -> Iterator[Page]:
        """Gives what could not be judged before all the other pages were in."""
        yield from self.release_all()
        while self.pending:
            yield self._counted(self.pending.pop(0)())
        if self._mirror:
            yield from map(self._counted, self._mirror.prune_copies())

    def _turned_away(self, visit: CrawlVisit, page: Page, record: PageRecord | None) -> VeraError | None:
        has_left = visit.joins or (page.error.kind == "redirected_away" if page.error else len(visit.way) > 1)
        if not (self._mirror and has_left):
            return None
        landing = self._mirror.last_record(visit.joins) if visit.joins else record
        own = next(iter(visit.way))
        return None if record and link_key(record.url) == own else self._mirror.turned_away(own, landing)

    def _closes_circle(self, way: dict[str, str], target: str) -> bool:
        """Each visit of a circle stops at the next one's URL, so none of them sees it."""
        while target in self._joined:
            target = self._joined[target]
        if target not in way:
            self._joined.update(dict.fromkeys(way, target))
        return target in way

    def _awaited(self, record: PageRecord) -> str | None:
        if (canonical := record.links.canonical) and self._rules.frontier.has(canonical):
            key = link_key(canonical, self._rules.routes)
            return None if key in self._done else key
        return None

    def _release(self, key: str) -> Iterator[Page]:
        for read in self._held.pop(key, ()):
            self.held_count -= 1
            yield from self._success(read)

    def _success(self, read: _Read) -> Iterator[Page]:
        page, record, way = read
        url = tidy_url(record.url, self._rules.routes)
        key = link_key(url, self._rules.routes)
        names = (
            [link_key(record.links.canonical, self._rules.routes), key] if record.links.canonical else [key]
        )
        marks = [hash((key_stem(name), record.content)) for name in names]
        if original := next(filter(None, map(self._originals.get, marks)), None):
            self._skip("duplicate")
            self._note_aliases(way | {key: url}, original)
            return
        self._originals.update(dict.fromkeys(marks, key))
        is_as_given = not record.depth and len(way) == 1 and page.url.startswith(url.partition("?")[0])
        if not is_as_given:
            page = page._replace(url=url)
        if self._mirror:
            name, earlier = page.url, None if is_as_given else self._mirror.under_other_session(url, record)
            if earlier and self._rules.frontier.claim(earlier):
                url = name = earlier
                key = self._originals[marks[-1]] = link_key(url, self._rules.routes)
            if not record.depth:
                self._mirror.note_start(url)
            result = self._mirror.save(page, web_subject(url, self._rules.routes), record, (key, name))
            self._note_aliases(way, key)
            if not isinstance(result, Page):
                self.pending.append(result)
                return
            page = result
        yield self._counted(page)

    def _failure(self, visit: CrawlVisit, page: Page) -> Iterator[Page]:
        assert page.error
        reason, lead = _NO_FAILURES.get(page.error.kind), visit.lead
        is_refused, is_missing = page.error.kind == "http_error", is_dead(page.error.message)
        if is_refused and not page.error.hint and lead.referrer:
            error = VeraError("http_error", page.error.message, f"Linked from {lead.referrer}")
            page = page._replace(error=error)
        key, url = next(iter(visit.way.items()))
        if visit.joins:
            self._note_aliases(visit.way, visit.joins)
        elif is_refused and not lead.is_linked and not self._has_file(visit):
            reason = "dead_canonical"
        elif self._mirror and is_missing and lead.depth:  # a start that is missing may be a site that is down
            if file_key := next(filter(self._mirror.has_file, visit.way), None):
                self.pending.append(self._mirror.note_missing(page, key, url, file_key))
                return
            if self._mirror.was_dead(key):
                reason = "dead_link"
            page = self._mirror.note_dead(page, key, url)
        elif self._mirror:
            if reason in (None, "no_content") or self._has_file(visit):
                page = self._mirror.note_failure(page, key, url)
            if reason == "no_content" and page.path:  # it had some before
                reason = None
        if reason:
            self._skip(reason)
            self.first_skipped = self.first_skipped or page
        else:
            yield self._counted(page)

    def _has_file(self, visit: CrawlVisit) -> bool:
        return bool(self._mirror and self._mirror.has_file(next(iter(visit.way))))

    def _skip(self, reason: str) -> None:
        self._summary.skipped[reason] += 1
        self.skipped_visits += 1

    def _note_aliases(self, way: dict[str, str], target: str) -> None:
        for key, url in way.items():
            if self._mirror and key != target:
                self._mirror.note_alias(key, url, target)

    def _counted(self, page: Page) -> Page:
        self._summary.count(page.status, bool(page.error))
        return page
