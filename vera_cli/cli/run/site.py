"""Runs `vera crawl`, and `fetch` and `extract` with --output-dir."""

from collections.abc import Callable, Generator
from contextlib import closing

from vera_cli.api import Crawl, Page, Summary, Vera
from vera_cli.cli.output.console import STDOUT, Progress, tell
from vera_cli.cli.run.winding_down import winding_down
from vera_cli.cli.session import open_vera
from vera_cli.errors import VeraError
from vera_cli.options import CrawlOptions

_SKIPPED = {
    "outside": "outside {scope}",
    "redirected_away": "redirected out of the crawl",
    "excluded": "excluded",
    "logout": "that would log out",
    "robots": "forbidden by robots.txt",
    "not_a_document": "not documents",
    "no_content": "with no text",
    "no_match": "with nothing that matches --find",
    "dead_link": "already dead",
    "duplicate": "leading to another page",
    "dead_canonical": "named as canonical but not there",
    "trap": "in what looks like an endless series",
}


def crawl_site(url: str, options: CrawlOptions, as_list: bool, as_json: bool) -> int:
    is_saving = options["output_dir"] is not None
    show = _address if as_list else _json if as_json or not is_saving else None
    vera = open_vera().cancellable()
    crawl = vera.crawl(url, **options)
    return _run(vera, crawl, show, crawl.summary, is_saving)


def save_pages(start: Callable[[Vera], Generator[Page]], as_json: bool) -> int:
    vera, summary = open_vera().cancellable(), Summary()

    def counted(pages: Generator[Page]) -> Generator[Page]:
        with closing(pages):
            for page in pages:
                summary.count(page)
                yield page

    return _run(vera, counted(start(vera)), _json if as_json else None, summary, is_saving=True)


def _run(
    vera: Vera,
    pages: Crawl | Generator[Page],
    show: Callable[[Page], str] | None,
    summary: Summary,
    is_saving: bool,
) -> int:
    """Returns the exit code. A signal ends the run between two pages, with the folder in order."""
    codes = set()
    with winding_down(STDOUT, vera.close):
        try:
            with Progress("Pages") as progress, closing(pages):
                for page in pages:
                    failure = None if page.status == "gone" else page.error
                    with progress.step(bool(failure)):
                        if show:
                            STDOUT.write(show(page))
                        said = (f"gone: {page.error.text}", *page.notices) if page.error else page.notices
                        for notice in (failure.text,) if failure else said:
                            tell(f"vera: {page.url}: {notice}")
                    codes.add(failure.exit_code if failure else 0)
        except VeraError as error:
            _tell_summary(summary, is_saving)
            if error.kind == "max_time":
                raise VeraError(error.kind, error.text, "Run it again to go on.") from None
            raise
        _tell_summary(summary, is_saving)
    return 1 if len(codes) > 1 or "time" in summary.bounds else max(codes, default=0)


def _address(page: Page) -> str:
    return "" if page.error else f"{page.url}\n"


def _json(page: Page) -> str:
    return STDOUT.json(page.to_dict(), one_line=True)


def _tell_summary(summary: Summary, is_saving: bool) -> None:
    if not (summary.pages or summary.skipped["no_match"]):
        return
    read = f"{summary.new} read"
    if is_saving:
        read = f"{summary.new} new, {summary.changed} changed, {summary.unchanged} unchanged"
        read += f", {summary.gone} gone" if summary.gone else ""
    skipped = ", ".join(
        f"{summary.skipped[reason]} {words.format(scope=summary.scope)}"
        for reason, words in _SKIPPED.items()
        if summary.skipped[reason]
    )
    tell(f"Pages: {read}, {summary.failed} failed." + (skipped and f"\nSkipped: {skipped}."))
