"""From an address or a saved document to a Page. A failure is part of the Page, not an exception."""

import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError, describe
from vera_cli.net.urls import web_url
from vera_cli.options import FetchOptions, LoginOptions
from vera_cli.pages.address import typed_address
from vera_cli.pages.document import Document
from vera_cli.pages.hosts import Hosts, host_name
from vera_cli.pages.page import Page, Source
from vera_cli.pages.steering import Steering
from vera_cli.pages.visit import Visit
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
        self.options: FetchOptions = {**options, **_masked(options)}  # these go to the workers
        self.services = services
        self.config = config

    def fetch(
        self, url: str, token: CancelToken, metadata_only: bool = False, waiting: StepAside = nullcontext
    ) -> Page:
        """`waiting` is entered for as long as the page waits for its host."""
        return Visit(self, token, metadata_only).fetch(str(url), waiting)

    def visit(self, url: str, steering: Steering, step_aside: StepAside, token: CancelToken) -> Page:
        """One page of many, for a caller that keeps the list itself."""
        return Visit(self, token, in_list=True, steering=steering).fetch(url, step_aside)

    def raw_document(self, url: str, steering: Steering, token: CancelToken) -> Document:
        """What the address serves, neither read, rendered nor cached. A failure is raised."""
        return Visit(self, token, in_list=True, steering=steering).download(url)

    def fetch_all(
        self,
        urls: Iterable[str],
        jobs: int | None,
        token: CancelToken,
        visit: Callable[[str, StepAside, CancelToken], Page] | None = None,
    ) -> Generator[Page]:
        """`visit` stands in for the plain fetch of each."""

        def fetch(url: str, step_aside: StepAside, token: CancelToken) -> Page:
            return Visit(self, token, in_list=True).fetch(url, step_aside)

        return _pages_of(self.scheduler(visit or fetch, jobs, str).run(map(str, urls), token))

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
            (lambda item: host_name(typed_address(url_of(item)) or "")) if url_of else None,
            lambda page: _PAGE_OVERHEAD_BYTES + len(page.content or ""),
            overtake_after,
        )

    def extract(self, source: Source, url: str | None, token: CancelToken) -> Page:
        return Visit(self, token).extract(source, _stated_address(url), alone=True)

    def extract_all(
        self, sources: Iterable[Source], url: str | None, alone: bool, jobs: int | None, token: CancelToken
    ) -> Generator[Page]:
        return _pages_of(self.extract_each(sources, url, alone, jobs, token))

    def extract_each(
        self, sources: Iterable[Source], url: str | None, alone: bool, jobs: int | None, token: CancelToken
    ) -> Generator[tuple[Source, Page]]:
        address = _stated_address(url)

        def extract(source: Source, step_aside: StepAside, token: CancelToken) -> Page:
            return Visit(self, token).extract(source, address, alone)

        return self.scheduler(extract, jobs).run(sources, token)


def _pages_of(named: Generator[tuple[Any, Page]]) -> Generator[Page]:
    with closing(named):
        for _, page in named:
            yield page


def _credentials(options: FetchOptions) -> Credentials | None:
    headers, cookies = options.get("header") or (), options.get("cookies")
    if not headers and cookies is None:
        return None
    from vera_cli.pages.credentials import load_credentials

    return load_credentials(headers, None if cookies is None else str(cookies))


def _masked(options: FetchOptions) -> LoginOptions:
    """They say only whether there is a login."""
    return {"header": "***" if options.get("header") else (), "cookies": options.get("cookies") and "***"}


def _stated_address(url: str | None) -> str | None:
    address = web_url(url)
    if url is not None and not address:
        raise VeraError("usage", naming("url", after=" must start with http:// or https://"))
    return address


def job_count(given: int | None) -> int:
    """By default, enough to keep every core reading."""
    return given or max(limits.JOBS, 2 * CORES)
