"""Turns the keywords of one call about pages into its reader, and into the job for a list."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from vera_cli import limits
from vera_cli.api.resources import Resources
from vera_cli.errors import VeraError
from vera_cli.options import (
    CrawlOptions,
    ExtractManyOptions,
    ExtractOptions,
    FetchManyOptions,
    FetchOptions,
    checked,
    declared,
    options_in,
)
from vera_cli.store.config import Config, load_config
from vera_cli.wording import naming

if TYPE_CHECKING:
    from vera_cli.pages.page import Page, Source
    from vera_cli.pages.reader import PageReader
    from vera_cli.runs.inputs.items import Input
    from vera_cli.runs.jobs import Job


class PageWork:
    """Each method for a list gives its job and its options."""

    def __init__(self, resources: Resources, notify: Callable[[str], object]) -> None:
        self._resources, self._notify = resources, notify

    def fetch_job(self, given: FetchManyOptions) -> tuple[Job[Page], Any]:
        if given.get("new") is not None and given.get("output_dir") is None:
            return self._watch_job(given)
        reader, options = self._reader_of_list(FetchManyOptions, given)
        from vera_cli.runs.jobs import PageListJob, SiteJob

        if options["output_dir"] is not None:
            from vera_cli.sites.mirror.lists import save_fetched

            return SiteJob(partial(save_fetched, reader, options)), options
        return PageListJob(
            reader, lambda item, aside, stop: reader.fetch_in_list(item.text, stop, aside).page, options
        ), options

    def extract_job(
        self, sources: Iterable[Source], given: ExtractManyOptions
    ) -> tuple[Job[Page], Any, Input]:
        reader, options = self._reader_of_list(ExtractManyOptions, given)
        from vera_cli.pages.reader import stated_url
        from vera_cli.runs.inputs.documents import documents_input
        from vera_cli.runs.jobs import PageListJob, SiteJob

        source = documents_input(sources, (options["output"], options["output_dir"]))
        url, alone = stated_url(options["url"]), not source.is_list
        if options["output_dir"] is not None:
            from vera_cli.sites.mirror.lists import save_extracted

            return SiteJob(partial(save_extracted, reader, options, alone)), options, source
        job = PageListJob(
            reader,
            lambda item, _, stop: reader.extract(item.document, url, stop, alone),
            options,
            is_online=False,
        )
        return job, options, source

    def _reader_of_list(self, group: type[Any], given: Mapping[str, object]) -> tuple[PageReader, Any]:
        return (self.reader if given.get("output_dir") is None else self.reader_of_whole_pages)(group, given)

    def crawl_job(self, url: str, given: CrawlOptions) -> tuple[Job[Page], Any]:
        from vera_cli.pages.given_url import shown_url

        logged_in = bool(given.get("header") or given.get("cookies") or "***" in shown_url(url))
        reader, options = self.reader_of_whole_pages(
            CrawlOptions, given, with_links=True, logged_in=logged_in
        )
        from vera_cli.runs.crawls import CrawlJob

        return CrawlJob(reader, url, options, self._notify), options

    def _watch_job(self, given: FetchManyOptions) -> tuple[Job[Page], Any]:
        age = given.get("max_age") or 0  # a watch always asks
        reader, options = self.reader_of_whole_pages(
            FetchManyOptions, given, max_chars=0, max_age=age, for_watch=True
        )
        reader.config.refuse_if_readonly("fetch")
        from vera_cli.alerts.pages import NewPages
        from vera_cli.alerts.watcher import Watcher
        from vera_cli.runs.jobs import PageListJob
        from vera_cli.store.seen import Alert

        watcher = Watcher(alert := Alert(self._resources.home.state, options["new"]), reader, options)
        news = NewPages(alert, watcher, options["exec"] is not None)
        return PageListJob(
            reader, lambda item, aside, stop: watcher.visit(item.text, aside, stop), options, news=news
        ), options

    def reader(self, group: type[Any], given: Mapping[str, object]) -> tuple[PageReader, Any]:
        config, options = self._settled(group, given)
        reading: Any = options_in(FetchOptions, options)
        # A fetch starts its worker once it knows that the cache does not have the page.
        return self._page_reader(reading, config, group in (ExtractOptions, ExtractManyOptions)), options

    def reader_of_whole_pages(
        self, group: type[Any], given: Mapping[str, object], **extra: object
    ) -> tuple[PageReader, Any]:
        """For saving, crawling and watching: no cut that was not asked for, and no start at a fragment."""
        config, options = self._settled(group, given)
        if options.get("outline"):
            raise VeraError("usage", naming("outline", after=" gives no content to save"))
        reading: Any = checked(FetchOptions, options_in(FetchOptions, options), config)
        reading |= {"offset": reading["offset"] or 0, **extra}
        if given.get("max_chars") is None:  # the setting is for what is printed
            reading["max_chars"] = limits.PAGE_CHARS if reading["find"] else 0
        if options["output_dir"] and not reading["max_age"]:  # the folder is the cache
            reading["no_cache"] = True
        return self._page_reader(reading, config, group is ExtractManyOptions), options

    def reader_of_hits(self, options: Mapping[str, object], config: Config) -> PageReader:
        whole = {"max_chars": 0, "find": None, "offset": 0}  # the search cuts its pages together
        return self._page_reader(
            checked(FetchOptions, {**options_in(FetchOptions, options), **whole}), config
        )

    def _settled(self, group: type[Any], given: Mapping[str, object]) -> tuple[Config, Any]:
        home = self._resources.home
        try:
            config = load_config(home)
        except VeraError as error:
            if "allow_private" in declared(group):
                raise
            config = Config(home.config_path, notices=(error.text,))  # a saved page can do without it
        for notice in dict.fromkeys(config.notices):
            self._notify(notice)
        options = checked(group, given, config)
        if given.get("max_chars") is None and not options["max_chars"]:
            options["max_chars"] = limits.PAGE_CHARS if options["find"] else 0
        return config, options

    def _page_reader(self, options: FetchOptions, config: Config, warm_up: bool = True) -> PageReader:
        owned = self._resources
        workers = owned.workers()
        if warm_up:
            workers.warm_up()
        from vera_cli.pages.reader import PageReader, PageServices

        services = PageServices(workers, owned.hosts(), owned.network, owned.cache, owned.browser)
        return PageReader(options, services, config)
