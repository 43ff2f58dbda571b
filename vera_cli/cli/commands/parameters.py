"""Parameters and classes that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from vera_cli.cli.root import SuggestingGroup


class Id(click.types.StringParamType):
    """The ID of a provider or extension, in any letter case."""

    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value).strip().lower()


PROVIDER_ID = Id()
EXTENSION_ID = Id()

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_BATCH_OPTIONS = (
    click.option(
        "--batch",
        metavar="FILE|-",
        type=click.Path(readable=False),
        help="Take each line of a list, each row of a CSV table, or each JSON line.",
    ),
    click.option(
        "--list", "as_list", is_flag=True, help="Take each line of --batch, even if it looks like a table."
    ),
    click.option(
        "--encoding", metavar="NAME", help="The encoding of --batch, such as cp1252, in place of a guess."
    ),
)
provider_argument = click.argument("provider_id", metavar="ID", type=PROVIDER_ID)


def with_batch[F: Callable[..., Any]](command: F) -> F:
    for option in reversed(_BATCH_OPTIONS):
        command = option(command)
    return command


def batch_of(given: dict[str, Any], template: str) -> Any:
    """Takes the flags of `with_batch` out of `given`. The option `template` names a table's columns."""
    path, encoding, as_list = map(given.pop, ("batch", "encoding", "as_list"))
    for wrong, message in (
        (
            given[template] is not None and path is None,
            f"--{template} is a template for the rows of --batch.",
        ),
        ((as_list or encoding) and path is None, "--list and --encoding say how to read --batch."),
        (as_list and given[template] is not None, f"Give --list or --{template}, not both."),
    ):
        if wrong:
            raise click.UsageError(message)
    if path is None:
        return None
    from vera_cli.runs.inputs.items import BatchFile

    return BatchFile(path, encoding, as_list)


def settle_output(given: dict[str, Any], default: str | None) -> None:
    """Turns --json into its format, and without --output names stdout, if there is a format."""
    from vera_cli.cli.console import STDOUT

    if given.pop("as_json"):
        if given["format"] not in (None, "json"):
            raise click.UsageError("--json is short for --format json; give one of the two.")
        given["format"] = "json"
    if given["output"] is None and (default or given["format"] or given["fields"]):
        given["output"], given["format"] = STDOUT, given["format"] or default or "json"


class Command(click.Command):
    """A command that may run an extension's code."""

    def invoke(self, ctx: click.Context) -> Any:
        from vera_cli.cli.console import reserve_stdout

        reserve_stdout()
        return super().invoke(ctx)


class Group(SuggestingGroup):
    command_class = Command
