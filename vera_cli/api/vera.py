"""The one way in to searching and reading pages."""

import copy
import importlib
import os
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from vera_cli.api.crawl import Crawl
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
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.results import Attempt, SearchResult
from vera_cli.store.config import Config, load_config
from vera_cli.store.home import Home

if TYPE_CHECKING:
    from vera_cli.api.page_work import PageWork
    from vera_cli.pages.cache.folder import CacheInfo
    from vera_cli.pages.reader import PageReader
    from vera_cli.registry.catalog import Registry
    from vera_cli.search.batch.items import Item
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
            if not _is_handed_over(options):
                yield searcher.search(query, token)
                return
            from vera_cli.alerts.searching import handover_of_search

            handover = handover_of_search(searcher, options, self._token)
            with handover.one(searcher.search(query, token), token.remaining) as found:
                yield found

    def search_many(
        self, queries: Iterable[Query], **options: Unpack[SearchManyOptions]
    ) -> Generator[SearchResult]:
        """Yield a result for each query in input order, failures included, as `search --batch` does.

        A query is a string, or a mapping with `query` and perhaps an `id` and filters of its own. With the
        keyword `query`, a template, each is a row of data.
        """
        return self._batch(queries, options, marks_first=True)

    def searching_many(
        self,
        queries: Iterable[Query | Item],
        *,
        resumed: bool = False,
        **options: Unpack[SearchManyOptions],
    ) -> AbstractContextManager[Iterator[SearchResult]]:
        """Like `search_many`, but with `new`, hits count as seen only once the loop has moved on.

        `resumed` says that `queries` are what an earlier run left, so that none is passed over.
        """
        return closing(self._batch(queries, options, marks_first=False, resumed=resumed))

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

    def fetch_many(self, urls: Iterable[str], **options: Unpack[FetchManyOptions]) -> Generator[Page]:
        """Yield a page for each address in input order, failures included."""
        return self._stream(self._pages.fetch_list(_several(urls), options, marks_first=True))

    def fetching_many(
        self, urls: Iterable[str], **options: Unpack[FetchManyOptions]
    ) -> AbstractContextManager[Iterator[Page]]:
        """Like `fetch_many`, but with `new`, a change counts as seen only once the loop has moved on."""
        return closing(self._stream(self._pages.fetch_list(_several(urls), options, marks_first=False)))

    def extract(self, source: Source, **options: Unpack[ExtractOptions]) -> Page:
        """Read a saved document, or raise `VeraError`. `source` is its path, its bytes or its HTML."""
        reader, options = self._pages.reader(ExtractOptions, options)
        with self._token.child() as token:
            return _unless_failed(reader.extract(source, options["url"], token))

    def extract_many(
        self, sources: Iterable[Source], **options: Unpack[ExtractManyOptions]
    ) -> Generator[Page]:
        """Yield a page for each saved document in input order, failures included."""
        return self._stream(self._pages.extract_list(_several(sources), options))

    def crawl(self, url: str, **options: Unpack[CrawlOptions]) -> Crawl:
        """The pages of a site from `url` on, failures included. The work is done as the loop takes them."""
        from vera_cli.pages.address import shown_address
        from vera_cli.sites.crawl.crawler import Crawler

        logged_in = bool(options.get("header") or options.get("cookies") or "***" in shown_address(str(url)))
        reader, options = self._pages.reader_of_whole_pages(
            CrawlOptions, options, with_links=True, logged_in=logged_in
        )

        crawler = Crawler(reader, str(url), options, self._notify)
        return Crawl(self._stream(crawler.run(self._token)), crawler.summary)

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
            "pages.cache.transaction",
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

        return PageWork(self._resources, self._token, self._notify)

    def _batch(
        self, queries: Iterable[object], given: SearchManyOptions, marks_first: bool, resumed: bool = False
    ) -> Generator[SearchResult]:
        config = load_config(self.home)
        options = checked(SearchManyOptions, given, config)
        searcher = self._searcher(config, options, self._token)
        from vera_cli.runtime.rounds import in_time
        from vera_cli.search.batch.runner import Batch

        batch = Batch(searcher, options, self._notify, self._resources.token)
        for notice in dict.fromkeys(searcher.registry.notices):
            self._notify(notice)
        items = batch.items(_several(queries))
        if not _is_handed_over(options):
            return self._stream(in_time(partial(batch.run, items), options["max_time"])(self._token))
        from vera_cli.alerts.searching import hand_over_batch

        return self._stream(hand_over_batch(batch, items, options, self._token, marks_first, resumed))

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
