"""Saves the pages of `fetch` and `extract` to an output folder."""

from collections.abc import Generator, Iterable
from contextlib import closing

from vera_cli.net.urls import web_url
from vera_cli.options import ExtractManyOptions, FetchManyOptions
from vera_cli.pages.canonical_url import given_url, link_key, page_key, possible_sessions, tidy_url
from vera_cli.pages.document import path_of
from vera_cli.pages.given_url import shown_url, typed_url, without_login
from vera_cli.pages.hooks import FetchHooks
from vera_cli.pages.page import Page, Source
from vera_cli.pages.reader import PageReader
from vera_cli.pages.record import PageRecord, is_dead, is_rendering
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.scheduler import Scheduler, StepAside
from vera_cli.sites.mirror.mirror import Mirror, Pending, open_mirror
from vera_cli.sites.mirror.names import Subject, file_subject, nameless_subject, web_subject


class _ListEntry:
    """Carries a page's record past the scheduler, which gives back only the page."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.record: PageRecord | None = None


def save_fetched(
    reader: PageReader, options: FetchManyOptions, urls: Iterable[str], token: CancelToken
) -> Generator[Page]:
    reader.config.refuse_if_readonly("fetch")
    routes = is_rendering(reader.options)

    saved_keys: set[str] = set()
    waiting: list[tuple[str, Page | Pending]] = []  # from the first that is pending, to keep the order

    def names(typed: str) -> tuple[str, str]:
        """The key and the name under which the index lists a URL."""
        if url := typed_url(typed):
            return page_key(url, routes), given_url(without_login(url)[0], routes)
        return f"?{shown_url(typed)}", shown_url(typed)

    def visit(job: _ListEntry, step_aside: StepAside, token: CancelToken) -> Page:
        hooks = FetchHooks(typed_url(job.url), recall=mirror.recall)
        result = first = reader.fetch_in_list(job.url, token, step_aside, hooks)
        saved = _is_missing(first.page) and mirror.saved(mirror.file_key(names(job.url)[0]))
        if saved and link_key(saved.url) not in map(link_key, first.answered):  # only a redirect may be gone
            result = reader.fetch_in_list(saved.url, token, step_aside, hooks)
        job.record = result.record
        return result.page._replace(url=first.page.url)

    listing = reader.scheduler(visit, options["jobs"], lambda job: job.url)
    with (
        open_mirror(options, reader, token) as mirror,
        closing(listing.run(map(_ListEntry, mirror.left_of(map(str, urls), str)), token)) as pages,
    ):
        for job, page in pages:
            typed, record, (key, name) = job.url, job.record, names(job.url)
            result: Page | Pending
            file_key = mirror.file_key(key)
            if _is_missing(page) and mirror.has_file(file_key):
                result = mirror.note_missing(page, key, name, file_key)
            elif _is_missing(page):
                result = mirror.note_dead(page, key, name)
            elif page.error or not (page.final_url and record):
                result = mirror.note_failure(page, key, name)
            else:
                subject = web_subject(_landing(name, page.final_url, routes), routes)
                if error := file_key != subject.key and mirror.turned_away(file_key, record):
                    result = mirror.note_failure(Page(page.url, page.final_url, error=error), key, name)
                else:
                    result = _save(mirror, page, subject, record, (key, name), subject.key in saved_keys)
                    saved_keys.add(subject.key)
            if isinstance(result, Page) and not waiting:
                mirror.note_tried(typed, result)
                yield result
            else:
                waiting.append((typed, result))
        for typed, result in waiting:
            page = result if isinstance(result, Page) else result()
            mirror.note_tried(typed, page)
            yield page


def _is_missing(page: Page) -> bool:
    return bool(page.error and is_dead(page.error.message))


def _landing(given: str, final: str, routes: bool) -> str:
    """The URL to file a page under. One that a redirect gave a session may differ each time."""
    if given_url(final, routes) == given:
        return given
    tidy = tidy_url(final, routes)
    return tidy if possible_sessions(tidy) == possible_sessions(given) else given


def _save(
    mirror: Mirror, page: Page, subject: Subject, record: PageRecord, asked: tuple[str, str], is_taken: bool
) -> Page | Pending:
    """Two spellings, as with and without `www.`, are nearly always one page. If not, each gets a file.

    The subject's key `is_taken` if this run has saved a page under it.
    """
    other, name = mirror.saved(subject.key), asked[1]
    if not mirror.has_file(subject.name):
        if not other or other.url == subject.name or (other.record and other.record.url == record.url):
            return mirror.save(page, subject, record, asked)
        if other.record and other.record.content == record.content and mirror.recall(other.record.url):
            return mirror.note_twin(page, subject.key, (name, name))
        if not is_taken and (not other.record or tidy_url(other.url, True) == tidy_url(subject.name, True)):
            return mirror.save(page, subject, record, asked)
    return mirror.save(page, subject._replace(key=subject.name), record, (name, name))


def save_extracted(
    reader: PageReader,
    options: ExtractManyOptions,
    alone: bool,
    sources: Iterable[Source],
    token: CancelToken,
) -> Generator[Page]:
    root, url = str(options["output_dir"]), web_url(options["url"])
    scheduler: Scheduler[Source, Page] = reader.scheduler(
        lambda one, _, stop: reader.extract(one, url, stop, alone), options["jobs"]
    )
    with open_mirror(options, reader, token) as mirror:
        left = mirror.left_of(sources, _name)
        with closing(scheduler.run(left, token)) as pages:
            for source, page in pages:
                path = path_of(source)
                if url and alone:
                    subject = web_subject(without_login(url)[0], True)
                else:
                    subject = file_subject(path, root) if path and path != "-" else nameless_subject(page)
                asked = subject.key, subject.name
                page = (
                    mirror.note_failure(page, *asked)
                    if page.error
                    else mirror.save_now(page, subject, None, asked)
                )
                mirror.note_tried(_name(source), page)
                yield page


def _name(source: Source) -> str:
    return path_of(source) or repr(source)
