"""What the engine needs to know about a kind of run, and the kinds that give pages."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from vera_cli.errors import EMPTY, NO_MATCH, VeraError
from vera_cli.pages.address import shown_address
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


class Job[R: (Page, SearchResult)](ABC):
    """One kind of run. The engine gives it its input, time limit, output, resuming, delivery and summary."""

    is_billed = False  # whether a result is paid for, and so must never be dropped or asked for twice
    jobs: int  # how many items are under way at once

    def __init__(self, news: News[R] | None = None) -> None:
        self.news: News[R] | None = news
        self.summary = Summary()

    @abstractmethod
    def run(self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken) -> Generator[tuple[Task, R]]:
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
            self.summary.tally(getattr(result, "status", None) or ("failed" if self.failure(result) else "new"))


class _PageJob(Job[Page]):
    def keys(self, item: Item) -> list[str]:
        return [self.name(item)]

    def identify(self, result: Page) -> tuple[str, None]:
        return shown_address(result.url), None

    def name(self, item: Item) -> str:
        return shown_address(item.text)

    def has_news(self, result: Page) -> bool:
        return not result.error and result.status != "unchanged"

    def is_done(self, result: Page) -> bool:
        return not result.is_partial and (not result.error or result.error.kind == NO_MATCH)

    def failure(self, result: Page) -> VeraError | None:
        is_fine = result.status == "gone" or (result.error and result.error.kind == EMPTY)
        return None if is_fine else result.error


class PageList(_PageJob):
    """`fetch`, `extract` or a watch. `read` gives an item's page, or None for one that is passed over."""

    def __init__(
        self,
        reader: PageReader,
        read: Callable[[Item, StepAside, CancelToken], Page],
        jobs: int | None,
        is_online: bool,
        news: News[Page] | None = None,
    ) -> None:
        from vera_cli.pages.reader import job_count

        super().__init__(news)
        self._reader, self._read, self._is_online = reader, read, is_online
        self._jobs, self.jobs = jobs, job_count(jobs)
        self._terms = {"read": reading_terms(reader.options)}

    def run(self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken) -> Generator[tuple[Task, Page]]:
        def work(task: Task, step_aside: StepAside, token: CancelToken) -> Page:
            item = task.item
            if task.record and task.is_done and task.terms in ({}, self._terms):
                page: Page = from_record(task.record)
                task.is_saved_work = True
                if page.row == item.row:
                    return page
            else:
                page = Page(self.name(item), error=item.error) if item.error else self._read(item, step_aside, token)
                task.terms, task.is_done, task.is_delivered = self._terms, self.is_done(page), False
            page = page._replace(row=item.row)
            if journal and not (token.ended and page.error):
                journal.save(task, to_record(page))
            return page

        url_of = (lambda task: task.item.text) if self._is_online else None
        with closing(self._reader.scheduler(work, self._jobs, url_of).run(tasks, stop)) as pages:
            for task, page in pages:
                if task.item.is_found and page.error and page.error.kind == "unsupported_content":
                    self.summary.skipped["not_a_document"] += 1
                else:
                    yield task, page


class Site(_PageJob):
    """A crawl, or a list that is saved to a folder. It keeps its own frontier or records, and finds its pages."""

    def __init__(
        self,
        pages: Callable[[Iterable[Item], Journal | None, CancelToken], Generator[Page]],
        summary: Summary | None = None,
    ) -> None:
        """With a `summary`, the pages are already counted in that."""
        super().__init__()
        self._pages, self._is_counted, self.summary = pages, bool(summary), summary or self.summary
        self.jobs = 1

    def keys(self, item: Item) -> list[str]:
        return []

    def count(self, result: Page) -> None:
        if not self._is_counted:
            super().count(result)

    def run(self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken) -> Generator[tuple[Task, Page]]:
        rows: dict[str, Any] = {}

        def items() -> Generator[Item]:
            for item in (task.item for task in tasks if not (task.item.error and task.item.error.kind == EMPTY)):
                rows.update({self.name(item): item.row} if item.row else {})
                yield item

        with closing(self._pages(items(), journal, stop)) as pages:
            for position, page in enumerate(pages):
                task, page = Task(Item(page.url), page.url, position), page._replace(row=rows.get(page.url))
                if journal and journal.claim(task).record and task.is_done and page.status == "unchanged":
                    task.is_saved_work = True
                    page = from_record(task.record or {})  # the page itself has no content then
                elif journal:
                    task.is_done = self.is_done(page)
                    journal.save(task, to_record(page))
                yield task, page


def reading_terms(options: Any) -> str:
    """Differs where options would give another content, so that a resumed run reads the page again."""
    names = "find max_chars total_chars from_top offset outline selector extractor text no_links images"
    chosen = {name: value for name in names.split() if (value := options.get(name))}
    return hashlib.sha256(json.dumps(chosen).encode()).hexdigest()[:16]
