import sys
from functools import partial
from pathlib import Path

import click

from vera_cli.cli.commands.parameters import EXTENSION_ID, Group, json_option
from vera_cli.cli.console import tell
from vera_cli.cli.session import HOME, open_registry, registry_editor
from vera_cli.errors import VeraError
from vera_cli.text import one_line


@click.group(cls=Group)
def extension() -> None:
    """Install and remove extensions, which add providers.

    \b
    Examples:
      vera extension install examples/extensions/duckduckgo-search
      vera extension remove example.duckduckgo-search
    """


@extension.command()
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
def install(path: Path, yes: bool) -> None:
    """Copy an extension's folder into vera's home. Its code runs with your rights."""
    from vera_cli.cli.lists import tell_about_extension
    from vera_cli.registry.extensions.folders import install_folder, read_manifest
    from vera_cli.registry.extensions.trial import check_that_it_loads
    from vera_cli.store.config import load_config

    config = load_config(HOME)
    config.refuse_if_readonly("install an extension")
    manifest = read_manifest(path)
    if config.mode == "ask" and not yes:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise VeraError("usage", f"installing {manifest.id} runs its code", "To agree, pass --yes.")
        question = f"{manifest.id} {manifest.version} will run as you, and can read your keys. Install it?"
        if not click.confirm(one_line(question), err=True):
            raise VeraError("declined", "nothing was installed")
    install_folder(HOME.extensions_path, path, manifest, partial(check_that_it_loads, HOME))
    tell_about_extension(open_registry(), manifest.id)


@extension.command()
@click.argument("extension_id", metavar="ID", type=EXTENSION_ID)
def remove(extension_id: str) -> None:
    """Remove an extension and its providers."""
    tell(registry_editor().remove_extension(extension_id))


@extension.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show the extensions, their providers and any that fail to load."""
    from vera_cli.cli.lists import print_extensions

    print_extensions(open_registry(), as_json)
