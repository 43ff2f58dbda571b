"""Parameters and classes that several commands share."""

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
provider_argument = click.argument("provider_id", metavar="ID", type=PROVIDER_ID)


class Command(click.Command):
    """A command that may run an extension's code."""

    def invoke(self, ctx: click.Context) -> Any:
        from vera_cli.cli.output.console import reserve_stdout

        reserve_stdout()
        return super().invoke(ctx)


class Group(SuggestingGroup):
    command_class = Command
