from typing import Any

import click

from vera_cli.cli.commands.flags import SectionedCommand, flags_for
from vera_cli.cli.commands.parameters import settle_output
from vera_cli.options import CrawlOptions


@click.command(
    cls=SectionedCommand,
    common=("output_dir", "include", "exclude", "depth", "max_pages", "as_list", "as_json"),
)
@click.argument("url", metavar="URL")
@flags_for(CrawlOptions)
@click.option("--list", "as_list", is_flag=True, help="Print only the pages' URLs.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines, also with --output-dir.")
def crawl(url: str, as_list: bool, **given: Any) -> None:
    """Read a whole site, into a folder or as JSON lines.

    Follows links and sitemaps within the URL's host and folder, and obeys robots.txt. Pages are whole.
    In a pattern, * is any text, and a leading / is the start of the path.

    \b
    Examples:
      vera crawl https://docs.python.org/3/library/ --output-dir manual
      vera crawl example.com/blog/ --exclude 'tag/*' | jq -r .title
      vera crawl example.com --depth 2 --list
    """
    if as_list and (given["as_json"] or given["format"]):
        raise click.UsageError(
            "--list is short for --format urls, so it cannot be given with --json or --format."
        )
    from vera_cli.cli.run import run

    given["format"] = "urls" if as_list else given["format"]
    settle_output(given, None if given["output_dir"] else "json")
    raise click.exceptions.Exit(run(lambda vera: vera.crawl(url, **given), given, "Pages", is_site=True))
