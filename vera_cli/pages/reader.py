"""From a URL or a saved document to a Page. A failure is part of the Page, not an exception."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple, Unpack, cast

from vera_cli import limits
from vera_cli.errors import VeraError, describe
from vera_cli.extract.article import Article
from vera_cli.net.urls import web_url
from vera_cli.options import FetchOptions, ReaderOptions
from vera_cli.pages.document import Document
from vera_cli.pages.fetch import FetchResult, PageFetch
from vera_cli.pages.given_url import typed_url
from vera_cli.pages.hooks import FetchHooks
from vera_cli.pages.hosts import Hosts, host_name
from vera_cli.pages.page import Page, Source
from vera_cli.pages.workers.pool import CORES, WorkerPool
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.scheduler import Scheduler, StepAside
from vera_cli.store.config import Config
from vera_cli.text import one_line
from vera_cli.wording import naming

if TYPE_CHECKING:
    from vera_cli.net.transport import Network
    from vera_cli.pages.browser.process import Browser
    from vera_cli.pages.cache.folder import CacheFolder
    from vera_cli.pages.credentials import Credentials

_PAGE_OVERHEAD_BYTES = 2000


class PageServices(NamedTuple):
    """What all the pages of one `Vera` share."""

    workers: WorkerPool
    hosts: Hosts
    network: Callable[[], Network]  # slow to load, and not needed for saved documents
    cache: Callable[[], CacheFolder]
    browser: Callable[[], Browser]


class PageReader:
    """Reads any number of pages with the same options."""

    def __init__(self, options: FetchOptions, services: PageServices, config: Config) -> None:
        self.credentials = _credentials(options)
        self.options = cast(ReaderOptions, options)
        self.services = services
        self.config = config

    def fetch(
        self, url: str, token: CancelToken, metadata_only: bool = False, waiting: StepAside = nullcontext
    ) -> Page:
        """`waiting` is entered for as long as the page waits for its host."""
        return PageFetch(self, token, metadata_only).fetch(str(url), waiting).page

    def fetch_in_list(
        self, url: str, token: CancelToken, waiting: StepAside = nullcontext, hooks: FetchHooks | None = None
    ) -> FetchResult:
        """One page of many, with what it came from. It would rather wait for its host than fail."""
        return PageFetch(self, token, in_list=True, hooks=hooks).fetch(url, waiting)

    def download(self, url: str, token: CancelToken, hooks: FetchHooks) -> Document:
        """What the URL serves, neither read, rendered nor cached. A failure is raised."""
        return PageFetch(self, token, in_list=True, hooks=hooks).download(url)

    def read(
        self,
        document: Document,
        token: CancelToken,
        metadata_only: bool = False,
        **changes: Unpack[ReaderOptions],
    ) -> Article:
        """The whole article of a document in hand, with any `changes` to the options. A failure is raised."""
        return PageFetch(self, token).read_in_worker(document, self.options | changes, metadata_only)

    def scheduler[T](
        self,
        visit: Callable[[T, StepAside, CancelToken], Page],
        jobs: int | None,
        url_of: Callable[[T], str] | None = None,
        overtake_after: float = math.inf,
    ) -> Scheduler[T, Page]:
        """For a list of pages. `url_of` is for one on many hosts, which is mostly waited for, not read."""

        def work(item: T, step_aside: StepAside, token: CancelToken) -> Page | None:
            self.services.workers.wait_for_room(token)
            try:
                page = visit(item, step_aside, token)
            except Exception as error:  # the rest of the list goes on
                page = Page("-", error=VeraError("unreadable", one_line(describe(error))))
            return None if token.ended else page  # a failure, or a missing part, may be only about the stop

        return Scheduler(
            work,
            (jobs or limits.DOWNLOAD_JOBS) if url_of else job_count(jobs),
            (lambda item: host_name(typed_url(url_of(item)) or "")) if url_of else None,
            lambda page: _PAGE_OVERHEAD_BYTES + len(page.content or ""),
            overtake_after,
        )

    def extract(self, source: Source, url: str | None, token: CancelToken, alone: bool = True) -> Page:
        """One of several documents goes by its path, and not by the `url` that they share."""
        return PageFetch(self, token).extract(source, url, alone)


def _credentials(options: FetchOptions) -> Credentials | None:
    headers, cookies = options.get("header") or (), options.get("cookies")
    if not headers and cookies is None:
        return None
    from vera_cli.pages.credentials import load_credentials

    return load_credentials(headers, None if cookies is None else str(cookies))


def stated_url(url: str | None) -> str | None:
    checked = web_url(url)
    if url is not None and not checked:
        raise VeraError("usage", naming("url", after=" must start with http:// or https://"))
    return checked


def job_count(given: int | None) -> int:
    """By default, enough to keep every core reading."""
    return given or max(limits.JOBS, 2 * CORES)
