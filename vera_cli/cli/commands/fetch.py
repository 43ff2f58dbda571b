from typing import Unpack

import click

from vera_cli.cli.commands.flags import flags_for
from vera_cli.cli.commands.parameters import json_option
from vera_cli.cli.commands.sections import SectionedCommand
from vera_cli.options import FetchManyOptions


@click.command(cls=SectionedCommand, common=("find", "max_chars", "offset", "as_json", "output_dir"))
@click.argument("urls", metavar="URL...|-", nargs=-1, required=True)
@flags_for(FetchManyOptions)
@json_option
def fetch(urls: tuple[str, ...], as_json: bool, **options: Unpack[FetchManyOptions]) -> None:
    """Print the main content of web pages as Markdown.

    Reads HTML, PDF, office files, EPUB, feeds, sitemaps and any text.
    With -, takes one address a line from stdin. With --new, prints only what has changed.

    \b
    Examples:
      vera fetch https://docs.python.org/3/library/queue.html
      vera fetch example.com/manual --find "rate limits"
      vera fetch - --json < urls.txt | jq -r .title
      vera fetch - --output-dir pages < urls.txt
      vera fetch example.com/prices --new prices
    """
    from vera_cli.cli.run.pages import fetch_pages

    raise click.exceptions.Exit(fetch_pages(urls, options, as_json))
