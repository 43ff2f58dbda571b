"""What the engine needs to know about a kind of run, and the kinds that give pages."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from vera_cli import limits
from vera_cli.errors import EMPTY, NO_MATCH, VeraError
from vera_cli.options import shaping
from vera_cli.pages.given_url import shown_url
from vera_cli.pages.page import Page
from vera_cli.pages.summary import Summary
from vera_cli.runs.inputs.items import Item, Task
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.scheduler import StepAside
from vera_cli.search.records import from_record, to_record
from vera_cli.search.results import SearchResult

if TYPE_CHECKING:
    from vera_cli.alerts.news import News
    from vera_cli.pages.reader import PageReader
    from vera_cli.runs.journal import Journal

_NO_URL = "?"  # an empty key is for what answers no item
_DOCUMENT_NAME = re.compile(r"(?i)\.(pdf|epub|html?|(doc|ppt|xls)x?|od[tps])$")


class Job[R: (Page, SearchResult)](ABC):
    """One kind of run. The engine gives it its input, time limit, output, resuming, delivery and summary."""

    is_billed = False  # whether a result is paid for, and so must never be dropped or asked for twice
    jobs: int  # how many items are sure to be under way at once

    def __init__(self, news: News[R] | None = None) -> None:
        self.news: News[R] | None = news
        self.summary = Summary()

    @abstractmethod
    def run(
        self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken
    ) -> Generator[tuple[Task, R]]:
        """Each task with its result, in order. A result is saved as soon as it arrives."""

    @abstractmethod
    def keys(self, item: Item) -> list[str]:
        """What a journal knows the item by, and then any looser keys that an imported result may have."""

    @abstractmethod
    def identify(self, result: R) -> tuple[str, str | None]:
        """The key of an imported result, and the question that it answers if that was bought."""

    @abstractmethod
    def name(self, item: Item) -> str:
        """What an alert's checkpoint knows the item by. Its hash is stored."""

    @abstractmethod
    def has_news(self, result: R) -> bool:
        """Whether it is worth a delivery."""

    @abstractmethod
    def is_done(self, result: R) -> bool:
        """Whether to try again would be no use."""

    @abstractmethod
    def failure(self, result: R) -> VeraError | None:
        """What makes the exit code other than 0."""

    def count(self, result: R) -> None:
        if result.error and result.error.kind == EMPTY:
            self.summary.skipped[EMPTY] += 1
        else:
            self.summary.count(getattr(result, "status", None), bool(self.failure(result)))


class _PageJob(Job[Page]):
    def keys(self, item: Item) -> list[str]:
        return [(item.text if item.document is not None else self.name(item)) or _NO_URL]

    def identify(self, result: Page) -> tuple[str, None]:
        return shown_url(result.url), None

    def name(self, item: Item) -> str:
        return shown_url(item.text)

    def has_news(self, result: Page) -> bool:
        return not result.error and result.status != "unchanged"

    def is_done(self, result: Page) -> bool:
        return not result.is_partial and (not result.error or result.error.kind == NO_MATCH)

    def failure(self, result: Page) -> VeraError | None:
        is_fine = result.status == "gone" or (result.error and result.error.kind == EMPTY)
        return None if is_fine else result.error

    def _is_passed_over(self, item: Item, page: Page) -> bool:
        """A folder's pictures and archives are no failures."""
        is_unsupported = bool(item.is_found and page.error and page.error.kind == "unsupported_content")
        is_no_document = is_unsupported and not _DOCUMENT_NAME.search(item.text)
        self.summary.skipped.update(["not_a_document"] * is_no_document)
        return is_no_document


