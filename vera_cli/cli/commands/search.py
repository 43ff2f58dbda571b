import time
from itertools import pairwise, takewhile
from typing import Any

import click

from vera_cli import limits
from vera_cli.cli.commands.parameters import (
    JOBS,
    PROVIDER_ID,
    Command,
    Seconds,
    allow_private_option,
    json_option,
    max_chars_option,
    timeout_option,
)

FORMATS = ("table", "json", "jsonl", "tsv", "csv", "urls", "markdown")
_COUNT = click.IntRange(1, limits.MAX_COUNT)


class _SearchCommand(Command):
    """Explains a query that looks like an option, and keeps the promise of --json when usage is bad."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = list(takewhile("--".__ne__, args))  # a copy, since parsing uses up the list
        try:
            rest = super().parse_args(ctx, args)
            if not ctx.resilient_parsing:
                _check_combination(ctx)
            return rest
        except click.UsageError as error:
            message = error.format_message()
            if _promises_one_json_value(options):
                from vera_cli.cli.run.search import print_usage_error

                print_usage_error(message)
            if isinstance(error, click.NoSuchOption):
                hint = "If that is part of the query, quote the whole query or put -- before it."
                raise click.UsageError(f"{message}\n{hint}", ctx) from None
            raise


def _promises_one_json_value(options: list[str]) -> bool:
    words = [part for option in options for part in option.lower().split("=", 1)]
    return "--batch" not in words and ("--json" in words or ("--format", "json") in pairwise(words))


@click.command(cls=_SearchCommand)
@click.argument("words", metavar="QUERY...", nargs=-1)
@click.option(
    "-n", "--count", type=_COUNT, metavar="N", help=f"Results to show; {limits.DEFAULT_COUNT} by default."
)
@click.option(
    "-p",
    "--provider",
    "providers",
    type=PROVIDER_ID,
    multiple=True,
    help="Use this provider; repeat for an order.",
)
@click.option(
    "--deadline",
    type=Seconds(),
    default=limits.SEARCH_SECONDS,
    show_default=True,
    help="Time for the whole search.",
)
@click.option(
    "--provider-timeout",
    type=Seconds(),
    default=limits.PROVIDER_SECONDS,
    show_default=True,
    help="Time for each provider.",
)
@click.option("--no-rank", is_flag=True, help="Keep the provider's order.")
@click.option("--metadata", is_flag=True, help="Visit every hit for its title, date and other details.")
@click.option("--read", type=_COUNT, metavar="N", help="Return the content of the first N readable hits.")
@max_chars_option
@timeout_option
@allow_private_option
@click.option("--site", metavar="DOMAIN", multiple=True, help="Only this domain; can be repeated.")
@click.option("--exclude-site", metavar="DOMAIN", multiple=True, help="Not this domain; can be repeated.")
@click.option(
    "--since", metavar="WHEN", help="Only from the last day, week, month or year, or from YYYY-MM-DD."
)
@click.option("--country", metavar="CC", help="Results for this country, such as DE.")
@click.option("--language", metavar="LL", help="Results in this language, such as de.")
@click.option(
    "--safe", type=click.Choice(["off", "moderate", "strict"], case_sensitive=False), help="Safe search."
)
@click.option(
    "--hedge",
    type=Seconds(zero_allowed=True),
    help="Also start the next provider after this long. Can bill twice.",
)
@click.option("--merge", is_flag=True, help="Ask every ready provider and fuse the lists. Bills each.")
@click.option("--new", metavar="NAME", help="Print only hits not yet printed under NAME.")
@click.option(
    "--batch",
    metavar="FILE|-",
    type=click.Path(readable=False),
    help="Search each line: a query, or JSON with query, id and filters.",
)
@click.option(
    "--jobs", type=JOBS, default=limits.JOBS, show_default=True, metavar="N", help="Searches at once."
)
@click.option("--output", metavar="FILE", type=click.Path(readable=False), help="Write to this new file.")
@click.option(
    "--resume", is_flag=True, help="Do only the searches and pages that a batch's --output still lacks."
)
@json_option
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="By default, table on a terminal and json otherwise.",
)
@click.option("--fields", metavar="A,B", help="The fields of each result to print, such as title,url.")
@click.option("--no-header", is_flag=True, help="Leave out the header row of tsv and csv.")
def search(**arguments: Any) -> None:
    """Search the web.

    Tries your providers from top to bottom until one answers, and reports each attempt.

    \b
    Examples:
      vera search python thread pool
      vera search "rust async" --read 3 | jq -r '.results[].page.content'
      vera search "vera release" --since week --new releases
      vera search --batch queries.txt --output results.jsonl --resume
    """
    started = time.monotonic()
    if arguments["batch"] is not None:
        from vera_cli.cli.run.batch import run_batch

        raise click.exceptions.Exit(run_batch(arguments))
    from vera_cli.cli.run.search import run_search

    raise click.exceptions.Exit(run_search(arguments, started))


def _check_combination(context: click.Context) -> None:
    given = context.params
    is_json = given["format"] in (None, "json")
    for wrong, message in (
        (not given["words"] and given["batch"] is None, "Give a query, or --batch FILE."),
        (given["words"] and given["batch"] is not None, "Give a query or --batch, not both."),
        (
            given["merge"] and given["hedge"] is not None,
            "--merge starts every provider at once; drop --hedge.",
        ),
        (given["as_json"] and not is_json, "--json is short for --format json; give one of the two."),
        (
            given["resume"] and not (given["batch"] and given["output"]),
            "--resume needs --batch and --output.",
        ),
        (given["resume"] and not is_json, "--resume needs the json format, which records failures too."),
    ):
        if wrong:
            raise click.UsageError(message, context)
