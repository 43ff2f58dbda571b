import time
from itertools import pairwise, takewhile
from typing import Any

import click

from vera_cli.cli.commands.flags import SectionedCommand, flags_for
from vera_cli.cli.commands.parameters import Command, batch_of, json_option, settle_output, with_batch
from vera_cli.errors import VeraError
from vera_cli.options import SearchManyOptions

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
                from vera_cli.cli.single_search import print_failure

                print_failure("", VeraError("usage", message))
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
@with_batch
@json_option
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
    from vera_cli.cli.console import STDOUT

    batch = batch_of(given, "query")
    is_for_a_person = STDOUT.is_terminal and not batch and given["exec"] is None
    settle_output(given, "table" if is_for_a_person else "json")
    if batch:
        from vera_cli.cli.run import run

        raise click.exceptions.Exit(run(lambda vera: vera.searching_many(batch, **given), given, "Queries"))
    from vera_cli.cli.single_search import run_search

    given["deadline"] = min(given["deadline"], given["max_time"] or given["deadline"])
    del given["jobs"], given["query"], given["max_time"], given["resume"]
    raise click.exceptions.Exit(run_search(" ".join(words), given, started))


def _check_combination(context: click.Context) -> None:
    given = context.params
    for wrong, message in (
        (not given["words"] and given["batch"] is None, "Give a query, or --batch FILE."),
        (given["words"] and given["batch"] is not None, "Give a query or --batch, not both."),
        (
            given["images"] and not given["read"] and given["type"] != "images",
            "--images keeps the pictures in pages, with --read. Did you mean '--type images'?",
        ),
        (
            given["resume"] and not (given["batch"] and given["output"]),
            "--resume needs --batch and --output.",
        ),
    ):
        if wrong:
            raise click.UsageError(message, context)
    batch_of(dict(given), "query")
    settle_output(dict(given), None)
