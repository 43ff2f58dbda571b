from typing import Any

import click

from vera_cli.cli.commands.parameters import allow_private_option, reading_options


@click.command()
@click.argument("urls", metavar="URL...|-", nargs=-1, required=True)
@reading_options
@allow_private_option
def fetch(urls: tuple[str, ...], **options: Any) -> None:
    """Print the main content of web pages as Markdown.

    Reads HTML, PDF and text of any kind. With -, takes one address a line from stdin.

    \b
    Examples:
      vera fetch https://docs.python.org/3/library/queue.html
      vera fetch example.com/long-read --offset 10000
      vera fetch - --json < urls.txt | jq -r .title
    """
    from vera_cli.cli.run.pages import fetch_pages

    raise click.exceptions.Exit(fetch_pages(urls, options))
