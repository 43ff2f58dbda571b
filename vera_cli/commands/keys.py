import sys

import click

from vera_cli import limits
from vera_cli.commands.options import Group, json_option, open_registry, provider_argument
from vera_cli.streams import open_input
from vera_cli.ui.output import tell


@click.group(cls=Group)
def keys() -> None:
    """Save and remove API keys.

    A saved key beats one in the environment.

    \b
    Examples:
      vera keys set brave
      pass show exa | head -1 | vera keys set exa
    """


# click would repeat a stray argument in its error, and here that is likely to be the key.
@keys.command("set", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
@provider_argument
@click.option(
    "--keyring", is_flag=True, help="Keep it in the system keyring, which cron jobs often cannot open."
)
@click.pass_context
def set_(context: click.Context, provider_id: str, keyring: bool) -> None:
    """Save a key and connect its provider.

    Asks for the key on a terminal, and reads it from stdin otherwise.
    """
    from vera_cli.manage import keyed_entry, set_key

    if context.args:
        raise click.UsageError("A key is never an argument. Type it at the prompt, or pipe it in.")
    label = keyed_entry(provider_id).provider.label
    if attended := sys.stdin.isatty():
        typed = click.prompt(f"Key for {label}", hide_input=True, err=True)
    else:
        typed = open_input("-").read(2 * limits.KEY_CHARS).decode(errors="replace")
    tell(set_key(provider_id, typed, keyring, attended))


@keys.command()
@provider_argument
def rm(provider_id: str) -> None:
    """Remove a saved key, so that an exported one is used again."""
    from vera_cli.manage import remove_key

    tell(remove_key(provider_id))


@keys.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show where each key comes from, never the key."""
    from vera_cli.ui.listings import print_keys

    print_keys(open_registry(), as_json)
