"""A crawl as a run. Its journal has each page's links too, so that a resumed one asks only for the rest."""

from collections.abc import Callable, Generator, Iterable

from vera_cli.extract.article import Links
from vera_cli.options import CrawlOptions
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader
from vera_cli.pages.record import PageRecord
from vera_cli.runs.inputs.items import Item, Task
from vera_cli.runs.jobs import SiteJob, reading_terms
from vera_cli.runs.journal import Journal
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.records import from_record
from vera_cli.sites.crawl.crawler import Crawler
from vera_cli.sites.crawl.visit import CrawlVisit


class CrawlJob(SiteJob):
    def __init__(
        self, reader: PageReader, url: str, options: CrawlOptions, notify: Callable[[str], object]
    ) -> None:
        crawler = Crawler(reader, url, options, notify)
        super().__init__(lambda _, stop: crawler.run(stop))
        self.summary, self._crawler = crawler.summary, crawler
        self._terms, self._has_folder = reading_terms(reader.options), bool(options["output_dir"])

    def count(self, result: Page) -> None:
        """The crawler has counted it, since its bounds depend on that."""

    def run(
        self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken
    ) -> Generator[tuple[Task, Page]]:
        def remembered(visit: CrawlVisit, fetch: Callable[[], Page]) -> Page:
            assert journal
            task = journal.claim(Task(Item(visit.lead.url), visit.lead.url, 0))
            if task.record and task.is_done and task.terms.get("read") == self._terms:
                page: Page = from_record(task.record)
                visit.links, visit.whole_content = Links(*task.terms["links"]), page.content or ""
                visit.record = task.terms["record"] and PageRecord(*task.terms["record"])._replace(
                    links=visit.links
                )
                task.is_saved_work, task.record = True, None
            else:
                page = fetch()
                record = visit.record and visit.record._replace(links=Links())
                task.terms = {"read": self._terms, "links": visit.links, "record": record}
                self._save(task, page, journal)
            self._claimed[page.url] = task, page
            return page

        if journal and not self._has_folder:  # a folder remembers for itself
            self._crawler.around_fetch = remembered
        return super().run(tasks, journal, stop)
