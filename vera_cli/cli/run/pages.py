"""Runs `vera fetch` and `vera extract`."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any

from vera_cli.cli.output.console import STDOUT, Progress, tell
from vera_cli.errors import VeraError
from vera_cli.extract.article import Reading
from vera_cli.net.urls import web_url
from vera_cli.pages.address import shown_address
from vera_cli.pages.page import Page, cut_mark
from vera_cli.pages.reader import PageOptions, PageReader
from vera_cli.runtime.lines import read_lines
from vera_cli.store.config import load_config


def fetch_pages(arguments: tuple[str, ...], given: dict[str, Any]) -> int:
    config = load_config()
    for notice in config.notices:
        tell(f"vera: {notice}")
    try:
        config.refuse_if_readonly("fetch")
    except VeraError as refusal:
        if not given["as_json"]:
            raise
        error = refusal
        pages = (Page(shown_address(url), error=error) for url in _urls(arguments))
        return _print(pages, given, many=False) or refusal.exit_code
    options = _page_options(given)
    allow_private = config.private_allowed(given["allow_private"])
    reader = PageReader(
        options._replace(allow_private=allow_private, timeout=options.timeout or config.timeout)
    )
    if not arguments[0].startswith("http:"):
        from vera_cli.net.tls import preload_tls

        preload_tls()
    return _print(
        reader.fetch_all(_urls(arguments), given["jobs"]), given, len(arguments) > 1 or "-" in arguments
    )


def extract_pages(files: tuple[str, ...], given: dict[str, Any]) -> int:
    url = web_url(given["url"])
    if given["url"] is not None and not url:
        raise VeraError("usage", "--url must start with http:// or https://")
    options = _page_options(given)._replace(timeout=given["timeout"] or load_config().timeout)
    pages = PageReader(options).extract_all(files, url, given["jobs"])
    return _print(pages, given, many=len(files) > 1)


def _page_options(given: dict[str, Any]) -> PageOptions:
    reading = Reading(given["extractor"], given["selector"], given["text"])
    return PageOptions(reading, given["timeout"], given["max_chars"], given["offset"])


def _urls(arguments: tuple[str, ...]) -> Iterator[str]:
    for argument in arguments:
        if argument == "-":
            yield from (line for _, line in read_lines("-") if not line.startswith("#"))
        else:
            yield argument


def _print(pages: Iterable[Page], given: dict[str, Any], many: bool) -> int:
    codes = set()
    progress = Progress("Pages")
    with progress if many else nullcontext():
        for page in pages:
            with progress.step(bool(page.error)) if many else nullcontext():
                if given["as_json"]:
                    STDOUT.write(STDOUT.json(page.to_dict(), one_line=many))
                elif not page.error:
                    STDOUT.write(_as_text(page, many, titled=not (given["text"] or given["offset"])))
                if page.error:
                    advice = "; --timeout allows more" if page.error.kind == "timeout" else ""
                    tell(f"vera: {page.url}: {page.error}{advice}")
                codes.add(page.error.exit_code if page.error else 0)
    return 1 if len(codes) > 1 else max(codes, default=0)


def _as_text(page: Page, many: bool, titled: bool) -> str:
    content = page.article.content or ""
    heading = f"# {page.article.title}"
    title = f"{heading}\n\n" if titled and page.article.title and content != heading else ""
    text = (
        title
        + content
        + ("\n" if content[-1:] not in ("", "\n") else "")
        + cut_mark(page, f"Read on with --offset {page.next_offset}")
    )
    return f"==> {page.url} <==\n\n{text}\n" if many else text
