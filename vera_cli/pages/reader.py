"""From an address or a file to a Page. A failure is part of the Page, not an exception."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError, describe
from vera_cli.extract.article import Article, Reading
from vera_cli.pages.address import shown_address, typed_address, without_login
from vera_cli.pages.allowance import Allowance, reading_seconds
from vera_cli.pages.document import Document, Refresh, load_file
from vera_cli.pages.hosts import StepAside, host_name
from vera_cli.pages.page import Page, cut_page
from vera_cli.pages.page_list import PageList
from vera_cli.pages.workers.pool import CORES, WORKERS
from vera_cli.runtime.cancellation import PROCESS, CancelToken, Expired
from vera_cli.text import one_line


class PageOptions(NamedTuple):
    reading: Reading = Reading()
    timeout: float | None = None  # for the download, and again for the reading; by default it fits the size
    max_chars: int = limits.PAGE_CHARS
    offset: int = 0
    allow_private: bool = False


class PageReader:
    def __init__(self, options: PageOptions) -> None:
        self._options = options
        WORKERS.warm_up()

    def fetch(self, url: str, token: CancelToken, metadata_only: bool = False) -> Page:
        return _Visit(self._options, token, metadata_only).fetch(url, nullcontext)

    def fetch_all(self, urls: Iterable[str], jobs: int | None) -> Iterator[Page]:
        def fetch(url: str, step_aside: StepAside, token: CancelToken) -> Page:
            return _Visit(self._options, token).fetch(url, step_aside)

        return PageList(fetch, lambda url: host_name(typed_address(url) or ""), _jobs(jobs)).run(
            urls, PROCESS
        )

    def extract_all(self, paths: Sequence[str], url: str | None, jobs: int | None) -> Iterator[Page]:
        def extract(path: str, step_aside: StepAside, token: CancelToken) -> Page:
            name = shown_address(url) if url and len(paths) == 1 else one_line(path)
            return _Visit(self._options, token).extract(name, path, url)

        return PageList(extract, lambda path: "", _jobs(jobs)).run(paths, PROCESS)


class _Visit:
    """The work on one page."""

    def __init__(self, options: PageOptions, token: CancelToken, metadata_only: bool = False) -> None:
        self._options = options
        self._reading = options.reading._replace(metadata_only=metadata_only)
        self._token = token
        self._final_url: str | None = None

    def fetch(self, typed: str, step_aside: StepAside) -> Page:
        return self._page(shown_address(typed), lambda: self._download_and_read(typed, step_aside))

    def extract(self, name: str, path: str, url: str | None) -> Page:
        return self._page(name, lambda: self._read(load_file(path, url and without_login(url)[0])))

    def _page(self, name: str, work: Callable[[], Article]) -> Page:
        try:
            article = work()
            return cut_page(name, self._final_url, article, self._options.offset, self._options.max_chars)
        except VeraError as failure:
            error = VeraError(failure.kind, one_line(failure.message))
        except Exception as failure:  # whatever a site provokes, the rest of the list goes on
            error = VeraError("unreadable", one_line(describe(failure)))
        return Page(name, self._final_url, error=error)

    def _download_and_read(self, typed: str, step_aside: StepAside) -> Article:
        from vera_cli.pages.download import Download

        if not (url := typed_address(typed)):
            raise VeraError("usage", "not an http(s) address. For a saved page, use vera extract.")
        allowance = Allowance(self._options.timeout)
        download = Download(url, allowance, self._options.allow_private, self._token, step_aside, self._read)
        while True:
            try:
                return self._read(download.document())
            except Refresh as refresh:
                self._final_url = None
                download.follow(refresh.message)
            except Expired:
                raise self._late("download", allowance.granted) from None

    def _read(self, document: Document) -> Article:
        self._final_url = document.url
        seconds = reading_seconds(document, self._options.timeout)
        try:
            return WORKERS.read(document, self._reading, self._token, seconds)
        except Expired:
            raise self._late("reading", seconds) from None

    def _late(self, step: str, seconds: float) -> VeraError:
        if self._token.ended:
            return VeraError("timeout", f"the deadline passed during the {step}")
        return VeraError("timeout", f"the {step} took over {seconds:.3g} s")


def _jobs(given: int | None) -> int:
    return given or max(limits.JOBS, 2 * CORES)