class PageListJob(_PageJob):
    """`fetch`, `extract` or a watch. `read` gives an item's page."""

    def __init__(
        self,
        reader: PageReader,
        read: Callable[[Item, StepAside, CancelToken], Page],
        options: Mapping[str, Any],
        is_online: bool = True,
        news: News[Page] | None = None,
    ) -> None:
        super().__init__(news)
        self._reader, self._read, self._is_online = reader, read, is_online
        self._jobs, self._may_be_cut = options["jobs"], bool(options["max_time"])
        self.jobs = self._jobs or limits.JOBS
        self._terms = reading_terms(reader.options)
        # A page that was imported from an output has only the fields of that.
        self._fields = {name.strip() for name in (options["fields"] or "content").lower().split(",")} - {""}

    def run(
        self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken
    ) -> Generator[tuple[Task, Page]]:
        def work(task: Task, step_aside: StepAside, token: CancelToken) -> Page:
            item, terms = task.item, {"read": self._terms, "version": task.item.version}
            saved = task.record if task.is_done and task.terms in ({}, terms) else None
            if saved and self._fields <= (saved["imported"] or dict.fromkeys(self._fields)).keys():
                page: Page = from_record(saved)
                task.is_saved_work = True
                if page.row == item.row and task.terms:
                    return page
            else:
                page = Page(self.name(item), error=item.error)
                if journal and self._may_be_cut:  # so that the next run knows that it had its turn
                    journal.save(task, task.record or to_record(page))
                page = page if item.error else self._read(item, step_aside, token)
                task.is_done, task.is_delivered = self.is_done(page), False
                if page.error and not task.is_done and task.record and task.record["content"]:
                    page = from_record(task.record)._replace(error=page.error, imported=None)  # lose no page
            task.terms, page = terms, page._replace(row=item.row)
            if journal and not (token.ended and page.error):
                journal.save(task, to_record(page))
            return page

        url_of = (lambda task: task.item.text) if self._is_online else None
        with closing(self._reader.scheduler(work, self._jobs, url_of).run(tasks, stop)) as pages:
            for task, page in pages:
                if not self._is_passed_over(task.item, page):
                    yield task, page


class SiteJob(_PageJob):
    """A list that is saved to a folder, or a crawl. `pages` keeps records of its own, and finds its pages."""

    def __init__(self, pages: Callable[[Iterable[Any], CancelToken], Generator[Page]]) -> None:
        super().__init__()
        self._pages, self.jobs = pages, 1
        self._claimed: dict[str, tuple[Task, Page]] = {}  # by URL: what is in the journal before its turn

    def keys(self, item: Item) -> list[str]:
        return []

    def run(
        self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken
    ) -> Generator[tuple[Task, Page]]:
        with closing(self._with_items(tasks, stop)) as pages:
            for position, (item, page) in enumerate(pages):
                task, saved = self._claimed.pop(page.url, (Task(item, page.url or _NO_URL, position), None))
                if self._is_passed_over(item, page):
                    continue
                if journal:
                    journal.move(task, position) if saved else journal.claim(task)
                    if task.record and task.is_done and page.status == "unchanged":  # it has no content then
                        task.is_saved_work, page = True, from_record(task.record)
                        is_in_order = page.row == item.row and task.is_delivered
                        page = page._replace(status="unchanged", row=item.row)
                        if not is_in_order:
                            self._save(task, page, journal)
                    elif page != saved:
                        self._save(task, page, journal)
                yield task, page

    def _with_items(self, tasks: Iterable[Task], stop: CancelToken) -> Generator[tuple[Item, Page]]:
        """Each page with the item that named it, after the rows with no URL that came before that."""
        named: dict[str, deque[list[Item]]] = defaultdict(deque)
        pending: list[Item] = []

        def sources() -> Generator[object]:
            for item in (task.item for task in tasks):
                pending.append(item)
                if not (item.error and item.error.kind == EMPTY):
                    if item.row or item.is_found:
                        named[self.name(item)].append(pending.copy())
                    pending.clear()
                    yield item.text if item.document is None else item.document

        with closing(self._pages(sources(), stop)) as pages:
            for page in pages:
                *empty, item = named[page.url].popleft() if named.get(page.url) else [Item(page.url)]
                yield from ((one, Page("", error=one.error, row=one.row)) for one in empty)
                yield item, page._replace(row=item.row)
        yield from ((one, Page("", error=one.error, row=one.row)) for one in pending if not stop.ended)

    def _save(self, task: Task, page: Page, journal: Journal) -> None:
        task.is_done, task.record = self.is_done(page), None
        journal.save(task, to_record(page))


def reading_terms(options: Mapping[str, Any]) -> str:
    """Differs where options would give another content, so that a resumed run reads the page again."""
    shaped = shaping(options, "article", "page") | {
        name: options.get(name) for name in ("total_chars", "from_top")
    }
    shaped["login"] = bool(options.get("header") or options.get("cookies"))
    chosen = {name: value for name, value in shaped.items() if value}
    return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:16]
