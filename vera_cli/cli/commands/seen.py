import click

from vera_cli.cli.commands.parameters import json_option
from vera_cli.cli.console import tell
from vera_cli.cli.root import SuggestingGroup
from vera_cli.cli.session import HOME


@click.group(cls=SuggestingGroup)
def seen() -> None:
    """Manage what --new remembers.

    \b
    Examples:
      vera seen list
      vera seen forget releases
    """


@seen.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show each name, with its hits, its pages and what it has yet to deliver."""
    from vera_cli.cli.lists import print_list
    from vera_cli.store.seen import list_alerts

    print_list(list_alerts(HOME.state), as_json, "No alerts. Start one with: vera search QUERY --new NAME")


@seen.command()
@click.argument("name")
def forget(name: str) -> None:
    """Forget a name, so that everything is new to it again."""
    from vera_cli.store.seen import forget_alert

    forget_alert(HOME.state, name)
    tell(f"Forgot {name}.")
