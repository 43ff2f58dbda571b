"""The one way in to searching and reading pages."""

import copy
import importlib
import os
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from vera_cli.api.resources import Resources
from vera_cli.errors import VeraError
from vera_cli.options import (
    AlertOptions,
    CrawlOptions,
    ExtractManyOptions,
    ExtractOptions,
    FetchManyOptions,
    SearchManyOptions,
    SearchOptions,
    WatchOptions,
    checked,
)
from vera_cli.pages.page import Page, Source
from vera_cli.runs.run import Run
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.results import Attempt, SearchResult
from vera_cli.store.config import Config, load_config
from vera_cli.store.home import Home

if TYPE_CHECKING:
    from vera_cli.api.page_work import PageWork
    from vera_cli.formats import Layout
    from vera_cli.pages.cache.folder import CacheInfo
    from vera_cli.pages.reader import PageReader
    from vera_cli.registry.catalog import Registry
    from vera_cli.runs.jobs import Job
    from vera_cli.search.searcher import Searcher

Query = str | Mapping[str, Any]


class _Branch(NamedTuple):
    """What sets a `cancellable` apart."""

    parent: Vera  # which would close everything if it were collected
    token: CancelToken
    ending: ExitStack


class Vera:
    """Searches and reads pages with the user's config, keys and budgets, which each call reads afresh.

    `home` is one folder for all of vera's files, as VERA_HOME is. `on_notice` is told what has no place in a
    result, such as a long wait in a batch, and may be called from any thread. Any number of threads may
    share one `Vera`. Options are the command's flags, and are declared in `vera_cli.options`.
    """

    def __init__(
        self, home: str | os.PathLike[str] | None = None, *, on_notice: Callable[[str], object] | None = None
    ) -> None:
        self._notify = on_notice or (lambda notice: None)
        self._branch: _Branch | None = None
        self._acquire(Home(home))

    def __enter__(self) -> Vera:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self, wait: bool = True) -> None:
        """Cancel every call and free everything. A process that is about to exit need not `wait` for that."""
        if self._branch:
            self._branch.ending.close()
        else:
            self._owned.close(wait)

    def cancellable(self) -> Vera:
        """A `Vera` that shares everything with this one. Closing it cancels only its own calls."""
        branch, ending = copy.copy(self), ExitStack()
        branch._branch = _Branch(self, ending.enter_context(self._token.child()), ending)
        return branch

    def search(self, query: str, **options: Unpack[SearchOptions]) -> SearchResult:
        """Ask the providers in turn until one answers, or raise `VeraError`."""
        with self.searching(query, **options) as found:
            return _unless_failed(found)

    @contextmanager
    def searching(
        self, query: str, *, started: float | None = None, **options: Unpack[SearchOptions]
    ) -> Iterator[SearchResult]:
        """Like `search`, but with `new`, the hits count as seen only once the block has ended without error.

        It raises only if the search cannot begin. One that fails is yielded, with its `error`. The deadline
        runs from `started`, a time of `time.monotonic`.
        """
        started = started or time.monotonic()
        config = load_config(self.home)
        options = checked(SearchOptions, options, config)
        with self._token.child(options["deadline"] - (time.monotonic() - started)) as token:
            searcher = self._searcher(config, options, token)
            if not _is_handed_over(options) and options["output"] is None:
                yield searcher.search(query, token)
                return
            from vera_cli.runs.single import delivered

            with delivered(searcher, query, options, token, self._token) as found:
                yield found

    def search_many(
        self, queries: Iterable[Query], **options: Unpack[SearchManyOptions]
    ) -> Run[SearchResult]:
        """Yield a result for each query in input order, failures included, as `search --batch` does.

        A query is a string, or a mapping with `query` and perhaps an `id` and filters of its own. With the
        keyword `query`, a template, each is a row of data.
        """
        return self._batch(queries, options, marks_first=True)

    def searching_many(
        self, queries: Iterable[Query], **options: Unpack[SearchManyOptions]
    ) -> Run[SearchResult]:
        """Like `search_many`, but with `new`, hits count as seen only once the loop has moved on."""
        return self._batch(queries, options, marks_first=False)

    def fetch(self, url: str, **options: Unpack[WatchOptions]) -> Page:
        """Download a page and read it, or raise `VeraError`."""
        if _is_handed_over(options):
            checked(WatchOptions, options)
            with closing(self.fetch_many([url], **options)) as pages:
                page = next(pages)  # any others are stored news of other pages, and stay stored
                if options.get("exec") is not None:
                    list(pages)  # the command runs at the end
            return _unless_failed(page)
        with self._token.child() as token:
            return _unless_failed(self._pages.reader(WatchOptions, options)[0].fetch(url, token))

    def fetch_many(self, urls: Iterable[Query], **options: Unpack[FetchManyOptions]) -> Run[Page]:
        """Yield a page for each URL, or with `url` for each row, in input order and failures included."""
        return self._list(urls, options, marks_first=True)

    def fetching_many(self, urls: Iterable[Query], **options: Unpack[FetchManyOptions]) -> Run[Page]:
        """Like `fetch_many`, but with `new`, a change counts as seen only once the loop has moved on."""
        return self._list(urls, options, marks_first=False)

    def extract(self, source: Source, **options: Unpack[ExtractOptions]) -> Page:
        """Read a saved document, or raise `VeraError`. `source` is its path, its bytes or its HTML."""
        reader, options = self._pages.reader(ExtractOptions, options)
        from vera_cli.pages.reader import stated_url

        with self._token.child() as token:
            return _unless_failed(reader.extract(source, stated_url(options["url"]), token))

    def extract_many(self, sources: Iterable[Source], **options: Unpack[ExtractManyOptions]) -> Run[Page]:
        """Yield a page for each saved document, or each file in a folder, in order and failures included."""
        job, options, source = self._pages.extract_job(_several(sources), options)
        return self._run(job, source, _page_layout(options, "markdown"), options)

    def crawl(self, url: str, **options: Unpack[CrawlOptions]) -> Run[Page]:
        """The pages of a site from `url` on, failures included. The work is done as the loop takes them."""
        job, options = self._pages.crawl_job(str(url), options)
        return self._run(job, iter(()), _page_layout(options, "json"), options)

    def verify(self, provider: str | None = None) -> list[Attempt]:
        """Run one small search, which can be billed, at this provider or at every enabled one."""
        from vera_cli.search.verification import verify_providers

        with self._token.child() as token:
            return verify_providers(self.registry(), provider, self._resources.network(), token)

    def cache_info(self) -> CacheInfo:
        """Where the page cache is and how much it holds, as a dict."""
        return self._resources.cache().info(load_config(self.home).cache_bytes)

    def clear_cache(self) -> None:
        """Remove every page from the cache, or raise `VeraError`."""
        self._resources.cache().clear()

    def warm_up(self) -> None:
        """Load now what the first search and the first fetch would have to. It starts no process."""
        for module in (
            "search.setting_up",
            "search.searcher",
            "pages.reader",
            "pages.cache.entry",
            "pages.redirects",
            "pages.download",
        ):
            importlib.import_module(f"vera_cli.{module}")

    @property
    def home(self) -> Home:
        """The user's files. This is for vera's own front ends, and may change."""
        return self._resources.home

    def registry(self) -> Registry:
        """The providers as they are now. This is for vera's own front ends, and may change."""
        from vera_cli.registry.catalog import load_registry

        return load_registry(self.home, self._token)

    def _acquire(self, home: Home) -> None:
        self._owned = Resources(home)
        weakref.finalize(self, self._owned.close)  # also when the interpreter exits

    @property
    def _resources(self) -> Resources:
        # After a fork, the old ones are the parent's.
        if self._owned.process_id != os.getpid() and not self._owned.token.is_set():
            self._acquire(Home(self._owned.home.folder))
        return self._owned

    @property
    def _token(self) -> CancelToken:
        token = self._branch.token if self._branch else self._resources.token
        if token.is_set():
            raise VeraError("cancelled", "this Vera is closed", "Use it inside its `with` block.")
        return token

    @property
    def _pages(self) -> PageWork:
        from vera_cli.api.page_work import PageWork

        self._token  # noqa: B018 - a closed one must start no worker
        return PageWork(self._resources, self._notify)

    def _batch(
        self, queries: Iterable[object], given: SearchManyOptions, marks_first: bool
    ) -> Run[SearchResult]:
        from vera_cli.formats import search_layout

        config = load_config(self.home)
        options = checked(SearchManyOptions, given, config)
        layout, searcher = search_layout(options), self._searcher(config, options, self._token)
        from vera_cli.runs.searches import BatchJob

        job = BatchJob(searcher, options, layout, self._notify, self._token, self._resources.token)
        for notice in dict.fromkeys(searcher.registry.notices):
            self._notify(notice)
        return self._run(job, _several(queries), layout, options, marks_first, "query")

    def _list(self, urls: Iterable[object], given: FetchManyOptions, marks_first: bool) -> Run[Page]:
        urls = _several(urls)
        job, options = self._pages.fetch_job(given)
        return self._run(job, urls, _page_layout(options, "markdown"), options, marks_first, "url")

    def _run[R: (Page, SearchResult)](
        self,
        job: Job[R],
        given: Iterable[object],
        layout: Layout,
        options: Mapping[str, Any],
        marks_first: bool = True,
        column: str | None = None,
    ) -> Run[R]:
        """`column` names the option with the template for a table's rows."""
        from vera_cli.runs.engine import Engine
        from vera_cli.runs.inputs.items import ItemMaker

        maker = ItemMaker(column or "url", column and options[column])
        engine = Engine(job, given, maker, layout, options, self._notify, marks_first)
        return Run(self._stream(engine.results(self._token)), job.summary)

    def _searcher(self, config: Config, options: SearchOptions, token: CancelToken) -> Searcher:
        from vera_cli.search.setting_up import set_up_search

        def page_reader() -> PageReader:
            return self._pages.reader_of_hits(options, config)

        return set_up_search(self.home, config, options, self._resources.network, page_reader, token)

    def _stream[Answer: (Page, SearchResult)](self, answers: Generator[Answer]) -> Generator[Answer]:
        """Keeps this `Vera` alive for the loop, and never lets a cancelled loop pass for a finished one."""
        token = self._token
        with self._resources.looping_over(answers):
            for answer in answers:  # noqa: UP028 - `yield from` would close it in whatever thread closes this
                yield answer
        if token.is_set():
            raise VeraError("cancelled", "this Vera was closed before the end of the list")


def _page_layout(options: Mapping[str, Any], for_a_file: str) -> Layout:
    """The command of `exec` gets JSON lines, unless a format is given."""
    from vera_cli.formats import page_layout

    return page_layout(options, for_a_file if isinstance(options["output"], str) else "json")


def _is_handed_over(options: AlertOptions) -> bool:
    return options.get("new") is not None or options.get("exec") is not None


def _unless_failed[Answer: (Page, SearchResult)](answer: Answer) -> Answer:
    if error := answer.error:
        error.result = answer
        error.attempts = answer.attempts if isinstance(answer, SearchResult) else []
        raise error
    return answer


def _several(items: Iterable[Any]) -> Iterable[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise VeraError(
            "usage", f"this takes several items, not one {type(items).__name__}", "Put it in a list."
        )
    return items
