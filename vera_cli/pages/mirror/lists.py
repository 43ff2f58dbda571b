"""Saves the pages of `fetch` and `extract` to an output folder."""

from collections.abc import Generator, Iterable
from contextlib import closing

from vera_cli.net.urls import web_url
from vera_cli.options import ExtractManyOptions, FetchManyOptions
from vera_cli.pages.address import typed_address, without_login
from vera_cli.pages.hosts import StepAside, host_name
from vera_cli.pages.mirror.mirror import Mirror, open_mirror
from vera_cli.pages.mirror.subjects import Subject, file_subject, nameless_subject, web_subject
from vera_cli.pages.page import Page, Source
from vera_cli.pages.page_list import PageList
from vera_cli.pages.reader import PageReader, job_count
from vera_cli.pages.revisit import Memo, Revisit, is_rendering
from vera_cli.pages.saved import path_of
from vera_cli.pages.spelling import page_key, tidy_address
from vera_cli.runtime.cancellation import CancelToken

_Job = tuple[str, Revisit]


def save_fetched(
    reader: PageReader, urls: Iterable[str], options: FetchManyOptions, token: CancelToken
) -> Generator[Page]:
    reader.config.refuse_if_readonly("fetch")
    routes = is_rendering(reader.options)

    def visit(job: _Job, step_aside: StepAside, token: CancelToken) -> Page:
        return reader.visit(*job, step_aside, token)

    listing = PageList(visit, lambda job: host_name(typed_address(job[0]) or ""), job_count(options["jobs"]))
    with (
        open_mirror(options, reader, token) as mirror,
        closing(
            listing.run(((url, Revisit(mirror.recall)) for url in mirror.left_of(map(str, urls), str)), token)
        ) as pages,
    ):
        for (typed, revisit), page in pages:
            page, url = revisit.completed(page), typed_address(typed)
            name = tidy_address(without_login(url)[0], routes) if url else page.url
            key = page_key(name, routes) if url else f"?{name}"
            if page.error or not page.final_url:
                page = mirror.note_failure(page, key, name)
            else:
                memo = revisit.memo_of(page, mirror.recipe)
                page = _save(mirror, page, web_subject(page.final_url, routes), memo, (key, name))
            mirror.note_tried(typed, page)
            yield page


def _save(mirror: Mirror, page: Page, subject: Subject, memo: Memo, asked: tuple[str, str]) -> Page:
    """Two spellings, as with and without `www.`, are nearly always one page. If not, each gets a file."""
    other = mirror.last_memo(subject.key)
    if not other or tidy_address(other.url, "#" in subject.name) == subject.name:
        return mirror.save(page, subject, memo, asked)
    name = asked[1]
    if other.content == memo.content and not mirror.last_memo(subject.name) and mirror.recall(other.url):
        return mirror.note_twin(page, subject.key, (name, name))
    return mirror.save(page, subject._replace(key=subject.name), memo, (name, name))


def save_extracted(
    reader: PageReader,
    sources: Iterable[Source],
    alone: bool,
    options: ExtractManyOptions,
    token: CancelToken,
) -> Generator[Page]:
    root, address = str(options["output_dir"]), web_url(options["url"])
    with open_mirror(options, reader, token) as mirror:
        left = mirror.left_of(sources, _name)
        with closing(reader.extract_each(left, options["url"], alone, options["jobs"], token)) as pages:
            for source, page in pages:
                path = path_of(source)
                if address and alone:
                    subject = web_subject(without_login(address)[0], True)
                else:
                    subject = file_subject(path, root) if path and path != "-" else nameless_subject(page)
                asked = subject.key, subject.name
                page = (
                    mirror.note_failure(page, *asked)
                    if page.error
                    else mirror.save(page, subject, None, asked)
                )
                mirror.note_tried(_name(source), page)
                yield page


def _name(source: Source) -> str:
    return path_of(source) or repr(source)
