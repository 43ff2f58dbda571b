"""The pages, changes and feed entries that are new to an alert."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from vera_cli.alerts.changes import Reading, changes_between, essence
from vera_cli.alerts.news import News, Parcel
from vera_cli.alerts.reports import page_from, page_report
from vera_cli.errors import VeraError
from vera_cli.extract.article import Entry, entry_list
from vera_cli.options import WatchOptions
from vera_cli.pages.address import shown_address, typed_address
from vera_cli.pages.excerpt import stretch
from vera_cli.pages.page import Page
from vera_cli.pages.spelling import page_key
from vera_cli.passages.headline import headline
from vera_cli.store.seen import Alert, Held
from vera_cli.store.watched import Snapshot, WatchedPage

# With another value of one of these, the same address is another page. Its hash is stored.
_WAYS_TO_READ = ("selector", "extractor", "text", "no_links", "images")


class NewPages(News[Page]):
    """It takes whole pages, and gives each with a `status`. Only `content` is ever cut to `max_chars`."""

    def __init__(self, alert: Alert, options: WatchOptions) -> None:
        super().__init__(alert)
        self._way = json.dumps([options.get(name) for name in _WAYS_TO_READ])
        self._is_titled = not options["selector"]
        self._for_command = options["exec"] is not None
        self._max_chars = options["max_chars"]
        self._asked_at: dict[str, float] = {}
        self._in_parcels: set[int] = set()
        self._not_to_print: set[int] = set()

    def noting(self, urls: Iterable[str]) -> Iterator[str]:
        """Pass the addresses through this, so that a slow reply is not taken for the latest."""
        for url in urls:
            self._asked_at.setdefault(shown_address(url), time.time())
            yield url

    def take_in(self, answer: Page) -> tuple[Page, bool]:
        page = self._compare(answer, to_report=True)
        held = self._watched(page).held()
        if page.error and not self._for_command:  # in printed output it keeps its one place
            self._not_to_print.update(one.id for one in held)
        return page, bool(held) and not page.error

    def take_as_seen(self, answer: Page) -> Page:
        if (page := self._compare(answer, to_report=False)).error:
            return page
        if held := self._watched(page).held():
            self.alert.remember((), held)
        return self._unchanged(answer)

    def parcel(self, answer: Page) -> Parcel[Page]:
        return self._parcel(self._watched(answer).held()) or Parcel(self._unchanged(answer))

    def may_have_leftovers(self) -> bool:
        return bool(self.alert.pages_left_by_earlier_runs())

    def leftovers(self) -> list[Parcel[Page]]:
        by_page = defaultdict(list)
        for held in self.alert.pages_left_by_earlier_runs():
            if held.id not in self._not_to_print:
                by_page[held.key].append(held)
        return list(filter(None, map(self._parcel, by_page.values())))

    def _parcel(self, held: list[Held]) -> Parcel[Page] | None:
        held = [one for one in held if one.id not in self._in_parcels]
        self._in_parcels.update(one.id for one in held)
        return Parcel(self._joined([page_from(one.report) for one in held]), held=held) if held else None

    def _compare(self, page: Page, to_report: bool) -> Page:
        asked_at, watched = self._asked_at.pop(page.url, None), self._watched(page)
        last = None if page.error else watched.last()
        if error := page.error or _fault(page, last):
            return page._replace(error=error, content=None, entries=None, status="failed")
        if last and asked_at and asked_at < last.changed <= time.time():  # another run has a later reading
            return self._unchanged(page)
        reading, entries = None, set()
        if page.entries is None:
            content = page.content or ""
            title = headline(page.title, content) if self._is_titled else ""
            offers = "".join(f"\nOffer in the page's data: {offer}" for offer in page.offers)
            news = self._change(page, reading := Reading(title + content + offers, page.candidates), last)
        else:
            keys = [[f"{_address(page)} {essence(key)}" for key in own] for own in page.entry_keys]
            unseen = watched.unseen(own[0] for own in keys)
            entries = {key for own in keys if own[0] in unseen for key in own}
            items = [item for own, item in zip(keys, _items(page), strict=True) if own[0] in unseen]
            news = _with_items(page._replace(status="changed" if last else "new"), items) if items else None
        if last and not news:
            return self._unchanged(page)
        is_stored = watched.replace(last, reading, entries, to_report and news and page_report(news))
        return news if news and is_stored else self._unchanged(page)

    def _change(self, page: Page, reading: Reading, last: Snapshot | None) -> Page | None:
        if not last:
            return self._cut(page)._replace(status="new")
        before = Reading(*last.reading or [""])
        changes = reading.text != before.text and changes_between(before, reading)
        return self._cut(page)._replace(status="changed", changes=changes) if changes else None

    def _joined(self, reports: list[Page]) -> Page:
        """One page for all that could not be delivered: every diff, oldest first, or every entry."""
        first, latest = reports[0], reports[-1]
        changes = "".join(page.changes or "" for page in reports) or None
        page = latest._replace(status=first.status, changes=changes)
        if latest.entries is None:
            return page
        return _with_items(page, [item for page in reversed(reports) for item in _items(page)])

    def _unchanged(self, page: Page) -> Page:
        no_entries = None if page.entries is None else ()
        return page._replace(status="unchanged", changes=None, content=None, entries=no_entries)

    def _cut(self, page: Page) -> Page:
        return stretch(page, 0, self._max_chars) if self._max_chars else page

    def _watched(self, page: Page) -> WatchedPage:
        return WatchedPage(self.alert, f"{_address(page)} {self._way}")


def _address(page: Page) -> str:
    return page_key(url) if (url := typed_address(page.url)) else page.url


def _fault(page: Page, last: Snapshot | None) -> VeraError | None:
    """Why a page that was read would show a change that is none."""
    if page.is_partial:
        return VeraError("unreadable", f"only part of the page could be read: {'; '.join(page.notices)}")
    if last and last.reading is None and page.entries is None:
        hint = "If that is for good, watch it under another name."
        return VeraError("unreadable", "this was a feed, and now it is not", hint)
    return None


def _items(feed: Page) -> list[tuple[Entry, str]]:
    texts = ((feed.content or "")[start:end] for start, end in feed.entry_spans)
    return list(zip(feed.entries or (), texts, strict=True))


def _with_items(feed: Page, items: Sequence[tuple[Entry, str]]) -> Page:
    content, spans = entry_list([text for _, text in items])
    entries = tuple(entry for entry, _ in items)
    return feed._replace(content=content, total_chars=len(content), entries=entries, entry_spans=spans)
