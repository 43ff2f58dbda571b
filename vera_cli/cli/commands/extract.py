from typing import Any

import click

from vera_cli.cli.commands.parameters import reading_options


@click.command()
@click.argument("files", metavar="FILE...|-", nargs=-1, required=True, type=click.Path(readable=False))
@reading_options
@click.option("--url", metavar="URL", help="The page's address, which makes its links absolute.")
def extract(files: tuple[str, ...], **options: Any) -> None:
    """Print the main content of saved pages as Markdown.

    Reads HTML, PDF and text of any kind, and uses no network. With -, takes one page from stdin.

    \b
    Examples:
      vera extract saved/*.html --json
      curl -s https://example.com | vera extract - --url https://example.com
    """
    from vera_cli.cli.run.pages import extract_pages

    raise click.exceptions.Exit(extract_pages(files, options))
