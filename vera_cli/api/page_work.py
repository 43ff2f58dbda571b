"""Turns the keywords of one call about pages into its reader, and into the job for a list."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sized
from functools import partial
from typing import TYPE_CHECKING, Any

from vera_cli import limits
from vera_cli.api.resources import Resources
from vera_cli.errors import VeraError
from vera_cli.options import (
    AlertOptions,
    ExtractManyOptions,
    ExtractOptions,
    FetchManyOptions,
    FetchOptions,
    checked,
    declared,
    options_in,
)
from vera_cli.pages.page import Page, Source
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.rounds import in_time
from vera_cli.store.config import Config, load_config
from vera_cli.wording import naming

if TYPE_CHECKING:
    from vera_cli.pages.reader import PageReader

Pages = Generator[Page]


class PageWork:
    def __init__(self, resources: Resources, token: CancelToken, notify: Callable[[str], object]) -> None:
        self._resources, self._token, self._notify = resources, token, notify

    def fetch_list(self, urls: Iterable[str], given: FetchManyOptions, marks_first: bool) -> Pages:
        if given.get("output_dir") is not None:
            from vera_cli.sites.mirror.lists import save_fetched

            reader, options = self.reader_of_whole_pages(FetchManyOptions, given)
            return in_time(partial(save_fetched, reader, urls, options), options["max_time"])(self._token)
        if given.get("new") is not None:
            return self._watch(urls, given, marks_first)
        reader, options = self.reader(FetchManyOptions, given)
        job = in_time(partial(reader.fetch_all, urls, options["jobs"]), options["max_time"])
        if options["exec"] is None:
            return job(self._token)
        from vera_cli.alerts.handover import Handover

        return Handover[Page](None, options, self._token).each(job, marks_first)

    def extract_list(self, sources: Iterable[Source], given: ExtractManyOptions) -> Pages:
        alone = isinstance(sources, Sized) and len(sources) == 1
        if given.get("output_dir") is not None:
            from vera_cli.sites.mirror.lists import save_extracted

            reader, options = self.reader_of_whole_pages(ExtractManyOptions, given)
            job = partial(save_extracted, reader, sources, alone, options)
        else:
            reader, options = self.reader(ExtractManyOptions, given)
            job = partial(reader.extract_all, sources, options["url"], alone, options["jobs"])
        return in_time(job, options["max_time"])(self._token)

    def reader(self, group: type[Any], given: Mapping[str, object]) -> tuple[PageReader, Any]:
        config, options = self._settled(group, given)
        reading: Any = {
            name: one for name, one in options.items() if name not in AlertOptions.__annotations__
        }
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

    def _watch(self, urls: Iterable[str], given: FetchManyOptions, marks_first: bool) -> Pages:
        age = given.get("max_age") or 0  # a watch always asks
        reader, options = self.reader_of_whole_pages(
            FetchManyOptions, given, max_chars=0, max_age=age, for_watch=True
        )
        from vera_cli.alerts.watching import watch

        return watch(reader, urls, options, self._resources.home.state, self._token, marks_first)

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
