from contextlib import suppress
from pathlib import Path

import click

from vera_cli.cli.commands.parameters import Command
from vera_cli.cli.console import STDOUT, reserve_stdout
from vera_cli.cli.session import HOME, open_registry
from vera_cli.errors import VeraError
from vera_cli.text import one_line

SCRIPTS = {"bash": "vera.bash", "zsh": "_vera", "fish": "vera.fish"}


def _provider_ids() -> list[str]:
    from vera_cli.registry.catalog import BUILT_IN

    with suppress(VeraError):
        return open_registry().known_ids()
    return BUILT_IN


def _extension_ids() -> list[str]:
    from vera_cli.registry.extensions.folders import installed_folders

    return [folder.name for folder in installed_folders(HOME.extensions_path)]


def _alert_names() -> list[str]:
    from vera_cli.store.seen import list_alerts

    return [str(alert["name"]) for alert in list_alerts(HOME.state)]


NAME_LISTS = {"providers": _provider_ids, "extensions": _extension_ids, "alerts": _alert_names}


def _print_names(context: click.Context, parameter: click.Parameter, kind: str | None) -> None:
    """What the scripts run for the names that differ from one user to the next."""
    if kind:
        reserve_stdout()
        STDOUT.write("".join(f"{one_line(name)}\n" for name in NAME_LISTS[kind]()))
        context.exit()


@click.command(cls=Command)
@click.argument("shell", metavar="bash|zsh|fish", type=click.Choice(list(SCRIPTS), case_sensitive=False))
@click.option(
    "--list",
    type=click.Choice(list(NAME_LISTS)),
    hidden=True,
    is_eager=True,
    expose_value=False,
    callback=_print_names,
)
def completions(shell: str) -> None:
    """Print a shell completion script.

    Save it where the shell looks for completions, or load it from the shell's start-up file.

    \b
    Examples:
      eval "$(vera completions bash)"    # in ~/.bashrc
      eval "$(vera completions zsh)"     # in ~/.zshrc
      vera completions fish > ~/.config/fish/completions/vera.fish
    """
    package = Path(__file__).resolve().parents[2]
    # The build copies the scripts into the package. In a checkout they lie beside it.
    for folder in (package / "completions", package.parent / "completions"):
        if (script := folder / SCRIPTS[shell]).is_file():
            STDOUT.write(script.read_text(encoding="utf-8"))
            return
    raise VeraError("storage", f"this installation has no script for {shell}", "Install vera again.")
