"""The one way in to searching and reading pages."""

import copy
import importlib
import os
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sized
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, Unpack

from vera_cli.api.crawl import Crawl
from vera_cli.api.resources import Resources
from vera_cli.errors import VeraError
from vera_cli.options import (
    AlertOptions,
    CrawlOptions,
    ExtractManyOptions,
    ExtractOptions,
    FetchManyOptions,
    FetchOptions,
    SearchManyOptions,
    SearchOptions,
    WatchOptions,
    checked,
    declared,
    options_in,
)
from vera_cli.pages.page import Page, Source
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.rounds import in_time
from vera_cli.search.results import Attempt, SearchResult
from vera_cli.store.config import Config, load_config
from vera_cli.store.home import Home
from vera_cli.wording import naming

if TYPE_CHECKING:
    from vera_cli.alerts.handover import Handover
    from vera_cli.pages.cache.folder import CacheInfo
    from vera_cli.pages.reader import PageReader
    from vera_cli.registry.catalog import Registry
    from vera_cli.search.batch.items import Item
    from vera_cli.search.searcher import Searcher

Query = str | Mapping[str, Any]
Answer = TypeVar("Answer", Page, SearchResult)


class _Branch(NamedTuple):
    """What sets a `cancellable` apart."""

    parent: "Vera"  # which would close everything if it were collected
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

    def __enter__(self) -> "Vera":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self, wait: bool = True) -> None:
        """Cancel every call and free everything. A process that is about to exit need not `wait` for that."""
        if self._branch:
            self._branch.ending.close()
        else:
            self._owned.close(wait)

    def cancellable(self) -> "Vera":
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
            handover = self._handover(searcher, options, alone=True)
            found = searcher.search(query, token)
            with handover.one(found, token.remaining) if handover else nullcontext():
                yield found

    def search_many(
        self, queries: Iterable[Query], **options: Unpack[SearchManyOptions]
    ) -> Generator[SearchResult, None, None]:
        """Yield a result for each query in input order, failures included, as `search --batch` does.

        A query is a string, or a mapping with `query` and perhaps an `id` and filters of its own.
        """
        return self._batch(queries, options, marks_first=True)

    def searching_many(
        self, queries: "Iterable[Query | Item]", **options: Unpack[SearchManyOptions]
    ) -> AbstractContextManager[Iterator[SearchResult]]:
        """Like `search_many`, but with `new`, hits count as seen only once the loop has moved on."""
        return closing(self._batch(queries, options, marks_first=False))

    def fetch(self, url: str, **options: Unpack[WatchOptions]) -> Page:
        """Download a page and read it, or raise `VeraError`."""
        if options.get("new") is not None or options.get("exec") is not None:
            checked(WatchOptions, options)
            (page,) = self.fetch_many([url], **options)
            return _unless_failed(page)
        with self._token.child() as token:
            return _unless_failed(self._reader(WatchOptions, options)[0].fetch(url, token))

    def fetch_many(
        self, urls: Iterable[str], **options: Unpack[FetchManyOptions]
    ) -> Generator[Page, None, None]:
        """Yield a page for each address in input order, failures included."""
        return self._stream(self._fetch_list(_several(urls), options, marks_first=True))

    def fetching_many(
        self, urls: Iterable[str], **options: Unpack[FetchManyOptions]
    ) -> AbstractContextManager[Iterator[Page]]:
        """Like `fetch_many`, but with `new`, a change counts as seen only once the loop has moved on."""
        return closing(self._stream(self._fetch_list(_several(urls), options, marks_first=False)))

    def extract(self, source: Source, **options: Unpack[ExtractOptions]) -> Page:
        """Read a saved document, or raise `VeraError`. `source` is its path, its bytes or its HTML."""
        reader, options = self._reader(ExtractOptions, options)
        with self._token.child() as token:
            return _unless_failed(reader.extract(source, options["url"], token))

    def extract_many(
        self, sources: Iterable[Source], **options: Unpack[ExtractManyOptions]
    ) -> Generator[Page, None, None]:
        """Yield a page for each saved document in input order, failures included."""
        alone = isinstance(sources, Sized) and len(sources) == 1
        if options.get("output_dir") is not None:
            from vera_cli.pages.mirror.lists import save_extracted

            reader, options = self._reader_of_whole_pages(ExtractManyOptions, options)
            job = partial(save_extracted, reader, _several(sources), alone, options)
        else:
            reader, options = self._reader(ExtractManyOptions, options)
            job = partial(reader.extract_all, _several(sources), options["url"], alone, options["jobs"])
        return self._stream(in_time(job, options["max_time"], self._token))

    def crawl(self, url: str, **options: Unpack[CrawlOptions]) -> Crawl:
        """The pages of a site from `url` on, failures included. The work is done as the loop takes them."""
        from vera_cli.pages.address import shown_address
        from vera_cli.pages.crawl.crawler import Crawler

        logged_in = bool(options.get("header") or options.get("cookies") or "***" in shown_address(str(url)))
        reader, options = self._reader_of_whole_pages(
            CrawlOptions, options, with_links=True, logged_in=logged_in
        )

        crawler = Crawler(reader, str(url), options, self._notify)
        return Crawl(self._stream(crawler.run(self._token)), crawler.summary)

    def verify(self, provider: str | None = None) -> list[Attempt]:
        """Run one small search, which can be billed, at this provider or at every enabled one."""
        from vera_cli.search.verification import verify_providers

        with self._token.child() as token:
            return verify_providers(self.registry(), provider, self._resources.network(), token)

    def cache_info(self) -> "CacheInfo":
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
            "pages.cache.trail",
            "pages.download",
        ):
            importlib.import_module(f"vera_cli.{module}")

    @property
    def home(self) -> Home:
        """The user's files. This is for vera's own front ends, and may change."""
        return self._resources.home

    def registry(self) -> "Registry":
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

    def _batch(
        self, queries: Iterable[object], given: SearchManyOptions, marks_first: bool
    ) -> Generator[SearchResult, None, None]:
        config = load_config(self.home)
        options = checked(SearchManyOptions, given, config)
        searcher = self._searcher(config, options, self._token)
        from vera_cli.search.batch.runner import Batch

        batch = Batch(searcher, options, self._notify, self._resources.token)
        self._pass_on(searcher.registry.notices)
        job = partial(in_time, partial(batch.run, _several(queries)), options["max_time"])
        handover = self._handover(searcher, options, alone=False)
        return self._stream(handover.each(job, marks_first) if handover else job(self._token))

    def _handover(self, searcher: "Searcher", options: Any, alone: bool) -> "Handover[SearchResult] | None":
        if not searcher.alert and options["exec"] is None:
            return None
        from vera_cli.alerts.handover import Handover
        from vera_cli.alerts.hits import NewHits

        alert, for_command = searcher.alert, options["exec"] is not None
        news = NewHits(alert, searcher.plan.read, alone, for_command) if alert else None
        return Handover(news, options, self._token, options.get("max_time"))

    def _fetch_list(
        self, urls: Iterable[str], given: FetchManyOptions, marks_first: bool
    ) -> Generator[Page, None, None]:
        if given.get("output_dir") is not None:
            from vera_cli.pages.mirror.lists import save_fetched

            reader, options = self._reader_of_whole_pages(FetchManyOptions, given)
            return in_time(partial(save_fetched, reader, urls, options), options["max_time"], self._token)
        if given.get("new") is not None:
            age = given.get("max_age") or 0  # a watch always asks
            reader, options = self._reader_of_whole_pages(
                FetchManyOptions, given, max_chars=0, max_age=age, with_candidates=True
            )
            from vera_cli.alerts.watching import watch

            options["max_chars"] = given.get("max_chars") and options["max_chars"]
            return watch(reader, urls, options, self.home.state, self._token, marks_first)
        reader, options = self._reader(FetchManyOptions, given)
        job = partial(in_time, partial(reader.fetch_all, urls, options["jobs"]), options["max_time"])
        if options["exec"] is None:
            return job(self._token)
        from vera_cli.alerts.handover import Handover

        return Handover[Page](None, options, self._token).each(job, marks_first)

    def _searcher(self, config: Config, options: SearchOptions, token: CancelToken) -> "Searcher":
        from vera_cli.search.setting_up import set_up_search

        def page_reader() -> "PageReader":
            whole = {"max_chars": 0, "find": None, "offset": 0}  # the search cuts its pages together
            return self._page_reader(
                checked(FetchOptions, {**options_in(FetchOptions, options), **whole}), config
            )

        return set_up_search(self.home, config, options, self._resources.network, page_reader, token)

    def _reader(self, group: type[Any], given: Mapping[str, object]) -> "tuple[PageReader, Any]":
        config, options = self._settled(group, given)
        # A fetch starts its worker once it knows that the cache does not have the page.
        reading: Any = {
            name: value for name, value in options.items() if name not in AlertOptions.__annotations__
        }
        return self._page_reader(reading, config, group in (ExtractOptions, ExtractManyOptions)), options

    def _reader_of_whole_pages(
        self, group: type[Any], given: Mapping[str, object], **extra: object
    ) -> "tuple[PageReader, Any]":
        """For saving, crawling and watching: no cut that was not asked for, and no start at a fragment."""
        config, options = self._settled(group, given)
        if options.get("outline"):
            raise VeraError("usage", naming("outline", after=" gives no content to save"))
        reading: Any = checked(FetchOptions, options_in(FetchOptions, options), config)
        reading |= {"offset": reading["offset"] or 0, **extra}
        if given.get("max_chars") is None and reading["find"] is None:
            reading["max_chars"] = 0
        if options["output_dir"] and not reading["max_age"]:  # the folder is the cache
            reading["no_cache"] = True
        return self._page_reader(reading, config, group is ExtractManyOptions), options

    def _settled(self, group: type[Any], given: Mapping[str, object]) -> tuple[Config, Any]:
        try:
            config = load_config(self.home)
        except VeraError as error:
            if "allow_private" in declared(group):
                raise
            config = Config(self.home.config_path, notices=(error.text,))  # a saved page can do without it
        self._pass_on(config.notices)
        return config, checked(group, given, config)

    def _page_reader(self, options: FetchOptions, config: Config, warm_up: bool = True) -> "PageReader":
        workers = self._resources.workers()
        if warm_up:
            workers.warm_up()
        from vera_cli.pages.reader import PageReader, PageServices

        owned = self._resources
        services = PageServices(workers, owned.hosts(), owned.network, owned.cache, owned.browser)
        return PageReader(options, services, config)

    def _pass_on(self, notices: Iterable[str]) -> None:
        for notice in dict.fromkeys(notices):
            self._notify(notice)

    def _stream(self, answers: Generator[Answer, None, None]) -> Generator[Answer, None, None]:
        """Keeps this `Vera` alive for the loop, and never lets a cancelled loop pass for a finished one."""
        token = self._token
        with self._resources.looping_over(answers):
            for answer in answers:  # noqa: UP028 - `yield from` would close it in whatever thread closes this
                yield answer
        if token.is_set():
            raise VeraError("cancelled", "this Vera was closed before the end of the list")


def _unless_failed(answer: Answer) -> Answer:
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
