import click

from vera_cli import limits
from vera_cli.cli.commands.parameters import json_option
from vera_cli.cli.console import STDOUT, tell
from vera_cli.cli.root import SuggestingGroup
from vera_cli.cli.session import open_vera


@click.group(cls=SuggestingGroup)
def cache() -> None:
    """Manage the page cache.

    \b
    Examples:
      vera cache info
      vera cache clear
    """


@cache.command()
@json_option
def info(as_json: bool) -> None:
    """Show where the cache is, and how much it holds."""
    from vera_cli.cli.lists import print_list

    held = open_vera().cache_info()
    if as_json or not STDOUT.is_terminal:
        STDOUT.write(STDOUT.json(held))
    else:
        limit = _megabytes(held["limit_bytes"]) if held["limit_bytes"] else "off"
        row = {
            "pages": held["pages"],
            "size": _megabytes(held["bytes"]),
            "limit": limit,
            "path": held["path"],
        }
        print_list([row], as_json=False, when_empty="")


@cache.command()
def clear() -> None:
    """Remove every page from the cache."""
    open_vera().clear_cache()
    tell("Cleared the cache.")


def _megabytes(size: int) -> str:
    return f"{size / limits.MB:.1f} MB"
