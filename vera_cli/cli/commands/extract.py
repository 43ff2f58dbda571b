from typing import Any

import click

from vera_cli.cli.commands.flags import SectionedCommand, flags_for
from vera_cli.cli.commands.parameters import json_option, settle_output
from vera_cli.options import ExtractManyOptions


class _Path(str):
    """A path exactly as typed. The library would take a plain string with `<` in it for HTML."""

    def __fspath__(self) -> str:
        return str(self)


@click.command(cls=SectionedCommand, common=("url", "find", "max_chars", "as_json", "output_dir"))
@click.argument("files", metavar="FILE|FOLDER...|-", nargs=-1, required=True, type=click.Path(readable=False))
@flags_for(ExtractManyOptions)
@json_option
def extract(files: tuple[str, ...], **given: Any) -> None:
    """Print the main content of saved pages as Markdown.

    Reads HTML, PDF, office files, EPUB, feeds and any text, and uses no network.
    With -, takes one page from stdin.

    \b
    Examples:
      vera extract saved/*.html --json
      curl -s https://example.com | vera extract - --url https://example.com
      vera extract saved --fields url,title --output saved.csv
    """
    from vera_cli.cli.run import run

    settle_output(given, None if given["output_dir"] else "markdown")
    paths = list(map(_Path, files))
    raise click.exceptions.Exit(run(lambda vera: vera.extract_many(paths, **given), given, "Pages"))
