"""Options and argument types that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vera_cli import limits
from vera_cli.cli.root import SuggestingGroup

if TYPE_CHECKING:
    from vera_cli.registry.catalog import Registry

F = TypeVar("F", bound=Callable[..., Any])


class Seconds(click.FloatRange):
    name = "seconds"

    def __init__(self, zero_allowed: bool = False) -> None:
        super().__init__(0, limits.MAX_SECONDS, min_open=not zero_allowed)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if "nan" in str(value).lower():  # it is inside every range
            self.fail("give a number of seconds.", param, ctx)
        return super().convert(value, param, ctx)

    def _describe_range(self) -> str:
        return f"up to {self.max:g}" if self.min_open else f"0 to {self.max:g}"


class Id(click.types.StringParamType):
    """The ID of a provider or extension, in any letter case."""

    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value).strip().lower()


PROVIDER_ID = Id()
EXTENSION_ID = Id()
JOBS = click.IntRange(1, limits.MAX_JOBS)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
provider_argument = click.argument("provider_id", metavar="ID", type=PROVIDER_ID)
allow_private_option = click.option(
    "--allow-private/--no-allow-private", default=None, help="Also read pages at private and local addresses."
)
timeout_option = click.option(
    "--timeout",
    type=Seconds(),
    help="Time for each page's download, and again for reading it. "
    f"By default {limits.PAGE_SECONDS:g} s, and {limits.LARGE_PAGE_SECONDS:g} s for a large document.",
)
max_chars_option = click.option(
    "--max-chars",
    type=click.IntRange(0),
    default=limits.PAGE_CHARS,
    show_default=True,
    metavar="N",
    help="Cut each page after N characters; 0 keeps all.",
)


def reading_options(command: F) -> F:
    options = (
        timeout_option,
        max_chars_option,
        click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Skip N characters."),
        click.option(
            "--jobs", type=JOBS, metavar="N", help="Pages at once; by default enough for every core."
        ),
        click.option(
            "--extractor",
            type=click.Choice(["auto", "readability"], case_sensitive=False),
            default="auto",
            show_default=True,
            help="How to find the main content.",
        ),
        click.option("--selector", metavar="CSS", help="Take the content from these elements."),
        click.option("--text", is_flag=True, help="Plain text instead of Markdown."),
        json_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


class Command(click.Command):
    """A command that may run an extension's code."""

    def invoke(self, ctx: click.Context) -> Any:
        from vera_cli.cli.output.console import reserve_stdout

        reserve_stdout()
        return super().invoke(ctx)


class Group(SuggestingGroup):
    command_class = Command


def open_registry() -> "Registry":
    from vera_cli.registry.catalog import load_registry  # late, so that --help stays light

    return load_registry()
