import os
import shlex
from collections.abc import Iterator
from typing import Any

import click

from vera_cli.cli.commands.flags import SectionedCommand, flags_for
from vera_cli.cli.commands.parameters import batch_of, json_option, settle_output, with_batch
from vera_cli.errors import VeraError
from vera_cli.options import FetchManyOptions


@click.command(cls=SectionedCommand, common=("find", "max_chars", "offset", "as_json", "output_dir"))
@click.argument("urls", metavar="URL...|-", nargs=-1)
@flags_for(FetchManyOptions)
@with_batch
@json_option
def fetch(urls: tuple[str, ...], **given: Any) -> None:
    """Print the main content of web pages as Markdown.

    Reads HTML, PDF, office files, EPUB, feeds, sitemaps and any text.
    With -, takes one URL a line from stdin. With --new, prints only what has changed.

    \b
    Examples:
      vera fetch https://docs.python.org/3/library/queue.html
      vera fetch example.com/manual --find "rate limits"
      vera fetch - --json < urls.txt | jq -r .title
      vera fetch - --output-dir pages < urls.txt
      vera fetch --batch sites.csv --url '{Website}' --fields title --output read.csv --resume
      vera fetch example.com/prices --new prices
    """
    if bool(batch := batch_of(given, "url")) == bool(urls):
        raise click.UsageError(
            "Give URLs or --batch, not both." if urls else "Give a URL, - or --batch FILE."
        )
    for url in urls:
        if url.endswith((".txt", ".csv", ".list")) and os.path.isfile(url):
            raise VeraError(
                "usage",
                f"{url} is a file",
                f"For a list or a table, run: vera fetch --batch {shlex.quote(url)}",
            )
    from vera_cli.cli.run import run

    settle_output(given, None if given["output_dir"] else "markdown")
    items = batch or (_with_stdin(urls) if "-" in urls else urls)
    raise click.exceptions.Exit(run(lambda vera: vera.fetching_many(items, **given), given, "Pages"))


def _with_stdin(urls: tuple[str, ...]) -> Iterator[str]:
    from vera_cli.runtime.lines import read_lines

    for url in urls:
        yield from (line for _, line in read_lines("-") if not line.startswith("#")) if url == "-" else [url]
