import sys
from typing import Any

import click

from vera_cli import limits
from vera_cli.cli.commands.parameters import Command, Group, json_option, provider_argument
from vera_cli.cli.console import tell
from vera_cli.cli.session import open_registry, registry_editor
from vera_cli.runtime.streams import open_input


class _Discreet(click.Command):
    """click repeats a stray word in its errors, and here that is likely to be a key."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            message = error.format_message().replace(error.message, "No such option.")
            raise click.UsageError(message, ctx) from None


class _KeyCommand(_Discreet, Command):
    allow_extra_args = True  # so that the refusal is in our words

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.args:
            ctx.fail("A key is never an argument. `vera keys set ID` asks for it, or reads it from a pipe.")
        return super().invoke(ctx)


class _KeyGroup(_Discreet, Group):
    command_class = _KeyCommand

    def describe_unknown(self, name: str) -> str:
        return "No such command."


@click.group(cls=_KeyGroup)
def keys() -> None:
    """Save and remove API keys.

    A saved key beats one in the environment.

    \b
    Examples:
      vera keys set brave
      pass show exa | head -1 | vera keys set exa
    """


@keys.command("set", context_settings={"ignore_unknown_options": True})  # a key may start with a dash
@provider_argument
@click.option(
    "--keyring", is_flag=True, help="Keep it in the system keyring, which cron jobs often cannot open."
)
def set_(provider_id: str, keyring: bool) -> None:
    """Save a key and connect its provider.

    Asks for the key on a terminal, and reads it from stdin otherwise.
    """
    label = registry_editor().provider_taking_key(provider_id).label
    if attended := sys.stdin.isatty():
        typed = click.prompt(f"Key for {label}", hide_input=True, err=True)
    else:
        typed = open_input("-").read(2 * limits.KEY_CHARS).decode(errors="replace")
    tell(registry_editor().set_key(provider_id, typed, keyring, attended))


@keys.command()
@provider_argument
def rm(provider_id: str) -> None:
    """Remove a saved key, so that an exported one is used again."""
    tell(registry_editor().remove_key(provider_id))


@keys.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show where each key comes from, never the key."""
    from vera_cli.cli.lists import print_keys

    print_keys(open_registry(), as_json)
