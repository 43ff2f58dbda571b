import time
from itertools import pairwise, takewhile
from typing import Any, cast

import click

from vera_cli.cli.commands.flags import flags_for
from vera_cli.cli.commands.parameters import Command, json_option
from vera_cli.cli.commands.sections import SectionedCommand
from vera_cli.options import SearchManyOptions, SearchOptions

FORMATS = ("table", "json", "jsonl", "tsv", "csv", "urls", "markdown")
_TYPE_SLIPS = {"--web": "web", "--news": "news"} | dict.fromkeys(
    ("--image", "--images", "--pictures", "--photos"), "images"
)


class _SearchCommand(SectionedCommand, Command):
    """Explains a query that looks like an option, and keeps the promise of --json when usage is bad."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = list(takewhile("--".__ne__, args))  # a copy, since parsing uses up the list
        try:
            rest = super().parse_args(ctx, args)
            if not ctx.resilient_parsing:
                _check_combination(ctx)
            return rest
        except click.UsageError as error:
            meant = isinstance(error, click.NoSuchOption) and _TYPE_SLIPS.get(error.option_name.lower())
            message = f"{error.message} Did you mean '--type {meant}'?" if meant else error.format_message()
            if _promises_one_json_value(options):
                from vera_cli.cli.run.search import print_usage_error

                print_usage_error(message)
            if isinstance(error, click.NoSuchOption):
                hint = "If that is part of the query, quote the whole query or put -- before it."
                raise click.UsageError(f"{message}\n{hint}", ctx) from None
            raise


def _promises_one_json_value(options: list[str]) -> bool:
    words = [part for option in options for part in option.lower().split("=", 1)]
    return not {"--batch", "--exec"} & {*words} and (
        "--json" in words or ("--format", "json") in pairwise(words)
    )


@click.command(
    cls=_SearchCommand, common=("count", "type", "provider", "read", "since", "site", "as_json", "format")
)
@click.argument("words", metavar="QUERY...", nargs=-1)
@flags_for(SearchManyOptions)
@click.option(
    "--batch",
    metavar="FILE|-",
    type=click.Path(readable=False),
    help="Search each line of a list, each row of a CSV table, or each JSON line.",
)
@click.option(
    "--list", "as_list", is_flag=True, help="Search each line of --batch, even if it looks like a table."
)
@click.option(
    "--encoding", metavar="NAME", help="The encoding of --batch, such as cp1252, in place of a guess."
)
@click.option("--output", metavar="FILE", type=click.Path(readable=False), help="Write to this new file.")
@click.option(
    "--resume", is_flag=True, help="Do only the searches and pages that a batch's --output still lacks."
)
@json_option
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="By default, table on a terminal and json otherwise. A table's --output goes by .csv or .tsv.",
)
@click.option("--fields", metavar="A,B", help="The fields of each result to print, such as title,url.")
@click.option("--no-header", is_flag=True, help="Leave out the header row of tsv and csv.")
def search(words: tuple[str, ...], **given: Any) -> None:
    """Search the web.

    Tries your providers from top to bottom until one answers, and reports each attempt.

    \b
    Examples:
      vera search python thread pool
      vera search "rust async" --read 3 | jq -r '.results[].page.content'
      vera search "vera release" --type news --new releases --exec 'mail -s News me'
      vera search --batch queries.txt --output results.jsonl --resume
    """
    started = time.monotonic()
    from vera_cli.cli.output.destination import Printing

    if given["exec"] is not None:  # which is no terminal
        given["format"] = given["format"] or "json"
    printing = Printing(*map(given.pop, Printing._fields))
    if printing.batch is not None:
        from vera_cli.cli.run.batch import run_batch

        raise click.exceptions.Exit(run_batch(printing.batch, cast(SearchManyOptions, given), printing))
    from vera_cli.cli.run.search import run_search

    given["deadline"] = min(given["deadline"], given["max_time"] or given["deadline"])
    del given["jobs"], given["query"], given["max_time"]
    raise click.exceptions.Exit(run_search(" ".join(words), cast(SearchOptions, given), printing, started))


def _check_combination(context: click.Context) -> None:
    given = context.params
    is_json = given["format"] in (None, "json")
    for wrong, message in (
        (not given["words"] and given["batch"] is None, "Give a query, or --batch FILE."),
        (given["words"] and given["batch"] is not None, "Give a query or --batch, not both."),
        (
            given["query"] is not None and given["batch"] is None,
            "--query is a template for the rows of --batch.",
        ),
        (
            (given["as_list"] or given["encoding"]) and given["batch"] is None,
            "--list and --encoding say how to read --batch.",
        ),
        (given["as_list"] and given["query"] is not None, "Give --list or --query, not both."),
        (
            given["images"] and not given["read"] and given["type"] != "images",
            "--images keeps the pictures in pages, with --read. Did you mean '--type images'?",
        ),
        (given["exec"] is not None and given["output"], "Give --exec or --output, not both."),
        (given["as_json"] and not is_json, "--json is short for --format json; give one of the two."),
        (
            given["resume"] and not (given["batch"] and given["output"]),
            "--resume needs --batch and --output.",
        ),
    ):
        if wrong:
            raise click.UsageError(message, context)
