import os
import sys

import click

from vera_cli.cli.commands.parameters import PROVIDER_ID, Group, json_option, provider_argument
from vera_cli.cli.console import STDOUT, reserve_stdout, tell
from vera_cli.cli.session import open_registry, registry_editor


@click.group(cls=Group, invoke_without_command=True)
@json_option
@click.pass_context
def providers(context: click.Context, as_json: bool) -> None:
    """List and arrange search providers.

    With no command, opens a menu on a terminal and prints the list otherwise.

    \b
    Examples:
      vera providers add tavily-keyless
      vera providers add searxng --base-url http://127.0.0.1:8888
      vera providers move searxng top
    """
    if context.invoked_subcommand:
        return
    reserve_stdout()
    if as_json or not (STDOUT.is_terminal and sys.stdin and sys.stdin.isatty()):
        context.invoke(list_, as_json=as_json)
    elif os.environ.get("TERM") == "dumb":
        context.invoke(list_)
        tell("This terminal cannot show the menu. `vera providers --help` lists the same actions.")
    else:
        from vera_cli.cli.menu.screens import run_menu

        run_menu()


@providers.command("list")
@click.option("--all", "everything", is_flag=True, help="Also show the providers that are not in the list.")
@json_option
def list_(everything: bool, as_json: bool) -> None:
    """Show the providers in search order, with this month's use."""
    from vera_cli.cli.lists import print_providers

    print_providers(open_registry(), everything, as_json)


@providers.command()
@provider_argument
@click.option("--base-url", metavar="URL", help="What stands before the service's own path.")
@click.option("--command", metavar="CMD", help="Make this script a provider. It runs without a shell.")
@click.option(
    "--types", metavar="LIST", help="What the script searches for: web (the default), news, images."
)
@click.option("--filters", metavar="LIST", help="The filters that the script applies, such as site,since.")
def add(
    provider_id: str, base_url: str | None, command: str | None, types: str | None, filters: str | None
) -> None:
    """Add a provider at the bottom of the list."""
    tell(registry_editor().add_provider(provider_id, base_url, command, types, filters))


@providers.command()
@provider_argument
def remove(provider_id: str) -> None:
    """Take a provider off the list. Its key and settings are kept."""
    tell(registry_editor().remove_provider(provider_id))


@providers.command()
@provider_argument
def enable(provider_id: str) -> None:
    """Let searches use a provider again."""
    tell(registry_editor().set_enabled(provider_id, True))


@providers.command()
@provider_argument
def disable(provider_id: str) -> None:
    """Make searches skip a provider, which keeps its place."""
    tell(registry_editor().set_enabled(provider_id, False))


@providers.command()
@provider_argument
@click.argument("where", metavar="up|down|top|bottom|POSITION")
def move(provider_id: str, where: str) -> None:
    """Move a provider in the list. Position 1 is tried first."""
    tell(registry_editor().move_provider(provider_id, where))


@providers.command()
@click.argument("provider_id", metavar="[ID]", type=PROVIDER_ID, required=False)
@json_option
def verify(provider_id: str | None, as_json: bool) -> None:
    """Run one small search, which can be billed.

    Checks the given provider, or every enabled one, and ends any cooldown that it was given.
    """
    from vera_cli.cli.lists import print_verification

    raise click.exceptions.Exit(print_verification(provider_id, as_json))
