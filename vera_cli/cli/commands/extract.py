from typing import Unpack

import click

from vera_cli.cli.commands.flags import flags_for
from vera_cli.cli.commands.parameters import json_option
from vera_cli.cli.commands.sections import SectionedCommand
from vera_cli.options import ExtractManyOptions


@click.command(cls=SectionedCommand, common=("url", "find", "max_chars", "as_json", "output_dir"))
@click.argument("files", metavar="FILE...|-", nargs=-1, required=True, type=click.Path(readable=False))
@flags_for(ExtractManyOptions)
@json_option
def extract(files: tuple[str, ...], as_json: bool, **options: Unpack[ExtractManyOptions]) -> None:
    """Print the main content of saved pages as Markdown.

    Reads HTML, PDF, office files, EPUB, feeds and any text, and uses no network.
    With -, takes one page from stdin.

    \b
    Examples:
      vera extract saved/*.html --json
      curl -s https://example.com | vera extract - --url https://example.com
      vera extract saved/*.html --output-dir pages
    """
    from vera_cli.cli.run.pages import extract_pages

    raise click.exceptions.Exit(extract_pages(files, options, as_json))
