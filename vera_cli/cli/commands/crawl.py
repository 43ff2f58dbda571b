from typing import Unpack

import click

from vera_cli.cli.commands.flags import flags_for
from vera_cli.cli.commands.sections import SectionedCommand
from vera_cli.options import CrawlOptions


@click.command(
    cls=SectionedCommand,
    common=("output_dir", "include", "exclude", "depth", "max_pages", "as_list", "as_json"),
)
@click.argument("url", metavar="URL")
@flags_for(CrawlOptions)
@click.option("--list", "as_list", is_flag=True, help="Print only the pages' addresses.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines, also with --output-dir.")
def crawl(url: str, as_list: bool, as_json: bool, **options: Unpack[CrawlOptions]) -> None:
    """Read a whole site, into a folder or as JSON lines.

    Follows links and sitemaps within the address's host and folder, and obeys robots.txt. Pages are whole.
    In a pattern, * is any text, and a leading / is the start of the path.

    \b
    Examples:
      vera crawl https://docs.python.org/3/library/ --output-dir manual
      vera crawl example.com/blog/ --exclude 'tag/*' | jq -r .title
      vera crawl example.com --depth 2 --list
    """
    if as_list and as_json:
        raise click.UsageError("--list and --json cannot be used together.")
    from vera_cli.cli.run.site import crawl_site

    raise click.exceptions.Exit(crawl_site(url, options, as_list, as_json))
