"""Runs `vera fetch` and `vera extract`."""

import os
import shlex
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import nullcontext

from vera_cli.api import Page, Vera, VeraError
from vera_cli.cli.output.console import NOTICES, STDERR, STDOUT, Output, Progress, tell
from vera_cli.cli.output.page_text import cut_notice, page_text
from vera_cli.cli.run.command import Render, hand_to_command
from vera_cli.cli.session import open_vera
from vera_cli.options import ExtractManyOptions, FetchManyOptions, ReadingOptions
from vera_cli.runtime.lines import read_lines


class _Path(str):
    """A path exactly as typed. The library would take a plain string with `<` in it for HTML."""

    def __fspath__(self) -> str:
        return str(self)


def fetch_pages(arguments: tuple[str, ...], options: FetchManyOptions, as_json: bool) -> int:
    if options["output_dir"] is not None:
        return _save(lambda vera: vera.fetch_many(_urls(arguments), **options), as_json)
    many, is_watch = len(arguments) > 1 or "-" in arguments, options["new"] is not None
    render = _renderer(options, as_json, many)
    NOTICES.holding = is_watch and not STDERR.is_terminal  # under cron, any word is a mail
    if for_command := options["exec"] is not None:
        hand_to_command(options, render)
    with open_vera().fetching_many(_urls(arguments), **options) as pages:
        return _print(pages, None if for_command else render, many)


def extract_pages(files: tuple[str, ...], options: ExtractManyOptions, as_json: bool) -> int:
    paths = [_Path(file) for file in files]
    if options["output_dir"] is not None:
        return _save(lambda vera: vera.extract_many(paths, **options), as_json)
    pages = open_vera().extract_many(paths, **options)
    return _print(pages, _renderer(options, as_json, len(files) > 1), len(files) > 1)


def _save(start: Callable[[Vera], Generator[Page]], as_json: bool) -> int:
    from vera_cli.cli.run.site import save_pages

    return save_pages(start, as_json)


def _urls(arguments: tuple[str, ...]) -> Iterator[str]:
    for argument in arguments:
        if argument == "-":
            yield from (line for _, line in read_lines("-") if not line.startswith("#"))
        elif argument.endswith((".txt", ".csv", ".list")) and os.path.isfile(argument):
            hint = f"For a list of addresses, run: vera fetch - < {shlex.quote(argument)}"
            raise VeraError("usage", f"{argument} is a file", hint)
        else:
            yield argument


def _renderer(options: ReadingOptions, as_json: bool, many: bool) -> Render[Page]:
    def render(page: Page, output: Output) -> str:
        if as_json:
            return output.json(page.to_dict(), one_line=many)
        if page.error and (page.status or not many):  # a watch prints only news
            return ""
        titled = not (options["text"] or options["offset"] or page.error)
        return page_text(page, titled, is_one_of_many=many or page.status == "changed")

    return render


def _print(pages: Iterable[Page], render: Render[Page] | None, many: bool) -> int:
    """Returns the exit code."""
    codes = set()
    progress = Progress("Pages")
    with progress if many else nullcontext():
        for page in pages:
            with progress.step(bool(page.error)) if many else nullcontext():
                codes.add(page.error.exit_code if page.error else 0)
                if page.status == "unchanged":
                    continue
                if render:
                    STDOUT.write(render(page, STDOUT))
                NOTICES.tell_held()
                is_cut = render and page.truncated and page.status != "changed"
                for notice in filter(
                    None, (*page.notices, page.error and page.error.text, is_cut and cut_notice(page))
                ):
                    tell(f"vera: {page.url}: {notice}")
    return 1 if len(codes) > 1 else max(codes, default=0)
